//! The loop that writes a placement's status.
//!
//! A large status is the most expensive write on the hub, so mere progress is written at a pace that falls
//! with its size. An outcome is written at once.

mod clusters;
mod summary;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::api::placement::{BindingSpec, BindingStatus, FailedObject, PlacementStatus, Stage};
use hub_core::conditions::{self, Condition};
use hub_core::records::{Binding, Progress, Standing, latest_policy, placement_of};
use hub_core::{Events, Key, Meta, Next, Object, Reconciler, Record, Refusal, Result, Timestamp};
use parking_lot::Mutex;

use crate::Caches;
use clusters::Pair;
use summary::{Facts, Summary};

const PACE: Duration = Duration::from_millis(500);
const PACE_PER_CLUSTER: Duration = Duration::from_millis(40);

/// A binding, with the details of its status only if it is in trouble.
#[derive(PartialEq)]
pub struct TrackedBinding {
    pub binding: Binding,
    holdup: Option<Box<Holdup>>,
}

/// The stage that a cluster has not passed.
#[derive(PartialEq)]
struct Holdup {
    stage: Stage,
    condition: Condition,
    objects: Vec<FailedObject>,
}

impl Record for TrackedBinding {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (BindingSpec, BindingStatus) = object.spec_and_status()?;
        let binding = Binding::new(&spec, &status, object.generation());
        let unpassed = Stage::DELIVERY.into_iter().find_map(|stage| {
            let condition =
                conditions::current(&status.report.conditions, stage.name(), object.generation())?;
            (!condition.is_true()).then(|| (stage, condition.clone()))
        });
        let holdup = unpassed.filter(|_| matches!(binding.progress, Progress::Pending | Progress::Failed));
        let holdup = holdup.map(|(stage, condition)| Holdup {
            stage,
            condition,
            objects: status.report.failed_placements,
        });
        Ok(Self { binding, holdup: holdup.map(Box::new) })
    }

    fn parent(object: &Object) -> Option<Key> {
        placement_of(object)
    }

    fn cluster(&self) -> Option<&str> {
        Some(&self.binding.cluster)
    }
}

pub struct Reporter {
    caches: Arc<Caches>,
    events: Events,
    cluster_limit: usize,
    written_at: Mutex<HashMap<Key, Instant>>,
}

impl Reconciler for Reporter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let caches = &self.caches;
        let Some(placement) = caches.placements.get(key) else {
            self.written_at.lock().remove(key);
            return Ok(Next::Idle);
        };
        let (meta, stored) = (&placement.meta, placement.record()?);
        let outlook = caches.outlooks.lock().get(key).cloned();
        let outlook = outlook.filter(|outlook| outlook.subject == (meta.uid.clone(), meta.generation));
        let (policies, bindings) = (caches.policies.children_of(key), caches.bindings.children_of(key));
        let has_news = if meta.deleting { !bindings.is_empty() } else { outlook.is_some() };
        if !has_news {
            return Ok(Next::Idle);
        }
        let pairs = bindings.iter().map(|cached| {
            let tracked = cached.record()?;
            let online = Standing::in_cache(&caches.clusters, &tracked.binding.cluster) == Standing::Online;
            Ok(Pair {
                tracked,
                online,
                unwanted: meta.deleting || cached.meta.deleting || !tracked.binding.is_chosen(),
            })
        });
        let policy = latest_policy(&policies)
            .ok()
            .flatten()
            .and_then(|cached| Some((&*cached.meta.key.name, cached.record().ok()?)));
        let summary = Summary::new(Facts {
            generation: meta.generation,
            outlook: outlook.as_deref(),
            policy: policy.filter(|(_, snapshot)| snapshot.policy == stored.spec.policy),
            pairs: pairs.collect::<Result<_>>()?,
        });

        let listed = u32::try_from(bindings.len().min(self.cluster_limit)).unwrap_or(u32::MAX);
        let since_write = self.written_at.lock().get(key).map(Instant::elapsed);
        if let Some(wait) =
            since_write.and_then(|since| (PACE + PACE_PER_CLUSTER * listed).checked_sub(since))
            && !summary.is_news_to(&stored.status)
        {
            return Ok(Next::After(wait));
        }
        let status = summary.status(&stored.status, self.cluster_limit, Timestamp::now());
        if status != stored.status {
            caches.placements.update_status(meta, &stored.status, &status).await?;
            self.written_at.lock().insert(key.clone(), Instant::now());
            self.announce(meta, &stored.status, &status);
        }
        Ok(Next::Idle)
    }
}

impl Reporter {
    pub fn new(caches: Arc<Caches>, events: Events, cluster_limit: usize) -> Self {
        Self { caches, events, cluster_limit, written_at: Mutex::default() }
    }

    fn announce(&self, placement: &Meta, old: &PlacementStatus, new: &PlacementStatus) {
        let kind = self.caches.placements.live().kind();
        let outlook = self.caches.outlooks.lock().get(&placement.key).cloned();
        if let Some(crate::Selecting::Refused(refusal)) = outlook.as_ref().map(|outlook| &outlook.state) {
            self.events.warning(kind, placement, refusal);
        }
        let passed = |status: &PlacementStatus, stage: Stage| {
            conditions::is_true(&status.conditions, &stage.placement_type())
        };
        let same_revision = old.observed_resource_index == new.observed_resource_index;
        let note = format!("revision {}", new.observed_resource_index);
        let reasons = [
            (Stage::RolloutStarted, "PlacementRolloutStarted"),
            (Stage::Overridden, "PlacementOverriddenSucceeded"),
            (Stage::WorkSynchronized, "PlacementWorkSynchronized"),
            (Stage::Applied, "PlacementApplied"),
            (Stage::Available, "PlacementAvailable"),
            (Stage::Available, "PlacementRolloutCompleted"),
        ];
        for (stage, reason) in reasons {
            if passed(new, stage) && !(same_revision && passed(old, stage)) {
                self.events.normal(kind, placement, reason, &note);
            }
        }
    }
}
