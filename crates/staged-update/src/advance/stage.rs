//! One stage of a run: its tasks and its clusters.

use std::time::Duration;

use hub_core::api::placement::{
    ClusterPhase, OverrideSet, PROGRESSING, RunState, SUCCEEDED, StageConfig, StageStatus, StageTask,
    StagedCluster, TASK_APPROVED, TaskStatus, TaskType, WAIT_ELAPSED, resolve_share,
};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::records::Standing;
use hub_core::rollout_policy::time_span;
use hub_core::{SignedDuration, Timestamp};

use super::{Action, DETAILED_CLUSTERS, Pair, Pass, Standpoint, set};

const STARTED: &str = "Started";
const STUCK_AFTER: Duration = Duration::from_secs(300);

impl Pass<'_> {
    /// `is_gate` says that a later stage has clusters.
    pub(super) fn run_stage(
        &mut self,
        stage: &mut StageStatus,
        config: &StageConfig,
        is_gate: bool,
    ) -> Standpoint {
        let name = &config.name;
        let standpoint = if stage.clusters.is_empty() {
            Standpoint::Done
        } else if let Some(hold) =
            self.tasks(&mut stage.before_stage_task_status, &config.before_stage_tasks, name, true)
        {
            hold
        } else {
            let size = stage.clusters.len().try_into().unwrap_or(i64::MAX);
            match self.update(&mut stage.clusters, resolve_share(&config.max_concurrency, size, false).max(1))
            {
                // Or evicting a failing canary would let its revision through.
                Standpoint::Done
                    if is_gate
                        && stage.clusters.iter().all(|cluster| cluster.phase == ClusterPhase::Skipped) =>
                {
                    Standpoint::Failed(format!(
                        "every cluster of the stage {name} has dropped out or failed, so it has proved nothing"
                    ))
                }
                Standpoint::Done => self
                    .tasks(&mut stage.after_stage_task_status, &config.after_stage_tasks, name, false)
                    .unwrap_or(Standpoint::Done),
                unfinished => unfinished,
            }
        };
        self.conclude(stage, standpoint)
    }

    /// With `spare`, a planned cluster has dropped out, and these may be what still serves in its place. With
    /// `away`, that one is offline.
    pub(super) fn run_delete_stage(
        &mut self,
        stage: &mut StageStatus,
        spare: bool,
        away: Option<&str>,
    ) -> Standpoint {
        let (mut going, mut held, mut awaited) = (false, false, None);
        for cluster in stage.clusters.iter_mut().filter(|cluster| is_open(cluster)) {
            let name = cluster.cluster_name.clone();
            let phase = match self.facts.pairs.get(name.as_str()) {
                None => ClusterPhase::Done,
                Some(pair) if pair.deleting => ClusterPhase::Updating,
                Some(pair) if spare || pair.binding.is_chosen() => ClusterPhase::Skipped,
                Some(_) if self.is_stopped() => ClusterPhase::Waiting,
                Some(pair) if pair.standing == Standing::Offline || away.is_some() => {
                    awaited.get_or_insert(offline(away.unwrap_or(&name)));
                    ClusterPhase::Waiting
                }
                Some(Pair { closure: Some(why), .. }) => {
                    awaited.get_or_insert(closed(&name, why));
                    ClusterPhase::Waiting
                }
                Some(_) => {
                    self.step.actions.push(Action::Remove { cluster: name });
                    ClusterPhase::Updating
                }
            };
            (going, held) =
                (going || phase == ClusterPhase::Updating, held || phase == ClusterPhase::Waiting);
            self.enter(cluster, phase);
        }
        let standpoint = self.standpoint(going, held, awaited);
        self.conclude(stage, standpoint)
    }

    fn is_stopped(&self) -> bool {
        self.facts.state == RunState::Stop
    }

    /// Keeps up to `limit` clusters under way. One that is offline or outside its window takes no place, and holds
    /// up only the stage's end.
    fn update(&mut self, clusters: &mut [StagedCluster], limit: i64) -> Standpoint {
        let facts = self.facts;
        let (mut busy, mut startable, mut awaited) = (0, Vec::new(), None);
        let mut excused = Vec::new();
        for cluster in clusters.iter_mut().filter(|cluster| is_open(cluster)) {
            let Some(pair) = facts.staying(&cluster.cluster_name) else {
                self.enter(cluster, ClusterPhase::Skipped);
                continue;
            };
            let overrides = match cluster.phase {
                _ if !self.is_large => cluster.overrides.clone(),
                ClusterPhase::Updating if pair.binding.is_delivered() => (*pair.binding.overrides).clone(),
                _ => (facts.overrides_of)(pair.binding),
            };
            // A binding is written before the status, so it may be ahead of its entry.
            let release = facts.release(&overrides);
            let is_released = release.has_content(pair.binding) && release.has_strategy(pair.binding);
            let is_rewritten =
                !release.has_content(pair.binding) || pair.binding.apply_strategy != *facts.apply_strategy;
            if cluster.phase == ClusterPhase::Updating && is_rewritten && pair.binding.is_delivered() {
                let why = format!(
                    "something else, such as another run, has changed the binding of {}",
                    cluster.cluster_name
                );
                set(&mut cluster.conditions, SUCCEEDED, false, "ClusterUpdatingFailed", &why, facts.now);
                return Standpoint::Failed(why);
            }
            match (pair.standing, is_released) {
                (Standing::Offline, _) => drop(awaited.get_or_insert_with(|| offline(&cluster.cluster_name))),
                (_, true) if pair.binding.progress.is_done() => self.enter(cluster, ClusterPhase::Done),
                (_, true) if pair.is_excused => excused.push(cluster.cluster_name.clone()),
                (_, true) => {
                    busy += 1;
                    self.enter(cluster, ClusterPhase::Updating);
                }
                (_, false) => match &pair.closure {
                    Some(why) => drop(awaited.get_or_insert_with(|| closed(&cluster.cluster_name, why))),
                    None => startable.push((cluster, overrides)),
                },
            }
        }
        let mut held = false;
        for (cluster, overrides) in startable {
            if busy < limit && !self.is_stopped() {
                busy += 1;
                self.start(cluster, overrides);
            } else {
                held = true;
            }
        }
        // A release that is ready nowhere waits for the policy's verdict.
        for cluster in clusters.iter_mut().filter(|cluster| excused.contains(&cluster.cluster_name)) {
            busy += i64::from(!facts.is_proven);
            self.enter(cluster, if facts.is_proven { ClusterPhase::Skipped } else { ClusterPhase::Updating });
        }
        let is_online = |cluster: &&StagedCluster| {
            facts
                .pairs
                .get(cluster.cluster_name.as_str())
                .is_some_and(|pair| pair.standing == Standing::Online)
        };
        let under_way =
            clusters.iter().filter(|cluster| cluster.phase == ClusterPhase::Updating).filter(is_online);
        let longest = under_way
            .filter_map(|cluster| Some((since(&cluster.conditions, STARTED)?, &cluster.cluster_name)))
            .min();
        match (self.standpoint(busy > 0, held || awaited.is_some(), awaited), longest) {
            (Standpoint::Updating, Some((started, name))) if self.is_over(started, STUCK_AFTER) => {
                Standpoint::Stuck(format!("the cluster {name} has not been ready for 5 minutes"))
            }
            (standpoint, _) => standpoint,
        }
    }

    fn start(&mut self, cluster: &mut StagedCluster, overrides: OverrideSet) {
        self.step.actions.push(Action::Release { cluster: cluster.cluster_name.clone(), overrides });
        self.enter(cluster, ClusterPhase::Updating);
    }

    fn standpoint(&self, is_busy: bool, has_more: bool, awaited: Option<String>) -> Standpoint {
        match (is_busy, has_more) {
            (true, _) if self.is_stopped() => Standpoint::Stopping,
            (true, _) => Standpoint::Updating,
            (false, true) if self.is_stopped() => Standpoint::Stopped,
            (false, true) => Standpoint::Waiting(awaited.unwrap_or_default()),
            (false, false) => Standpoint::Done,
        }
    }

    fn enter(&self, cluster: &mut StagedCluster, phase: ClusterPhase) {
        cluster.phase = phase;
        if matches!(phase, ClusterPhase::Updating | ClusterPhase::Done) {
            set(&mut cluster.conditions, STARTED, true, "ClusterUpdatingStarted", "", self.facts.now);
        }
        if phase == ClusterPhase::Done {
            set(&mut cluster.conditions, SUCCEEDED, true, "ClusterUpdatingSucceeded", "", self.facts.now);
        }
    }

    /// Runs the tasks side by side. None means that all are done.
    fn tasks(
        &mut self,
        tasks: &mut [TaskStatus],
        configs: &[StageTask],
        stage: &str,
        is_before: bool,
    ) -> Option<Standpoint> {
        let mut open = Vec::new();
        for (task, config) in tasks.iter_mut().zip(configs) {
            if task.has_passed() {
                continue;
            }
            if self.is_stopped() {
                return Some(Standpoint::Stopped);
            }
            open.extend(match task.type_ {
                TaskType::Approval => self.approval(task, stage, is_before),
                TaskType::TimedWait => self.timer(task, config.wait_time.as_deref().unwrap_or_default()),
            });
        }
        (!open.is_empty()).then(|| Standpoint::Waiting(open.join(" and ")))
    }

    fn approval(&mut self, task: &mut TaskStatus, stage: &str, is_before: bool) -> Option<String> {
        let (request, now) = (task.approval_request_name.clone(), self.facts.now);
        set(&mut task.conditions, "ApprovalRequestCreated", true, "StageTaskApprovalRequestCreated", "", now);
        if self.facts.approved.contains(request.as_str()) {
            set(&mut task.conditions, TASK_APPROVED, true, "StageTaskApprovalRequestApproved", "", now);
            self.step.actions.push(Action::Accept { request });
            return None;
        }
        let awaited = format!("the approval {request}");
        self.step.actions.push(Action::Ask { request, stage: stage.to_owned(), is_before });
        Some(awaited)
    }

    fn timer(&mut self, task: &mut TaskStatus, time: &str) -> Option<String> {
        // A condition's time drops the fraction of a second, which must not shorten the wait.
        let now = self.facts.now;
        let start = now.checked_add(SignedDuration::from_nanos(999_999_999)).unwrap_or(now);
        set(&mut task.conditions, WAIT_ELAPSED, false, "AfterStageTaskWaiting", "", start);
        if self.is_over(
            since(&task.conditions, WAIT_ELAPSED).unwrap_or(start),
            time_span(time).unwrap_or(Duration::MAX),
        ) {
            set(&mut task.conditions, WAIT_ELAPSED, true, "AfterStageTaskWaitTimeElapsed", "", now);
            return None;
        }
        Some(format!("{time} to pass"))
    }

    /// Whether `period` has passed since `start`. If not, the run is looked at again then.
    fn is_over(&mut self, start: Timestamp, period: Duration) -> bool {
        let period = SignedDuration::try_from(period).unwrap_or(SignedDuration::from_hours(1_000_000));
        let left = period.saturating_sub(self.facts.now.duration_since(start));
        if left.is_positive() {
            self.step.recheck_after = Some(left.unsigned_abs());
        }
        !left.is_positive()
    }

    fn conclude(&self, stage: &mut StageStatus, standpoint: Standpoint) -> Standpoint {
        let now = self.facts.now;
        stage.start_time.get_or_insert(now.into());
        let (truth, reason, message) = match &standpoint {
            Standpoint::Updating | Standpoint::Stuck(_) | Standpoint::Failed(_) => {
                (Truth::True, "StageUpdatingStarted", String::new())
            }
            Standpoint::Waiting(what) => {
                (Truth::False, "StageUpdatingWaiting", format!("waiting for {what}"))
            }
            Standpoint::Stopping => (Truth::Unknown, "StageUpdatingStopping", String::new()),
            Standpoint::Stopped => (Truth::False, "StageUpdatingStopped", String::new()),
            Standpoint::Done if stage.clusters.is_empty() => {
                (Truth::False, "StageUpdatingSkippedNoClusters", String::new())
            }
            Standpoint::Done => (Truth::False, "StageUpdatingSucceeded", String::new()),
        };
        set(&mut stage.conditions, PROGRESSING, truth, reason, &message, now);
        if standpoint == Standpoint::Done {
            stage.end_time = Some(now.into());
            set(&mut stage.conditions, SUCCEEDED, true, reason, "", now);
        }
        let mut detailed = 0;
        for cluster in stage.clusters.iter_mut().filter(|_| self.is_large) {
            detailed += usize::from(cluster.phase == ClusterPhase::Updating);
            if cluster.phase != ClusterPhase::Updating || detailed > DETAILED_CLUSTERS {
                cluster.conditions.clear();
            }
        }
        standpoint
    }
}

fn offline(cluster: &str) -> String {
    format!("the cluster {cluster}, which is offline")
}

fn closed(cluster: &str, why: &str) -> String {
    format!("a window for the cluster {cluster}, as {why}")
}

fn is_open(cluster: &StagedCluster) -> bool {
    matches!(cluster.phase, ClusterPhase::Waiting | ClusterPhase::Updating)
}

fn since(all: &[Condition], type_: &str) -> Option<Timestamp> {
    conditions::find(all, type_)?.last_transition_time.time()
}
