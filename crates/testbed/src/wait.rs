//! Waiting for conditions.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

/// Generous, because it only decides how long a failure takes to show.
const TIMEOUT: Duration = Duration::from_secs(300);
/// Between these, a pause is a quarter of the wait so far. Each attempt takes processor time from what is awaited.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

static IS_TIMING: AtomicBool = AtomicBool::new(false);

/// Keeps every later pause at its shortest, for a program that reports how long its waits took.
pub(crate) fn keep_pauses_short() {
    IS_TIMING.store(true, Ordering::Relaxed);
}

/// Tries `attempt` until it succeeds. If it never does, its last error says what was seen instead.
pub async fn eventually<T>(
    what: &str,
    mut attempt: impl AsyncFnMut() -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let began = Instant::now();
    loop {
        let result = attempt().await;
        if result.is_ok() || began.elapsed() > TIMEOUT {
            return result.with_context(|| format!("gave up waiting until {what}"));
        }
        let longest = if IS_TIMING.load(Ordering::Relaxed) { SHORTEST_PAUSE } else { LONGEST_PAUSE };
        tokio::time::sleep((began.elapsed() / 4).clamp(SHORTEST_PAUSE, longest)).await;
    }
}

/// Waits until `holds` says yes.
pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> anyhow::Result<bool>) -> anyhow::Result<()> {
    eventually(what, async || {
        ensure!(holds().await?, "it never held");
        Ok(())
    })
    .await
}
