use std::collections::HashSet;
use std::io::{self, BufReader};
use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::{Args, value_parser};
use futures::{StreamExt, stream};
use hub_core::{Backoff, Timestamp, parse_duration};

use crate::chain;
use crate::payload;
use crate::progress::Progress;
use crate::scratch::Scratch;
use crate::store::{self, SourceSettings, Store, Stored};

/// A few more fulls can follow a final one while a control plane shuts down.
const FINAL_AMONG_NEWEST: usize = 4;

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    source: SourceSettings,
    #[command(flatten)]
    target: store::Settings,
    #[command(flatten)]
    limits: Limits,
    /// Leave this object out. Can be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    /// How many objects to copy at once
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u16).range(1..), value_name = "COUNT")]
    max_parallel_copy_operations: u16,
    /// First wait until the source has a final snapshot
    #[arg(long, num_args = 0..=1, default_value_t = false, default_missing_value = "true", action = clap::ArgAction::Set, value_name = "BOOL")]
    wait_for_final_snapshot: bool,
    /// Copy anyway after this long. 0s waits for ever
    #[arg(long, default_value = "0s", value_parser = parse_duration, value_name = "DURATION")]
    wait_for_final_snapshot_timeout: Duration,
}

#[derive(Args)]
struct Limits {
    /// Copy only this many of the newest fulls, with their deltas. -1 is for all
    #[arg(long, default_value_t = -1, allow_negative_numbers = true, value_parser = value_parser!(i32).range(-1..), value_name = "COUNT")]
    max_backups_to_copy: i32,
    /// Leave out fulls that are older than this, with their deltas. -1 is for none
    #[arg(long, default_value_t = -1, allow_negative_numbers = true, value_parser = value_parser!(i32).range(-1..), value_name = "DAYS")]
    max_backup_age: i32,
}

impl Limits {
    /// The newest group first, and in each the full first, so that a copy that is cut short is of the most use.
    fn choose<'a>(&self, all: &'a [Stored], now: Timestamp) -> Vec<&'a Stored> {
        let is_young = |full: &Stored| {
            self.max_backup_age < 0
                || now.as_second() - full.name.created.as_second() <= i64::from(self.max_backup_age) * 86_400
        };
        let groups = chain::groups(all).rev().filter(|group| group[0].name.is_full() && is_young(&group[0]));
        groups.take(self.max_backups_to_copy.try_into().unwrap_or(usize::MAX)).flatten().collect()
    }
}

pub async fn run(flags: Flags, scratch: Scratch) -> anyhow::Result<()> {
    let (source, target) = (Store::open(flags.source.into())?, Store::open_to_write(flags.target)?);
    if flags.wait_for_final_snapshot {
        wait_for_final(&source, flags.wait_for_final_snapshot_timeout).await?;
    }
    let mut all = source.backups().await?;
    chain::exclude(&mut all, &flags.exclude)?;
    // One of another size has been cut short.
    let identity = |stored: &Stored| (key_of_copy(stored), stored.size);
    let mut there: HashSet<_> = target.backups().await?.iter().map(identity).collect();
    let mut chosen = flags.limits.choose(&all, Timestamp::now());
    if chosen.is_empty() && !all.is_empty() {
        tracing::warn!("{source} has backups, but no full snapshot within the limits");
    }
    let wanted = chosen.len();
    chosen.retain(|stored| there.insert(identity(stored)));

    let progress = Progress::of_bytes("copying", chosen.iter().map(|stored| stored.size).sum());
    let copies = stream::iter(&chosen).map(|stored| copy(&source, &target, stored, &scratch, &progress));
    let outcomes: Vec<_> = copies.buffer_unordered(flags.max_parallel_copy_operations.into()).collect().await;
    drop(progress);
    let failed = outcomes
        .iter()
        .filter_map(|outcome| outcome.as_ref().err())
        .inspect(|error| tracing::error!("{error:#}"))
        .count();
    ensure!(failed == 0, "{failed} of {} objects were not copied", chosen.len());
    super::print(format_args!(
        "Copied {} objects to {target}; {} were there already",
        chosen.len(),
        wanted - chosen.len()
    ))
}

/// At its new home, a final snapshot is only the first.
fn key_of_copy(stored: &Stored) -> String {
    stored.to_string().trim_end_matches(".final").to_owned()
}

async fn copy(
    source: &Store,
    target: &Store,
    stored: &Stored,
    scratch: &Scratch,
    progress: &Progress,
) -> anyhow::Result<()> {
    let (codec, mut spool, progress) = (stored.name.codec, scratch.writer()?, progress.clone());
    let fetch = move |object: &mut dyn io::BufRead| {
        io::copy(&mut progress.counting(object), &mut spool)?;
        let file = spool.into_file()?;
        payload::unpack(codec, BufReader::new(&file), io::sink())?;
        Ok(file)
    };
    target.write(&key_of_copy(stored), source.read(stored, fetch).await?).await?;
    tracing::info!(object = %stored, "copied");
    Ok(())
}

async fn wait_for_final(source: &Store, timeout: Duration) -> anyhow::Result<()> {
    tracing::info!("waiting for a final snapshot in {source}");
    let (began, mut backoff) =
        (Instant::now(), Backoff::new(Duration::from_millis(200), Duration::from_secs(15)));
    loop {
        let all = source.list().await?.backups;
        if all
            .iter()
            .rev()
            .filter(|stored| stored.name.is_full())
            .take(FINAL_AMONG_NEWEST)
            .any(|full| full.name.is_final)
        {
            return Ok(());
        }
        if !timeout.is_zero() && began.elapsed() >= timeout {
            tracing::warn!("no final snapshot has come, so what is there is copied");
            return Ok(());
        }
        backoff.wait().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::listing_of;

    #[test]
    fn limits_go_by_each_groups_full() {
        let all =
            listing_of(&["Incr-2-2-1", "Full-0-3-10", "Incr-4-4-90000", "Full-0-5-90001", "Incr-6-6-90002"]);
        let chosen = |max_backups_to_copy, max_backup_age| {
            let chosen = Limits { max_backups_to_copy, max_backup_age }
                .choose(&all, Timestamp::from_second(100_000).unwrap());
            Vec::from_iter(chosen.iter().map(|stored| stored.name.last))
        };
        assert_eq!(
            [chosen(-1, -1), chosen(1, -1), chosen(-1, 1), chosen(-1, 0)],
            [vec![5, 6, 3, 4], vec![5, 6], vec![5, 6], vec![]]
        );
    }
}
