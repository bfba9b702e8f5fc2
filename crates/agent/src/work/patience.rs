//! Keeps a passing fault of the member's API server out of the status of a work that is applied.
//!
//! The hub takes a cluster whose work is not applied for broken, and gives it the newest revision outside the budget.

use std::time::{Duration, Instant};

use super::outcome::Outcome;

const FAULTS_TOLERATED: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Patience {
    /// The last generation that was applied whole. The cached status may not say so yet.
    applied: Option<i64>,
    faulty_since: Option<Instant>,
}

impl Patience {
    /// Whether to keep these outcomes from the hub. `is_reported` says that it has this generation as applied.
    pub fn withholds(
        &mut self,
        outcomes: &[Outcome],
        generation: i64,
        is_reported: bool,
        now: Instant,
    ) -> bool {
        let mut failed = outcomes.iter().filter(|outcome| outcome.failure.is_some()).peekable();
        if failed.peek().is_none() {
            *self = Self { applied: Some(generation), faulty_since: None };
            return false;
        }
        (is_reported || self.applied == Some(generation))
            && failed.all(|outcome| outcome.is_server_fault)
            && now - *self.faulty_since.get_or_insert(now) < FAULTS_TOLERATED
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault() -> Outcome {
        Outcome { is_server_fault: true, ..Outcome::failed("etcd has no leader") }
    }

    #[test]
    fn a_fault_is_told_once_it_lasts_and_a_good_pass_starts_the_clock_anew() {
        let (mut patience, start) = (Patience::default(), Instant::now());
        let mut withholds =
            |outcome, second| patience.withholds(&[outcome], 1, true, start + Duration::from_secs(second));
        assert_eq!([0, 59, 60].map(|second| withholds(fault(), second)), [true, true, false]);
        assert!(!withholds(Outcome::default(), 61));
        assert!(withholds(fault(), 62));
    }

    #[test]
    fn a_refusal_and_a_fault_of_a_new_generation_are_told_at_once() {
        let (mut patience, now) = (Patience::default(), Instant::now());
        assert!(!patience.withholds(&[Outcome::default()], 1, false, now));
        assert!(patience.withholds(&[Outcome::default(), fault()], 1, false, now));
        assert!(!patience.withholds(&[Outcome::failed("forbidden"), fault()], 1, true, now));
        assert!(!patience.withholds(&[fault()], 2, false, now));
    }
}
