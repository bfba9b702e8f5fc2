//! What heartbeats mean for a cluster's conditions and taints.

use std::time::{Duration, Instant};

use hub_core::api::cluster::{self, Taint, TaintEffect, UNAVAILABLE_TAINT, UNREACHABLE_TAINT};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::{SignedDuration, Timestamp};

/// How many heartbeats in a row a cluster may miss.
const GRACE_PERIODS: u32 = 5;

/// What the hub has seen of one cluster's heartbeats. Silence is timed on the hub's own clock, so a member's
/// wrong clock cannot make it look dead or alive.
#[derive(Clone, Copy, Debug)]
pub struct Pulse {
    since: Instant,
    /// The period under which the silence has been timed.
    period: Option<Duration>,
    /// How far the member's clock was off at the last heartbeat seen.
    skew: Option<Duration>,
}

impl Pulse {
    /// Nothing is known yet, so the cluster gets a full grace period.
    pub fn unknown(now: Instant) -> Self {
        Self { since: now, period: None, skew: None }
    }

    /// Notes a heartbeat. `stated` is the time that the member wrote, if it can be read.
    pub fn beat(&mut self, now: Instant, stated: Option<Timestamp>, actual: Timestamp) {
        let skew = stated.map_or(SignedDuration::MAX, |stated| stated.duration_since(actual));
        (self.since, self.skew) = (now, Some(skew.unsigned_abs()));
    }

    pub fn restart(&mut self, now: Instant) {
        self.since = now;
    }

    /// The time until the cluster counts as silent, or None if it does.
    pub fn grace_left(&mut self, period: Duration, now: Instant) -> Option<Duration> {
        // The agent needs a moment to learn of a shorter period.
        if self.period.replace(period).is_some_and(|old| old != period) {
            self.restart(now);
        }
        (period * GRACE_PERIODS).checked_sub(now - self.since).filter(|left| !left.is_zero())
    }

    /// Whether the clocks agree, once a heartbeat has shown it.
    pub fn clock_condition(&self, period: Duration) -> Option<Condition> {
        let limit = period * GRACE_PERIODS;
        Some(if self.skew? < limit {
            Condition::new(cluster::CLOCK_SYNCED, true, "ManagedClusterClockSynced", "the clocks agree")
        } else {
            let message = format!("the member's clock is {} s or more away from the hub's", limit.as_secs());
            Condition::new(cluster::CLOCK_SYNCED, false, "ManagedClusterClockOutOfSync", message)
        })
    }
}

pub fn silent_condition() -> Condition {
    let message = "the agent has stopped renewing its lease";
    Condition::new(cluster::AVAILABLE, Truth::Unknown, "ManagedClusterLeaseUpdateStopped", message)
}

/// The taints that a cluster should have: the user's, each with a time, and at most one for ill health.
pub fn taints(present: &[Taint], conditions: &[Condition], now: Timestamp) -> Vec<Taint> {
    let wanted = match conditions::find(conditions, cluster::AVAILABLE).map(|available| available.status) {
        Some(Truth::True) => None,
        Some(Truth::False) => Some(UNAVAILABLE_TAINT),
        Some(Truth::Unknown) | None => Some(UNREACHABLE_TAINT),
    };
    let stays = |taint: &&Taint| !taint.reflects_health() || Some(taint.key.as_str()) == wanted;
    let mut taints: Vec<Taint> = present.iter().filter(stays).cloned().collect();
    if let Some(key) = wanted.filter(|_| !taints.iter().any(Taint::reflects_health)) {
        taints.push(Taint {
            key: key.to_owned(),
            value: String::new(),
            effect: TaintEffect::NoSelect,
            time_added: None,
        });
    }
    for taint in &mut taints {
        taint.time_added.get_or_insert_with(|| now.into());
    }
    taints
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[test]
    fn a_cluster_is_silent_after_exactly_five_periods() {
        let start = Instant::now();
        let mut pulse = Pulse::unknown(start);
        assert_eq!(pulse.grace_left(MINUTE, start + MINUTE), Some(4 * MINUTE));
        assert_eq!(pulse.grace_left(MINUTE, start + 5 * MINUTE), None);
    }

    #[test]
    fn a_wrong_clock_is_reported_and_does_not_shorten_the_grace() {
        let start = Instant::now();
        let mut pulse = Pulse::unknown(start);
        assert_eq!(pulse.clock_condition(MINUTE), None);
        for stated in [Some(Timestamp::MIN), Some(Timestamp::MAX), None] {
            pulse.beat(start, stated, Timestamp::UNIX_EPOCH);
            assert_eq!(pulse.grace_left(MINUTE, start), Some(5 * MINUTE));
            assert!(!pulse.clock_condition(MINUTE).unwrap().is_true());
        }
        pulse.beat(start, Some(Timestamp::UNIX_EPOCH), Timestamp::UNIX_EPOCH);
        assert!(pulse.clock_condition(MINUTE).unwrap().is_true());
    }

    #[test]
    fn shortening_the_period_starts_the_grace_afresh() {
        let start = Instant::now();
        let mut pulse = Pulse::unknown(start);
        pulse.grace_left(MINUTE, start);
        assert_eq!(pulse.grace_left(Duration::from_secs(1), start + MINUTE), Some(Duration::from_secs(5)));
    }

    #[test]
    fn one_health_taint_follows_the_condition_and_the_users_taints_stay() {
        let gpu = Taint {
            key: "gpu".into(),
            value: String::new(),
            effect: TaintEffect::NoSelect,
            time_added: None,
        };
        let available = |holds: bool| [Condition::new(cluster::AVAILABLE, holds, "", "")];
        let keys = |taints: &[Taint]| taints.iter().map(|taint| taint.key.clone()).collect::<Vec<_>>();

        let new = taints(&[gpu], &[], Timestamp::UNIX_EPOCH);
        assert_eq!(keys(&new), ["gpu", UNREACHABLE_TAINT]);
        assert_eq!(taints(&new, &[], Timestamp::MAX), new);
        assert_eq!(keys(&taints(&new, &available(false), Timestamp::MAX)), ["gpu", UNAVAILABLE_TAINT]);
        assert_eq!(keys(&taints(&new, &available(true), Timestamp::MAX)), ["gpu"]);
    }
}
