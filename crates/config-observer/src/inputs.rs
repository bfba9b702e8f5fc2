//! What the observers read, as plain values that either platform can supply.

use std::collections::BTreeMap;

use hub_core::api::controller_manager::{Proxy, TlsProfile};
use hub_core::{Cache, Key, Record};
use serde::Deserialize;
use serde_json::Value;

/// By name, whether each is on.
pub type Gates = BTreeMap<String, bool>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Input<T> {
    Found(T),
    /// The last one that was seen, and what is missing now.
    Stale(T, String),
    /// This cluster has no such setting, and that is as it should be.
    #[default]
    Unused,
    /// Its object does not exist. The text names it.
    Missing(String),
    /// Its object is there, but of no use, for this reason.
    Broken(String),
}

impl<T> Input<T> {
    pub fn map<U>(&self, convert: impl FnOnce(&T) -> U) -> Input<U> {
        self.and_then(|found| Input::Found(convert(found)))
    }

    pub fn and_then<U>(&self, convert: impl FnOnce(&T) -> Input<U>) -> Input<U> {
        match self {
            Self::Found(found) | Self::Stale(found, _) => convert(found),
            Self::Unused => Input::Unused,
            Self::Missing(what) => Input::Missing(what.clone()),
            Self::Broken(why) => Input::Broken(why.clone()),
        }
    }
}

impl<R: Record + Clone> Input<R> {
    pub fn cached(cache: &Cache<R>, key: &Key) -> Self {
        let kind = &cache.live().kind().kind;
        match cache.get(key).as_deref().map(|cached| cached.record()) {
            Some(Ok(record)) => Self::Found(record.clone()),
            Some(Err(refusal)) => Self::Broken(format!("{kind} {refusal}")),
            None => Self::Missing(format!("{kind} {key} does not exist")),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub cloud: Input<Cloud>,
    /// Whether OpenShift has derived a cloud config of its own.
    pub has_managed_cloud_config: bool,
    pub cluster_name: Input<String>,
    pub gates: Input<Gates>,
    pub pod_cidrs: Input<Vec<String>>,
    pub service_cidrs: Input<Vec<String>>,
    /// Empty if unset.
    pub latency_profile: Input<String>,
    /// The user's last word on the flags.
    pub overrides: Value,
    /// What runs now. There is none on a cluster's first day.
    pub revisions: Vec<Revision>,
    pub proxy: Input<Proxy>,
    pub has_service_ca: Input<bool>,
    pub tls: Input<TlsProfile>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cloud {
    /// The older field, which names the in-tree provider.
    pub platform: String,
    pub status: Option<PlatformStatus>,
    /// The user's own ConfigMap, and its key.
    pub config: Option<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PlatformStatus {
    #[serde(rename = "type")]
    pub type_: String,
    pub azure: Value,
    pub external: Value,
}

/// A configuration that at least one node runs.
#[derive(Clone, Debug)]
pub struct Revision {
    pub name: String,
    /// The value of its `node-monitor-grace-period`, or why that is not known.
    pub grace_period: Result<Option<Value>, String>,
}
