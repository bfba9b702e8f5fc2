//! The loop that writes a placement's status.
//!
//! A large status is the most expensive write on the hub, so mere progress is written at a pace that falls
//! with its size. An outcome is written at once.

mod alarms;
mod clusters;
mod copy;
mod headline;
mod pace;
mod summary;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::api::placement::{
    BindingSpec, BindingStatus, ClusterReport, FailedObject, ObjectRef, PlacementStatus, READY, ROLLED_BACK,
    ROLLOUT_PAUSED, Stage,
};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::overrides::Applicable;
use hub_core::records::{Binding, Placement, Progress, Standing, latest_policy, placement_of};
use hub_core::rollout_policy::Governing;
use hub_core::{
    Cached, Durations, Events, Key, Meta, Next, Object, ROLLOUT_DURATION, Reconciler, Record, Refusal,
    Result, Runtime, Timestamp,
};
use parking_lot::Mutex;

use crate::census::Stopwatch;
use crate::{Caches, Outlook};
pub use alarms::ALARMS;
use clusters::{Pacing, Pair};
pub use copy::StoredCopy;
use pace::Pace;
use summary::{Facts, Summary};

/// Of each cluster's drifts and diffs. The binding lists more.
const DEVIATION_BYTES: usize = 32 * 1024;
const COPY_RETRY: Duration = Duration::from_secs(30);

/// A binding, with the details of its status only if it is in trouble.
#[derive(PartialEq)]
pub struct TrackedBinding {
    pub binding: Binding,
    holdup: Option<Box<Holdup>>,
    /// Only its drifts and diffs.
    deviations: Option<Box<ClusterReport>>,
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
        let unpassed = Stage::chain(spec.apply_strategy.only_compares()).iter().find_map(|&stage| {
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
        let mut deviations = ClusterReport {
            drifted_placements: status.report.drifted_placements,
            diffed_placements: status.report.diffed_placements,
            ..ClusterReport::default()
        };
        deviations.bound_deviations(DEVIATION_BYTES);
        let deviates = binding.progress != Progress::Unreported && deviations != ClusterReport::default();
        Ok(Self { binding, holdup: holdup.map(Box::new), deviations: deviates.then(|| Box::new(deviations)) })
    }

    fn parent(object: &Object) -> Option<Key> {
        placement_of(object)
    }

    fn cluster(&self) -> Option<&str> {
        Some(&self.binding.cluster)
    }
}

/// What the clusters are judged against.
#[derive(Default)]
struct Target {
    pacing: Pacing,
    /// A head's name, and its objects.
    revision: Option<(Arc<str>, Arc<[ObjectRef]>)>,
    overrides: Applicable,
}

pub struct Reporter {
    caches: Arc<Caches>,
    events: Events,
    cluster_limit: usize,
    pace: Mutex<Pace>,
    stopwatch: Mutex<Stopwatch>,
    rollouts: Durations,
}

impl Reconciler for Reporter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let caches = &self.caches;
        let Some(placement) = caches.placements.get(key) else {
            self.pace.lock().forget(key);
            self.stopwatch.lock().forget(key);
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
        let (spec, target) =
            (&stored.asked.spec, self.target(key, &stored.asked, outlook.as_deref(), &bindings).await?);
        let applying = spec.strategy.applying();
        let governing = Governing::of(&caches.terms, &stored.asked.labels)?;
        let gates = governing.gates(Timestamp::now());
        let closure = |cached: &Arc<Cached<TrackedBinding>>| {
            gates.in_cache(&caches.clusters, cached.record().ok()?.cluster()?)
        };
        let closures: Vec<_> = bindings.iter().map(closure).collect();
        let pairs = bindings.iter().zip(&closures).map(|(cached, closure)| {
            let tracked = cached.record()?;
            let has_strategy = tracked.binding.apply_strategy == applying
                && tracked.binding.report_back_to == spec.strategy.report_back_to();
            let is_updated = has_strategy
                && match &target.pacing {
                    Pacing::External => tracked.binding.is_delivered(),
                    Pacing::Blocked(_) => false,
                    Pacing::Rolling | Pacing::Paused | Pacing::Halted => {
                        target
                            .revision
                            .as_ref()
                            .is_some_and(|(head, _)| **head == *tracked.binding.resource_snapshot)
                            && target.overrides.in_cache(&caches.clusters, &tracked.binding)
                                == *tracked.binding.overrides
                    }
                };
            let online = Standing::in_cache(&caches.clusters, &tracked.binding.cluster) == Standing::Online;
            Ok(Pair {
                tracked,
                online,
                is_updated,
                closure: closure.as_ref().map(|closure| &*closure.cause),
                unwanted: meta.deleting || cached.meta.deleting || !tracked.binding.is_chosen(),
            })
        });
        let policy = latest_policy(&policies)
            .ok()
            .flatten()
            .and_then(|cached| Some((&*cached.meta.key.name, cached.record().ok()?)));
        let summary = Summary::new(Facts {
            placement: key,
            spec,
            generation: meta.generation,
            state: outlook.as_ref().map(|outlook| &outlook.state),
            pacing: &target.pacing,
            revision: target.revision.as_ref().map(|(head, objects)| (&**head, &**objects)),
            policy: policy.filter(|(_, snapshot)| snapshot.policy == spec.policy),
            pairs: pairs.collect::<Result<_>>()?,
        });

        let mut alarms: Vec<_> =
            alarms::alarms(stored).into_iter().map(|alarm| alarm.at_generation(meta.generation)).collect();
        let wait = self.pace.lock().wait(key, bindings.len().min(self.cluster_limit), Instant::now());
        if let Some(wait) = wait
            && !summary.is_news_to(&stored.status)
            && !alarms::differ(&alarms, &stored.status.conditions)
        {
            return Ok(Next::After(wait));
        }
        let mut status = summary.status(&stored.status, self.cluster_limit, Timestamp::now());
        conditions::keep_times(&mut alarms, &stored.status.conditions, Timestamp::now());
        status.conditions.extend(alarms);
        let mut synced = caches.copy_status(meta, spec, &status).await?;
        conditions::keep_times(synced.as_mut_slice(), &stored.status.conditions, Timestamp::now());
        let retry = synced.iter().any(|synced| synced.status == Truth::False).then_some(COPY_RETRY);
        status.conditions.extend(synced);
        if status != stored.status {
            caches.placements.update_status(meta, &stored.status, &status).await?;
            self.pace.lock().note_write(key, Instant::now());
            self.announce(meta, &stored.status, &status);
            let took = self.stopwatch.lock().note(key, &stored.status, &status, Instant::now());
            if let Some(took) = took.filter(|_| target.pacing != Pacing::External) {
                self.rollouts.observe(took);
            }
        }
        let window = gates.recheck_after().filter(|_| !conditions::is_true(&status.conditions, READY));
        Ok(retry.into_iter().chain(window).min().into())
    }
}

impl Reporter {
    pub fn new(caches: Arc<Caches>, runtime: &Runtime, cluster_limit: usize) -> anyhow::Result<Self> {
        let (events, rollouts) =
            (runtime.events.clone(), runtime.durations(&ROLLOUT_DURATION, &["RollingUpdate"])?);
        Ok(Self {
            caches,
            events,
            cluster_limit,
            pace: Mutex::default(),
            stopwatch: Mutex::default(),
            rollouts,
        })
    }

    async fn target(
        &self,
        key: &Key,
        asked: &Placement,
        outlook: Option<&Outlook>,
        bindings: &[Arc<Cached<TrackedBinding>>],
    ) -> Result<Target> {
        let (book, Some(outlook)) = (&self.caches.book, outlook) else { return Ok(Target::default()) };
        let head = |name: &str| self.caches.revisions.get(&key.sibling(name));
        let revision = async |name: &str| {
            let Some(head) = head(name) else { return Ok((name.into(), Arc::default())) };
            match book.contents.of(key, &head.meta).await {
                Err(error) if error.refusal().is_none() => Err(error),
                listing => {
                    Ok((name.into(), listing.map(|listing| listing.selected.clone()).unwrap_or_default()))
                }
            }
        };
        if asked.is_staged() {
            let staying = bindings
                .iter()
                .filter(|cached| !cached.meta.deleting)
                .filter_map(|cached| cached.record().ok());
            let mut given = staying
                .filter(|tracked| tracked.binding.is_chosen())
                .map(|tracked| &*tracked.binding.resource_snapshot);
            let common = given.next().filter(|first| !first.is_empty() && given.all(|other| other == *first));
            let revision = match common {
                Some(name) => Some(revision(name).await?),
                None => None,
            };
            return Ok(Target { pacing: Pacing::External, revision, ..Target::default() });
        }
        let pacing = match (asked.record.standing(), asked.record.returning_to()) {
            _ if asked.is_paused => Pacing::Paused,
            (Some(_), None) => Pacing::Halted,
            _ => Pacing::Rolling,
        };
        if let Some(good) = asked.record.returning_to() {
            let overrides = book.named(&good.overrides).unwrap_or_default();
            return Ok(Target { pacing, revision: Some(revision(&good.revision).await?), overrides });
        }
        let mut target = Target { pacing, revision: outlook.revision.clone(), ..Target::default() };
        if let Some(head) = outlook.revision.as_ref().and_then(|(name, _)| head(name)) {
            match book.applicable(key, &head.meta).await {
                Ok(Ok(overrides)) => target.overrides = overrides,
                Ok(Err(waiting)) => target.pacing = Pacing::Blocked(waiting.to_string()),
                Err(error) => target.pacing = Pacing::Blocked(error.refusal().ok_or(error)?.message),
            }
        }
        Ok(target)
    }

    fn announce(&self, placement: &Meta, old: &PlacementStatus, new: &PlacementStatus) {
        let kind = self.caches.placements.live().kind_of(&placement.key);
        let outlook = self.caches.outlooks.lock().get(&placement.key).cloned();
        if let Some(crate::Selecting::Refused(refusal)) = outlook.as_ref().map(|outlook| &outlook.state) {
            self.events.warning(kind, placement, refusal);
        }
        for alarm in [ROLLED_BACK, ROLLOUT_PAUSED]
            .into_iter()
            .filter(|alarm| !conditions::is_true(&old.conditions, alarm))
        {
            if let Some(raised) = conditions::find(&new.conditions, alarm) {
                self.events.warning(kind, placement, &Refusal::new(alarm, &raised.message));
            }
        }
        let passed = |status: &PlacementStatus, stage: Stage| {
            conditions::is_true(&status.conditions, &stage.placement_type(&placement.key))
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
            (Stage::DiffReported, "PlacementDiffReported"),
            (Stage::DiffReported, "PlacementRolloutCompleted"),
        ];
        for (stage, reason) in reasons {
            if passed(new, stage) && !(same_revision && passed(old, stage)) {
                self.events.normal(kind, placement, reason, &note);
            }
        }
    }
}
