//! Records without a work: it is simply not there, as after a hub is restored or replaced.
//!
//! That is no order to delete anything, unless eviction is turned on and the work stays away.

use std::collections::HashSet;
use std::time::Duration;

use hub_core::{Error, Key, Next, Result, Timestamp};

use super::Applier;
use super::ledger::OpenRecord;
use super::remove::Order;

impl Applier {
    /// `work` is the key of the missing work, or that of a record for another hub.
    pub async fn tend_orphan(&self, work: &Key) -> Result<Next> {
        self.tracker.untrack(work, &HashSet::new());
        let Some(cached) = self.ledger.find(work) else { return Ok(Next::Idle) };
        let stored = cached.record()?;
        if !self.ledger.is_ours(stored) {
            return Ok(Next::Idle);
        }
        // The agent's own deletion of a record may not have reached the cache yet.
        let Some(mut record) = self.ledger.read(work).await? else { return Ok(Next::Idle) };
        if record.meta.deleting {
            return self.abandon(work, &mut record).await.map(|()| Next::Idle);
        }
        if record.meta != cached.meta || !self.hub_lacks(work).await? {
            return Ok(Next::Idle);
        }
        let mut grace = self.evict_after.filter(|_| stored.is_evictable && !record.is_foreign);
        if grace.is_some() && self.holds_orphan(stored).await? {
            grace = None;
        }
        if self.ledger.mark_orphaned(&mut record).await? {
            let fate = grace.map_or("stay, unmanaged".to_owned(), |grace| {
                format!("are evicted in {} s", grace.as_secs())
            });
            self.warn(
                &record.meta,
                "WorkVanished",
                &format!("the hub no longer has this work; its objects {fate}"),
            );
        }
        let now = Timestamp::now();
        let started = stored.eviction_start().unwrap_or(now);
        record.eviction_start = grace.map(|_| started.into());
        self.ledger.save(&mut record).await?;
        match grace.map(|grace| time_left(grace, started, now)) {
            Some(Duration::ZERO) => self.evict(work, &mut record).await.map(|()| Next::Idle),
            left => Ok(left.into()),
        }
    }

    /// A hub that cannot be reached says nothing, so it starts no timer and ends none.
    async fn hub_lacks(&self, work: &Key) -> Result<bool> {
        match work.namespace {
            Some(_) => Ok(self.works.refresh(work).await?.is_none()),
            None => self.live_works().await.map(|_| true),
        }
    }

    async fn evict(&self, work: &Key, record: &mut OpenRecord) -> Result<()> {
        if !self.let_go(work, Order::Evict, record, |_| true).await? {
            return Err(Error::NotYet("evicted objects are still being deleted".to_owned()));
        }
        self.warn(&record.meta, "Evicted", "the work stayed away, so its objects were deleted");
        self.ledger.close(&record.meta).await
    }

    /// Lets a record that someone else has deleted go, without its objects.
    pub async fn abandon(&self, work: &Key, record: &mut OpenRecord) -> Result<()> {
        self.let_go(work, Order::Keep, record, |_| true).await?;
        self.ledger.close(&record.meta).await
    }
}

fn time_left(grace: Duration, started: Timestamp, now: Timestamp) -> Duration {
    grace.saturating_sub(now.duration_since(started).try_into().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eviction_is_due_exactly_when_the_grace_ends() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let left = |now| time_left(Duration::from_secs(60), at(100), at(now)).as_secs();
        assert_eq!([left(0), left(100), left(159), left(160), left(999)], [60, 60, 1, 0, 0]);
    }
}
