//! The conditions by which the removal guard and a RolloutPolicy call for a person.

use hub_core::api::placement::{OnFailure, REMOVAL_HELD, ROLLED_BACK, ROLLOUT_PAUSED};
use hub_core::conditions::{self, Condition};
use hub_core::records::Revision;

use crate::StoredPlacement;

/// Each is there only while it is True.
pub const ALARMS: [&str; 3] = [REMOVAL_HELD, ROLLED_BACK, ROLLOUT_PAUSED];

pub fn alarms(stored: &StoredPlacement) -> Vec<Condition> {
    let held =
        stored.hold.as_ref().map(|hold| Condition::new(REMOVAL_HELD, true, "ApprovalNeeded", hold.message()));
    let record = &stored.asked.record;
    let failed = record.standing().map(|failure| {
        let good = record.good.as_ref().and_then(|good| Revision::parse(&good.revision));
        let (type_, outcome) = match (failure.action, good) {
            (OnFailure::Rollback, Some(good)) => {
                (ROLLED_BACK, format!("the clusters return to revision {} and its overrides", good.index))
            }
            _ => (ROLLOUT_PAUSED, "no further cluster gets it".to_owned()),
        };
        let message =
            format!("{}; {outcome}. Mend it, or try it again with `hubctl rollout retry`", failure.cause);
        Condition::new(type_, true, "ProgressDeadlineExceeded", message)
    });
    held.into_iter().chain(failed).collect()
}

pub fn differ(alarms: &[Condition], stored: &[Condition]) -> bool {
    ALARMS.iter().any(|alarm| conditions::is_true(alarms, alarm) != conditions::is_true(stored, alarm))
}
