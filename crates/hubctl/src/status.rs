//! `hubctl status`

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use clap::Args;
use hub_core::api::placement::{ClusterStatus, StrategyType};
use hub_core::conditions::{Condition, Truth, plural};
use hub_core::{Collection, Object, Scope, follow, parse_duration};
use indicatif::{ProgressBar, ProgressStyle};
use kube_runtime::watcher::Event;
use operations::summary::{Rollout, State};
use tokio::sync::watch;

use crate::output::{self, Format};
use crate::{Hub, Named};

/// An edit made just before the command needs a moment to show in the status. Until then the old outcome
/// would pass for the new one.
const OUTCOME_HOLDS_FOR: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    pub named: Named,
    /// Wait until the newest revision is available on every chosen cluster. Fails if the placement is refused, or its release fails
    #[arg(short, long, visible_alias = "watch")]
    wait: bool,
    /// With --wait, also wait until there is this revision or a later one
    #[arg(long, requires = "wait", value_name = "INDEX")]
    revision: Option<u64>,
    /// How long --wait waits
    #[arg(long, requires = "wait", default_value = "10m", value_parser = parse_duration)]
    timeout: Duration,
    /// How to print it
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    pub output: Format,
}

fn describe(rollout: &Rollout) -> String {
    let mut entries: Vec<_> = rollout.status.placement_statuses.iter().collect();
    entries.sort_by_key(|entry| (entry.cluster_name.is_empty(), &entry.cluster_name));
    let unlisted =
        (rollout.counts().clusters + rollout.counts().draining).saturating_sub_unsigned(entries.len() as u64);
    let table = output::table(
        ["CLUSTER", "REVISION", "STATE", "DETAIL"],
        entries.iter().map(|entry| cluster_row(entry)),
    );
    let parts = [
        Some(rollout.headline()),
        Some(rollout.cause()).filter(|cause| !cause.is_empty()),
        (!entries.is_empty()).then(|| format!("\n{table}")),
        (unlisted > 0).then(|| format!("and {unlisted} more; `hubctl explain` answers for any cluster")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn cluster_row(entry: &ClusterStatus) -> [String; 4] {
    let last = entry.report.conditions.last();
    let state = last.map_or("", |last| match (last.type_.as_str(), last.status) {
        _ if last.reason == "Draining" => "Draining",
        _ if entry.offline => "Offline",
        ("Scheduled", _) => "Not chosen",
        ("RolloutStarted", _) => "Waiting",
        ("Available", Truth::True) => "Available",
        ("DiffReported", Truth::True) => "Compared",
        ("Available", _) | (_, Truth::Unknown) => "Updating",
        _ => "Failed",
    });
    let drifts = entry.report.drifted_placements.iter().map(|drift| (&drift.object, &drift.observed_drifts));
    let mut deviations =
        drifts.chain(entry.report.diffed_placements.iter().map(|diff| (&diff.object, &diff.observed_diffs)));
    let detail = match deviations.next().filter(|_| last.is_some_and(Condition::is_true)) {
        Some((object, fields)) => {
            let (path, more) = (fields.first().map_or("", |first| &first.path), deviations.count());
            format!(
                "{object} differs at {path}{}",
                if more > 0 { format!(" (and {})", plural(more, "more object")) } else { String::new() }
            )
        }
        None => last.map(|last| last.message.clone()).unwrap_or_default(),
    };
    [entry.cluster_name.clone(), entry.observed_resource_index.clone(), state.to_owned(), detail]
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let (placements, mut object) = flags.named.find(hub).await?;
    let name = object.key();
    let mut finished = true;
    if flags.wait {
        let began = Instant::now();
        if Rollout::read(&object)?.spec.strategy.type_ == StrategyType::External {
            crate::rollout::wait_for_run(hub, &name, flags.timeout).await?;
        }
        finished = tokio::time::timeout(
            flags.timeout.saturating_sub(began.elapsed()),
            wait(&placements, &mut object, flags.revision),
        )
        .await
        .ok()
        .transpose()?
        .is_some();
    }
    let rollout = Rollout::read(&object)?;
    output::show(flags.output, &output::document(&object)?, || describe(&rollout))?;
    match rollout.state() {
        State::Available if !finished && !has_revision(&rollout, flags.revision) => {
            bail!("timed out: {name} has no such revision yet")
        }
        State::Available => Ok(()),
        _ if !finished => bail!("timed out waiting for {name}: {}", rollout.cause()),
        _ if flags.wait => bail!("{name} will not become available: {}", rollout.cause()),
        _ => Ok(()),
    }
}

fn has_revision(rollout: &Rollout, revision: Option<u64>) -> bool {
    revision.is_none() || rollout.status.observed_resource_index.parse().ok() >= revision
}

/// Keeps `latest` current until it has an outcome.
async fn wait(placements: &Collection, latest: &mut Object, revision: Option<u64>) -> anyhow::Result<()> {
    let (sender, mut updates) = watch::channel(Some(latest.clone()));
    let scope = Scope { namespace: latest.metadata.namespace.clone(), ..Scope::name(latest.name()) };
    let following = follow(placements, &scope, move |event| match event {
        Ok(Event::InitApply(object) | Event::Apply(object)) => drop(sender.send(Some(object))),
        Ok(Event::Delete(_)) => drop(sender.send(None)),
        Ok(Event::Init | Event::InitDone) | Err(_) => {}
    });
    let judging = async {
        let (mut progress, mut outcome_since) = (Progress::new()?, None);
        loop {
            *latest = updates.borrow_and_update().clone().context("the placement has been deleted")?;
            let rollout = Rollout::read(latest)?;
            progress.show(&rollout);
            let state = rollout.state();
            let is_outcome = matches!(state, State::Refused | State::Deleting)
                || (matches!(state, State::Available | State::RolledBack | State::Paused)
                    && has_revision(&rollout, revision));
            outcome_since = is_outcome.then(|| outcome_since.unwrap_or_else(Instant::now));
            let patience = outcome_since
                .map_or(Duration::MAX, |since| OUTCOME_HOLDS_FOR.saturating_sub(since.elapsed()));
            if tokio::time::timeout(patience, updates.changed()).await.is_err() {
                return Ok(());
            }
        }
    };
    tokio::select! {
        () = following => bail!("the watch has ended"),
        result = judging => result,
    }
}

/// A bar on a terminal, and a line for each change elsewhere.
struct Progress {
    bar: ProgressBar,
    said: String,
}

impl Progress {
    fn new() -> anyhow::Result<Self> {
        let style = ProgressStyle::with_template("[{bar:30}] {pos}/{len} {elapsed} {wide_msg}")?
            .progress_chars("=> ");
        let bar = ProgressBar::new(1).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(500));
        Ok(Self { bar, said: String::new() })
    }

    fn show(&mut self, rollout: &Rollout) {
        let (counts, headline) = (rollout.counts(), rollout.headline());
        self.bar.set_length(counts.clusters.unsigned_abs());
        self.bar.set_position(counts.available.unsigned_abs());
        self.bar.set_message(format!("{:?} {}", rollout.state(), rollout.cause()));
        if self.bar.is_hidden() && headline != self.said {
            eprintln!("{headline}");
            self.said = headline;
        }
    }
}
