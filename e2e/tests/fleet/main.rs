//! The real binaries on real control planes, with simulated nodes. A test that stops or reconfigures something
//! has a fleet of its own. The others share one.

mod addons;
mod admission;
mod agent;
mod bad_input;
mod cluster_sets;
mod condition_rules;
mod credentials;
mod demo;
mod executor;
mod health;
mod ignore_fields;
mod joining;
mod leaving;
mod manifests;
mod membership;
mod removal;
mod rollout;
mod runtime;
mod selection;
mod shared;
mod stock;
mod works;
mod world;
