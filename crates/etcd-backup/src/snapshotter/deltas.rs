//! One watch, cut into deltas.

use std::time::Duration;

use anyhow::{Context, ensure};
use hub_core::Timestamp;
use tokio::sync::mpsc::Sender;
use tokio::time::{MissedTickBehavior, interval_at};
use tokio_util::sync::CancellationToken;

use super::{Parcel, Snapshotter};
use crate::etcd::{Etcd, HistoryLost, Watch};
use crate::format::{Kind, Name, delta};
use crate::mvcc::Event;
use crate::scratch::Labelled;

/// How long a stop waits for the events that etcd has not sent yet.
const LAST_EVENTS: Duration = Duration::from_secs(5);

struct Recorder<'a> {
    snapshotter: &'a Snapshotter,
    outbox: Sender<Parcel>,
    /// The last revision that has gone to the outbox.
    flushed: i64,
    received: i64,
    pending: Option<delta::Writer<Labelled>>,
}

/// Records everything after the revision `after`, until `stop`. Fulls do not interrupt it, so they leave no hole.
pub async fn record(
    snapshotter: &Snapshotter,
    etcd: &Etcd,
    after: i64,
    outbox: Sender<Parcel>,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    // From one earlier, since a watch that starts just where history was compacted misses the deletions there.
    let mut watch = etcd.watch(after).await?;
    tracing::info!(after_revision = after, "backing up");
    let mut recorder = Recorder { snapshotter, outbox, flushed: after, received: after, pending: None };
    let ended = recorder.follow(etcd, &mut watch, stop).await;
    // What has arrived counts most when etcd has just died.
    recorder.flush().await.and(ended)
}

impl Recorder<'_> {
    async fn follow(
        &mut self,
        etcd: &Etcd,
        watch: &mut Watch,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        let period = self.snapshotter.settings.delta_period;
        let mut ticks = interval_at(tokio::time::Instant::now() + period, period);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut wanted = self.snapshotter.wanted.subscribe();
        loop {
            tokio::select! {
                events = watch.next() => self.add(&events?).await?,
                _ = ticks.tick() => self.end_period().await?,
                _ = wanted.changed() => {}
                () = stop.cancelled() => break,
            }
            if (self.flushed + 1..=self.received).contains(&*wanted.borrow()) {
                self.flush().await?;
            }
        }
        let newest =
            tokio::time::timeout(LAST_EVENTS, etcd.header()).await.context("etcd does not answer")??.revision;
        while self.received < newest {
            self.add(
                &tokio::time::timeout(LAST_EVENTS, watch.next())
                    .await
                    .context("etcd's last events did not come")??,
            )
            .await?;
        }
        Ok(())
    }

    async fn end_period(&mut self) -> anyhow::Result<()> {
        // While the store is away, deltas grow to their limit instead.
        if self.outbox.capacity() == self.outbox.max_capacity() {
            self.flush().await?;
            self.outbox.send(Parcel::Mark(Timestamp::now())).await?;
        }
        Ok(())
    }

    async fn add(&mut self, events: &[Event]) -> anyhow::Result<()> {
        let now = Timestamp::now();
        for transaction in events.chunk_by(|a, b| a.kv.mod_revision == b.kv.mod_revision) {
            let revision = transaction[0].kv.mod_revision;
            if revision <= self.received {
                continue;
            }
            ensure!(revision == self.received + 1, HistoryLost);
            // If a write fails, the half-written delta is dropped here.
            let mut writer = match self.pending.take() {
                Some(writer) => writer,
                None => delta::Writer::new(self.snapshotter.scratch.writer()?),
            };
            transaction.iter().try_for_each(|event| writer.add(event, now))?;
            let is_at_limit = writer.length() >= self.snapshotter.settings.delta_limit;
            (self.pending, self.received) = (Some(writer), revision);
            if is_at_limit {
                self.flush().await?;
            }
        }
        Ok(())
    }

    async fn flush(&mut self) -> anyhow::Result<()> {
        let Some(writer) = self.pending.take() else { return Ok(()) };

        let name = Name {
            kind: Kind::Delta,
            start: self.flushed + 1,
            last: self.received,
            created: Timestamp::now(),
            codec: self.snapshotter.settings.codec(),
            is_final: false,
        };
        self.outbox.send(Parcel::Object((name, writer.finish()?.into_file()?))).await?;
        self.flushed = self.received;
        Ok(())
    }
}
