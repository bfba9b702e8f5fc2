//! Rate limits.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A token bucket, kept as the time at which it will be full again.
pub(crate) struct Bucket {
    interval: Duration,
    depth: Duration,
    full_at: Instant,
}

impl Bucket {
    pub fn new(per_second: u32, burst: u32, now: Instant) -> Self {
        let interval = Duration::from_secs(1) / per_second.max(1);
        Self { interval, depth: interval * burst.max(1), full_at: now }
    }

    /// Takes a token, on credit if need be, and returns how long to wait before using it.
    fn reserve(&mut self, now: Instant) -> Duration {
        self.full_at = self.full_at.max(now) + self.interval;
        self.full_at.saturating_duration_since(now + self.depth)
    }

    /// Takes a token if there is one.
    pub fn try_take(&mut self, now: Instant) -> bool {
        let granted = self.reserve(now).is_zero();
        if !granted {
            self.full_at -= self.interval;
        }
        granted
    }
}

/// Makes callers wait their turn.
pub(super) struct Limiter(Mutex<Bucket>);

impl Limiter {
    pub fn new(per_second: u32, burst: u32) -> Self {
        Self(Mutex::new(Bucket::new(per_second, burst, Instant::now())))
    }

    pub async fn acquire(&self) {
        let wait = self.0.lock().reserve(Instant::now());
        if !wait.is_zero() {
            tokio::time::sleep(wait).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_free_and_the_rest_is_spaced() {
        let now = Instant::now();
        let mut bucket = Bucket::new(10, 2, now);
        let waits: Vec<_> = (0..4).map(|_| bucket.reserve(now).as_millis()).collect();
        assert_eq!(waits, [0, 0, 100, 200]);
    }

    #[test]
    fn idle_time_saves_up_no_more_than_the_burst() {
        let now = Instant::now();
        let mut bucket = Bucket::new(10, 2, now);
        let later = now + Duration::from_secs(60);
        assert_eq!((0..10).filter(|_| bucket.try_take(later)).count(), 2);
        assert!(bucket.try_take(later + Duration::from_millis(100)));
    }
}
