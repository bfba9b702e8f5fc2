//! Waiting for the next time of a schedule.

use std::time::Duration;

use hub_core::{Schedule, Timestamp};

/// The wall clock can be set while a timer runs.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

/// Returns at once if a time since `last` has been missed.
pub async fn wait_after(schedule: &Schedule, last: Timestamp) {
    let due = schedule.after(last.min(Timestamp::now())).unwrap_or(Timestamp::MAX);
    while let Ok(left) = Duration::try_from(due.duration_since(Timestamp::now())) {
        tokio::time::sleep(left.min(LONGEST_SLEEP)).await;
    }
}
