//! A placement's status, as a pure function of its bindings.

use std::collections::HashMap;

use hub_core::Timestamp;
use hub_core::api::placement::{ClusterReport, ClusterStatus, Counts, ObjectRef, PlacementStatus, Stage};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::records::PolicySnapshot;

use super::clusters::{Judged, Pair, State, index_of};
use crate::{Outlook, Selecting};

const RESOURCES_LISTED: usize = 1000;
/// The binding lists more.
const FAILURES_PER_CLUSTER: usize = 10;
/// With the list of objects, this keeps a status under etcd's limit, whatever the members report.
const CLUSTER_LIST_BYTES: usize = 600 * 1024;

pub struct Facts<'a> {
    pub generation: i64,
    /// None if the placement is being deleted.
    pub outlook: Option<&'a Outlook>,
    /// The name and content of the snapshot that holds the placement's present policy.
    pub policy: Option<(&'a str, &'a PolicySnapshot)>,
    pub pairs: Vec<Pair<'a>>,
}

/// The cheap part of a status: enough to tell whether writing the rest is urgent.
pub struct Summary<'a> {
    facts: Facts<'a>,
    /// In the order in which they are listed.
    clusters: Vec<Judged<'a>>,
    conditions: Vec<Condition>,
    index: String,
}

impl<'a> Summary<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        let newest = facts.outlook.and_then(|outlook| outlook.revision.as_ref()).map(|(head, _)| &**head);
        let has_something = |pair: &&Pair| !pair.unwanted || pair.tracked.binding.is_delivered();
        let mut clusters: Vec<_> =
            facts.pairs.iter().filter(has_something).map(|pair| Judged::new(*pair, newest)).collect();
        clusters.sort_unstable_by_key(|cluster| (cluster.state, cluster.name()));
        let mut summary =
            Self { facts, clusters, conditions: Vec::new(), index: newest.map(index_of).unwrap_or_default() };
        summary.conditions =
            summary.stages().into_iter().map(|c| c.at_generation(summary.facts.generation)).collect();
        summary
    }

    /// Whether `stored` would mislead, rather than just lag: it is about another generation or revision, or
    /// wrong about the placement being available or refused.
    pub fn is_news_to(&self, stored: &PlacementStatus) -> bool {
        let headline = |conditions: &[Condition]| {
            let scheduled =
                conditions.first().map(|first| (first.observed_generation, first.status == Truth::False));
            (scheduled, conditions::is_true(conditions, &Stage::Available.placement_type()))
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
            conditions,
            observed_resource_index: self.index.clone(),
            selected_resources: self.objects().iter().take(RESOURCES_LISTED).cloned().collect(),
            placement_statuses: entries.collect(),
            counts: Some(self.counts()),
        }
    }

    fn objects(&self) -> &[ObjectRef] {
        self.facts.outlook.and_then(|outlook| outlook.revision.as_ref()).map_or(&[], |(_, objects)| objects)
    }

    fn chosen(&self) -> impl Iterator<Item = &Judged<'a>> {
        self.clusters.iter().filter(|cluster| cluster.state != State::Draining)
    }

    fn counts(&self) -> Counts {
        let number = |count: usize| count.try_into().unwrap_or(i64::MAX);
        let in_state = |state| number(self.clusters.iter().filter(|cluster| cluster.state == state).count());
        Counts {
            resources: number(self.objects().len()),
            clusters: number(self.chosen().count()),
            updated: number(self.chosen().filter(|cluster| cluster.is_updated).count()),
            available: in_state(State::Available),
            failed: in_state(State::Failed),
            offline: in_state(State::Offline),
            draining: in_state(State::Draining),
        }
    }

    /// The scheduler's verdict, once it is about the present policy and all its bindings are in sight.
    fn verdict(&self) -> Option<(&PolicySnapshot, &Condition)> {
        let (name, snapshot) = self.facts.policy?;
        let current =
            self.chosen().filter(|cluster| &*cluster.pair.tracked.binding.policy_snapshot == name).count();
        let answered = snapshot.chosen_count().is_some_and(|chosen| current >= chosen);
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
        let wanted = snapshot
            .policy
            .number_of_clusters
            .and_then(|n| n.try_into().ok())
            .unwrap_or(snapshot.policy.cluster_names.len());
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

    /// The placement's conditions, up to the first stage that not every cluster has passed.
    fn stages(&self) -> Vec<Condition> {
        let scheduled = |status, reason: &str, message: &str| {
            Condition::new(&Stage::Scheduled.placement_type(), status, reason, message)
        };
        let state = self.facts.outlook.map(|outlook| &outlook.state);
        let mut stages = vec![match (state, self.verdict()) {
            (None, _) => return vec![scheduled(Truth::False, "Deleting", "being removed from its clusters")],
            (Some(Selecting::Refused(refusal)), _) => {
                return vec![scheduled(Truth::False, refusal.reason, &refusal.message)];
            }
            (Some(Selecting::Unsure(why)), _) => {
                return vec![scheduled(Truth::Unknown, "SchedulePending", why)];
            }
            (_, None) => {
                return vec![scheduled(Truth::Unknown, "SchedulePending", "waiting for the scheduler")];
            }
            (Some(Selecting::Frozen { note: Some(note) }), Some((_, verdict))) => {
                scheduled(verdict.status, &verdict.reason, &format!("{}; {note}", verdict.message))
            }
            (_, Some((_, verdict))) => scheduled(verdict.status, &verdict.reason, &verdict.message),
        }];
        if state == Some(&Selecting::Collecting) {
            let (type_, message) =
                (Stage::RolloutStarted.placement_type(), "changes on the hub are being collected");
            stages.push(Condition::new(&type_, Truth::Unknown, "RolloutStartedUnknown", message));
        } else if self.chosen().next().is_some() {
            for stage in Stage::DELIVERY {
                stages.push(self.overall(stage));
                if !stages.last().is_some_and(Condition::is_true) {
                    break;
                }
            }
        }
        stages
    }

    /// One stage over all clusters: Unknown if it is for any, else False if it is for any.
    fn overall(&self, stage: Stage) -> Condition {
        let stopped = self.chosen().filter_map(Judged::stops_at).filter(|(at, _)| *at == stage);
        let (behind, unknown) = stopped.fold((0, false), |(count, unknown), (_, status)| {
            (count + 1, unknown || status == Truth::Unknown)
        });
        let [passed, failed, pending] = reasons(stage);
        let total = self.chosen().count();
        if behind == 0 {
            return Condition::new(
                &stage.placement_type(),
                true,
                passed,
                format!("on all clusters: {total}"),
            );
        }
        // The cluster in the worst state is the likely cause, even if it is stuck at a later stage.
        let worst = self
            .chosen()
            .next()
            .map(|worst| format!("; {}: {}", worst.name(), worst.last_condition().message));
        let message = format!("not yet on {behind} of {total} clusters{}", worst.unwrap_or_default());
        let (status, reason) = if unknown { (Truth::Unknown, pending) } else { (Truth::False, failed) };
        Condition::new(&stage.placement_type(), status, reason, message)
    }
}

/// The reasons of a placement's condition when it is True, False and Unknown.
pub fn reasons(stage: Stage) -> [&'static str; 3] {
    match stage {
        Stage::Scheduled => ["SchedulingPolicyFulfilled", "SchedulingPolicyUnfulfilled", "SchedulePending"],
        Stage::RolloutStarted => ["RolloutStarted", "RolloutNotStartedYet", "RolloutStartedUnknown"],
        Stage::Overridden => ["NoOverrideSpecified", "OverriddenFailed", "OverriddenPending"],
        Stage::WorkSynchronized => ["WorkSynchronized", "WorkNotSynchronizedYet", "WorkSynchronizedUnknown"],
        Stage::Applied => ["ApplySucceeded", "ApplyFailed", "ApplyPending"],
        Stage::Available => ["ResourceAvailable", "ResourceNotAvailableYet", "ResourceAvailableUnknown"],
    }
}
