//! An etcd's backups on a line of time, as its Leases note them.

use hub_core::Timestamp;
use hub_core::api::etcd::Proof;
use hub_core::etcd::lease::Report;
use maud::{Markup, html};

use crate::look;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Full,
    Changes,
    Proven,
}

impl Kind {
    /// Its sign, its name, and how far down the picture it goes.
    fn look(self) -> (char, &'static str, u8) {
        match self {
            Self::Full => ('■', "Full snapshot", 45),
            Self::Changes => ('●', "Newest changes", 45),
            Self::Proven => ('▼', "Proven restore point", 26),
        }
    }
}

/// The oldest first, each with its revision.
fn events(
    full: Option<&Report>,
    delta: Option<&Report>,
    proof: Option<&Proof>,
) -> Vec<(Timestamp, Kind, i64)> {
    let mut fulls = full.map(Report::recent_fulls).unwrap_or_default();
    // A Lease that etcd-druid's pods have written has only its spec.
    let newest = |report: &Report| report.renewed.zip(report.revision().filter(|revision| *revision > 0));
    fulls.extend(full.and_then(newest).filter(|_| fulls.is_empty()));
    let changes =
        delta.and_then(newest).filter(|(_, revision)| fulls.iter().all(|(_, full)| full < revision));
    let proven = proof.and_then(|proof| Some((proof.backed_up_at.time()?, Kind::Proven, proof.revision)));
    let fulls = fulls.iter().map(|(time, revision)| (*time, Kind::Full, *revision));
    let mut all: Vec<_> =
        fulls.chain(changes.map(|(time, revision)| (time, Kind::Changes, revision))).chain(proven).collect();
    all.sort_unstable();
    all
}

pub fn of(full: Option<&Report>, delta: Option<&Report>, proof: Option<&Proof>, now: Timestamp) -> Markup {
    let events = events(full, delta, proof);
    let (Some((start, ..)), Some((last, ..))) = (events.first(), events.last()) else {
        return look::note("No backup has been stored yet.");
    };
    let span = now.max(*last).duration_since(*start).as_secs_f64().max(1.0);
    let place =
        |time: Timestamp| format!("{:.1}%", 2.0 + 96.0 * time.duration_since(*start).as_secs_f64() / span);
    let rows = html! {
        @for (time, kind, revision) in events.iter().rev() {
            @let (sign, name, _) = kind.look();
            tr { td { span.proven[*kind == Kind::Proven] { (sign) } " " (name) } td { (revision) } td { (look::when(Some(*time))) } }
        }
    };
    html! {
        svg.timeline height="72" role="img" aria-label="The backups of the table below, on a line of time" {
            line x1="2%" x2="98%" y1="40" y2="40" {}
            @for (time, kind, _) in &events {
                @let (sign, _, depth) = kind.look();
                text.proven[*kind == Kind::Proven] x=(place(*time)) y=(depth) text-anchor="middle" { (sign) }
            }
            text.dim x="1%" y="68" { (start.strftime("%F %R UTC")) }
            text.dim x="99%" y="68" text-anchor="end" { "now" }
        }
        (look::table(&["Backup", "Revision", "Stored"], rows))
        (look::note(look::prose("Older ones may have been collected since. `hub-etcd-backup list` shows what the store has.")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_show_only_if_they_go_beyond_the_last_full() {
        let lease = |revision: i64| Report {
            holder: Some(revision.to_string()),
            renewed: Timestamp::from_second(revision).ok(),
            ..Report::default()
        };
        let kinds = |full, delta| {
            Vec::from_iter(
                events(Some(&lease(full)), Some(&lease(delta)), None).into_iter().map(|(_, kind, _)| kind),
            )
        };
        assert_eq!(kinds(5, 9), [Kind::Full, Kind::Changes]);
        assert_eq!(kinds(5, 5), [Kind::Full]);
        assert_eq!(kinds(0, 0), []);
    }
}
