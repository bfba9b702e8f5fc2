//! When to call the member's API server down, and when to contradict a hub that calls the member silent.

use std::time::{Duration, Instant};

use hub_core::api::cluster::AVAILABLE;
use hub_core::conditions::Condition;

/// A shorter outage of the member's API server, such as its restart, is not reported.
const OUTAGE_TOLERATED: Duration = Duration::from_secs(20);
const YIELD_FOR: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Health {
    failing_since: Option<Instant>,
    contradicted_at: Option<Instant>,
    yields_until: Option<Instant>,
}

impl Health {
    /// The Available condition after a probe, or None to leave it as it is.
    pub fn after_probe(&mut self, answered: bool, now: Instant) -> Option<Condition> {
        if answered {
            self.failing_since = None;
            return Some(Condition::new(
                AVAILABLE,
                true,
                "ManagedClusterAvailable",
                "the API server answers",
            ));
        }
        (now - *self.failing_since.get_or_insert(now) >= OUTAGE_TOLERATED).then(|| {
            Condition::new(
                AVAILABLE,
                false,
                "ManagedClusterKubeAPIServerUnavailable",
                "the API server does not answer",
            )
        })
    }

    /// Whether to overwrite the hub's Unknown. A stock hub goes by the member's clock, so if that is behind,
    /// it puts Unknown back at once. The agent then yields, or the two would write in turn for ever.
    pub fn may_contradict(&mut self, is_skewed: bool, heartbeat_period: Duration, now: Instant) -> bool {
        if self.contradicted_at.take().is_some_and(|at| now - at < heartbeat_period) {
            self.yields_until = Some(now + YIELD_FOR);
        }
        self.yields_until = self.yields_until.filter(|until| is_skewed && now < *until);
        self.yields_until.is_none()
    }

    pub fn contradicted(&mut self, now: Instant) {
        self.contradicted_at = Some(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[test]
    fn one_failed_probe_does_not_make_the_member_unavailable() {
        let (mut health, start) = (Health::default(), Instant::now());
        assert_eq!(health.after_probe(false, start), None);
        assert!(health.after_probe(true, start + MINUTE).unwrap().is_true());
        assert_eq!(health.after_probe(false, start + MINUTE), None);
        assert!(!health.after_probe(false, start + MINUTE + OUTAGE_TOLERATED).unwrap().is_true());
    }

    #[test]
    fn under_clock_skew_the_agent_yields_to_a_hub_that_insists() {
        let (mut health, start) = (Health::default(), Instant::now());
        assert!(health.may_contradict(true, MINUTE, start));
        health.contradicted(start);
        assert!(!health.may_contradict(true, MINUTE, start + MINUTE / 60));
        assert!(!health.may_contradict(true, MINUTE, start + 5 * MINUTE));
        assert!(health.may_contradict(false, MINUTE, start + 6 * MINUTE));
    }

    #[test]
    fn a_real_outage_is_ended_whatever_the_clocks_say() {
        let (mut health, start) = (Health::default(), Instant::now());
        health.contradicted(start);
        assert!(health.may_contradict(true, MINUTE, start + 5 * MINUTE));
    }
}
