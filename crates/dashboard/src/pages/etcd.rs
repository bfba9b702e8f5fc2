//! The etcd clusters, and one of them.

use axum::Extension;
use hub_core::api::etcd::{BACKUP_READY, MemberState};
use hub_core::etcd::lease::Report;
use hub_core::etcd::{self, Cluster};
use hub_core::records::Labels;
use hub_core::{Key, Timestamp};
use maud::{Markup, html};

use super::{Failure, Page, Section, timeline};
use crate::look;
use crate::look::states::{self, State, Tone};
use crate::params::Params;
use crate::server::Visit;
use crate::store::{Seen, Store};

fn require_controller(store: &Store) -> Result<(), Failure> {
    store
        .has_etcd()
        .then_some(())
        .ok_or_else(|| Failure::Missing("This hub does not run hub-etcd.".to_owned()))
}

fn backups(cluster: &Cluster) -> State {
    match cluster.spec.backup.store() {
        Some(_) => states::of_truth(cluster.status.truth(BACKUP_READY), ["Fresh", "Stale"]),
        None => Tone::Idle.says("None"),
    }
}

/// The status of a cluster that has lost quorum still names the last one.
fn leader(Cluster { status, .. }: &Cluster) -> &str {
    let leads = status
        .members
        .iter()
        .find(|member| member.role.as_deref() == Some("Leader") && member.status == MemberState::Ready);
    leads.map_or("none", |member| &member.name)
}

pub async fn list(Extension(visit): Extension<Visit>, params: Params) -> Result<Page, Failure> {
    let (store, viewer) = visit.parts();
    require_controller(store)?;
    let etcds = store.etcds.all(viewer).await?;
    let found = etcds.iter().filter(|cached| params.finds(&cached.meta.key.to_string(), &Labels::new()));
    let mut rows: Vec<_> =
        found.map(|cached| (cached, cached.record().map_or(states::UNREADABLE, states::of_etcd))).collect();
    let legend = look::legend("/etcds", &params, rows.iter().map(|(_, state)| *state));
    rows.retain(|(_, state)| params.admits(state.word));
    let (shown, pages) = look::paged("/etcds", &params, &rows);
    let lines = html! {
        @for (cached, state) in shown {
            tr id={ "row-" (cached.meta.key) } {
                td { a href=(Params::naming(&cached.meta.key).link("/etcd")) { (cached.meta.key) } }
                td { (state) }
                @if let Ok(cluster) = cached.record() {
                    td { (cluster.status.ready_replicas.unwrap_or(0)) " of " (cluster.spec.replicas) }
                    td { (leader(cluster)) }
                    td { (backups(cluster)) }
                    td { (look::when(cluster.status.verification.as_ref().and_then(|proof| proof.backed_up_at.time()))) }
                }
            }
        }
    };
    let body = html! {
        h1 { "etcd" }
        section.panel {
            @if !etcds.is_empty() {
                div.toolbar { (legend) (look::search("/etcds", &params, "", html! {})) }
                (look::table(&["Name", "State", "Ready", "Leader", "Backups", "Proven restore point"], lines))
                (pages)
            }
            @if !etcds.is_whole {
                (look::hidden("all Etcds"))
            } @else if etcds.is_empty() {
                (look::note("There is no etcd cluster yet. Apply an Etcd to get one."))
            }
        }
    };
    Ok(Page::live(Section::Etcd, "etcd", body))
}

pub async fn page(Extension(visit): Extension<Visit>, params: Params) -> Result<Page, Failure> {
    let ((store, viewer), key) = (visit.parts(), params.key());
    require_controller(store)?;
    let cached = store.etcds.get(viewer, &key).await?;
    let cluster @ Cluster { spec, status, .. } = cached.record()?;
    let leases = store.etcd_leases.children_of(viewer, &key, key.namespace.as_deref()).await?;
    let conditions = html! {
        @for condition in &status.conditions {
            tr {
                td { (condition.type_) }
                td { (condition.status) }
                td { (look::when(condition.last_transition_time.time())) }
                td { (look::prose(&condition.message)) }
            }
        }
    };
    let stored = match spec.backup.store() {
        None => look::note("It has no store, so nothing is backed up."),
        Some(_) if !leases.is_whole => look::hidden("the Leases in which its backups are noted"),
        Some(_) => timeline::of(
            report(&leases, &etcd::full_lease(&key)),
            report(&leases, &etcd::delta_lease(&key)),
            status.verification.as_ref(),
            Timestamp::now(),
        ),
    };
    let body = html! {
        div.title { h1 { (key) } (states::of_etcd(cluster)) }
        @if let Some(error) = &status.last_error { p.banner { (look::prose(error)) } }
        dl.facts {
            div { dt { "Ready" } dd { (status.ready_replicas.unwrap_or(0)) " of " (spec.replicas) } }
            div { dt { "Leader" } dd { (leader(cluster)) } }
            div { dt { "Backups" } dd { (backups(cluster)) } }
            div {
                dt { "Proven restore point" }
                dd {
                    @if let Some(proof) = &status.verification {
                        (look::when(proof.backed_up_at.time()))
                        small { "revision " (proof.revision) ", " (proof.keys) " keys, tried " (look::when(proof.verified_at.time())) }
                    } @else {
                        "none yet"
                    }
                }
            }
        }
        (look::panel("Members", members(&key, cluster, &leases)))
        (look::panel("Backups", stored))
        (look::panel("Health", look::table(&["Condition", "Status", "Since", "Message"], conditions)))
    };
    Ok(Page::live(Section::Etcd, key, body))
}

fn report<'a>(leases: &'a Seen<Report>, key: &Key) -> Option<&'a Report> {
    leases.records().find(|(own, _)| *own == key).map(|(_, report)| report)
}

/// Also those that have never started, which the status leaves out.
fn members(key: &Key, Cluster { spec, status, .. }: &Cluster, leases: &Seen<Report>) -> Markup {
    let rows = html! {
        @for lease in etcd::member_leases(key, spec, status.cluster_size.unwrap_or(spec.replicas)) {
            @let (listed, report) = (status.members.iter().find(|member| *member.name == *lease.name), report(leases, &lease));
            tr {
                td { (lease.name) }
                td {
                    (match listed.map(|member| member.status) {
                        Some(MemberState::Ready) => Tone::Good.says("Ready"),
                        Some(MemberState::NotReady) => Tone::Bad.says("NotReady"),
                        Some(MemberState::Unknown) | None => Tone::Idle.says("Unknown"),
                    })
                }
                td { (listed.and_then(|member| member.role.as_deref()).unwrap_or_default()) }
                td { @if let Some(report) = report { (look::when(report.renewed)) } }
                td { (report.and_then(Report::trouble).unwrap_or_default()) }
            }
        }
    };
    look::table(&["Member", "State", "Role", "Heard", "Note"], rows)
}
