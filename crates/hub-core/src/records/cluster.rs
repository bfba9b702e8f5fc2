use std::collections::BTreeMap;

use serde::Deserialize;

use crate::api::cluster::{self, Claim, ManagedClusterSpec};
use crate::api::placement::MEMBER_NAME_LABEL;
use crate::conditions::{self, Condition, Truth};
use crate::{Cache, Cached, Key, Object, Record, Refusal};

/// Whether a cluster can take part in placements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Accepted, joined, and reporting a working API server.
    Online,
    /// A member that cannot act now. It gets nothing new and loses nothing.
    Offline,
    /// Deleted from the fleet, or being deleted. It keeps what it runs.
    Leaving,
}

pub type Labels = BTreeMap<String, String>;

/// A cluster's labels, with the one that holds its name.
pub fn labels_of(cluster: &Object) -> Labels {
    let mut labels = cluster.metadata.labels.clone().unwrap_or_default();
    labels.insert(MEMBER_NAME_LABEL.to_owned(), cluster.name().to_owned());
    labels
}

/// A ManagedCluster's spec and conditions.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// See [`labels_of`].
    pub labels: Labels,
    pub spec: ManagedClusterSpec,
    pub conditions: Vec<Condition>,
    /// Whether the member runs fleethub's agent rather than a stock one.
    pub has_our_agent: bool,
    /// Whether its agent holds works, because the hub was restored.
    pub is_recovering: bool,
}

impl Record for Cluster {
    fn read(object: &Object) -> Result<Self, Refusal> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Status {
            conditions: Vec<Condition>,
            cluster_claims: Vec<Claim>,
            recovery: Option<serde::de::IgnoredAny>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Body {
            spec: ManagedClusterSpec,
            status: Status,
        }
        let Body { spec, status } = object.parse()?;
        let has_our_agent = status.cluster_claims.iter().any(|claim| claim.name == cluster::AGENT_CLAIM);
        Ok(Self {
            labels: labels_of(object),
            spec,
            conditions: status.conditions,
            has_our_agent,
            is_recovering: status.recovery.is_some(),
        })
    }
}

impl Cluster {
    /// Why the cluster cannot act now, if it cannot.
    pub fn why_offline(&self) -> Option<&'static str> {
        match conditions::status(&self.conditions, cluster::AVAILABLE) {
            _ if !self.spec.hub_accepts_client => Some("it is not accepted"),
            _ if !conditions::is_true(&self.conditions, cluster::JOINED) => Some("it has not joined"),
            Some(Truth::True) => None,
            Some(Truth::False) => Some("its API server is down"),
            Some(Truth::Unknown) | None => Some("it sends no heartbeats"),
        }
    }
}

impl Standing {
    /// The standing of a cluster as it was read. One that cannot be read is offline, not gone.
    pub fn of(cluster: Option<&Cached<Cluster>>) -> Self {
        match cluster.filter(|cluster| !cluster.meta.deleting).map(Cached::record) {
            None => Self::Leaving,
            Some(Ok(cluster)) if cluster.why_offline().is_none() => Self::Online,
            Some(_) => Self::Offline,
        }
    }

    /// The standing of the cluster with this name.
    pub fn in_cache(clusters: &Cache<Cluster>, name: &str) -> Self {
        Self::of(clusters.get(&Key::named(name)).as_deref())
    }

    /// Calls `listener` with each of `bindings` whose cluster's standing, agent or recovery changes, or if asked for, its labels.
    pub fn on_change<R: Record>(
        clusters: &Cache<Cluster>,
        bindings: &Cache<R>,
        with_labels: bool,
        listener: impl Fn(&Cached<R>) + Send + Sync + 'static,
    ) {
        let bindings = bindings.clone();
        clusters.on_change(move |change| {
            if Self::of(change.old.as_deref()) != Self::of(change.new.as_deref())
                || change.affects(|cluster| {
                    (cluster.has_our_agent, cluster.is_recovering, with_labels.then_some(&cluster.labels))
                })
            {
                bindings.on_cluster(&change.key.name).iter().for_each(|binding| listener(binding));
            }
        });
    }
}
