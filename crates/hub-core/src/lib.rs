//! What fleethub's controllers share: the API types, and the plumbing between an API server and a pure
//! decision.
//!
//! A controller's `main` calls [`launch`]. Its `setup` declares [`Cache`]s of small [`Record`]s on the
//! [`Runtime`], maps their changes to keys in a [`Queue`], and hands that to a [`Reconciler`].

pub mod api;
pub mod conditions;
pub mod etcd;
pub mod hash;
pub mod installation;
pub mod membership;
pub mod overrides;
pub mod quantity;
pub mod records;
pub mod rollout_policy;
pub mod selector;

mod backoff;
mod cache;
mod client;
mod error;
mod fanout;
mod object;
mod pool;
mod runtime;
mod schedule;
mod strip;

pub use backoff::Backoff;
pub use cache::{Cache, Cached, Change, Freshness, Record, follow};
pub use client::{
    Catalog, Client, Collection, Dependents, Discovery, Scope, ServedKind, config_from, install_tls_provider,
    load_config, load_context, read_kubeconfig,
};
pub use error::{Error, Refusal, Result};
pub use fanout::{Turn, write_a_turn, write_all};
pub use k8s_openapi::jiff::{SignedDuration, Timestamp};
pub use object::{Key, Meta, Object};
pub use pool::shared_name;
pub use runtime::{
    DEFAULT_NAMESPACE, Events, Next, NoFlags, Options, Program, Queue, Readiness, Reconciler, Runtime,
    StartOver, launch, own_program, parse_address, parse_duration, stop_on_signal,
};

pub use runtime::{
    Counters, Durations, Histograms, Meter, Metric, MetricKind, ROLLOUT_DURATION, SHARED_METRICS, Tally,
};
pub use schedule::Schedule;
pub use strip::strip;

/// The version of every fleethub program.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
