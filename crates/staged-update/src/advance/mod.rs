//! One step of a run, as a pure function.

mod stage;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use hub_core::Timestamp;
use hub_core::api::placement::{
    ApplyStrategy, ClusterPhase, OverrideSet, PROGRESSING, ReportBackDestination, RunState, RunStatus,
    SUCCEEDED, StageStatus, StagedCluster,
};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::records::{Binding, Release, Standing};

/// A run of more clusters lists only their names and phases, and details for this many that are under way.
pub const DETAILED_CLUSTERS: usize = 200;

/// A binding, and the state of its cluster.
pub struct Pair<'a> {
    pub binding: &'a Binding,
    pub deleting: bool,
    pub standing: Standing,
    /// Why no window lets it be changed now.
    pub closure: Option<String>,
    /// Whether the failure budget covers its not being ready.
    pub is_excused: bool,
}

pub struct Facts<'a> {
    pub state: RunState,
    /// The head of the run's resource snapshot.
    pub revision: &'a str,
    pub apply_strategy: &'a ApplyStrategy,
    pub report_back_to: Option<ReportBackDestination>,
    /// By cluster.
    pub pairs: HashMap<&'a str, Pair<'a>>,
    /// A cluster's share of the run's overrides, for a run too large to list them.
    pub overrides_of: &'a dyn Fn(&Binding) -> OverrideSet,
    /// The names of the requests that a person has approved.
    pub approved: HashSet<&'a str>,
    /// Whether the release is ready on a cluster that it has changed.
    pub is_proven: bool,
    pub now: Timestamp,
}

impl Facts<'_> {
    /// A cluster's pair, unless the placement is leaving it.
    fn staying(&self, cluster: &str) -> Option<&Pair<'_>> {
        self.pairs
            .get(cluster)
            .filter(|pair| !pair.deleting && pair.binding.is_chosen() && pair.standing != Standing::Leaving)
    }

    pub fn release<'r>(&'r self, overrides: &'r OverrideSet) -> Release<'r> {
        Release {
            revision: self.revision,
            overrides,
            apply_strategy: self.apply_strategy,
            report_back_to: self.report_back_to,
        }
    }
}

/// To be carried out before the status is written.
#[derive(Debug, PartialEq)]
pub enum Action {
    Release {
        cluster: String,
        overrides: OverrideSet,
    },
    Remove {
        cluster: String,
    },
    /// Have this approval request exist.
    Ask {
        request: String,
        stage: String,
        is_before: bool,
    },
    Accept {
        request: String,
    },
}

#[derive(Debug, Default, PartialEq)]
pub struct Step {
    pub actions: Vec<Action>,
    /// When something is due by time alone.
    pub recheck_after: Option<Duration>,
}

/// Where a stage stands, with the cause.
#[derive(Debug, PartialEq)]
enum Standpoint {
    Updating,
    Stuck(String),
    Waiting(String),
    Stopping,
    Stopped,
    Done,
    Failed(String),
}

struct Pass<'a> {
    facts: &'a Facts<'a>,
    is_large: bool,
    step: Step,
}

pub fn is_large(status: &RunStatus) -> bool {
    stages(status).map(|stage| stage.clusters.len()).sum::<usize>() > DETAILED_CLUSTERS
}

fn stages(status: &RunStatus) -> impl Iterator<Item = &StageStatus> {
    status.stages_status.iter().chain(&status.deletion_stage_status)
}

/// Moves `status` on as far as the facts allow.
pub fn advance(status: &mut RunStatus, facts: &Facts) -> Step {
    let mut pass = Pass { facts, is_large: is_large(status), step: Step::default() };
    let configs = status.staged_update_strategy_snapshot.iter().flat_map(|strategy| &strategy.stages);
    let last_with_clusters = status.stages_status.iter().rposition(|stage| !stage.clusters.is_empty());
    let mut at = (Standpoint::Done, String::new());
    for (position, (stage, config)) in status.stages_status.iter_mut().zip(configs).enumerate() {
        if at.0 == Standpoint::Done && !conditions::is_true(&stage.conditions, SUCCEEDED) {
            at = (
                pass.run_stage(stage, config, Some(position) < last_with_clusters),
                stage.stage_name.clone(),
            );
        }
    }
    let planned = || status.stages_status.iter().flat_map(|stage| &stage.clusters);
    let has_dropped_out = |cluster: &&StagedCluster| {
        facts.staying(&cluster.cluster_name).is_none_or(|pair| !pair.binding.is_delivered())
    };
    let skipped = planned()
        .filter(|cluster| cluster.phase == ClusterPhase::Skipped || has_dropped_out(cluster))
        .count();
    let is_away = |cluster: &&StagedCluster| {
        facts.staying(&cluster.cluster_name).is_some_and(|pair| pair.standing == Standing::Offline)
    };
    let away = planned().find(is_away).map(|cluster| cluster.cluster_name.as_str());
    if let Some(stage) = status.deletion_stage_status.as_mut().filter(|_| at.0 == Standpoint::Done) {
        at = (pass.run_delete_stage(stage, skipped > 0, away), stage.stage_name.clone());
    }

    let (standpoint, stage) = at;
    let (truth, reason, message) = match standpoint {
        Standpoint::Updating => (Truth::True, "UpdateRunProgressing", format!("updating the stage {stage}")),
        Standpoint::Stuck(why) => (Truth::False, "UpdateRunStuck", format!("in the stage {stage}, {why}")),
        Standpoint::Waiting(what) => {
            (Truth::False, "UpdateRunWaiting", format!("the stage {stage} waits for {what}"))
        }
        Standpoint::Stopping => {
            (Truth::Unknown, "UpdateRunStopping", "the clusters under way are finishing".to_owned())
        }
        Standpoint::Stopped => (Truth::False, "UpdateRunStopped", format!("stopped at the stage {stage}")),
        Standpoint::Failed(why) => {
            fail(status, &why, facts.now);
            return Step::default();
        }
        Standpoint::Done => {
            let message = summary(facts, skipped);
            set(&mut status.conditions, SUCCEEDED, true, "UpdateRunSucceeded", &message, facts.now);
            (Truth::False, "UpdateRunSucceeded", message)
        }
    };
    set(&mut status.conditions, PROGRESSING, truth, reason, &message, facts.now);
    pass.step
}

fn summary(facts: &Facts, skipped: usize) -> String {
    let is_behind = |pair: &&Pair| {
        !pair.deleting && pair.binding.is_chosen() && *pair.binding.resource_snapshot != *facts.revision
    };
    let notes = [
        (skipped, "clusters that were left or excused meanwhile, so that the delete stage removed nothing"),
        (
            facts.pairs.values().filter(is_behind).count(),
            "clusters that were chosen meanwhile, and wait for the next run",
        ),
    ];
    let notes =
        notes.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("; {what}: {count}"));
    format!("every stage is done{}", notes.collect::<String>())
}

/// Ends the run for good. Its clusters stay as they are.
pub fn fail(status: &mut RunStatus, why: &str, now: Timestamp) {
    set(&mut status.conditions, PROGRESSING, false, "UpdateRunFailed", why, now);
    set(&mut status.conditions, SUCCEEDED, false, "UpdateRunFailed", why, now);
    let mut all = status.stages_status.iter_mut().chain(&mut status.deletion_stage_status);
    if let Some(stage) = all.find(|stage| stage.start_time.is_some() && stage.end_time.is_none()) {
        stage.end_time = Some(now.into());
        set(&mut stage.conditions, PROGRESSING, false, "StageUpdatingFailed", why, now);
        set(&mut stage.conditions, SUCCEEDED, false, "StageUpdatingFailed", why, now);
    }
}

/// Has every condition say `generation`. A change of `state` raises that, and undoes nothing.
pub fn restamp(status: &mut RunStatus, generation: i64) {
    let stages = status.stages_status.iter_mut().chain(&mut status.deletion_stage_status).flat_map(|stage| {
        let tasks = stage.before_stage_task_status.iter_mut().chain(&mut stage.after_stage_task_status);
        let clusters = stage.clusters.iter_mut().flat_map(|cluster| &mut cluster.conditions);
        tasks.flat_map(|task| &mut task.conditions).chain(clusters).chain(&mut stage.conditions)
    });
    stages
        .chain(&mut status.conditions)
        .for_each(|condition| condition.observed_generation = Some(generation));
}

pub fn set(
    all: &mut Vec<Condition>,
    type_: &str,
    status: impl Into<Truth>,
    reason: &str,
    message: &str,
    now: Timestamp,
) {
    conditions::set(all, Condition::new(type_, status, reason, message), now);
}
