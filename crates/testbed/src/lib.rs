//! Real local control planes, for the demo, the end-to-end tests, the benchmark and `make chaos`. Never shipped.
//!
//! etcd, kube-apiserver and kube-controller-manager are real, and listen on loopback. There is no kubelet:
//! a [`SimulatedNode`] marks pods ready, a [`Pod`] of fleethub's own runs as a process, and a [`PodRunner`] runs
//! the pods that the etcd controllers render. Azure is a fake, [`arm::FakeArm`].

pub mod arm;
pub mod bench;
pub mod chaos;
pub mod demo;
pub mod etcd;
pub mod stock;

mod admin;
mod audit;
mod dashboard;
mod fleet;
mod gateway;
mod helm;
mod manifests;
mod member;
mod node;
mod objects;
mod output;
mod pki;
mod plane;
mod pod;
mod process;
mod programs;
mod runner;
mod sandbox;
mod site;
mod spares;
mod variables;
mod wait;

pub use audit::Request;
pub use dashboard::{Dashboard, Visitor};
pub use fleet::{Fleet, without_delay};
pub use member::{AGENT_NAMESPACE, Member};
pub use node::SimulatedNode;
pub use objects::{Objects, condition};
pub use output::Output;
pub use pki::{Authority, Pair, signing_request};
pub use plane::ControlPlane;
pub use pod::Pod;
pub use process::Process;
pub use programs::{binary, chart, repository, tool};
pub use runner::PodRunner;
pub use sandbox::Sandbox;
pub use site::{Durability, free_port};
pub use wait::{eventually, until};
