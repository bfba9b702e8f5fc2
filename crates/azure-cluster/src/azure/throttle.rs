//! After a 429, nothing is sent for as long as Azure asks.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::answer::Answer;
use crate::failure::{Failure, Result};

const DEFAULT_WAIT: Duration = Duration::from_secs(360);

/// Azure's quotas are by the hour, so more than this is a mistake.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// By subscription, or for logins by tenant: those are where Azure counts.
#[derive(Default)]
pub struct Throttle(Mutex<HashMap<String, Instant>>);

impl Throttle {
    pub fn check(&self, scope: &str, now: Instant) -> Result<()> {
        let mut closed = self.0.lock();
        closed.retain(|_, until| *until > now);
        closed.get(&scope.to_lowercase()).map_or(Ok(()), |until| Err(Failure::Throttled(*until - now)))
    }

    pub fn heed(&self, scope: &str, answer: Answer, now: Instant) -> Result<Answer> {
        if answer.status != 429 {
            return Ok(answer);
        }
        let wait = answer.retry_after(SystemTime::now()).unwrap_or(DEFAULT_WAIT).min(LONGEST_WAIT);
        let mut closed = self.0.lock();
        let until = closed.entry(scope.to_lowercase()).or_insert(now);
        *until = (*until).max(now + wait);
        Err(Failure::Throttled(*until - now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::azure::answer::answer;

    #[test]
    fn a_429_closes_its_subscription_for_as_long_as_it_says() {
        for (value, seconds) in [("600", 600), ("garbage", 360), ("18446744073709551615", 3600)] {
            let (throttle, start) = (Throttle::default(), Instant::now());
            let is_open = |scope, second| throttle.check(scope, start + Duration::from_secs(second)).is_ok();
            for value in [value, "1"] {
                assert!(
                    throttle
                        .heed("SUB", answer(429, &[("retry-after", value)], serde_json::Value::Null), start)
                        .is_err()
                );
            }
            assert_eq!(
                [is_open("other", 0), is_open("sub", seconds - 1), is_open("sub", seconds + 1)],
                [true, false, true]
            );
        }
    }
}
