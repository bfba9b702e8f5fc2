use std::collections::BTreeMap;

use serde::Deserialize;

use crate::api::cluster::{self, Claim, ManagedClusterSpec};
use crate::api::placement::MEMBER_NAME_LABEL;
use crate::conditions::{self, Condition, Truth};
use crate::{Object, Record, Refusal};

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
