//! Whether a release has proved good or has failed, as a pure function.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::time::Duration;

use hub_core::api::placement::{Edition, Excused, Failure, OnFailure, TrackRecord, resolve_share};
use hub_core::conditions::counted;
use hub_core::records::Revision;
use hub_core::rollout_policy::Deadline;

const FAILURES_KEPT: usize = 20;
/// Their names have to fit an annotation.
const MOST_EXCUSED: usize = 1000;

/// An online cluster that the placement has chosen.
#[derive(Clone, Copy)]
pub struct Witness<'a> {
    pub name: &'a str,
    /// Whether it has what the trial means for it.
    pub has_trial: bool,
    /// Whether it has what the good edition means for it. Many an override leaves it both.
    pub has_good: bool,
    pub is_ready: bool,
    /// Whether it has no window now.
    pub is_closed: bool,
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
    let mut record = TrackRecord { excused: Excused::default(), ..stored.clone() };
    if record.is_new_retry(facts.retry) {
        record = TrackRecord { good: record.good, retried: facts.retry.to_owned(), ..TrackRecord::default() };
    }
    match facts.trial.map(|trial| record.failure(&trial.id).map(|failure| failure.id.clone())) {
        Some(None) => record.standing = None,
        // A run with such content fails by itself, before it moves a cluster.
        Some(known) if !facts.is_staged => record.standing = known,
        _ => {}
    }
    let is_new = |trial: &&Edition| record.good.as_ref().is_none_or(|good| good.id != trial.id);
    // One that is stopped or taken back is no longer watched, and so promises nothing.
    if let (Some(trial), Some(promising)) = (facts.trial.filter(is_new), record.promising.take())
        && promising.id != trial.id
    {
        // The witnesses were compared with the earlier good edition, so this takes another pass.
        record.good = Some(promising);
        return (record, Some(Duration::ZERO));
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
        return approve(record, trial, facts);
    }
    let tried: Vec<_> = facts.witnesses.iter().filter(|it| it.has_trial && !it.has_good).collect();
    if let Some(failure) = failure(trial, &tried, facts) {
        record.standing = Some(failure.id.clone());
        record.failures.push(failure);
        record.failures.drain(..record.failures.len().saturating_sub(FAILURES_KEPT));
        return (record, None);
    }
    let (ready, late) =
        (tried.iter().filter(|it| it.is_ready).count(), tried.iter().filter(|it| is_late(it, facts)).count());
    // One that no online cluster has tried has proved nothing.
    if ready > 0 && ready + late == tried.len() {
        if facts.witnesses.iter().all(|it| it.has_trial) {
            return approve(record, trial, facts);
        }
        let is_out = facts.witnesses.iter().all(|it| it.has_trial || it.is_closed);
        record.promising = (is_out && is_within_budget(late, tried.len(), facts)).then(|| trial.clone());
    }
    if tried.is_empty() {
        note_common(&mut record, facts);
    }
    excuse(record, trial, &tried, facts)
}

/// A good edition cannot fail any more, and clusters that catch up with it need not wait for those that are late.
fn approve(record: TrackRecord, trial: &Edition, facts: &Facts) -> (TrackRecord, Option<Duration>) {
    let running: Vec<_> = facts.witnesses.iter().filter(|it| it.has_trial).collect();
    excuse(TrackRecord { good: Some(trial.clone()), ..record }, trial, &running, facts)
}

/// Notes those among `running` that are late, if the budget covers them, and says when the next one is.
fn excuse(
    mut record: TrackRecord,
    trial: &Edition,
    running: &[&Witness],
    facts: &Facts,
) -> (TrackRecord, Option<Duration>) {
    let late: BTreeSet<_> =
        running.iter().filter(|it| is_late(it, facts)).map(|it| it.name.to_owned()).collect();
    if !late.is_empty() && is_within_budget(late.len(), facts.witnesses.len(), facts) {
        let (clusters, works) =
            (late.into_iter().take(MOST_EXCUSED).collect(), running.iter().any(|it| it.is_ready));
        record.excused = Excused { id: trial.id.clone(), clusters, works };
    }
    let limits = || {
        facts.deadlines.iter().flat_map(|(_, deadline)| [deadline.after, deadline.after.saturating_mul(2)])
    };
    let left = running
        .iter()
        .filter_map(|it| it.unready_for)
        .flat_map(|spent| limits().filter_map(move |limit| limit.checked_sub(spent)));
    (record, left.filter(|left| !left.is_zero()).min())
}

fn is_late(witness: &Witness, facts: &Facts) -> bool {
    facts.deadlines.iter().all(|(_, deadline)| witness.unready_for >= Some(deadline.after))
}

fn is_within_budget(late: usize, among: usize, facts: &Facts) -> bool {
    facts.deadlines.iter().all(|(_, deadline)| late <= allowed(deadline, among))
}

fn failure(trial: &Edition, tried: &[&Witness], facts: &Facts) -> Option<Failure> {
    let missed = facts.deadlines.iter().filter_map(|(policy, deadline)| {
        let mut late: Vec<_> =
            tried.iter().filter(|it| it.unready_for >= Some(deadline.after)).map(|it| it.name).collect();
        late.sort_unstable();
        // It works nowhere, and no further cluster has come to try it: the canaries, or a fleet smaller than the budget.
        let is_hopeless = !tried.is_empty()
            && tried.iter().all(|it| it.unready_for >= Some(deadline.after.saturating_mul(2)));
        (is_hopeless || late.len() > allowed(deadline, facts.witnesses.len())).then_some((
            deadline.action,
            policy,
            late,
        ))
    });
    let (wanted, policy, late) = missed.max_by_key(|(action, ..)| *action)?;
    let index = Revision::index_of(&trial.revision).unwrap_or(0);
    let mut cause = format!(
        "the release of revision {index} missed the deadline of the RolloutPolicy {policy} on {}",
        counted("cluster", &late)
    );
    let action = if facts.can_return { wanted } else { OnFailure::Pause };
    if action != wanted {
        cause += ", and there is no good release to return to";
    }
    Some(Failure {
        id: trial.id.clone(),
        revision: trial.revision.clone(),
        overrides: trial.overrides.clone(),
        action,
        cause,
    })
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
    if is_within_budget(unready, running.len(), facts) && running.iter().any(|it| it.is_ready && !it.has_good)
    {
        record.good = Some(common.clone());
    }
}
