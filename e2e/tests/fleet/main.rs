//! Each test has a fleet of its own: the real binaries on real control planes, with simulated nodes.

mod agent;
mod bad_input;
mod demo;
mod manifests;
mod membership;
mod removal;
mod rollout;
mod runtime;
mod selection;
mod world;
