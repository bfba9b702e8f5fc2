//! One placement: its clusters by revision, its stages, and its drift.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use axum::Extension;
use hub_core::Key;
use hub_core::api::placement::{Counts, RunState, StrategyType};
use hub_core::records::{Labels, Revision};
use maud::{Markup, html};
use operations::runs::{Run, foremost};

use super::{Failure, Page, Section, explanation, stages};
use crate::actions::{self, Action};
use crate::look::{self, Cell, states};
use crate::params::Params;
use crate::server::Visit;
use crate::store::{Member, Pair, Placed, Seen};

const DRIFTS_SHOWN: usize = 50;

pub async fn page(Extension(visit): Extension<Visit>, params: Params) -> Result<Page, Failure> {
    let ((store, viewer), key) = (visit.parts(), params.key());
    let (cached, namespace) = (store.placements.get(viewer, &key).await?, key.namespace.as_deref());
    let placed @ Placed { asked, rollout, hold } = cached.record()?;
    let (pairs, runs, clusters) = tokio::try_join!(
        store.pairs.children_of(viewer, &key, namespace),
        store.runs.children_of(viewer, &key, namespace),
        store.clusters.all(viewer),
    )?;
    let run = foremost(runs.records().map(|(_, run)| run));
    let is_staged = asked.is_staged();
    let Counts { clusters: chosen, updated, available, failed, offline, resources, .. } = rollout.counts();
    let cause = rollout.cause();
    let body = html! {
        div.title {
            h1 { (key) }
            (states::of_placement(placed))
            @if let Some(action) = switch(placed, run).filter(|_| !cached.meta.deleting) { (actions::button(&visit, action, &key).await?) }
        }
        (tabs(&key, "/placement"))
        @if let Some(hold) = hold {
            p.banner id="hold" { "The removal guard holds a change: " (hold.losses) ". " (actions::button(&visit, Action::ApproveRemoval, &key).await?) }
        }
        dl.facts id="facts" {
            div {
                dt { "Revision" }
                dd {
                    @match rollout.status.observed_resource_index.as_str() {
                        "" => { "–" small { "its clusters have no common one" } },
                        index => { (index) small { (resources) " objects" } },
                    }
                }
            }
            div { dt { "Clusters" } dd { (chosen) small { (format!("{:?}", asked.spec.policy.placement_type)) } } }
            div { dt { "Updated" } dd { (updated) small { (if is_staged { "by staged runs" } else { "by a rolling update" }) } } }
            div { dt { "Available" } dd { (available) } }
            div { dt { "Failed" } dd { (failed) } }
            div { dt { "Offline" } dd { (offline) } }
        }
        @if !params.get("cluster").is_empty() {
            (explanation::panel(&visit, &params, &cached, &pairs, &clusters, run).await?)
        }
        section.panel id="clusters" {
            h2 { "Clusters by revision" }
            @if !cause.is_empty() { p { (look::prose(&cause)) } }
            @if pairs.is_whole { (grid(&visit, &params, &pairs, &clusters)) } @else { (look::hidden("its bindings")) }
        }
        @if is_staged { (stages::panel(&visit, run, runs.is_whole).await?) }
        @if pairs.is_whole { (look::panel("Drift", drift(&key, &pairs))) }
    };
    Ok(Page::live(Section::Placements, key, body))
}

pub fn tabs(key: &Key, current: &str) -> Markup {
    html! {
        nav.tabs id="tabs" aria-label="Views of the placement" {
            @for (path, title) in [("/placement", "Rollout"), ("/history", "History")] {
                a href=(Params::naming(key).link(path)) aria-current=[(path == current).then_some("page")] { (title) }
            }
        }
    }
}

/// Stopping or resuming, whichever would change something. `run` is the [`foremost`].
pub fn switch(placed: &Placed, run: Option<&Run>) -> Option<Action> {
    let is_going = match placed.asked.spec.strategy.type_ {
        StrategyType::RollingUpdate => !placed.asked.is_paused,
        StrategyType::External => run.filter(|run| !run.status.is_final())?.spec.state == RunState::Run,
    };
    Some(if is_going { Action::Stop } else { Action::Resume })
}

fn grid(visit: &Visit, params: &Params, pairs: &Seen<Pair>, clusters: &Seen<Member>) -> Markup {
    let labels: BTreeMap<_, _> =
        clusters.records().map(|(key, member)| (&*key.name, &member.cluster.labels)).collect();
    let (mut rows, mut found, none) = (BTreeMap::<_, Vec<_>>::new(), Vec::new(), Labels::new());
    for (_, pair) in pairs.records() {
        let name = &*pair.binding.cluster;
        let state = states::of_pair(pair, visit.app.store.is_offline(name));
        if params.finds(name, labels.get(name).unwrap_or(&&none)) {
            found.push(state);
            let revision = Revision::parse(&pair.binding.resource_snapshot).map(|revision| revision.index);
            let cell = Cell {
                name,
                state,
                link: params.with("cluster", name).link("/placement"),
                is_current: params.get("cluster") == name,
            };
            rows.entry(Reverse(revision)).or_default().extend(params.admits(state.word).then_some(cell));
        }
    }
    rows.retain(|_, cells| !cells.is_empty());
    rows.values_mut().for_each(|cells| cells.sort_unstable_by_key(|cell| cell.name));
    let total = rows.values().map(Vec::len).sum();
    html! {
        div.toolbar id="filters" {
            (look::legend("/placement", params, found.into_iter()))
            (look::search("/placement", params, "", html! {}))
        }
        @for (Reverse(revision), cells) in &rows {
            @let title = revision.map_or("Nothing yet".to_owned(), |index| format!("Revision {index}"));
            div.revision id={ "revision-" @if let Some(index) = revision { (index) } } {
                h3 { (title) " " small { (cells.len()) } }
                (look::grid(&title, cells, total))
            }
        }
        @if rows.is_empty() { (look::note(if pairs.is_empty() { "It has chosen no cluster." } else { "No cluster matches." })) }
        form.search id="ask" action="/placement" {
            @for (name, value) in Params::naming(&params.key()).iter() { input type="hidden" name=(name) value=(value); }
            label for="asked" { "Choose a cell to see why, or name a cluster that is not here:" }
            input id="asked" name="cluster" required;
            button { "Explain" }
        }
    }
}

fn drift(key: &Key, pairs: &Seen<Pair>) -> Markup {
    let all = pairs.records().flat_map(|(_, Pair { binding, reported })| {
        let drifts = reported
            .report
            .drifted_placements
            .iter()
            .map(|it| (&it.object, &it.observed_drifts, &it.first_drifted_observed_time));
        let diffs = reported
            .report
            .diffed_placements
            .iter()
            .map(|it| (&it.object, &it.observed_diffs, &it.first_diffed_observed_time));
        drifts.chain(diffs).map(|(object, fields, since)| (&binding.cluster, object, fields, since))
    });
    let all: Vec<_> = all.collect();
    let rows = html! {
        @for (cluster, object, fields, since) in all.iter().take(DRIFTS_SHOWN) {
            tr {
                td { a href=(look::explanation_link(key, cluster)) { (cluster) } }
                td { (object) }
                td {
                    @for field in *fields {
                        div {
                            code { (field.path) }
                            // Our agent leaves a Secret's values out already. The page does not rely on that.
                            @if object.kind != "Secret" { " " del { (field.value_in_hub) } " → " ins { (field.value_in_member) } }
                        }
                    }
                }
                td { (look::when(since.time())) }
            }
        }
    };
    html! {
        @if all.is_empty() {
            (look::note("No cluster reports any. Drift that is repaired as it happens does not show here."))
        } @else {
            (look::table(&["Cluster", "Object", "On the hub → on the member", "Since"], rows))
            @if all.len() > DRIFTS_SHOWN { (look::note(format!("And {} more.", all.len() - DRIFTS_SHOWN))) }
        }
    }
}
