//! What the pages need of each object.

use std::sync::Arc;

use hub_core::api::cluster::ManagedClusterStatus;
use hub_core::api::placement::{Hold, Ledger};
use hub_core::records::{Binding, Cluster, Placement, Vitals};
use hub_core::{Key, Object, Record, Refusal, Timestamp};
use operations::situation::Reported;
use operations::summary::Rollout;
use serde::de::IgnoredAny;

#[derive(PartialEq)]
pub struct Member {
    pub cluster: Cluster,
    pub candidate: scheduler::plan::Member,
    pub status: ManagedClusterStatus,
    pub vitals: Vitals,
    pub created: Option<Timestamp>,
}

impl Record for Member {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let cluster = Cluster::read(object)?;
        Ok(Self {
            candidate: Record::read(object)?,
            status: object.spec_and_status::<IgnoredAny, _>()?.1,
            vitals: Vitals::of(object, &cluster)?,
            created: object.metadata.creation_timestamp.as_ref().map(|time| time.0),
            cluster,
        })
    }
}

#[derive(PartialEq)]
pub struct Placed {
    pub asked: Placement,
    pub rollout: Rollout,
    pub hold: Option<Hold>,
}

impl Record for Placed {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self {
            asked: Placement::read(object)?,
            rollout: Rollout::read(object)?,
            hold: Ledger::of(object).hold,
        })
    }
}

/// A placement on a cluster.
#[derive(PartialEq)]
pub struct Pair {
    pub binding: Binding,
    pub reported: Arc<Reported>,
}

impl Record for Pair {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Reported::read(object).map(|(binding, reported)| Self { binding, reported })
    }

    fn parent(object: &Object) -> Option<Key> {
        Binding::parent(object)
    }

    fn cluster(&self) -> Option<&str> {
        Some(&self.binding.cluster)
    }
}
