//! What a placement's status says about one cluster.

use hub_core::api::placement::{ClusterReport, ClusterStatus, FailedObject, Stage};
use hub_core::conditions::{Condition, Truth};
use hub_core::records::{Progress, Revision};

use super::TrackedBinding;
use super::headline::reasons;

/// What decides when a cluster gets a revision.
#[derive(Debug, Default, PartialEq)]
pub enum Pacing {
    #[default]
    Rolling,
    Paused,
    /// The release has failed under a RolloutPolicy, and goes no further.
    Halted,
    /// No cluster can be given one, for this reason.
    Blocked(String),
    External,
}

/// A binding, and the state of its cluster.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub tracked: &'a TrackedBinding,
    pub online: bool,
    /// Whether it has been given the revision and the overrides that it is to have.
    pub is_updated: bool,
    /// Whether the placement is to leave the cluster.
    pub unwanted: bool,
    /// Why no window lets it be changed now.
    pub closure: Option<&'a str>,
}

/// Where a cluster stands. The order is that in which clusters are listed: trouble first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Failed,
    Offline,
    /// It has the newest revision, and is not ready.
    Updating,
    Draining,
    /// The rollout has not reached it.
    Waiting,
    Available,
}

/// A cluster, judged against the newest revision.
#[derive(Clone, Copy)]
pub struct Judged<'a> {
    pub pair: Pair<'a>,
    pub state: State,
    pacing: &'a Pacing,
}

impl<'a> Judged<'a> {
    pub fn new(pair: Pair<'a>, pacing: &'a Pacing) -> Self {
        let state = match pair.tracked.binding.progress {
            _ if pair.unwanted => State::Draining,
            _ if !pair.online => State::Offline,
            _ if !pair.is_updated => State::Waiting,
            Progress::Failed => State::Failed,
            Progress::Unreported | Progress::Pending => State::Updating,
            Progress::Available | Progress::Untrackable(_) | Progress::Compared => State::Available,
        };
        Self { pair, state, pacing }
    }

    /// The order in which clusters are listed.
    pub fn rank(&self) -> impl Ord + use<'a> {
        (self.state, self.pair.tracked.deviations.is_none(), self.name())
    }

    pub fn only_compares(&self) -> bool {
        self.pair.tracked.binding.apply_strategy.only_compares()
    }

    fn last_stage(&self) -> Stage {
        if self.only_compares() { Stage::DiffReported } else { Stage::Available }
    }

    pub fn name(&self) -> &'a str {
        &self.pair.tracked.binding.cluster
    }

    /// The first stage that the cluster has not passed, and whether that is known to be so.
    pub fn stops_at(&self) -> Option<(Stage, Truth)> {
        match (self.state, &self.pair.tracked.holdup) {
            (State::Available, _) => None,
            (State::Draining, _) => Some((Stage::Scheduled, Truth::False)),
            _ if !self.pair.is_updated && *self.pacing == Pacing::External => {
                Some((Stage::RolloutStarted, Truth::Unknown))
            }
            _ if !self.pair.is_updated => Some((Stage::RolloutStarted, Truth::False)),
            // What an offline cluster last said may no longer be true.
            (State::Offline, _) if self.pair.tracked.binding.progress.is_done() => {
                Some((self.last_stage(), Truth::Unknown))
            }
            // Without a report from workgen, not even the works are known to be written.
            (_, None) => Some((Stage::WorkSynchronized, Truth::Unknown)),
            (State::Offline, Some(holdup)) => Some((holdup.stage, Truth::Unknown)),
            (_, Some(holdup)) => Some((holdup.stage, holdup.condition.status)),
        }
    }

    /// The condition of the furthest stage.
    pub fn last_condition(&self) -> Condition {
        let Some((stage, status)) = self.stops_at() else {
            return match self.pair.tracked.binding.progress {
                Progress::Untrackable(_) => Stage::untrackable(),
                _ => self.last_stage().passed(),
            };
        };
        let [_, _, unknown] = reasons(stage);
        let (reason, message) = match (self.state, stage, &self.pair.tracked.holdup) {
            (State::Draining, ..) if self.pair.online && *self.pacing == Pacing::External => {
                ("Draining", "no longer chosen; the next staged run removes its objects")
            }
            (State::Draining, ..) if self.pair.online && self.pair.closure.is_some() => {
                ("Draining", "no longer chosen; its objects stay until a window opens")
            }
            (State::Draining, ..) if self.pair.online => {
                ("Draining", "no longer chosen; its objects are to be removed")
            }
            (State::Draining, ..) => {
                ("Draining", "no longer chosen; its objects stay until it is back online")
            }
            (State::Offline, Stage::RolloutStarted, _) => {
                ("RolloutNotStartedYet", "offline; it catches up when it is back")
            }
            (State::Offline, ..) => (unknown, "offline; it keeps what it has"),
            (State::Waiting, ..) => match self.pacing {
                Pacing::Rolling => (
                    "RolloutNotStartedYet",
                    self.pair.closure.unwrap_or("waiting for maxUnavailable or maxSurge to allow it"),
                ),
                Pacing::Halted => ("RolloutNotStartedYet", "the release has failed elsewhere"),
                Pacing::Paused => {
                    ("RolloutNotStartedYet", "the rollout is stopped until `hubctl rollout resume`")
                }
                Pacing::Blocked(why) => ("RolloutNotStartedYet", why.as_str()),
                Pacing::External => (unknown, "waiting for a staged run"),
            },
            (_, _, Some(holdup)) => return holdup.condition.clone(),
            (_, _, None) => (unknown, "no report on this revision yet"),
        };
        Condition::new(stage.name(), status, reason, message)
    }

    /// The cluster's entry, with conditions that lack their generation and time.
    pub fn entry(&self, failures_listed: usize) -> ClusterStatus {
        let TrackedBinding { binding, deviations, .. } = self.pair.tracked;
        let reached = self.stops_at().map_or(self.last_stage(), |(stage, _)| stage);
        let passed = [&Stage::Scheduled]
            .into_iter()
            .chain(Stage::chain(self.only_compares()))
            .take_while(|stage| **stage < reached);
        let passed = passed.map(|stage| stage.passed_with(!binding.overrides.is_empty()));
        let holdup = self
            .pair
            .tracked
            .holdup
            .as_ref()
            .filter(|_| matches!(self.state, State::Failed | State::Updating));
        let failures: Vec<FailedObject> =
            holdup.iter().flat_map(|holdup| &holdup.objects).take(failures_listed).cloned().collect();
        ClusterStatus {
            cluster_name: self.name().to_owned(),
            offline: !self.pair.online,
            observed_resource_index: index_of(&binding.resource_snapshot),
            applicable_cluster_resource_overrides: binding.overrides.cluster_scoped.clone(),
            applicable_resource_overrides: binding.overrides.namespaced.clone(),
            report: ClusterReport {
                conditions: passed.chain([self.last_condition()]).collect(),
                failed_placements: failures,
                ..deviations.as_deref().cloned().unwrap_or_default()
            },
        }
    }
}

/// The index in a head's name, as status shows it.
pub fn index_of(head: &str) -> String {
    Revision::index_of(head).map(|index| index.to_string()).unwrap_or_default()
}
