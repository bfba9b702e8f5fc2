//! From a store's objects to one database: what a restore, a compaction and a verification share.

use std::fs::File;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use futures::{StreamExt, TryStreamExt, stream};
use hub_core::{Timestamp, parse_duration};
use tokio::task::block_in_place;

use crate::chain;
use crate::format::{Name, delta};
use crate::merge::Merge;
use crate::payload::{Full, fetch_delta, seal_file};
use crate::progress::Progress;
use crate::scratch::{Labelled, Scratch};
use crate::store::{Store, Stored};

/// Each is held in memory whole.
const DELTAS_AT_ONCE: usize = 2;

#[derive(Args, Default)]
pub struct Target {
    /// Stop at this revision, and not at the newest
    #[arg(long, value_parser = clap::value_parser!(i64).range(1..=Name::MAX_REVISION), conflicts_with = "to_time", value_name = "REVISION")]
    pub to_revision: Option<i64>,
    /// Stop at the last revision that was backed up by this time, such as 2026-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    pub to_time: Option<Timestamp>,
}

#[derive(Args)]
pub struct Options {
    /// Act as if this object were not there, such as a damaged full. Can be repeated
    #[arg(long, value_name = "NAME")]
    pub exclude: Vec<String>,
    /// The time to live of leases that were granted after the full snapshot
    #[arg(long, default_value = "1h", value_parser = parse_duration, value_name = "DURATION")]
    pub lease_ttl: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { exclude: Vec::new(), lease_ttl: Duration::from_secs(3600) }
    }
}

pub struct Rebuild<'a> {
    store: &'a Store,
    lease_ttl: Duration,
    /// In the store's order, and never empty.
    pub all: Vec<Stored>,
}

pub struct Rebuilt {
    /// With its hash, as `etcdctl snapshot save` would have written it.
    pub file: File,
    /// The last revision that it has the changes of.
    pub revision: i64,
    pub keys: usize,
    pub full: Stored,
    pub deltas: Vec<Stored>,
}

impl<'a> Rebuild<'a> {
    pub async fn plan(store: &'a Store, options: &Options) -> anyhow::Result<Self> {
        ensure!(options.lease_ttl >= Duration::from_secs(1), "--lease-ttl must be at least 1s");
        let mut all = store.backups().await?;
        chain::exclude(&mut all, &options.exclude)?;
        ensure!(!all.is_empty(), "there are no backups in {store}");
        Ok(Self { store, lease_ttl: options.lease_ttl, all })
    }

    /// By the names.
    pub fn newest(&self) -> i64 {
        self.all.last().map_or(0, |stored| stored.name.last)
    }

    /// Writes the database to `out`. `bump` gives its revision, from that of its last change.
    pub async fn run(
        &self,
        target: &Target,
        bump: impl Fn(i64) -> i64,
        scratch: &Scratch,
        mut out: Labelled,
    ) -> anyhow::Result<Rebuilt> {
        let wanted = match target.to_time {
            Some(time) => Some(self.revision_at(time).await?),
            None => target.to_revision,
        };
        let base = chain::base(&self.all, wanted.unwrap_or(i64::MAX))?;
        tracing::info!(object = %base, bytes = base.size, "reading the full snapshot");
        let full = Full::fetch(self.store, base, scratch, &Progress::of_bytes("full", base.size)).await?;
        let newest = self.newest().max(full.history.newest);
        let revision = wanted.unwrap_or(newest);
        ensure!(revision <= newest, "the backups end at revision {newest}, before {revision}");
        ensure!(
            revision >= full.history.oldest,
            "{base} no longer has revision {revision}; --exclude it to start from an older one"
        );

        let deltas = chain::deltas(&self.all, full.history.newest, revision)?;
        tracing::info!(
            deltas = deltas.len(),
            from = full.history.newest.min(revision),
            to = revision,
            "merging"
        );
        let progress = Progress::of_bytes("deltas", deltas.iter().map(|(delta, _)| delta.size).sum());
        let mut merge = Merge::new(scratch.file()?, self.lease_ttl);
        let mut bodies = stream::iter(deltas.iter().rev())
            .map(async |(stored, revisions)| {
                anyhow::Ok((stored, revisions, fetch_delta(self.store, stored, &progress).await?))
            })
            .buffered(DELTAS_AT_ONCE)
            .boxed_local();
        while let Some((stored, revisions, body)) = bodies.try_next().await? {
            block_in_place(|| merge.prepend(&delta::read(&stored.name, &body)?, revisions.clone()))
                .with_context(|| format!("cannot apply {stored}"))?;
        }
        let keys = block_in_place(|| merge.write(&full.database, revision, bump(revision), &mut out));
        let keys = keys.with_context(|| format!("cannot build a database from {base}"))?;
        let file = block_in_place(|| seal_file(out.into_file()?)).with_context(|| scratch.trouble())?;
        Ok(Rebuilt {
            file,
            revision,
            keys,
            full: base.clone(),
            deltas: deltas.iter().map(|(delta, _)| (*delta).clone()).collect(),
        })
    }

    async fn revision_at(&self, time: Timestamp) -> anyhow::Result<i64> {
        // A name's time is cut to the second, and is after the object's last event.
        let is_earlier = |stored: &&Stored| stored.name.created.as_second() < time.as_second();
        let mut reached = self
            .all
            .iter()
            .rfind(is_earlier)
            .with_context(|| format!("no backup was taken before {time}"))?
            .name
            .last;
        for stored in self.all.iter().filter(|stored| !stored.name.is_full()) {
            if stored.name.last <= reached || stored.name.start > reached + 1 {
                continue;
            }
            let body = fetch_delta(self.store, stored, &Progress::hidden()).await?;
            for entry in delta::read(&stored.name, &body).with_context(|| format!("cannot read {stored}"))? {
                if entry.time().with_context(|| format!("cannot read {stored}"))? > time {
                    return Ok(reached);
                }
                reached = reached.max(entry.revision());
            }
        }
        ensure!(
            reached == self.newest(),
            "the deltas after revision {reached} are missing, so the state at {time} is not known; --to-revision {reached} restores an earlier one"
        );
        Ok(reached)
    }
}
