//! Lets a burst of edits on the hub become one revision, not a history of half-applied states.

use std::time::{Duration, Instant};

/// A selection that never rests is snapshotted after this long anyway.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Debounce(Option<Burst>);

struct Burst {
    hash: String,
    began: Instant,
    changed: Instant,
}

impl Debounce {
    /// How much longer to wait before snapshotting the selection with this hash. None means now.
    pub fn wait(&mut self, hash: &str, quiet: Duration, now: Instant) -> Option<Duration> {
        let burst = self.0.get_or_insert_with(|| Burst { hash: hash.to_owned(), began: now, changed: now });
        if burst.hash != hash {
            (burst.hash, burst.changed) = (hash.to_owned(), now);
        }
        let due = (burst.changed + quiet).min(burst.began + LONGEST_WAIT);
        (due > now).then(|| due - now)
    }

    /// The selection equals the newest snapshot.
    pub fn settle(&mut self) {
        self.0 = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUIET: Duration = Duration::from_secs(2);

    #[test]
    fn each_edit_restarts_the_wait_and_a_look_does_not() {
        let (mut debounce, start) = (Debounce::default(), Instant::now());
        let at = |second| start + Duration::from_secs(second);
        assert_eq!(debounce.wait("a", QUIET, at(0)), Some(QUIET));
        assert_eq!(debounce.wait("b", QUIET, at(1)), Some(QUIET));
        assert_eq!(debounce.wait("b", QUIET, at(2)), Some(QUIET / 2));
        assert_eq!(debounce.wait("b", QUIET, at(3)), None);
    }

    #[test]
    fn no_change_waits_longer_than_thirty_seconds() {
        let (mut debounce, start) = (Debounce::default(), Instant::now());
        let due =
            (0..60).find(|n| debounce.wait(&n.to_string(), QUIET, start + Duration::from_secs(*n)).is_none());
        assert_eq!(due, Some(30));
    }

    #[test]
    fn zero_means_at_once() {
        assert_eq!(Debounce::default().wait("a", Duration::ZERO, Instant::now()), None);
    }
}
