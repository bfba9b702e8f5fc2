//! The two orders that replace a cluster with a new one.

use hub_core::api::etcd::{BEST_MEMBER, RestorePhase, RestorePoint, RestoreStatus};
use hub_core::etcd::{self, Cluster};
use hub_core::{Refusal, Timestamp};

use super::known_size;
use crate::sight::{PodState, Sight};

#[derive(Debug, PartialEq)]
pub enum Declared {
    Order(String, RestoreStatus),
    /// The manifest of an Etcd that was restored once may have been applied anew, over its volumes.
    Stale(String),
    /// It was taken out of the spec before it was done. This recovery goes back to the data that there is.
    Withdrawn(RestoreStatus),
}

/// None if `spec.backup.restore` says nothing new.
pub fn declared_restore(cluster: &Cluster, sight: &Sight, now: Timestamp) -> Option<Declared> {
    let status = &cluster.status;
    let Some(restore) = &cluster.spec.backup.restore else {
        let under_way = status.unfinished_restore().filter(|restore| restore.name.is_some())?;
        return Some(Declared::Withdrawn(begin(cluster, under_way.founder, now)));
    };
    if status.past_restores.contains(&restore.name) {
        return None;
    }
    if status.observed_generation.is_none() && status.cluster_size.is_none() && sight.claims > 0 {
        return Some(Declared::Stale(restore.name.clone()));
    }
    // A pod on a dead node still counts as running.
    let founder = sight.pods.iter().rev().max_by_key(|(_, pod)| **pod).map_or(0, |(ordinal, _)| *ordinal);
    let order = RestoreStatus {
        name: Some(restore.name.clone()),
        point: restore.point.clone(),
        ..begin(cluster, founder, now)
    };
    Some(Declared::Order(restore.name.clone(), order))
}

/// `asked` is a member's name, or [`BEST_MEMBER`].
pub fn recovery(
    name: &str,
    cluster: &Cluster,
    sight: &Sight,
    asked: &str,
    now: Timestamp,
) -> Result<RestoreStatus, Refusal> {
    let refuse = |why: String| Refusal::new("RecoveryRefused", why);
    let member = |ordinal: u16| etcd::member_name(&cluster.spec, &etcd::pod_name(name, ordinal));
    let (size, under_way) = (known_size(cluster, sight), cluster.status.unfinished_restore());
    if cluster.spec.replicas == 0 || (sight.replicas() == 0 && under_way.is_none()) {
        return Err(refuse("the cluster is not meant to be running: wake it first".to_owned()));
    }
    if let Some(ready) = sight.pods.keys().find(|ordinal| sight.is_ready(**ordinal)) {
        return Err(refuse(format!("{} is ready, so the cluster has quorum", member(*ready))));
    }
    if let Some(staged) = cluster
        .spec
        .backup
        .restore
        .as_ref()
        .filter(|staged| !cluster.status.past_restores.contains(&staged.name))
    {
        return Err(refuse(format!(
            "the spec has the restore {}, which would run instead: apply it, or take it out",
            staged.name
        )));
    }
    let founder = match (asked, under_way) {
        (BEST_MEMBER, None) if sight.has_foreign_pod && size > 1 => {
            return Err(refuse(
                "etcd-druid's pods do not tell their revisions: name the member to start from".to_owned(),
            ));
        }
        (BEST_MEMBER, Some(earlier)) => earlier.founder,
        (BEST_MEMBER, None) => {
            let running =
                sight.pods.iter().filter(|(_, pod)| **pod == PodState::Running).map(|(ordinal, _)| *ordinal);
            let revision = |ordinal: &u16| sight.leases.get(ordinal).and_then(|lease| lease.stranded_at());
            running.rev().max_by_key(revision).unwrap_or(0)
        }
        _ => (0..size)
            .find(|ordinal| member(*ordinal) == asked)
            .ok_or_else(|| refuse(format!("there is no member {asked:?}")))?,
    };
    let same = under_way.filter(|earlier| earlier.name.is_none() && earlier.founder == founder);
    Ok(same.cloned().unwrap_or_else(|| begin(cluster, founder, now)))
}

fn begin(cluster: &Cluster, founder: u16, now: Timestamp) -> RestoreStatus {
    let incarnation = after(cluster.status.incarnation(), now);
    RestoreStatus {
        name: None,
        phase: RestorePhase::Stopping,
        founder,
        incarnation,
        point: RestorePoint::default(),
    }
}

/// A time, so that it is also above those of an earlier Etcd on the same volumes.
pub fn after(incarnation: i64, now: Timestamp) -> i64 {
    now.as_second().max(incarnation.saturating_add(1))
}
