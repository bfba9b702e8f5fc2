//! How often mere progress is written to a placement's status.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use hub_core::Key;

const SHORTEST: Duration = Duration::from_millis(500);
const LONGEST: Duration = Duration::from_secs(30);
const PER_CLUSTER: Duration = Duration::from_millis(40);
/// More placements than this on the move share the pace, so that together they cost the hub no more.
const AT_FULL_PACE: usize = 3;

/// When each placement that is on the move was last written.
#[derive(Default)]
pub struct Pace(HashMap<Key, Instant>);

impl Pace {
    pub fn note_write(&mut self, placement: &Key, now: Instant) {
        self.0.retain(|_, written| now.duration_since(*written) < LONGEST);
        self.0.insert(placement.clone(), now);
    }

    pub fn forget(&mut self, placement: &Key) {
        self.0.remove(placement);
    }

    /// How much longer the progress of a status that lists this many clusters has to wait.
    pub fn wait(&self, placement: &Key, listed: usize, now: Instant) -> Option<Duration> {
        let crowd = (self.0.len() as f64 / AT_FULL_PACE as f64).max(1.0);
        let pause = (SHORTEST + PER_CLUSTER.mul_f64(listed as f64 * crowd)).min(LONGEST);
        pause.checked_sub(now.duration_since(*self.0.get(placement)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_slows_with_its_size_and_with_the_crowd_until_that_has_gone() {
        let (mut pace, key, now) = (Pace::default(), Key::named("web"), Instant::now());
        assert_eq!(pace.wait(&key, 100, now), None);
        pace.note_write(&key, now);
        assert_eq!(pace.wait(&key, 100, now), Some(Duration::from_millis(4500)));
        (0..29).for_each(|number| pace.note_write(&Key::named(&number.to_string()), now));
        assert_eq!(pace.wait(&key, 100, now), Some(LONGEST));
        assert_eq!(pace.wait(&key, 1, now), Some(Duration::from_millis(900)));

        pace.note_write(&key, now + LONGEST);
        assert_eq!(pace.wait(&key, 100, now + LONGEST), Some(Duration::from_millis(4500)));
    }
}
