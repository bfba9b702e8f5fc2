//! What is done on a schedule. None of it stops the deltas when it fails.

use std::time::Duration;

use hub_core::Timestamp;

use super::{RETRY, Snapshotter};
use crate::format::Kind;
use crate::timer::wait_after;

impl Snapshotter {
    pub(super) async fn keep_taking_fulls<Never>(&self, mut last: Timestamp) -> Never {
        loop {
            wait_after(&self.settings.schedule, last).await;
            let mut backoff = RETRY;
            while let Err(error) = self.once(false).await {
                self.complain(Kind::Full, "a full snapshot failed, and is tried again", &error);
                backoff.wait().await;
            }
            last = Timestamp::now();
        }
    }

    /// Also while nothing can be written, since the store may be full.
    pub(super) async fn keep_collecting<Never>(&self) -> Never {
        self.store_fits.notified().await;
        while self.settings.collection_period > Duration::from_secs(1) {
            tokio::time::sleep(self.settings.collection_period).await;
            if let Err(error) = self.settings.retention.collect(&self.store, &self.collected).await {
                tracing::warn!("old backups are not deleted: {error:#}");
            }
        }
        std::future::pending().await
    }
}
