//! Deletes a work once it has been Complete for its `ttlSecondsAfterFinished`.

use std::sync::Arc;
use std::time::Duration;

use hub_core::api::work::{COMPLETE, DeleteOption};
use hub_core::conditions::{self, Condition};
use hub_core::{
    Cache, Key, Next, Object, Reconciler, Record, Refusal, Result, Runtime, SignedDuration, Timestamp,
};
use serde::Deserialize;

use crate::Caches;

/// Condition of a work, set only once its clean-up has been in doubt.
const SCHEDULED: &str = "CleanUpScheduled";
/// The time of completion is by the member's clock, which may be this far ahead.
const SKEW_TOLERATED: SignedDuration = SignedDuration::from_hours(24);

/// None for a work that has no time to live.
#[derive(PartialEq)]
pub struct Expiry(Option<Box<Limited>>);

#[derive(PartialEq)]
struct Limited {
    seconds: i64,
    created: Option<Timestamp>,
    conditions: Vec<Condition>,
}

impl Record for Expiry {
    fn read(object: &Object) -> Result<Self, Refusal> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Part {
            delete_option: DeleteOption,
            conditions: Vec<Condition>,
        }
        let (spec, Part { conditions, .. }): (Part, Part) = object.spec_and_status()?;
        let created = object.metadata.creation_timestamp.as_ref().map(|time| time.0);
        let seconds = spec.delete_option.ttl_seconds_after_finished;
        Ok(Self(seconds.map(|seconds| Box::new(Limited { seconds, created, conditions }))))
    }
}

impl Limited {
    /// The time until the work is to be deleted, or None while it is not Complete.
    fn time_left(&self, now: Timestamp) -> Option<Result<Duration, String>> {
        let complete = conditions::find(&self.conditions, COMPLETE).filter(|found| found.is_true())?;
        let Ok(ttl) = u64::try_from(self.seconds).map(Duration::from_secs) else {
            return Some(Err("ttlSecondsAfterFinished is negative".to_owned()));
        };
        let stated = complete.last_transition_time.time();
        let Some(finished) = stated.filter(|time| time.duration_since(now) <= SKEW_TOLERATED) else {
            return Some(Err(
                "the time of completion lies in the future: check the member's clock".to_owned()
            ));
        };
        // A member's clock that is behind must not cut the time short by more than the work has run.
        let age = now.duration_since(finished.max(self.created.unwrap_or(finished)));
        Some(Ok(match Duration::try_from(age) {
            Ok(age) => ttl.saturating_sub(age),
            Err(_) if ttl.is_zero() => ttl,
            Err(_) => ttl.saturating_add(age.unsigned_abs()),
        }))
    }
}

struct Cleaner(Cache<Expiry>);

pub fn start(runtime: &mut Runtime, caches: &Caches) {
    let queue = runtime.queue("completed-works");
    caches.works.on_change(queue.on_own_change());
    runtime.control(queue, &caches.works, Arc::new(Cleaner(caches.works.clone())));
}

impl Reconciler for Cleaner {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.0.get(key).filter(|work| !work.meta.deleting) else { return Ok(Next::Idle) };
        let Some(work) = &cached.record()?.0 else { return Ok(Next::Idle) };
        match work.time_left(Timestamp::now()) {
            None => Ok(Next::Idle),
            Some(Err(why)) => {
                let refused = Condition::new(SCHEDULED, false, "InvalidTime", &why);
                self.0.set_condition(&cached.meta, &work.conditions, refused).await?;
                Err(Refusal::new("InvalidTime", why).into())
            }
            Some(Ok(Duration::ZERO)) => {
                // The server checks that it is this very version, so the reason still holds.
                self.0.delete(&cached.meta).await?;
                tracing::info!(work = %key, "completed work deleted");
                Ok(Next::Idle)
            }
            Some(Ok(left)) => {
                if conditions::find(&work.conditions, SCHEDULED).is_some() {
                    let mended = Condition::new(SCHEDULED, true, "TimeToLiveRunning", "");
                    self.0.set_condition(&cached.meta, &work.conditions, mended).await?;
                }
                Ok(Next::After(left.min(SKEW_TOLERATED.unsigned_abs())))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(seconds: i64, complete: bool, finished: i64) -> Option<Result<u64, String>> {
        let at = |second| Timestamp::from_second(second).unwrap();
        let mut conditions = Vec::new();
        conditions::set(&mut conditions, Condition::new(COMPLETE, complete, "", ""), at(finished));
        let work = Limited { seconds, created: Some(at(1000)), conditions };
        work.time_left(at(1100)).map(|left| left.map(|left| left.as_secs()))
    }

    #[test]
    fn the_time_runs_from_completion() {
        assert_eq!(left(0, false, 1090), None);
        assert_eq!(
            [left(0, true, 1105), left(60, true, 1090), left(5, true, 1090)],
            [0, 50, 0].map(|s| Some(Ok(s)))
        );
    }

    #[test]
    fn absurd_times_neither_overflow_nor_delete_early() {
        assert_eq!(left(3600, true, 0), Some(Ok(3500)));
        assert!(left(i64::MAX, true, 1200).unwrap().unwrap() > 1 << 62);
        assert!(left(60, true, 1 << 36).unwrap().unwrap_err().contains("clock"));
        assert!(left(-1, true, 1090).unwrap().is_err());
    }
}
