//! Waiting for conditions.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

/// Generous, because it only decides how long a failure takes to show.
const TIMEOUT: Duration = Duration::from_secs(300);
/// Between these, a pause is a quarter of the wait so far. Each attempt takes processor time from what is awaited.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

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
        tokio::time::sleep((began.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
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
