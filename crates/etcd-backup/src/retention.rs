//! Which backups to keep, and the deletion of the others.

use std::collections::HashSet;
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use hub_core::{Counters, Timestamp, parse_duration};

use crate::chain;
use crate::metrics::succeeded;
use crate::store::{Store, Stored};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

#[derive(Args, Clone)]
pub struct Retention {
    /// Which full snapshots to keep
    #[arg(long = "garbage-collection-policy", default_value = "Exponential")]
    policy: Policy,
    /// How many full snapshots LimitBased keeps
    #[arg(long, default_value_t = 7, value_parser = value_parser!(u32).range(1..), value_name = "COUNT")]
    max_backups: u32,
    /// How long to keep deltas that a newer full has superseded. It is how far back any revision can be restored
    #[arg(long = "delta-snapshot-retention-period", default_value = "0s", value_parser = parse_duration, value_name = "DURATION")]
    delta_retention: Duration,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "verbatim")]
enum Policy {
    Exponential,
    LimitBased,
}

/// A stretch of time, of which the policy Exponential keeps the last full.
#[derive(PartialEq, Eq, Hash)]
enum Slot {
    Hour(i64),
    Day(i64),
    Week(i64),
}

impl Retention {
    /// What may go, group by group. In each, the full comes last, so that no delta is ever left without it.
    fn expired<'a>(&self, all: &'a [Stored], now: Timestamp) -> Vec<Vec<&'a Stored>> {
        let mut groups: Vec<_> = chain::groups(all).collect();
        let mut by_policy = self.keeps_fulls(&groups, now.as_second());
        groups.pop();
        by_policy.pop();
        let is_retained = |stored: &Stored| {
            let age = Duration::try_from(now.duration_since(stored.name.created));
            !stored.name.is_full() && !age.is_ok_and(|age| age >= self.delta_retention)
        };
        // How far the objects that stay lead.
        let (mut reached, mut expired) = (None, Vec::new());
        for (group, keeps_full) in groups.into_iter().zip(by_policy) {
            let (keeps_deltas, end) = (group.iter().any(is_retained), group[group.len() - 1].name.last);
            let is_needed =
                keeps_deltas && reached.is_none_or(|reached| chain::deltas(group, reached, end).is_err());
            let stays =
                |stored: &Stored| if stored.name.is_full() { keeps_full || is_needed } else { keeps_deltas };
            expired.push(group.iter().rev().filter(|stored| !stays(stored)).collect());
            reached = (keeps_deltas && group[0].name.is_full()).then_some(end);
        }
        expired
    }

    /// For each group, whether the policy keeps its full.
    fn keeps_fulls(&self, groups: &[&[Stored]], now: i64) -> Vec<bool> {
        let mut filled = HashSet::new();
        let keeps = |(newer, group): (u32, &&[Stored])| {
            let created = group[0].name.created.as_second();
            // A slot must not move with the age, or each full would be pushed out by the next day's.
            let slot = match now / DAY - created / DAY {
                ..=0 => Some(Slot::Hour(created / HOUR)),
                1..=7 => Some(Slot::Day(created / DAY)),
                8..=35 => Some(Slot::Week(created / (7 * DAY))),
                _ => None,
            };
            match self.policy {
                Policy::LimitBased => newer < self.max_backups,
                Policy::Exponential => {
                    slot.is_some_and(|slot| filled.insert(slot)) || created / HOUR >= now / HOUR
                }
            }
        };
        let mut kept: Vec<_> = (0..).zip(groups.iter().rev()).map(keeps).collect();
        kept.reverse();
        kept
    }

    /// Counts each deletion in `counted`.
    pub async fn collect(&self, store: &Store, counted: &Counters) -> anyhow::Result<()> {
        let listing = store.list().await?;
        let groups = self.expired(&listing.backups, Timestamp::now());
        let groups = groups
            .iter()
            .map(|group| group.iter().map(|stored| (stored.to_string(), stored.name.kind.word())).collect());
        for keys in groups.chain(listing.spent_chunks.into_iter().map(|chunk| vec![(chunk, "Chunk")])) {
            for (key, kind) in keys {
                let deleted = store.delete(&key).await;
                counted.add(&[kind, succeeded(&deleted)], 1);
                match deleted {
                    Ok(()) => tracing::info!(object = key, "deleted"),
                    // It may be under an immutability lock, which is no reason to keep other groups.
                    Err(error) => {
                        tracing::warn!("{error:#}");
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::listing_of;

    fn expired(policy: Policy, delta_seconds: u64, names: &[impl AsRef<str>], now: i64) -> Vec<String> {
        let retention =
            Retention { policy, max_backups: 2, delta_retention: Duration::from_secs(delta_seconds) };
        let all = listing_of(names);
        retention
            .expired(&all, Timestamp::from_second(now).unwrap())
            .concat()
            .iter()
            .map(|stored| stored.file.clone())
            .collect()
    }

    const NAMES: [&str; 7] = [
        "Incr-2-3-5",
        "Full-0-4-10",
        "Incr-5-6-20",
        "Full-0-7-30",
        "Incr-8-9-40",
        "Full-0-10-50",
        "Incr-10-12-60",
    ];

    #[test]
    fn a_limit_counts_fulls_and_deltas_go_before_their_full() {
        assert_eq!(
            expired(Policy::LimitBased, 0, &NAMES, 100),
            ["Incr-2-3-5", "Incr-5-6-20", "Full-0-4-10", "Incr-8-9-40"]
        );
    }

    #[test]
    fn retained_deltas_keep_each_full_that_they_need_and_no_other() {
        let names = [
            "Full-0-1-10",
            "Incr-2-3-20",
            "Full-0-4-30",
            "Incr-4-6-40",
            "Full-0-8-50",
            "Incr-9-9-60",
            "Full-0-9-70",
            "Full-0-9-80",
        ];
        assert_eq!(expired(Policy::LimitBased, 90, &names, 100), ["Full-0-4-30"]);
        assert_eq!(expired(Policy::LimitBased, 70, &names, 100), ["Incr-2-3-20", "Full-0-1-10"]);
    }

    #[test]
    fn the_newest_chain_stays_however_old_it_is() {
        assert_eq!(expired(Policy::Exponential, 0, &NAMES, 1000 * DAY).len(), 5);
        assert_eq!(expired(Policy::Exponential, 0, &["Incr-2-3-5"], 1000 * DAY), [""; 0]);
    }

    #[test]
    fn exponential_thins_out_by_hour_day_and_week() {
        let now = 100 * DAY + 2 * HOUR + 2700;
        let (mut kept, name) = (Vec::new(), |time: &i64| format!("Full-0-{time}-{time}"));
        // Collected after each full, as it really is.
        for time in (50 * DAY..now).step_by(1800) {
            kept.push(time);
            let gone = expired(Policy::Exponential, 0, &Vec::from_iter(kept.iter().map(name)), time);
            kept.retain(|time| !gone.contains(&name(time)));
        }
        let days = [70, 77, 84, 91, 93, 94, 95, 96, 97, 98, 99, 100].map(|day| day * DAY - 1800);
        let today = [1800, HOUR + 1800, 2 * HOUR, 2 * HOUR + 1800].map(|time| 100 * DAY + time);
        assert_eq!(kept, [&days[..], &today].concat());
    }
}
