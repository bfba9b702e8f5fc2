//! Real local control planes, for the demo, the end-to-end tests and the benchmark. Never shipped.
//!
//! etcd, kube-apiserver and kube-controller-manager are real, and listen on loopback. There is no kubelet:
//! a [`SimulatedNode`] marks pods ready.

pub mod bench;
pub mod demo;
pub mod stock;

mod audit;
mod fleet;
mod node;
mod objects;
mod pki;
mod plane;
mod process;
mod programs;
mod sandbox;
mod wait;

pub use audit::Write;
pub use fleet::{AGENT_NAMESPACE, CONTROLLERS, Fleet, Member, OPTIONAL_CONTROLLERS};
pub use node::SimulatedNode;
pub use objects::{Objects, condition};
pub use pki::{Authority, Pair, signing_request};
pub use plane::{ControlPlane, Durability};
pub use process::{Output, Process};
pub use programs::{binary, repository};
pub use sandbox::Sandbox;
pub use wait::{eventually, until};
