//! The taints that follow from a cluster's health, and the times of all its taints.

use hub_core::Timestamp;
use hub_core::api::cluster::{AVAILABLE, Taint, TaintEffect, UNAVAILABLE_TAINT, UNREACHABLE_TAINT};
use hub_core::conditions::{self, Condition, Truth};

/// The taints that a cluster should have: the user's, each with a time, and at most one for ill health.
///
/// `before` are those that it last had. One whose value or effect has changed since is dated anew.
pub fn wanted(present: &[Taint], before: &[Taint], conditions: &[Condition], now: Timestamp) -> Vec<Taint> {
    let health = match conditions::status(conditions, AVAILABLE) {
        Some(Truth::True) => None,
        Some(Truth::False) => Some(UNAVAILABLE_TAINT),
        Some(Truth::Unknown) | None => Some(UNREACHABLE_TAINT),
    };
    let stays = |taint: &&Taint| !taint.reflects_health() || Some(taint.key.as_str()) == health;
    let mut taints: Vec<Taint> = present.iter().filter(stays).cloned().collect();
    if let Some(key) = health.filter(|_| !taints.iter().any(Taint::reflects_health)) {
        taints.push(Taint {
            key: key.to_owned(),
            value: String::new(),
            effect: TaintEffect::NoSelect,
            time_added: None,
        });
    }
    for taint in &mut taints {
        let has_old_time =
            before.iter().any(|old| (&old.key, &old.time_added) == (&taint.key, &taint.time_added));
        if taint.time_added.is_none() || (has_old_time && !before.contains(taint)) {
            taint.time_added = Some(now.into());
        }
    }
    taints
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu() -> Taint {
        Taint { key: "gpu".into(), value: String::new(), effect: TaintEffect::NoSelect, time_added: None }
    }

    fn available(holds: bool) -> [Condition; 1] {
        [Condition::new(AVAILABLE, holds, "", "")]
    }

    #[test]
    fn one_health_taint_follows_the_condition_and_the_users_taints_stay() {
        let keys = |taints: &[Taint]| taints.iter().map(|taint| taint.key.clone()).collect::<Vec<_>>();
        let new = wanted(&[gpu()], &[], &[], Timestamp::UNIX_EPOCH);
        assert_eq!(keys(&new), ["gpu", UNREACHABLE_TAINT]);
        assert_eq!(wanted(&new, &new, &[], Timestamp::MAX), new);
        assert_eq!(keys(&wanted(&new, &new, &available(false), Timestamp::MAX)), ["gpu", UNAVAILABLE_TAINT]);
        assert_eq!(keys(&wanted(&new, &new, &available(true), Timestamp::MAX)), ["gpu"]);
    }

    #[test]
    fn a_taint_with_a_new_value_gets_a_new_time_and_a_restart_changes_none() {
        let before = wanted(&[gpu()], &[], &available(true), Timestamp::UNIX_EPOCH);
        let edited = [Taint { value: "big".into(), ..before[0].clone() }];
        assert_eq!(
            wanted(&edited, &before, &available(true), Timestamp::MAX)[0].time_added,
            Some(Timestamp::MAX.into())
        );
        assert_eq!(wanted(&edited, &[], &available(true), Timestamp::MAX), edited);
    }
}
