//! `hubctl recover`

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use futures::{StreamExt, TryStreamExt, stream};
use hub_core::api::cluster::{AGENT_CLAIM, ManagedCluster, ManagedClusterStatus};
use hub_core::api::recovery::{ACCEPTANCE_ANNOTATION, Acceptance, Difference, EPOCH_ANNOTATION, Recovery};
use hub_core::conditions::{Stamp, counted};
use hub_core::{Collection, Object, Scope, Timestamp};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::cluster::CONFLICT_TIMEOUT;
use crate::consent::Consent;
use crate::output::{self, Format, printable};
use crate::{Hub, poll};

const WRITES_AT_ONCE: usize = 16;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Flags {
    #[command(subcommand)]
    command: Option<Command>,
    /// How to print it
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    output: Format,
}

#[derive(Subcommand)]
enum Command {
    /// Tell every agent that the hub was restored. Do it before they can reach the hub
    Stamp(Consent),
    /// Let the hub's version of a placement replace what the members have
    Accept(Accept),
}

#[derive(Args)]
struct Accept {
    /// The placements, as `hubctl recover` names them
    #[arg(required_unless_present = "all", value_name = "PLACEMENT")]
    placements: Vec<String>,
    /// Every placement, which ends the recovery
    #[arg(long, conflicts_with = "placements")]
    all: bool,
    /// Only on this cluster. Can be given more than once
    #[arg(long = "cluster", value_name = "NAME")]
    clusters: Vec<String>,
    #[command(flatten)]
    consent: Consent,
}

/// A cluster's part in a recovery.
struct Member {
    object: Object,
    report: Option<Recovery>,
    has_our_agent: bool,
}

impl Member {
    fn acceptance<'a>(&'a self, id: &'a str) -> Acceptance<'a> {
        Acceptance::of(id, self.object.annotation(ACCEPTANCE_ANNOTATION).unwrap_or_default())
    }

    /// Whether its agent has yet to answer the newest epoch.
    fn is_silent(&self) -> bool {
        let has = |key| self.object.annotation(key).is_some();
        self.has_our_agent && self.report.is_none() && has(EPOCH_ANNOTATION) && !has(ACCEPTANCE_ANNOTATION)
    }

    fn differences(&self) -> impl Iterator<Item = &Difference> {
        self.report.iter().flat_map(|report| &report.differences)
    }
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let (clusters, mut members) = (hub.served::<ManagedCluster>().await?, Vec::new());
    for object in clusters.list(&Scope::default()).await? {
        let (IgnoredAny, status): (_, ManagedClusterStatus) = object.spec_and_status()?;
        let has_our_agent = status.cluster_claims.iter().any(|claim| claim.name == AGENT_CLAIM);
        members.push(Member { object, report: status.recovery, has_our_agent });
    }
    match flags.command {
        None => list(flags.output, &members),
        Some(Command::Stamp(consent)) => stamp(hub, &clusters, &members, &consent).await,
        Some(Command::Accept(flags)) => accept(hub, &clusters, &members, &flags).await,
    }
}

async fn stamp(
    hub: &Hub,
    clusters: &Collection,
    members: &[Member],
    consent: &Consent,
) -> anyhow::Result<()> {
    ensure!(!members.is_empty(), "the hub has no clusters");
    let all = counted("cluster", names(members, |_| true));
    consent.ask(hub, &format!("hold every change to {all} until `hubctl recover accept --all`,"))?;
    // A report from before must not pass for an answer.
    stream::iter(members.iter().filter(|member| member.report.is_some()))
        .map(|member| clear_report(clusters, &member.object))
        .buffer_unordered(WRITES_AT_ONCE)
        .try_collect::<()>()
        .await?;
    let epoch = Timestamp::now().to_string();
    let stamped = json!({EPOCH_ANNOTATION: epoch, ACCEPTANCE_ANNOTATION: null});
    annotate(clusters, members.iter().map(|member| (member, stamped.clone()))).await?;
    let unprotected = names(members, |member| !member.has_our_agent);
    if !unprotected.is_empty() {
        eprintln!(
            "warning: only fleethub's agent holds changes, and it does not run on {}",
            counted("cluster", unprotected)
        );
    }
    output::print(&format!("the epoch is {epoch}; let the agents reach the hub, and run `hubctl recover`"))
}

async fn accept(hub: &Hub, clusters: &Collection, members: &[Member], flags: &Accept) -> anyhow::Result<()> {
    // A cluster that has not reported keeps its hold, since nobody has seen what it would lose.
    let is_meant = |member: &Member| {
        flags.clusters.is_empty() || flags.clusters.iter().any(|name| name == member.object.name())
    };
    let reported: Vec<_> = members
        .iter()
        .filter(|member| is_meant(member))
        .filter_map(|member| Some((member, member.report.as_ref()?)))
        .collect();
    for name in &flags.clusters {
        ensure!(
            reported.iter().any(|(member, _)| member.object.name() == name),
            "the cluster {name} reports no recovery"
        );
    }
    ensure!(!reported.is_empty(), "no cluster reports a recovery");
    let wanted: Vec<String> = match &hub.chosen_namespace {
        _ if flags.all => vec![Acceptance::ALL.to_owned()],
        Some(namespace) => flags.placements.iter().map(|name| format!("{namespace}/{name}")).collect(),
        None => flags.placements.clone(),
    };
    for name in wanted.iter().filter(|_| !flags.all) {
        let differs = reported.iter().any(|(member, _)| member.differences().any(|it| it.placement == *name));
        ensure!(differs, "no cluster reports a difference in {name}; `hubctl recover` lists them");
    }
    let what = if flags.all { "every placement".to_owned() } else { wanted.join(", ") };
    let on = counted("cluster", reported.iter().map(|(member, _)| member.object.name()));
    flags.consent.ask(hub, &format!("give {on} the version of {what} that is"))?;
    let accepted = reported.iter().map(|(member, report)| {
        let mut acceptance = member.acceptance(&report.id);
        acceptance.placements.extend(wanted.iter().map(String::as_str));
        (*member, json!({ACCEPTANCE_ANNOTATION: acceptance.to_string()}))
    });
    annotate(clusters, accepted).await?;
    output::print(&format!("{what}: accepted on {on}"))
}

async fn clear_report(clusters: &Collection, cluster: &Object) -> anyhow::Result<()> {
    let attempt = async || {
        let Some(live) = clusters.get(&cluster.key()).await? else { return Ok(Some(())) };
        match clusters.merge_into(&live.to_meta(), "status", json!({"status": {"recovery": null}})).await {
            Err(error) if error.is_race() => Ok(None),
            written => Ok(written.map(|_| Some(()))?),
        }
    };
    poll(CONFLICT_TIMEOUT, attempt)
        .await?
        .with_context(|| format!("the cluster {} keeps changing; run this again", cluster.name()))
}

async fn annotate(
    clusters: &Collection,
    edits: impl Iterator<Item = (&Member, Value)>,
) -> anyhow::Result<()> {
    let write = async |(member, annotations): (&Member, Value)| {
        let patch = json!({"metadata": {"annotations": annotations}});
        let written = clusters.merge_any_version(&member.object.to_meta(), patch).await;
        written
            .map(drop)
            .with_context(|| format!("cannot annotate the cluster {}; run this again", member.object.name()))
    };
    stream::iter(edits).map(write).buffer_unordered(WRITES_AT_ONCE).try_collect().await
}

fn names(members: &[Member], wanted: impl Fn(&Member) -> bool) -> Vec<&str> {
    members.iter().filter(|member| wanted(member)).map(|member| member.object.name()).collect()
}

fn list(format: Format, members: &[Member]) -> anyhow::Result<()> {
    let (holding, silent) =
        (names(members, |member| member.report.is_some()), names(members, Member::is_silent));
    let reports: BTreeMap<_, _> =
        members.iter().filter_map(|member| Some((member.object.name(), member.report.as_ref()?))).collect();
    output::show(format, &json!({"clusters": reports, "unreported": silent}), || {
        let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
        for member in members {
            for it in member.differences() {
                groups
                    .entry((&it.placement, it.kind, &it.affected, &it.only_on_member))
                    .or_default()
                    .insert(member.object.name());
            }
        }
        let rows = groups.iter().map(|((placement, kind, affected, ahead), clusters)| {
            [
                placement.to_string(),
                format!("{kind:?}"),
                counted("cluster", clusters),
                affected.join(", "),
                ahead.join(", "),
            ]
        });
        let table = output::table(
            ["PLACEMENT", "DIFFERENCE", "WHERE", "ACCEPTING AFFECTS", "ONLY ON THE MEMBER"],
            rows,
        );
        let unlisted: i64 = reports
            .values()
            .map(|it| it.differing_works.saturating_sub_unsigned(it.differences.len() as u64))
            .sum();
        let first = reports.values().min_by_key(|report| report.since.as_ref().and_then(Stamp::time));
        let lines = [
            first.map(|first| format!("Changes are held on {}: {}.", counted("cluster", &holding), printable(&first.cause))),
            (!groups.is_empty()).then(|| format!("\n{table}\n")),
            (unlisted > 0).then(|| format!("{unlisted} more works differ. They show as these are settled.")),
            (!silent.is_empty()).then(|| format!("No report yet from {}.", counted("cluster", &silent))),
            match (holding.is_empty(), groups.is_empty()) {
                (true, _) => silent.is_empty().then(|| "No cluster holds changes.".to_owned()),
                (false, true) => Some("Nothing differs. End the recovery with `hubctl recover accept --all`.".to_owned()),
                (false, false) => Some("Apply your newest manifests to the hub, or take its version with `hubctl recover accept`.".to_owned()),
            },
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    })
}
