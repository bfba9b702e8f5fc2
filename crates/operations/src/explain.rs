//! Why a placement is or is not on a cluster, as a pure function.

use hub_core::api::cluster;
use hub_core::api::placement::{
    ClusterPhase, Hold, PlacementStatus, PlacementType, REMOVAL_HELD, ROLLED_BACK, ROLLOUT_PAUSED, Stage,
    StageStatus, StrategyType,
};
use hub_core::api::recovery::Recovery;
use hub_core::conditions::{self, Condition, Stamp, Truth, counted};
use hub_core::records::{Binding, Cluster, Placement, Progress, Revision};
use hub_core::rollout_policy::Closure;
use hub_core::{Key, Refusal};
use serde::Serialize;

use crate::runs::Run;
use crate::situation::{Members, Reported, Situation};

const OBJECTS_SHOWN: usize = 10;

pub struct Facts<'a> {
    pub key: &'a Key,
    pub placement: &'a Placement,
    pub status: &'a PlacementStatus,
    pub is_deleting: bool,
    pub hold: Option<Hold>,
    /// Why no window lets the cluster be changed now.
    pub closure: Option<Closure>,
    /// What the cluster's agent holds.
    pub recovery: Option<Recovery>,
    /// The cluster's.
    pub name: &'a str,
    /// None if it is not in the fleet, or is leaving.
    pub cluster: Option<Cluster>,
    pub members: &'a Members,
    pub situation: &'a Situation,
    /// See [`crate::runs::foremost`].
    pub run: Option<&'a Run>,
}

#[derive(Debug, Serialize)]
pub struct Answer {
    /// One word.
    pub state: &'static str,
    pub cause: String,
    pub details: Vec<String>,
    /// When that became so. None for what was worked out just now.
    pub since: Option<Stamp>,
    pub advice: String,
}

impl Answer {
    fn new(state: &'static str, cause: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { state, cause: cause.into(), details: Vec::new(), since: None, advice: advice.into() }
    }

    fn since(self, condition: Option<&Condition>) -> Self {
        Self { since: condition.map(|condition| condition.last_transition_time.clone()), ..self }
    }

    fn with(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }
}

pub fn answer(facts: &Facts) -> Result<Answer, Refusal> {
    let Facts { name, situation, .. } = *facts;
    let Some(cluster) = &facts.cluster else {
        return Ok(Answer::new(
            "NotInFleet",
            "there is no such cluster, or it is leaving",
            "`hubctl get clusters` lists them",
        ));
    };
    let stored = situation.bindings.get(name);
    let answer = match stored {
        _ if let Some(answer) = recovering(facts) => answer,
        Some((binding, reported)) if facts.is_deleting || reported.is_deleting || !binding.is_chosen() => {
            leaving(facts)?
        }
        Some((binding, reported)) => failed(facts, chosen(facts, binding, reported)),
        None if facts.is_deleting => Answer::new("NotChosen", "the placement is being deleted", ""),
        None => refused(facts).map_or_else(|| not_chosen(facts), Ok)?,
    };
    // What an offline cluster last said may no longer be true.
    Ok(match cluster.why_offline() {
        Some(why) if stored.is_some() || answer.cause.ends_with(why) => {
            let last = stored
                .map(|_| format!("it gets nothing new and loses nothing. Last known: {}", answer.cause));
            Answer::new("Offline", why, format!("see `hubctl describe cluster {name}`, and its agent's log"))
                .since(conditions::find(&cluster.conditions, cluster::AVAILABLE))
                .with(last)
        }
        _ => answer,
    })
}

fn refused(facts: &Facts) -> Option<Answer> {
    let scheduled = conditions::find(&facts.status.conditions, &Stage::Scheduled.placement_type(facts.key))?;
    (scheduled.status == Truth::False
        && !["SchedulingPolicyUnfulfilled", "Deleting"].contains(&scheduled.reason.as_str()))
    .then(|| {
        Answer::new("Refused", &scheduled.message, "mend the placement; its clusters keep what they have")
            .since(Some(scheduled))
    })
}

fn held(facts: &Facts, hold: &Hold) -> Answer {
    let approve = format!("run `hubctl approve removal {}`", arguments(facts.key));
    let advice = match facts.is_deleting {
        true => format!("{approve}, with --abandon to keep the objects"),
        false => format!("undo the edit, or {approve}"),
    };
    Answer::new("Held", format!("the removal guard holds a change: {}", hold.losses), advice)
        .since(conditions::find(&facts.status.conditions, REMOVAL_HELD))
}

fn recovering(facts: &Facts) -> Option<Answer> {
    let recovery = facts.recovery.as_ref()?;
    let own = recovery.differences.iter().find(|it| it.placement == facts.key.to_string())?;
    let cause = format!("the member keeps what it has, because {}", recovery.cause);
    let answer =
        Answer { since: recovery.since.clone(), ..Answer::new("Held", cause, "run `hubctl recover`") };
    Some(answer.with(own.affected.iter().map(|object| format!("{object} differs"))))
}

/// Puts a release's failure before what the cluster has.
fn failed(facts: &Facts, answer: Answer) -> Answer {
    let alarm = [ROLLED_BACK, ROLLOUT_PAUSED]
        .into_iter()
        .find_map(|type_| conditions::find(&facts.status.conditions, type_));
    let Some(alarm) = alarm else { return answer };
    let state = if alarm.type_ == ROLLED_BACK { "RolledBack" } else { "Paused" };
    let advice = format!("apply a mended release, or run `hubctl rollout retry {}`", arguments(facts.key));
    let own = (answer.state != "Waiting").then_some(answer.cause);
    Answer::new(state, &alarm.message, advice).since(Some(alarm)).with(own).with(answer.details)
}

fn closed(facts: &Facts) -> Option<Answer> {
    let Closure { policy, cause, since, until } = facts.closure.as_ref()?;
    let advice = match until {
        Some(until) => format!("wait until {until}, or edit the RolloutPolicy {policy}"),
        None => format!("edit the RolloutPolicy {policy}"),
    };
    Some(Answer { since: since.map(Stamp::from), ..Answer::new("Waiting", cause, advice) })
}

fn not_chosen(facts: &Facts) -> Result<Answer, Refusal> {
    let policy = &facts.placement.spec.policy;
    let plan = facts.situation.schedule(policy, facts.members)?;
    Ok(match plan.rejected.iter().find(|decision| decision.cluster_name == facts.name) {
        Some(decision) => match decision.cluster_score {
            Some(score) => {
                let weakest = plan
                    .chosen
                    .iter()
                    .min_by_key(|(_, choice)| choice.score)
                    .map(|(name, choice)| (*name, choice.score));
                let scores = [(facts.name, score)].into_iter().chain(weakest);
                Answer::new(
                    "NotChosen",
                    &decision.reason,
                    "raise numberOfClusters; a choice stands until the policy is edited",
                )
                .with(scores.map(|(name, score)| {
                    format!(
                        "{name} scores {} for spread and {} for affinity",
                        score.priority_score, score.affinity_score
                    )
                }))
            }
            None => Answer::new(
                "NotChosen",
                &decision.reason,
                "change the cluster's labels or taints, or the placement's policy",
            ),
        },
        None if policy.placement_type == PlacementType::PickFixed
            && !plan.chosen.contains_key(facts.name) =>
        {
            Answer::new("NotChosen", "it is not in clusterNames", "add it there")
        }
        None => Answer::new(
            "Pending",
            "it meets the policy, and hub-scheduler has not chosen it yet",
            "if that lasts, run `hubctl check`",
        ),
    })
}

fn leaving(facts: &Facts) -> Result<Answer, Refusal> {
    if let Some(hold) = facts.hold.as_ref().filter(|hold| hold.removals > 0) {
        return Ok(held(facts, hold));
    }
    if facts.is_deleting {
        return Ok(Answer::new("Leaving", "the placement is being deleted", ""));
    }
    let (why, is_waiting) =
        (not_chosen(facts)?, facts.situation.staying().any(|(name, _)| name == facts.name));
    let waits_for = is_waiting.then_some(match facts.placement.spec.strategy.type_ {
        StrategyType::External => "a staged run ends",
        StrategyType::RollingUpdate if facts.placement.is_paused => "the rollout is resumed",
        StrategyType::RollingUpdate if facts.closure.is_some() => "a window lets it be changed",
        StrategyType::RollingUpdate => "maxUnavailable allows their removal",
    });
    Ok(match why.state {
        "Pending" => {
            Answer::new("Leaving", "its binding is being removed, and it will then be chosen again", "")
        }
        _ => Answer { state: "Leaving", cause: format!("it is no longer chosen: {}", why.cause), ..why }
            .with(waits_for.map(|what| format!("its objects stay until {what}"))),
    })
}

fn chosen(facts: &Facts, binding: &Binding, Reported { report, generation, .. }: &Reported) -> Answer {
    let status = facts.status;
    let revision = Revision::parse(&binding.resource_snapshot)
        .map(|revision| revision.index.to_string())
        .unwrap_or_default();
    let entry = status.placement_statuses.iter().find(|entry| entry.cluster_name == facts.name);
    let unreleased = entry
        .and_then(|entry| conditions::find(&entry.report.conditions, Stage::RolloutStarted.name()))
        .filter(|it| !it.is_true());
    let is_behind = match facts.placement.spec.strategy.type_ {
        StrategyType::External => !binding.is_delivered() || stage_of(facts).is_some(),
        StrategyType::RollingUpdate => {
            revision != status.observed_resource_index || !binding.is_delivered() || unreleased.is_some()
        }
    };
    let stages = Stage::chain(binding.apply_strategy.only_compares()).iter();
    let current = stages.filter_map(|stage| {
        Some((*stage, conditions::current(&report.conditions, stage.name(), *generation)?))
    });
    let furthest =
        current.clone().find(|(_, condition)| !condition.is_true()).or(current.clone().next_back());
    let overrides = (!binding.overrides.is_empty())
        .then(|| format!("with {}", counted("override", binding.overrides.keys())));
    // After a failure, an earlier revision is what the cluster should have.
    if is_behind && !(binding.is_delivered() && facts.placement.record.standing.is_some()) {
        let has = binding.is_delivered().then(|| {
            format!("it has revision {revision}: {}", furthest.map_or("no report yet", |(_, it)| &it.message))
        });
        return refused(facts).unwrap_or_else(|| waiting(facts, unreleased)).with(has);
    }
    let Some((stage, condition)) = furthest else {
        return Answer::new(
            "Pending",
            format!("revision {revision} is released to it, and there is no report yet"),
            "if that lasts, run `hubctl check`",
        );
    };
    let (state, advice) = match (binding.progress, stage, facts.hold.as_ref().filter(|hold| hold.drops > 0)) {
        (Progress::Failed, Stage::WorkSynchronized, Some(hold)) => return held(facts, hold),
        (Progress::Failed, Stage::Overridden, _) => {
            ("Failed", "mend the override; the cluster keeps what it has")
        }
        (Progress::Failed, ..) => ("Failed", "mend the object on the hub, or what the member objects to"),
        (Progress::Pending | Progress::Unreported, ..) => {
            ("NotReady", "look at these objects on the member, or go back to an earlier revision")
        }
        _ => ("Ready", ""),
    };
    let objects = report
        .failed_placements
        .iter()
        .take(OBJECTS_SHOWN)
        .map(|it| format!("{}: {}", it.object, it.condition.message));
    let unseen = status.counts.filter(|counts| entry.is_none() && counts.updated < counts.clusters);
    Answer::new(state, format!("revision {revision}: {}", condition.message), advice)
        .since(Some(condition))
        .with(objects.chain(overrides))
        .with(
            unseen.map(|_| {
                "a rollout is under way, and a change of overrides may not have reached it".to_owned()
            }),
        )
        .with(refused(facts).map(|refusal| format!("nothing newer comes, because {}", refusal.cause)))
}

fn waiting(facts: &Facts, unreleased: Option<&Condition>) -> Answer {
    let (placement, arguments) = (facts.placement, arguments(facts.key));
    if placement.is_staged() {
        return stage_of(facts)
            .unwrap_or_else(|| Answer::new("Waiting", "no staged run has it in a stage", "create a run"))
            .with(closed(facts).map(|closed| closed.cause));
    }
    if placement.is_paused {
        return Answer::new(
            "Waiting",
            "the rollout is stopped",
            format!("run `hubctl rollout resume {arguments}`"),
        )
        .since(unreleased);
    }
    if let Some(hold) = &facts.hold {
        return held(facts, hold);
    }
    if let Some(closed) = closed(facts) {
        return closed;
    }
    let is_online = |name: &str| facts.members.get(name).is_some_and(|member| member.why_offline.is_none());
    let unready = facts
        .situation
        .staying()
        .filter(|(name, binding)| is_online(name) && binding.is_delivered() && !binding.progress.is_done());
    let unready: Vec<_> = unready.map(|(name, _)| name).collect();
    let advice =
        unready.first().map(|first| format!("run `hubctl explain {arguments} {first}`")).unwrap_or_default();
    Answer::new(
        "Waiting",
        unreleased.map_or("waiting for maxUnavailable or maxSurge to allow it", |it| &it.message),
        advice,
    )
    .since(unreleased)
    .with((!unready.is_empty()).then(|| format!("the budget is spent on {}", counted("cluster", &unready))))
}

/// If the newest run has not come to the cluster.
fn stage_of(facts: &Facts) -> Option<Answer> {
    let Run { meta, spec, status, .. } = facts.run?;
    let run = &meta.key.name;
    let waits_in = |stage: &&StageStatus| {
        stage.clusters.iter().any(|it| it.cluster_name == facts.name && it.phase == ClusterPhase::Waiting)
    };
    let stage = status.stages_status.iter().find(waits_in)?;
    let (standing, last) = (status.standing(spec.state), status.conditions.last());
    let advice = match standing {
        "Waiting" => format!(
            "if it waits for an approval, run `hubctl approve {}`",
            arguments(&facts.key.sibling(run))
        ),
        "Planned" | "Stopped" => "set the run's state to Run".to_owned(),
        "Failed" => "create a new run".to_owned(),
        _ => String::new(),
    };
    let cause = format!("it is in the stage {} of the run {run}, which is {standing}", stage.stage_name);
    Some(Answer::new("Waiting", cause, advice).since(last).with(last.map(|last| last.message.clone())))
}

/// How a command names it.
fn arguments(key: &Key) -> String {
    key.namespace
        .as_ref()
        .map_or_else(|| key.name.to_string(), |namespace| format!("-n {namespace} {}", key.name))
}
