//! Waiting for a controller's answer.

use std::time::{Duration, Instant};

use hub_core::Backoff;

/// Tries `attempt` until it gives a value. None means that the time ran out.
pub async fn poll<T>(
    timeout: Duration,
    mut attempt: impl AsyncFnMut() -> anyhow::Result<Option<T>>,
) -> anyhow::Result<Option<T>> {
    let (began, mut backoff) =
        (Instant::now(), Backoff::new(Duration::from_millis(50), Duration::from_millis(500)));
    loop {
        let result = attempt().await?;
        if result.is_some() || began.elapsed() >= timeout {
            return Ok(result);
        }
        backoff.wait().await;
    }
}
