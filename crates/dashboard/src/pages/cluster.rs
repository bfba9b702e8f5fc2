//! One cluster.

use axum::Extension;
use hub_core::api::addon;
use hub_core::api::cluster::ManagedClusterStatus;
use hub_core::membership::LEASE_NAME;
use hub_core::quantity::Amount;
use hub_core::records::{AddOn, ClusterState, Revision};
use hub_core::{Key, conditions};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use maud::{Markup, html};

use super::{Failure, Page, Section};
use crate::actions::{self, Action};
use crate::look::{self, states};
use crate::params::Params;
use crate::server::Visit;
use crate::store::{Member, Pair, Seen};

pub async fn page(Extension(visit): Extension<Visit>, params: Params) -> Result<Page, Failure> {
    let ((store, viewer), name) = (visit.parts(), params.get("name"));
    let (key, lease) = (Key::named(name), Key::within(name, LEASE_NAME));
    let cached = store.clusters.get(viewer, &key).await?;
    let member @ Member { cluster, status, vitals, .. } = cached.record()?;
    let (pairs, addons, beat) = tokio::try_join!(
        store.pairs.on_cluster(viewer, name),
        store.addons.children_of(viewer, &key, Some(name)),
        store.heartbeats.find(viewer, &lease),
    )?;
    let worst = pairs.records().map(|(_, pair)| states::of_pair(pair, false).tone).min();
    let is_outside = matches!(vitals.state, ClusterState::Pending | ClusterState::Denied);
    let body = html! {
        div.title {
            h1 { (name) }
            (states::of_cluster(member, worst))
            @if is_outside { (actions::button(&visit, Action::Accept, &key).await?) }
        }
        @if let Some(why) = cluster.why_offline() {
            p.banner { "It is offline, because " (why) ". It gets nothing new and loses nothing. What it has reported may be out of date." }
        }
        @if let Some(recovery) = &status.recovery {
            p.banner { "It holds changes, because " (recovery.cause) ". " (look::prose("`hubctl recover` lists them.")) }
        }
        dl.facts {
            div {
                dt { "Heartbeat" }
                dd {
                    @if let Some(beat) = &beat { (look::when(beat.record()?.renewed)) } @else { "not known" }
                    small { "every " (cluster.spec.heartbeat_period().as_secs()) " s, by its own clock" }
                }
            }
            div { dt { "Kubernetes" } dd { (or_unreported(&status.version.kubernetes)) } }
            div { dt { "Agent" } dd { (or_unreported(vitals.agent_version.as_deref().unwrap_or_default())) } }
            div {
                dt { "Certificate expires" }
                dd { @if let Some(valid) = vitals.certificate { (look::when(Some(valid.until))) } @else { "not reported" } }
            }
            div { dt { "Created" } dd { (look::when(member.created)) } }
        }
        div.columns {
            (look::panel("Placed here", placed(&pairs, name, cluster.why_offline().is_some())))
            (look::panel("Capacity", capacity(status)))
            (look::panel("Labels and taints", marks(member)))
            (look::panel("Add-ons", add_ons(&addons)))
        }
        (look::panel("Health", look::conditions(&status.conditions)))
        (look::panel("Claims", claims(status)))
    };
    let events = Some(Params::default().with("cluster", name).link("/events"));
    Ok(Page { events, ..Page::live(Section::Clusters, name, body) })
}

fn or_unreported(text: &str) -> &str {
    if text.is_empty() { "not reported" } else { text }
}

fn placed(pairs: &Seen<Pair>, cluster: &str, is_offline: bool) -> Markup {
    let rows = html! {
        @for (placement, pair) in pairs.iter().filter_map(|cached| Some((cached.parent.as_deref()?, cached.record().ok()?))) {
            tr {
                td { a href=(look::explanation_link(placement, cluster)) { (placement) } }
                td { (states::of_pair(pair, is_offline)) }
                td { @if let Some(revision) = Revision::parse(&pair.binding.resource_snapshot) { (revision.index) } }
            }
        }
    };
    html! {
        @if !pairs.is_empty() { (look::table(&["Placement", "State", "Revision"], rows)) }
        @if !pairs.is_whole { (look::hidden("all bindings")) } @else if pairs.is_empty() { (look::note("No placement has chosen it.")) }
    }
}

fn capacity(status: &ManagedClusterStatus) -> Markup {
    let rows = html! {
        @for (resource, total) in &status.capacity {
            tr {
                td { (resource) }
                td { (amount(resource, total)) }
                td { @if let Some(open) = status.allocatable.get(resource) { (amount(resource, open)) } }
            }
        }
    };
    if status.capacity.is_empty() {
        look::note("It has reported no nodes.")
    } else {
        look::table(&["Resource", "Capacity", "Allocatable"], rows)
    }
}

/// Sums of nodes' memory come in KiB.
fn amount(resource: &str, Quantity(text): &Quantity) -> String {
    let bytes = Amount::parse(text).filter(|_| ["memory", "ephemeral-storage"].contains(&resource));
    bytes.map_or_else(
        || text.clone(),
        |bytes| format!("{:.1} GiB", bytes.millis() as f64 / 1000.0 / f64::from(1 << 30)),
    )
}

fn marks(Member { cluster, .. }: &Member) -> Markup {
    let rows = html! {
        @for taint in &cluster.spec.taints {
            tr { td { (taint.key) @if !taint.value.is_empty() { "=" (taint.value) } } td { (format!("{:?}", taint.effect)) } }
        }
    };
    html! {
        p { (look::labels(&cluster.labels)) }
        @if cluster.spec.taints.is_empty() { (look::note("It has no taints.")) } @else { (look::table(&["Taint", "Effect"], rows)) }
    }
}

fn add_ons(addons: &Seen<AddOn>) -> Markup {
    let rows = html! {
        @for (key, addon) in addons.records() {
            @let health = conditions::find(&addon.conditions, addon::AVAILABLE);
            tr {
                td { (key.name) }
                td { (states::of_truth(health.map(|health| health.status), ["Available", "Unavailable"])) }
                td { (health.map_or("", |health| &health.message)) }
            }
        }
    };
    match (addons.is_whole, addons.is_empty()) {
        (false, _) => look::hidden("its add-ons"),
        (true, true) => look::note("It has no add-ons."),
        (true, false) => look::table(&["Add-on", "State", "Message"], rows),
    }
}

fn claims(status: &ManagedClusterStatus) -> Markup {
    let rows =
        html! { @for claim in &status.cluster_claims { tr { td { (claim.name) } td { (claim.value) } } } };
    if status.cluster_claims.is_empty() {
        look::note("It has made no claims.")
    } else {
        look::table(&["Claim", "Value"], rows)
    }
}
