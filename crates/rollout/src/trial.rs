//! Gathers what a release is judged by, and keeps the placement's track record.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::api::placement::{
    Edition, INITIALIZED, NamespacedName, OverrideSet, RunSpec, RunState, RunStatus, TRACK_RECORD_ANNOTATION,
    TrackRecord,
};
use hub_core::overrides::Applicable;
use hub_core::records::{Binding, Placement, Progress, Revision, Standing, placement_of_run};
use hub_core::rollout_policy::Governing;
use hub_core::{Cached, Key, Object, Record, Refusal, Result, Timestamp, conditions};
use serde_json::json;

use crate::Rollout;
use crate::judge::{self, Facts, Witness};
use crate::plan::Health;

/// What a staged run rolls out, while it does.
#[derive(PartialEq)]
pub struct RunCargo(Option<(u64, OverrideSet)>);

impl Record for RunCargo {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (RunSpec, RunStatus) = object.spec_and_status()?;
        let is_under_way = spec.state == RunState::Run
            && !status.is_final()
            && conditions::is_true(&status.conditions, INITIALIZED);
        let index = status.resource_snapshot_index_used.parse().ok().filter(|_| is_under_way);
        Ok(Self(index.map(|index| (index, status.overrides_used))))
    }

    fn parent(object: &Object) -> Option<Key> {
        placement_of_run(object)
    }
}

/// An edition whose snapshots are there.
#[derive(Clone)]
pub struct Loaded {
    pub edition: Edition,
    pub overrides: Applicable,
}

/// Since when each binding is not ready, by its UID and generation. A restart starts the deadlines again, which
/// can only delay a verdict.
pub type Clocks = HashMap<(Box<str>, i64), Instant>;

impl Rollout {
    pub(crate) fn load(&self, placement: &Key, revision: &str, overrides: &OverrideSet) -> Option<Loaded> {
        let (head, overrides) =
            (self.revisions.get(&placement.sibling(revision))?, self.book.named(overrides)?);
        Some(Loaded { edition: overrides.edition(&head).ok()?, overrides })
    }

    /// Brings the track record up to date. Also returns when a deadline runs out.
    pub(crate) async fn judge(
        &self,
        cached: &Cached<Placement>,
        governing: &Governing,
        newest: Option<&Loaded>,
        bindings: &[Arc<Cached<Binding>>],
    ) -> Result<(TrackRecord, Option<Duration>)> {
        let (key, placement) = (&cached.meta.key, cached.record()?);
        let (stored, clocks) = (&placement.record, self.clocks.lock().get(key).cloned().unwrap_or_default());
        let deadlines: Vec<_> =
            governing.terms().filter_map(|terms| Some((&*terms.name, terms.deadline.as_ref()?))).collect();
        if deadlines.is_empty() && *stored == TrackRecord::default() {
            self.clocks.lock().remove(key);
            return Ok((TrackRecord::default(), None));
        }
        let is_staged = placement.is_staged();
        let trial = if is_staged { self.staged(key, stored) } else { newest.cloned() };
        let good = stored.good.as_ref().and_then(|good| self.load(key, &good.revision, &good.overrides));
        let (mut witnesses, mut running, mut ticking, now) =
            (Vec::new(), Vec::new(), Clocks::new(), Instant::now());
        let (time, mut settling, mut away) = (Timestamp::now(), None::<Duration>, Vec::new());
        let gates = governing.gates(time);
        for cached in bindings.iter().filter(|cached| !cached.meta.deleting) {
            let binding = cached.record()?;
            let cluster = self.clusters.get(&Key::named(&binding.cluster));
            if !binding.is_chosen() || Standing::of(cluster.as_deref()) != Standing::Online {
                away.extend(Some(binding).filter(|binding| binding.is_chosen()));
                continue;
            }
            running.extend(Some(binding).filter(|binding| binding.is_delivered()));
            // Waiting for a person is no failure.
            let is_held =
                placement.is_held || cluster.is_some_and(|it| it.record().is_ok_and(|it| it.is_recovering));
            let unready_for = (matches!(binding.progress, Progress::Pending | Progress::Failed) && !is_held)
                .then(|| {
                    let clock = (cached.meta.uid.clone(), cached.meta.generation);
                    let since = clocks.get(&clock).copied().unwrap_or(now);
                    ticking.insert(clock, since);
                    now - since
                });
            let has =
                |loaded: &Option<Loaded>| loaded.as_ref().is_some_and(|loaded| self.has(binding, loaded));
            let health = Health::of(binding, &placement.spec, time);
            if let Health::Unproven(Some(left)) = health {
                settling = Some(settling.map_or(left, |soonest| soonest.min(left)));
            }
            let (is_ready, is_closed) =
                (health == Health::Ready, gates.in_cache(&self.clusters, &binding.cluster).is_some());
            witnesses.push(Witness {
                name: &binding.cluster,
                has_trial: has(&trial),
                has_good: has(&good),
                is_ready,
                is_closed,
                unready_for,
            });
        }
        let is_reported = |binding: &&Binding| binding.progress != Progress::Unreported;
        let is_news =
            !running.iter().all(|binding| good.as_ref().is_some_and(|good| self.has(binding, good)));
        let common = (is_news && running.iter().all(is_reported) && settling.is_none() && !placement.is_held)
            .then(|| self.common(key, &running, &away))
            .flatten();
        let facts = Facts {
            deadlines: &deadlines,
            trial: trial.as_ref().map(|trial| &trial.edition),
            common: common.as_ref(),
            witnesses: &witnesses,
            can_return: good.is_some(),
            is_staged,
            retry: &placement.retry,
        };
        let (record, recheck_after) = judge::judge(stored, &facts);
        self.clocks.lock().insert(key.clone(), ticking);
        if record != *stored {
            let text = (record != TrackRecord::default()).then(|| json!(record).to_string());
            self.placements
                .merge(&cached.meta, json!({"metadata": {"annotations": {TRACK_RECORD_ANNOTATION: text}}}))
                .await?;
        }
        // Only now, or a write that fails would start the deadlines again.
        if record.standing.is_some() {
            self.clocks.lock().remove(key);
        }
        if let Some(failure) = record.standing().filter(|_| record.standing != stored.standing) {
            tracing::warn!(placement = %key, action = ?failure.action, failure.cause, "a release has failed");
        }
        Ok((record, recheck_after.into_iter().chain(settling).min()))
    }

    pub(crate) fn has(&self, binding: &Binding, loaded: &Loaded) -> bool {
        *binding.resource_snapshot == *loaded.edition.revision
            && *binding.overrides == loaded.overrides.in_cache(&self.clusters, binding)
    }

    /// What the runs under way roll out. One that has not failed comes before one that is paused.
    fn staged(&self, placement: &Key, record: &TrackRecord) -> Option<Loaded> {
        let runs = self.runs.children_of(placement);
        let loaded = runs.iter().filter(|run| !run.meta.deleting).filter_map(|run| {
            let (index, overrides) = run.record().ok()?.0.as_ref()?;
            let loaded = self.load(
                placement,
                &Revision { placement: &placement.name, index: *index }.head_name(),
                overrides,
            )?;
            Some(((record.failure(&loaded.edition.id).is_none(), *index, &run.meta.key), loaded))
        });
        loaded.max_by_key(|(rank, _)| *rank).map(|(_, loaded)| loaded)
    }

    /// The edition that all of `running` have. It includes the overrides that only clusters which are `away` use.
    fn common(&self, placement: &Key, running: &[&Binding], away: &[&Binding]) -> Option<Edition> {
        let (mut keys, mut all) = (BTreeMap::new(), OverrideSet::default());
        for snapshot in running.iter().chain(away).flat_map(|binding| binding.overrides.keys()) {
            let of_override = self.book.snapshots.get(&snapshot).and_then(|cached| cached.parent.clone());
            keys.entry(of_override?).or_insert(snapshot);
        }
        for Key { namespace, name } in keys.into_values() {
            match namespace {
                None => all.cluster_scoped.push(name.to_string()),
                Some(namespace) => all
                    .namespaced
                    .push(NamespacedName { namespace: namespace.to_string(), name: name.to_string() }),
            }
        }
        let loaded = self.load(placement, &running.first()?.resource_snapshot, &all)?;
        running.iter().all(|binding| self.has(binding, &loaded)).then_some(loaded.edition)
    }
}
