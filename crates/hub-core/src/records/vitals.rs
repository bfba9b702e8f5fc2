use std::fmt;

use serde::de::IgnoredAny;

use super::Cluster;
use crate::api::cluster::{
    ACCEPTED, AGENT_CLAIM, AVAILABLE, CERTIFICATE_CLAIM, DENIED_ANNOTATION, JOINED, ManagedClusterStatus,
};
use crate::conditions::{self, Truth};
use crate::{Object, Refusal, Timestamp};

/// Where a cluster stands, as people are told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClusterState {
    Pending,
    Joining,
    Available,
    Unavailable,
    Unreachable,
    Denied,
    Leaving,
}

impl ClusterState {
    pub const ALL: [Self; 7] = [
        Self::Pending,
        Self::Joining,
        Self::Available,
        Self::Unavailable,
        Self::Unreachable,
        Self::Denied,
        Self::Leaving,
    ];

    pub fn of(object: &Object, cluster: &Cluster) -> Self {
        let has_joined = conditions::is_true(&cluster.conditions, JOINED);
        let was_decided = has_joined
            || object.annotation(DENIED_ANNOTATION).is_some()
            || conditions::find(&cluster.conditions, ACCEPTED).is_some();
        match conditions::status(&cluster.conditions, AVAILABLE) {
            _ if object.is_deleting() => Self::Leaving,
            _ if !cluster.spec.hub_accepts_client && was_decided => Self::Denied,
            _ if !cluster.spec.hub_accepts_client => Self::Pending,
            _ if !has_joined => Self::Joining,
            Some(Truth::True) => Self::Available,
            Some(Truth::False) => Self::Unavailable,
            Some(Truth::Unknown) | None => Self::Unreachable,
        }
    }
}

/// When a certificate is valid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Validity {
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Validity {
    fn parse(text: &str) -> Option<Self> {
        let (from, until) = text.split_once('/')?;
        Some(Self { from: from.parse().ok()?, until: until.parse().ok()? })
    }

    /// An agent renews with a fifth of the life left at the latest. At a tenth, something keeps it from that.
    pub fn is_overdue(&self, now: Timestamp) -> bool {
        self.until.duration_since(now) < self.until.duration_since(self.from) / 10
    }
}

impl fmt::Display for Validity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.from, self.until)
    }
}

/// What monitoring wants to know of a cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Vitals {
    pub state: ClusterState,
    /// Only fleethub's agent states it.
    pub agent_version: Option<String>,
    /// Likewise, and it counts only while the cluster is a member.
    pub certificate: Option<Validity>,
    /// See [`Cluster::is_recovering`].
    pub is_recovering: bool,
}

impl Vitals {
    pub fn of(object: &Object, cluster: &Cluster) -> Result<Self, Refusal> {
        use ClusterState::{Available, Unavailable, Unreachable};
        let (_, status): (Option<IgnoredAny>, ManagedClusterStatus) = object.spec_and_status()?;
        let claim =
            |name| status.cluster_claims.iter().find(|claim| claim.name == name).map(|claim| &claim.value);
        let state = ClusterState::of(object, cluster);
        let stated =
            claim(CERTIFICATE_CLAIM).filter(|_| matches!(state, Available | Unavailable | Unreachable));
        Ok(Self {
            state,
            is_recovering: cluster.is_recovering,
            agent_version: claim(AGENT_CLAIM).cloned(),
            certificate: stated.and_then(|text| Validity::parse(text)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn a_certificate_is_overdue_in_the_last_tenth_of_its_life_and_after() {
        let validity = Validity { from: at(1000), until: at(2000) };
        assert_eq!(
            [1800, 1900, 1901, 3000].map(|now| validity.is_overdue(at(now))),
            [false, false, true, true]
        );
    }

    #[test]
    fn the_claim_is_read_back_and_a_members_nonsense_is_harmless() {
        let text = "1970-01-01T00:16:40Z/1970-01-01T00:33:20Z";
        assert_eq!(Validity::parse(text).unwrap().to_string(), text);
        assert_eq!(Validity::parse("soon/later"), None);
        assert!(Validity { from: Timestamp::MAX, until: Timestamp::MIN }.is_overdue(at(0)));
    }
}
