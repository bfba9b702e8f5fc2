//! The two orders that replace a cluster with a new one.

use hub_core::api::etcd::{BEST_MEMBER, RestorePhase, RestorePoint, RestoreStatus};
use hub_core::etcd::{self, Cluster};
use hub_core::{Refusal, Timestamp};

use super::known_size;
use crate::sight::{PodState, Sight};

#[derive(Debug, PartialEq)]
pub enum Declared {
    Order(RestoreStatus),
    /// The manifest of an Etcd that was restored once has been applied anew, over its volumes.
    Stale,
}

/// With the name that is then spent. None if there is nothing new.
pub fn declared_restore(cluster: &Cluster, sight: &Sight, now: Timestamp) -> Option<(String, Declared)> {
    let (restore, status) = (cluster.spec.backup.restore.as_ref()?, &cluster.status);
    if status.past_restores.contains(&restore.name) {
        return None;
    }
    let is_new = status.observed_generation.is_none() && status.cluster_size.is_none();
    let founder =
        sight.pods.iter().find(|(_, pod)| **pod >= PodState::Running).map_or(0, |(ordinal, _)| *ordinal);
    let order = RestoreStatus {
        name: Some(restore.name.clone()),
        point: restore.point.clone(),
        ..begin(cluster, founder, now)
    };
    Some((
        restore.name.clone(),
        if is_new && sight.claims > 0 { Declared::Stale } else { Declared::Order(order) },
    ))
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
    let founder = match (asked, under_way) {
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
