//! What the snapshot Leases say of the backups.

use std::time::Duration;

use hub_core::api::etcd::*;
use hub_core::conditions::Truth;
use hub_core::etcd::lease::{DISPROOF_ANNOTATION, Report};
use hub_core::{Schedule, Timestamp};

use super::members::is_older;

pub const VERIFICATION_DEADLINE: Duration = Duration::from_secs(3 * 3600);

/// Whether what was last done at `last` should have been done again by now, if that can take `duration`.
fn is_overdue(schedule: &str, last: Timestamp, duration: Duration, now: Timestamp) -> bool {
    let due = schedule.parse::<Schedule>().ok().and_then(|schedule| schedule.after(last));
    due.is_some_and(|due| is_older(due, duration, now))
}

/// `before` is what the condition said last. One late delta is not yet a failure.
pub fn readiness(
    backup: &Backup,
    leases: Option<(&Report, &Report)>,
    before: Option<Truth>,
    now: Timestamp,
) -> DruidCondition {
    let Some((full, delta)) = leases else {
        return DruidCondition::new(
            BACKUP_READY,
            Truth::Unknown,
            "Unknown",
            "the snapshot Leases do not exist",
        );
    };
    let last = |lease: &Report| lease.renewed.unwrap_or(lease.created);
    let full_is_late = is_overdue(backup.full_schedule(), last(full), backup.snapshot_timeout(), now);
    let (is_current, has_stopped) = match backup.delta_period() {
        Some(period) => (
            delta.renewed.is_some_and(|time| !is_older(time, 2 * period, now)),
            is_older(last(delta), 3 * period, now),
        ),
        None => (full.renewed.is_some(), full_is_late),
    };
    let cause = delta.trouble().map(|why| format!(": {why}")).unwrap_or_default();
    let (truth, reason, message) = match (is_current, full_is_late) {
        (true, false) => (Truth::True, "BackupSucceeded", "the backups are up to date".to_owned()),
        _ if has_stopped && before.is_some_and(|before| before != Truth::True) => {
            (Truth::False, "BackupFailed", format!("changes are not backed up{cause}"))
        }
        (_, true) => (Truth::Unknown, "Unknown", format!("a full snapshot is overdue{cause}")),
        (false, _) => (Truth::Unknown, "Unknown", format!("no backup has been reported lately{cause}")),
    };
    DruidCondition::new(BACKUP_READY, truth, reason, message)
}

pub fn verification(wanted: &Verification, full: Option<&Report>, now: Timestamp) -> DruidCondition {
    let failure = full.and_then(|lease| lease.annotations.get(DISPROOF_ANNOTATION));
    let is_late = |proof: &Proof| {
        proof
            .verified_at
            .time()
            .is_none_or(|last| is_overdue(&wanted.schedule, last, VERIFICATION_DEADLINE, now))
    };
    let (truth, reason, message) = match (failure, full.and_then(Report::proof)) {
        (Some(why), _) => (Truth::False, "VerificationFailed", format!("{why}; the Job's log has the cause")),
        (None, None) => (Truth::Unknown, "NotVerifiedYet", "no verification has ended".to_owned()),
        (None, Some(proof)) if is_late(&proof) => {
            (Truth::Unknown, "VerificationOverdue", "a verification has not reported".to_owned())
        }
        (None, Some(proof)) => (
            Truth::True,
            "Restorable",
            format!("revision {} restores, with {} keys", proof.revision, proof.keys),
        ),
    };
    DruidCondition::new(BACKUP_VERIFIED, truth, reason, message)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// On a Saturday at 12:30. The ages are in seconds.
    fn judge(backup: Value, full_age: i64, delta_age: i64, before: Truth) -> Truth {
        let now: Timestamp = "2026-01-03T12:30:00Z".parse().unwrap();
        let lease =
            |age| Report { renewed: Timestamp::from_second(now.as_second() - age).ok(), ..Report::default() };
        readiness(
            &serde_json::from_value(backup).unwrap(),
            Some((&lease(full_age), &lease(delta_age))),
            Some(before),
            now,
        )
        .truth()
    }

    #[test]
    fn unset_periods_have_their_defaults_and_a_failure_takes_two_looks() {
        assert_eq!(judge(json!({}), 1800, 40, Truth::False), Truth::True);
        assert_eq!(judge(json!({}), 1800, 41, Truth::Unknown), Truth::Unknown);
        assert_eq!(judge(json!({}), 1800, 61, Truth::True), Truth::Unknown);
        assert_eq!(judge(json!({}), 1800, 61, Truth::Unknown), Truth::False);
        assert_eq!(judge(json!({}), 3600, 0, Truth::True), Truth::Unknown);
    }

    #[test]
    fn a_full_is_late_by_its_own_schedule() {
        let (day, on_weekdays) = (86_400, json!({"fullSnapshotSchedule": "0 0 * * 1-5"}));
        assert_eq!(judge(on_weekdays.clone(), 3 * day / 2, 0, Truth::True), Truth::True);
        assert_eq!(judge(on_weekdays, 2 * day, 0, Truth::True), Truth::Unknown);
    }

    #[test]
    fn without_deltas_only_the_fulls_count() {
        let off = json!({"deltaSnapshotPeriod": "0s"});
        assert_eq!(judge(off.clone(), 60, 9999, Truth::Unknown), Truth::True);
        assert_eq!(judge(off, 9999, 0, Truth::Unknown), Truth::False);
    }
}
