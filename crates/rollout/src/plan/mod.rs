//! One step of a rolling update, as a pure function.

#[cfg(test)]
mod tests;

use std::time::Duration;

use hub_core::api::placement::{
    ApplyStrategy, BindingState, OverrideSet, PlacementSpec, PlacementType, resolve_share,
};
use hub_core::records::{Binding, Progress, Release, Revision, Standing};
use hub_core::{SignedDuration, Timestamp};

/// Where a placement is headed.
pub struct Goal<'a> {
    pub spec: &'a PlacementSpec,
    /// The policy snapshot that holds `spec`'s policy.
    pub policy_snapshot: &'a str,
    /// How many clusters the scheduler has chosen under that policy. None until it has answered.
    pub scheduled: Option<usize>,
    /// The head of the resource snapshot to roll out. None while the rollout is held.
    pub revision: Option<&'a str>,
    /// Whether that is an earlier one on purpose.
    pub is_rollback: bool,
    /// `spec`'s, with its defaults.
    pub apply_strategy: ApplyStrategy,
}

/// A binding, and the state of its cluster.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub binding: &'a Binding,
    pub deleting: bool,
    pub standing: Standing,
    /// The overrides that the cluster is to have.
    pub overrides: &'a OverrideSet,
    /// For a window to open, or for a staged run.
    pub must_wait: bool,
    /// Whether the failure budget covers its not being ready.
    pub is_excused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Give the cluster the newest revision and overrides, and the apply strategy.
    Release,
    /// Give it only the apply strategy, which no budget holds back.
    SetStrategy,
    /// Delete the binding, and with it the objects.
    Remove,
}

#[derive(Debug, Default, PartialEq)]
pub struct Plan {
    /// At most one step for a pair, which is named by its position.
    pub steps: Vec<(usize, Step)>,
    /// When a cluster turns ready by time alone.
    pub recheck_after: Option<Duration>,
    /// Whether a cluster that must wait has something coming.
    pub waits_for_window: bool,
}

/// What a cluster contributes to the budget.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Health {
    Ready,
    /// Known not to be serving, so replacing what it runs costs nothing.
    Unready,
    /// Perhaps serving. It neither counts as ready nor may be touched for free.
    Unproven(Option<Duration>),
}

impl Health {
    pub(crate) fn of(binding: &Binding, spec: &PlacementSpec, now: Timestamp) -> Self {
        match binding.progress {
            Progress::Available | Progress::Compared => Self::Ready,
            Progress::Pending | Progress::Failed => Self::Unready,
            Progress::Unreported => Self::Unproven(None),
            Progress::Untrackable(since) => {
                let period =
                    SignedDuration::from_secs(spec.strategy.rolling_update.unavailable_period_seconds);
                let left = period.saturating_sub(now.duration_since(since));
                if period.is_positive() && left.is_positive() {
                    Self::Unproven(Some(left.unsigned_abs()))
                } else {
                    Self::Ready
                }
            }
        }
    }
}

impl Goal<'_> {
    pub fn release<'p>(&'p self, pair: &Pair<'p>) -> Release<'p> {
        Release {
            revision: self.revision.unwrap_or_default(),
            overrides: pair.overrides,
            apply_strategy: &self.apply_strategy,
            report_back_to: self.spec.strategy.report_back_to(),
        }
    }

    /// Budgets mean nothing halfway through a scheduler's pass, and a deleted snapshot must not make its
    /// predecessor the newest.
    fn is_settled(&self, pairs: &[Pair]) -> bool {
        let index = Revision::index_of;
        pairs.iter().filter(|pair| !pair.deleting).all(|Pair { binding, .. }| {
            (!binding.is_chosen() || &*binding.policy_snapshot == self.policy_snapshot)
                && (self.is_rollback
                    || self.revision.is_none_or(|newest| index(&binding.resource_snapshot) <= index(newest)))
        })
    }
}

/// How many clusters may be taken down, and how many started, right now.
struct Budget {
    removals: i64,
    updates: i64,
    starts: i64,
}

impl Budget {
    fn new(goal: &Goal, pairs: &[Pair], now: Timestamp) -> Self {
        let count =
            |wanted: &dyn Fn(&Pair) -> bool| pairs.iter().map(|pair| i64::from(wanted(pair))).sum::<i64>();
        let is_chosen = |pair: &Pair| !pair.deleting && pair.binding.is_chosen();
        let is_online = |pair: &Pair| pair.standing == Standing::Online;
        let (policy, limits) = (&goal.spec.policy, &goal.spec.strategy.rolling_update);

        let chosen = count(&is_chosen);
        let target = chosen.max(policy.wanted().unwrap_or(0).try_into().unwrap_or(i64::MAX));
        let ready = count(&|pair| {
            !pair.deleting && is_online(pair) && Health::of(pair.binding, goal.spec, now) == Health::Ready
        });
        let spare = ready - (target - resolve_share(&limits.max_unavailable, target, true));

        // An offline cluster spends no budget. One that has nothing yet cannot replace a running one, though.
        let is_away = |pair: &Pair| {
            !is_online(pair)
                || (pair.is_excused && !pair.binding.progress.is_done())
                || (pair.must_wait && !pair.binding.is_delivered())
        };
        let away = count(&|pair| is_chosen(pair) && is_away(pair));
        let away_and_running =
            count(&|pair| is_chosen(pair) && !is_online(pair) && pair.binding.is_delivered());
        let is_named = |pair: &Pair| policy.cluster_names.iter().any(|name| **name == *pair.binding.cluster);
        let being_emptied = count(&|pair| pair.deleting && is_online(pair) && is_named(pair));
        let never_reached = if policy.placement_type == PlacementType::PickFixed {
            target - chosen - being_emptied
        } else {
            0
        };
        let running = count(&|pair| {
            let counts = is_online(pair) || is_chosen(pair);
            counts
                && pair.binding.is_delivered()
                && !matches!(pair.binding.progress, Progress::Failed | Progress::Compared)
        });
        Self {
            removals: spare + away_and_running,
            updates: spare + away + never_reached,
            starts: target + resolve_share(&limits.max_surge, target, true) - running,
        }
    }

    fn remove(&mut self) -> bool {
        let granted = spend(&mut self.removals);
        self.updates -= i64::from(granted);
        granted
    }
}

fn spend(budget: &mut i64) -> bool {
    let granted = *budget > 0;
    *budget -= i64::from(granted);
    granted
}

/// What may move now. Clusters go in order of their names, removals before updates.
pub fn plan(goal: &Goal, pairs: &[Pair], now: Timestamp) -> Plan {
    if !goal.is_settled(pairs) {
        return Plan::default();
    }
    let mut budget = Budget::new(goal, pairs, now);
    let in_sight = pairs.iter().filter(|pair| pair.binding.is_chosen() || pair.deleting).count();
    let is_scheduled = goal.scheduled.is_some_and(|chosen| in_sight >= chosen);
    let mut order: Vec<_> = pairs.iter().enumerate().filter(|(_, pair)| !pair.deleting).collect();
    order.sort_unstable_by_key(|(_, pair)| (pair.binding.is_chosen(), &pair.binding.cluster));

    let (mut steps, mut recheck_after, mut held_back) = (Vec::new(), None::<Duration>, false);
    let mut waits_for_window = false;
    for (position, pair) in order {
        let (binding, health) = (pair.binding, Health::of(pair.binding, goal.spec, now));
        let release = goal.release(pair);
        let is_stale = goal.revision.is_some() && !release.has_content(binding);
        let step = match (binding.state, pair.standing) {
            // The scheduler may be about to choose it again.
            (BindingState::Unscheduled, _) if !is_scheduled => continue,
            // Nothing there to lose, or workgen lets it stay.
            (BindingState::Unscheduled, standing)
                if !binding.is_delivered() || standing == Standing::Leaving =>
            {
                Some(Step::Remove)
            }
            (_, Standing::Offline | Standing::Leaving) => continue,
            _ if pair.must_wait => {
                waits_for_window |= is_stale || !binding.is_chosen() || !release.has_strategy(binding);
                continue;
            }
            (BindingState::Unscheduled | BindingState::Scheduled, _) if goal.revision.is_none() => continue,
            (BindingState::Unscheduled, _) => match health {
                Health::Unready => Some(Step::Remove),
                Health::Ready | Health::Unproven(_) => budget.remove().then_some(Step::Remove),
            },
            (BindingState::Scheduled, _) => spend(&mut budget.starts).then_some(Step::Release),
            // A broken cluster must take the fix even when the budget is spent.
            (BindingState::Bound, _)
                if is_stale && (health == Health::Unready || spend(&mut budget.updates)) =>
            {
                Some(Step::Release)
            }
            (BindingState::Bound, _) => (!release.has_strategy(binding)).then_some(Step::SetStrategy),
        };
        held_back |= step.is_none() && (is_stale || !binding.is_chosen());
        steps.extend(step.map(|step| (position, step)));
        if let Health::Unproven(Some(left)) = health {
            recheck_after = Some(recheck_after.map_or(left, |soonest| soonest.min(left)));
        }
    }
    Plan { steps, recheck_after: recheck_after.filter(|_| held_back), waits_for_window }
}
