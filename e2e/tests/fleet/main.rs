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
mod drift;
mod envelopes;
mod eviction;
mod executor;
mod health;
mod ignore_fields;
mod joining;
mod leaving;
mod legacy;
mod manifests;
mod membership;
mod namespaced;
mod overrides;
mod placing;
mod removal;
mod reporting;
mod revisions;
mod rollout;
mod runtime;
mod scheduling;
mod selection;
mod shared;
mod staged;
mod stock;
mod validation;
mod works;
mod world;
