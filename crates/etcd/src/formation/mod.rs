//! Which members may run now. A cluster goes from no member to one, and only then to all.

mod orders;
#[cfg(test)]
mod tests;

use hub_core::api::etcd::{Restore, RestorePhase, RestoreStatus};
use hub_core::etcd::{self, Charter, Cluster, Origin};
use hub_core::{Refusal, Timestamp};

use crate::sight::Sight;
pub use orders::{Declared, declared_restore, recovery};

/// What the StatefulSet is to be.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    pub replicas: u16,
    pub first_ordinal: u16,
    pub charter: Option<Charter>,
    pub incarnation: i64,
    /// How many members the configuration and the Leases are for.
    pub members: u16,
}

/// `size` and `restore` have to be in the status before the shape is applied.
#[derive(Debug, PartialEq)]
pub struct Plan {
    pub size: u16,
    pub restore: Option<RestoreStatus>,
    /// None if nothing may change yet.
    pub shape: Option<Shape>,
    /// What the next step waits for. None if this is the last.
    pub awaits: Option<String>,
}

struct Planner<'a> {
    name: &'a str,
    cluster: &'a Cluster,
    sight: &'a Sight,
}

pub fn plan(name: &str, cluster: &Cluster, sight: &Sight, now: Timestamp) -> Result<Plan, Refusal> {
    let planner = Planner { name, cluster, sight };
    let (wanted, restore) =
        (cluster.spec.replicas, cluster.status.restore.clone().map(|restore| planner.advance(restore, now)));
    let mut size = known_size(cluster, sight);
    if let Some(restore) = cluster.status.unfinished_restore() {
        size = size
            .max(cluster.status.cluster_size.unwrap_or(0))
            .max(sight.claims)
            .max(restore.founder.saturating_add(1));
    }
    if wanted > 0 && sight.claims > size {
        let why = format!(
            "there are claims for {} members, and the cluster is known to have {size}: delete those of former members, or correct status.clusterSize",
            sight.claims
        );
        return Err(Refusal::new("StaleVolumes", why));
    }
    if (1..size).contains(&wanted) {
        let why = format!(
            "the cluster has {size} members or their volumes, and cannot run with {wanted}: raise spec.replicas"
        );
        return Err(Refusal::new("TooFewReplicas", why));
    }
    let incarnation = restore.as_ref().map_or(0, |restore| restore.incarnation);
    let stopped = Shape { incarnation, members: size.max(wanted).max(1), ..Shape::default() };
    let plan = Plan { size, restore: restore.clone(), shape: Some(stopped.clone()), awaits: None };
    match restore.filter(|restore| restore.phase != RestorePhase::Done) {
        _ if wanted == 0 => Ok(plan),
        Some(restore) if restore.phase == RestorePhase::Stopping => {
            Ok(Plan { awaits: Some(planner.stopping()), ..plan })
        }
        Some(RestoreStatus { name, founder, point, .. }) => {
            let origin = name.map_or(Origin::Salvage, |name| Origin::Backups(Restore { name, point }));
            Ok(Plan {
                shape: Some(planner.alone(founder, origin, stopped)),
                awaits: Some(planner.start_of(founder)),
                ..plan
            })
        }
        None => planner.run(plan, stopped),
    }
}

/// How many members the data may know of. With no volume and no pod, there is no data.
pub fn known_size(cluster: &Cluster, sight: &Sight) -> u16 {
    let running =
        sight.pods.keys().fold(sight.replicas(), |most, ordinal| most.max(ordinal.saturating_add(1)));
    match cluster.status.cluster_size {
        _ if running == 0 && sight.claims == 0 => 0,
        Some(recorded) => recorded.max(running),
        None => sight.claims.max(running),
    }
}

impl Planner<'_> {
    fn advance(&self, restore: RestoreStatus, now: Timestamp) -> RestoreStatus {
        let has_stopped = self.sight.set.as_ref().is_none_or(|set| set.replicas == 0 && set.is_observed);
        match restore.phase {
            RestorePhase::Stopping if has_stopped && self.sight.pods.is_empty() => RestoreStatus {
                phase: RestorePhase::Founding,
                incarnation: orders::after(restore.incarnation, now),
                ..restore
            },
            RestorePhase::Founding if self.sight.is_ready(restore.founder) => {
                RestoreStatus { phase: RestorePhase::Done, ..restore }
            }
            _ => restore,
        }
    }

    fn run(&self, plan: Plan, stopped: Shape) -> Result<Plan, Refusal> {
        let (Cluster { spec, status, .. }, known) = (self.cluster, plan.size);
        let has_tls = spec.etcd.peer_url_tls.is_some();
        let changes_tls = self.sight.set.as_ref().is_some_and(|set| set.has_peer_tls != has_tls);
        let differs = |ordinal: &u16| {
            self.sight.leases.get(ordinal).and_then(|lease| lease.has_peer_tls()).unwrap_or(false) != has_tls
        };
        let behind: Vec<_> = (0..known).filter(differs).collect();
        let stated = behind.iter().filter(|ordinal| {
            self.sight.leases.get(ordinal).is_some_and(|lease| lease.has_peer_tls().is_some())
        });
        if known > 1 && self.sight.pods.is_empty() && stated.count() > usize::from(known / 2) {
            let why = "peerUrlTls has changed while the cluster was down: start it with the former setting, and change that then";
            return Err(Refusal::new("PeerTLSChanged", why));
        }
        if known > 1 && changes_tls && (1..usize::from(known)).contains(&self.sight.ready_count()) {
            return Ok(Plan {
                shape: None,
                awaits: Some("every member to be ready, before peer TLS changes".to_owned()),
                ..plan
            });
        }

        let joins = spec.etcd.bootstrap_with_existing_cluster.is_some()
            || status.bootstrap_with_existing_cluster.is_some();
        let is_own = !joins || stopped.incarnation > 0;
        let awaits = match behind.first() {
            _ if known >= spec.replicas || (known == 0 && (!is_own || spec.replicas == 1)) => None,
            _ if is_own && known <= 1 && !self.sight.is_ready(0) => Some(self.start_of(0)),
            // One of etcd-druid's may be registered as localhost, where no new member would find it.
            _ if self.sight.set.is_none() || changes_tls || self.sight.has_foreign_pod => {
                Some("the present members to be replaced, before more are added".to_owned())
            }
            Some(ordinal) => Some(format!("{} to take up the setting of peer TLS", self.member(*ordinal))),
            None => None,
        };
        let size = if awaits.is_some() { known.max(1) } else { spec.replicas };
        let shape = if is_own && size == 1 {
            self.alone(0, Origin::Any, stopped)
        } else {
            Shape { replicas: size, ..stopped }
        };
        Ok(Plan { size, shape: Some(shape), awaits, ..plan })
    }

    fn alone(&self, ordinal: u16, origin: Origin, stopped: Shape) -> Shape {
        let charter = Charter { member: self.member(ordinal), incarnation: stopped.incarnation, origin };
        Shape { replicas: 1, first_ordinal: ordinal, charter: Some(charter), ..stopped }
    }

    fn member(&self, ordinal: u16) -> String {
        etcd::member_name(&self.cluster.spec, &etcd::pod_name(self.name, ordinal))
    }

    fn start_of(&self, ordinal: u16) -> String {
        let trouble = self.sight.leases.get(&ordinal).and_then(|lease| lease.trouble());
        format!(
            "{} to start alone{}",
            self.member(ordinal),
            trouble.map(|why| format!(": {why}")).unwrap_or_default()
        )
    }

    fn stopping(&self) -> String {
        let left = Vec::from_iter(self.sight.pods.keys().map(|ordinal| etcd::pod_name(self.name, *ordinal)));
        format!(
            "every pod to stop ({}). Delete one by force only if its node is known to be off",
            left.join(", ")
        )
    }
}
