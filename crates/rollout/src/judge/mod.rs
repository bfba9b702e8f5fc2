//! Whether a release has proved good or has failed, as a pure function.

#[cfg(test)]
mod tests;

use std::time::Duration;

use hub_core::api::placement::{Edition, Failure, OnFailure, TrackRecord, resolve_share};
use hub_core::conditions::counted;
use hub_core::records::Revision;
use hub_core::rollout_policy::Deadline;

const FAILURES_KEPT: usize = 20;

/// An online cluster that the placement has chosen.
#[derive(Clone, Copy)]
pub struct Witness<'a> {
    pub name: &'a str,
    /// Whether it has what the trial means for it.
    pub has_trial: bool,
    /// Whether it has what the good edition means for it. Many an override leaves it both.
    pub has_good: bool,
    pub is_ready: bool,
    /// For how long it has reported that it is not ready with what it has.
    pub unready_for: Option<Duration>,
}

pub struct Facts<'a> {
    /// With the names of their policies.
    pub deadlines: &'a [(&'a str, &'a Deadline)],
    /// What is being rolled out.
    pub trial: Option<&'a Edition>,
    /// What every cluster that runs anything has, if they have the same.
    pub common: Option<&'a Edition>,
    pub witnesses: &'a [Witness<'a>],
    /// Whether the snapshots of the good edition are there.
    pub can_return: bool,
    pub is_staged: bool,
    pub retry: &'a str,
}

/// The record as it should be, and when a deadline runs out.
pub fn judge(stored: &TrackRecord, facts: &Facts) -> (TrackRecord, Option<Duration>) {
    let mut record = stored.clone();
    if !facts.retry.is_empty() && facts.retry != record.retried {
        record = TrackRecord { good: record.good, retried: facts.retry.to_owned(), ..TrackRecord::default() };
    }
    match facts.trial.map(|trial| record.failure(&trial.id).map(|failure| failure.id.clone())) {
        Some(None) => record.standing = None,
        // A run with such content fails by itself, before it moves a cluster.
        Some(known) if !facts.is_staged => record.standing = known,
        _ => {}
    }
    if record.standing.is_some() {
        return (record, None);
    }
    if facts.deadlines.is_empty() {
        return (TrackRecord::default(), None);
    }
    let Some(trial) = facts.trial.filter(|trial| record.failure(&trial.id).is_none()) else {
        note_common(&mut record, facts);
        return (record, None);
    };
    if record.good.as_ref().is_some_and(|good| good.id == trial.id) {
        record.good = Some(trial.clone());
        return (record, None);
    }
    let tried: Vec<_> = facts.witnesses.iter().filter(|it| it.has_trial && !it.has_good).collect();
    if let Some(failure) = failure(trial, &tried, facts) {
        record.standing = Some(failure.id.clone());
        record.failures.push(failure);
        record.failures.drain(..record.failures.len().saturating_sub(FAILURES_KEPT));
        return (record, None);
    }
    let left = |it: &&Witness| {
        let unready_for = it.unready_for?;
        facts
            .deadlines
            .iter()
            .filter_map(|(_, deadline)| deadline.after.checked_sub(unready_for))
            .filter(|left| !left.is_zero())
            .min()
    };
    let is_decided = |it: &&Witness| it.is_ready || (it.unready_for.is_some() && left(it).is_none());
    // One that no online cluster has tried has proved nothing.
    if facts.witnesses.iter().all(|it| it.has_trial)
        && tried.iter().all(is_decided)
        && tried.iter().any(|it| it.is_ready)
    {
        record.good = Some(trial.clone());
        return (record, None);
    }
    if tried.is_empty() {
        note_common(&mut record, facts);
    }
    (record, tried.iter().filter_map(left).min())
}

fn failure(trial: &Edition, tried: &[&Witness], facts: &Facts) -> Option<Failure> {
    let missed = facts.deadlines.iter().filter_map(|(policy, deadline)| {
        let late = tried.iter().filter(|it| it.unready_for.is_some_and(|time| time >= deadline.after));
        let mut late: Vec<_> = late.map(|it| it.name).collect();
        late.sort_unstable();
        (late.len() > allowed(deadline, tried.len())).then_some((deadline.action, policy, late))
    });
    let (wanted, policy, late) = missed.max_by_key(|(action, ..)| *action)?;
    let index = Revision::parse(&trial.revision).map_or(0, |revision| revision.index);
    let mut cause = format!(
        "the release of revision {index} missed the deadline of the RolloutPolicy {policy} on {}",
        counted("cluster", &late)
    );
    let action = if facts.can_return { wanted } else { OnFailure::Pause };
    if action != wanted {
        cause += ", and there is no good release to return to";
    }
    Some(Failure { id: trial.id.clone(), revision: trial.revision.clone(), action, cause })
}

fn allowed(deadline: &Deadline, among: usize) -> usize {
    resolve_share(&deadline.budget, among.try_into().unwrap_or(0), false).try_into().unwrap_or(0)
}

/// Takes what the fleet runs for good: after a staged run, or when the policy is newer than the placement.
fn note_common(record: &mut TrackRecord, facts: &Facts) {
    let Some(common) = facts.common.filter(|common| record.failure(&common.id).is_none()) else { return };
    let running: Vec<_> =
        facts.witnesses.iter().filter(|it| it.is_ready || it.unready_for.is_some()).collect();
    let unready = running.iter().filter(|it| !it.is_ready).count();
    let is_available = unready < running.len()
        && facts.deadlines.iter().all(|(_, deadline)| unready <= allowed(deadline, running.len()));
    if is_available && !running.iter().all(|it| it.has_good) {
        record.good = Some(common.clone());
    }
}
