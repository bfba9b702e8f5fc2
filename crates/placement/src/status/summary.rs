//! A placement's status, as a pure function of its bindings.

use std::collections::HashMap;

use hub_core::api::placement::{
    ClusterReport, ClusterStatus, Counts, ObjectRef, PlacementSpec, PlacementStatus, READY, Stage,
};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::records::PolicySnapshot;
use hub_core::{Key, Timestamp};

use super::clusters::{Judged, Pacing, Pair, State, index_of};
use crate::Selecting;

const RESOURCES_LISTED: usize = 1000;
/// The binding lists more.
const FAILURES_PER_CLUSTER: usize = 10;
/// With the list of objects, this keeps a status under etcd's limit, whatever the members report.
const CLUSTER_LIST_BYTES: usize = 600 * 1024;

pub struct Facts<'a> {
    pub placement: &'a Key,
    pub spec: &'a PlacementSpec,
    pub generation: i64,
    /// None if the placement is being deleted.
    pub state: Option<&'a Selecting>,
    pub pacing: &'a Pacing,
    /// The revision that the status is about: its head's name, and its objects.
    pub revision: Option<(&'a str, &'a [ObjectRef])>,
    /// The name and content of the snapshot that holds the placement's present policy.
    pub policy: Option<(&'a str, &'a PolicySnapshot)>,
    pub pairs: Vec<Pair<'a>>,
}

/// The cheap part of a status: enough to tell whether writing the rest is urgent.
pub struct Summary<'a> {
    pub(super) facts: Facts<'a>,
    /// In the order in which they are listed.
    pub(super) clusters: Vec<Judged<'a>>,
    conditions: Vec<Condition>,
    index: String,
}

impl<'a> Summary<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        let newest = facts.revision.map(|(head, _)| head);
        let has_something = |pair: &&Pair| !pair.unwanted || pair.tracked.binding.is_delivered();
        let mut clusters: Vec<_> =
            facts.pairs.iter().filter(has_something).map(|pair| Judged::new(*pair, facts.pacing)).collect();
        clusters.sort_unstable_by_key(Judged::rank);
        let mut summary =
            Self { facts, clusters, conditions: Vec::new(), index: newest.map(index_of).unwrap_or_default() };
        summary.conditions = summary.headline();
        summary
    }

    /// Whether `stored` would mislead, rather than just lag: it is about another generation or revision, or
    /// wrong about the placement being available or refused.
    pub fn is_news_to(&self, stored: &PlacementStatus) -> bool {
        let headline = |conditions: &[Condition]| {
            let scheduled =
                conditions.first().map(|first| (first.observed_generation, first.status == Truth::False));
            let available =
                conditions::is_true(conditions, &Stage::Available.placement_type(self.facts.placement));
            (scheduled, available, conditions::is_true(conditions, READY))
        };
        self.index != stored.observed_resource_index
            || headline(&self.conditions) != headline(&stored.conditions)
    }

    /// The whole status. Transition times are kept from `stored`.
    pub fn status(&self, stored: &PlacementStatus, cluster_limit: usize, now: Timestamp) -> PlacementStatus {
        let mut conditions = self.conditions.clone();
        conditions::keep_times(&mut conditions, &stored.conditions, now);
        let before: HashMap<&str, &[Condition]> = stored
            .placement_statuses
            .iter()
            .map(|entry| (entry.cluster_name.as_str(), &entry.report.conditions[..]))
            .collect();
        let entries =
            self.clusters.iter().map(|cluster| cluster.entry(FAILURES_PER_CLUSTER)).chain(self.shortfall());
        let mut bytes = 0;
        let entries = entries.take(cluster_limit).map_while(|mut entry| {
            entry
                .report
                .conditions
                .iter_mut()
                .for_each(|condition| condition.observed_generation = Some(self.facts.generation));
            let previous = before.get(entry.cluster_name.as_str()).copied().unwrap_or_default();
            conditions::keep_times(&mut entry.report.conditions, previous, now);
            bytes += serde_json::to_vec(&entry).map_or(0, |json| json.len());
            (bytes <= CLUSTER_LIST_BYTES).then_some(entry)
        });
        PlacementStatus {
            observed_generation: self.facts.generation,
            conditions,
            observed_resource_index: self.index.clone(),
            selected_resources: self.objects().iter().take(RESOURCES_LISTED).cloned().collect(),
            placement_statuses: entries.collect(),
            counts: Some(self.counts()),
        }
    }

    fn objects(&self) -> &[ObjectRef] {
        self.facts.revision.map_or(&[], |(_, objects)| objects)
    }

    pub(super) fn chosen(&self) -> impl Iterator<Item = &Judged<'a>> {
        self.clusters.iter().filter(|cluster| cluster.state != State::Draining)
    }

    fn counts(&self) -> Counts {
        let number = |count: usize| count.try_into().unwrap_or(i64::MAX);
        let in_state = |state| number(self.clusters.iter().filter(|cluster| cluster.state == state).count());
        Counts {
            resources: number(self.objects().len()),
            clusters: number(self.chosen().count()),
            updated: number(self.chosen().filter(|cluster| cluster.pair.is_updated).count()),
            available: in_state(State::Available),
            failed: in_state(State::Failed),
            offline: in_state(State::Offline),
            draining: in_state(State::Draining),
        }
    }

    /// The scheduler's verdict, once it is about the present policy and all its bindings are in sight.
    pub(super) fn verdict(&self) -> Option<(&PolicySnapshot, &Condition)> {
        let (name, snapshot) = self.facts.policy?;
        let current =
            self.chosen().filter(|cluster| &*cluster.pair.tracked.binding.policy_snapshot == name).count();
        // An evicted cluster may be chosen again while its binding is still being deleted.
        let evicted =
            self.facts.pairs.iter().filter(|pair| pair.unwanted && pair.tracked.binding.is_chosen()).count();
        let answered = snapshot
            .chosen_count()
            .is_some_and(|chosen| (self.chosen().count()..=current + evicted).contains(&chosen));
        Some((
            snapshot,
            conditions::find(&snapshot.status.conditions, Stage::Scheduled.name()).filter(|_| answered)?,
        ))
    }

    /// An entry without a name for each cluster that is wanted and was not found, saying why.
    fn shortfall(&self) -> Vec<ClusterStatus> {
        let Some((snapshot, _)) = self.verdict().filter(|(_, verdict)| !verdict.is_true()) else {
            return Vec::new();
        };
        let wanted = snapshot.policy.wanted().unwrap_or(0);
        let rejected = snapshot.status.target_clusters.iter().filter(|decision| !decision.selected);
        let entries = rejected.take(wanted.saturating_sub(self.chosen().count())).map(|decision| {
            let message = format!("{}: {}", decision.cluster_name, decision.reason);
            let conditions = vec![Condition::new(Stage::Scheduled.name(), false, "ScheduleFailed", message)];
            ClusterStatus {
                report: ClusterReport { conditions, ..ClusterReport::default() },
                ..ClusterStatus::default()
            }
        });
        entries.collect()
    }
}
