//! When to compact, and what an ended Job means.

use std::time::Duration;

use hub_core::Timestamp;
use hub_core::api::etcd::DruidCondition;
use hub_core::conditions::Truth;
use hub_core::etcd::job::End;

pub const DEADLINE_EXCEEDED: &str = "DeadlineExceeded";
pub const SNAPSHOT_TAKEN: &str = "FullSnapshotTakenSuccessfully";
pub const SNAPSHOT_FAILED: &str = "ErrorTriggeringFullSnapshot";
const PROCESS_FAILURE: &str = "ProcessFailure";
const PAUSE: Duration = Duration::from_secs(10);
/// A Job that fails by itself mostly does so again, and reads all the backups each time.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(300);

pub struct Thresholds {
    pub job: i64,
    pub snapshot: i64,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Nothing,
    Pause(Duration),
    StartJob,
    AskForSnapshot,
}

/// `backlog` is in revisions since the last full, and `last` is how the last attempt went.
pub fn next(
    backlog: i64,
    thresholds: &Thresholds,
    last: Option<&DruidCondition>,
    has_leader: bool,
    now: Timestamp,
) -> Step {
    if backlog < thresholds.job.min(thresholds.snapshot) {
        return Step::Nothing;
    }
    let reason = last.filter(|last| last.truth() == Truth::False).map(|last| last.reason.as_str());
    let pause =
        if matches!(reason, Some(PROCESS_FAILURE | SNAPSHOT_FAILED)) { PAUSE_AFTER_FAILURE } else { PAUSE };
    let passed = last.and_then(|last| now.duration_since(last.last_update_time.time()?).try_into().ok());
    if let Some(left) = passed.and_then(|passed| pause.checked_sub(passed)) {
        return Step::Pause(left);
    }
    match backlog >= thresholds.snapshot || matches!(reason, Some(DEADLINE_EXCEEDED | SNAPSHOT_FAILED)) {
        true if has_leader => Step::AskForSnapshot,
        true => Step::Nothing,
        false => Step::StartJob,
    }
}

/// The condition's reason, and the metrics' `failureReason`. `disruption` is the reason of its pod's DisruptionTarget.
pub fn reasons(end: &End, disruption: Option<&str>, has_pod: bool) -> (&'static str, &'static str) {
    match disruption {
        _ if end.succeeded => ("None", "none"),
        _ if end.reason == DEADLINE_EXCEEDED => (DEADLINE_EXCEEDED, "deadlineExceeded"),
        Some("PreemptionByScheduler") => ("PreemptionByScheduler", "preempted"),
        Some("DeletionByTaintManager") => ("DeletionByTaintManager", "evicted"),
        Some("EvictionByEvictionAPI") => ("EvictionByEvictionAPI", "evicted"),
        Some("TerminationByKubelet") => ("TerminationByKubelet", "evicted"),
        None if has_pod => (PROCESS_FAILURE, "processFailure"),
        _ => ("Unknown", "unknown"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(backlog: i64, failure: Option<&str>, seconds_since: i64) -> Step {
        let mut all = Vec::new();
        failure.iter().for_each(|reason| {
            DruidCondition::new("", false, reason, "").set(&mut all, Timestamp::UNIX_EPOCH)
        });
        next(
            backlog,
            &Thresholds { job: 10, snapshot: 30 },
            all.first(),
            true,
            Timestamp::constant(seconds_since, 0),
        )
    }

    #[test]
    fn the_backlog_picks_the_remedy() {
        let steps = [-5, 9, 10, 29, 30].map(|backlog| step(backlog, None, 0));
        assert_eq!(
            steps,
            [Step::Nothing, Step::Nothing, Step::StartJob, Step::StartJob, Step::AskForSnapshot]
        );
    }

    #[test]
    fn a_job_that_ran_out_of_time_is_not_repeated_and_one_that_failed_waits() {
        assert_eq!(step(10, Some(DEADLINE_EXCEEDED), 11), Step::AskForSnapshot);
        assert_eq!(step(10, Some("EvictionByEvictionAPI"), 11), Step::StartJob);
        assert_eq!(step(10, Some(PROCESS_FAILURE), 100), Step::Pause(Duration::from_secs(200)));
        assert_eq!(step(10, Some(PROCESS_FAILURE), 301), Step::StartJob);
    }

    #[test]
    fn a_failure_is_put_down_to_its_cause() {
        let end = |reason: &str| End {
            succeeded: false,
            reason: reason.to_owned(),
            message: String::new(),
            time: None,
        };
        assert_eq!(reasons(&end(DEADLINE_EXCEEDED), None, false).1, "deadlineExceeded");
        assert_eq!(reasons(&end("BackoffLimitExceeded"), Some("PreemptionByScheduler"), true).1, "preempted");
        assert_eq!(reasons(&end("BackoffLimitExceeded"), None, true).1, "processFailure");
        assert_eq!(reasons(&end("BackoffLimitExceeded"), None, false).1, "unknown");
    }
}
