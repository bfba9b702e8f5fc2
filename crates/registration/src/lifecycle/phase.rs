//! Where a cluster stands between asking to join and having left.

use hub_core::Meta;
use hub_core::api::cluster::ACCEPTED;
use hub_core::conditions;

use super::CLUSTER_FINALIZERS;
use crate::member::Member;

#[derive(Debug, PartialEq)]
pub enum Phase {
    /// Never accepted, so it gets nothing.
    Waiting,
    Accepted,
    /// Accepted once, and not any more.
    Denied,
    Leaving,
}

impl Phase {
    pub fn of(meta: &Meta, cluster: &Member) -> Self {
        // The finalizer comes before any right is granted, the condition only after all are.
        let was_accepted = meta.has_finalizer(CLUSTER_FINALIZERS[0])
            || conditions::find(&cluster.conditions, ACCEPTED).is_some();
        match (meta.deleting, cluster.is_accepted) {
            (true, _) => Self::Leaving,
            (false, true) => Self::Accepted,
            (false, false) if was_accepted => Self::Denied,
            (false, false) => Self::Waiting,
        }
    }
}

#[cfg(test)]
mod tests {
    use hub_core::{Object, Record};
    use serde_json::{Value, json};

    use super::*;

    fn phase(cluster: Value) -> Phase {
        let object: Object = serde_json::from_value(cluster).unwrap();
        Phase::of(&object.to_meta(), &Member::read(&object).unwrap())
    }

    #[test]
    fn a_cluster_that_was_never_accepted_gets_nothing() {
        assert_eq!(phase(json!({"metadata": {}})), Phase::Waiting);
    }

    #[test]
    fn denial_also_undoes_an_acceptance_that_was_cut_short() {
        assert_eq!(phase(json!({"metadata": {"finalizers": CLUSTER_FINALIZERS}})), Phase::Denied);
    }

    #[test]
    fn deletion_outranks_acceptance() {
        let metadata = json!({"deletionTimestamp": "2026-01-01T00:00:00Z"});
        assert_eq!(phase(json!({"metadata": metadata, "spec": {"hubAcceptsClient": true}})), Phase::Leaving);
    }
}
