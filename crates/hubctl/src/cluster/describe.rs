//! `hubctl describe cluster`

use clap::{Args, ValueEnum};
use hub_core::api::addon::{self, ManagedClusterAddOn};
use hub_core::api::cluster::{ManagedCluster, ManagedClusterStatus};
use hub_core::api::cluster_set::ManagedClusterSet;
use hub_core::api::placement::PARENT_LABEL;
use hub_core::api::work::{APPLIED, ManifestWork, ManifestWorkStatus};
use hub_core::conditions::{self, Condition, Stamp};
use hub_core::membership::LEASE_NAME;
use hub_core::records::{AddOn, Cluster, ClusterSet};
use hub_core::{Key, Object, Record, Scope};
use k8s_openapi::api::coordination::v1::Lease;
use operations::join::{self, Filed};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::Hub;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Flags {
    /// The kind
    what: Kind,
    /// The cluster's name
    name: String,
    /// How to print it
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    output: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    #[value(alias = "clusters")]
    Cluster,
}

pub async fn run(
    hub: &Hub,
    Flags { what: Kind::Cluster, name, output: format }: Flags,
) -> anyhow::Result<()> {
    let object = super::find(&hub.served::<ManagedCluster>().await?, &name).await?;
    let text = if format == Format::Table { describe(hub, &object).await? } else { String::new() };
    output::show(format, &output::document(&object)?, || text)
}

async fn describe(hub: &Hub, object: &Object) -> anyhow::Result<String> {
    let (name, cluster) = (object.name(), Cluster::read(object)?);
    let (_, status): (IgnoredAny, ManagedClusterStatus) = object.spec_and_status()?;
    let (client, home) = (&hub.client, Scope::namespace(name));
    let sets = client.of::<ManagedClusterSet>().list(&Scope::default()).await;
    let lease = client.of::<Lease>().get(&Key::within(name, LEASE_NAME)).await;
    let addons = client.of::<ManagedClusterAddOn>().list(&home).await;
    let works = client.of::<ManifestWork>().list(&home).await;
    let filed = join::filed_for(&hub.client, name).await;

    let taints = cluster.spec.taints.iter().map(|taint| {
        let equals = if taint.value.is_empty() { "" } else { "=" };
        format!("{}{equals}{}:{:?}", taint.key, taint.value, taint.effect)
    });
    let period = cluster.spec.heartbeat_period().as_secs();
    let facts = [
        ("Name", name.to_owned()),
        ("State", super::state(object, &cluster)),
        ("Age", output::age(object)),
        ("Version", status.version.kubernetes.clone()),
        ("Heartbeat", shown(lease.map(|lease| format!("every {period}s, last {}", last_beat(lease))))),
        ("Labels", output::labels(object)),
        ("Taints", taints.collect::<Vec<_>>().join(",")),
        ("Sets", shown(sets.map(|sets| sets_of(object, &sets)))),
    ];
    let facts = facts.map(|(title, text)| format!("{:11}{}", format!("{title}:"), output::printable(&text)));

    let resources = status.capacity.iter().map(|(resource, total)| {
        let allocatable = status.allocatable.get(resource).map(|quantity| quantity.0.clone());
        [resource.clone(), total.0.clone(), allocatable.unwrap_or_default()]
    });
    let namespaces = status.managed_namespaces.iter().map(|entry| {
        let [state, note] = verdict(entry.conditions.first());
        [entry.name.clone(), entry.cluster_set.clone(), state, note]
    });
    let sections = [
        facts.map(|line| line.trim_end().to_owned()).join("\n"),
        section(
            ["CONDITION", "STATUS", "SINCE", "REASON", "MESSAGE"],
            status.conditions.iter().map(condition_row),
        ),
        section(["RESOURCE", "CAPACITY", "ALLOCATABLE"], resources),
        section(
            ["CLAIM", "VALUE"],
            status.cluster_claims.iter().map(|claim| [claim.name.clone(), claim.value.clone()]),
        ),
        section(["NAMESPACE", "SET", "AVAILABLE", "MESSAGE"], namespaces),
        shown(addons.map(|addons| section(["ADD-ON", "AVAILABLE", "MESSAGE"], addons.iter().map(addon_row)))),
        shown(
            works.map(|works| {
                section(["WORK", "PLACEMENT", "APPLIED", "MESSAGE"], works.iter().map(work_row))
            }),
        ),
        shown(filed.map(|filed| {
            section(["REQUEST", "STATE", "AGE", "FILED BY", "ASKS FOR"], filed.iter().map(request_row))
        })),
    ];
    Ok(sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n"))
}

/// A part that the user may not read must not hide the others.
fn shown(part: Result<String, impl ToString>) -> String {
    part.unwrap_or_else(|error| output::printable(&format!("(not shown: {})", error.to_string())))
}

fn section<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut rows = rows.peekable();
    if rows.peek().is_none() { String::new() } else { output::table(header, rows) }
}

fn last_beat(lease: Option<Object>) -> String {
    let lease: Value = lease.and_then(|lease| lease.parse().ok()).unwrap_or_default();
    let time = serde_json::from_value::<Stamp>(lease["spec"]["renewTime"].clone())
        .ok()
        .and_then(|stamp| stamp.time());
    time.map_or_else(
        || "unknown".to_owned(),
        |time| format!("{} ago by the member's clock", output::since(time)),
    )
}

fn sets_of(cluster: &Object, sets: &[Object]) -> String {
    let labels = cluster.metadata.labels.clone().unwrap_or_default();
    let contains = |set: &&Object| ClusterSet::read(set).is_ok_and(|set| set.contains(&labels) == Ok(true));
    sets.iter().filter(contains).map(Object::name).collect::<Vec<_>>().join(",")
}

/// The status, and the message if something is amiss.
fn verdict(condition: Option<&Condition>) -> [String; 2] {
    let Some(condition) = condition else { return ["Unknown".to_owned(), "not reported yet".to_owned()] };
    [
        format!("{:?}", condition.status),
        if condition.is_true() { String::new() } else { condition.message.clone() },
    ]
}

fn condition_row(condition: &Condition) -> [String; 5] {
    let Condition { type_, status, reason, message, last_transition_time, .. } = condition.clone();
    let since =
        last_transition_time.time().map_or_else(|| json!(last_transition_time).to_string(), output::since);
    [type_, format!("{status:?}"), since, reason, message]
}

fn addon_row(object: &Object) -> [String; 3] {
    let Ok(addon) = AddOn::read(object) else { return output::unreadable(object) };
    let [state, note] = verdict(conditions::find(&addon.conditions, addon::AVAILABLE));
    [object.name().to_owned(), state, note]
}

fn work_row(object: &Object) -> [String; 4] {
    let Ok((_, status)) = object.spec_and_status::<IgnoredAny, ManifestWorkStatus>() else {
        return output::unreadable(object);
    };
    let [state, note] = match object.is_deleting() {
        true => ["Deleting".to_owned(), String::new()],
        false => verdict(conditions::current(&status.conditions, APPLIED, object.generation())),
    };
    [object.name().to_owned(), object.label(PARENT_LABEL).unwrap_or_default().to_owned(), state, note]
}

fn request_row(Filed { object, request }: &Filed) -> [String; 5] {
    let wanted = request.subject.clone().unwrap_or_else(|why| format!("malformed: {why}"));
    [
        object.name().to_owned(),
        format!("{:?}", request.state),
        output::age(object),
        request.requester.user.clone(),
        wanted,
    ]
}
