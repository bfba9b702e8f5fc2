//! The list of clusters.

use std::collections::HashMap;

use axum::Extension;
use hub_core::records::Labels;
use maud::{Markup, html};

use super::{Failure, Page, Section};
use crate::look;
use crate::look::states::{self, State, Tone};
use crate::params::Params;
use crate::server::Visit;
use crate::store::{Member, Pair, Seen};

pub struct Row<'a> {
    pub name: &'a str,
    /// None if it cannot be read.
    pub member: Option<&'a Member>,
    pub state: State,
    placements: usize,
}

impl Row<'_> {
    pub fn is_found(&self, params: &Params) -> bool {
        params.finds(self.name, self.member.map_or(&Labels::new(), |member| &member.cluster.labels))
    }
}

pub fn rows<'a>(clusters: &'a Seen<Member>, pairs: &Seen<Pair>) -> Vec<Row<'a>> {
    let mut placed = HashMap::<&str, (usize, Tone)>::new();
    for (_, pair) in pairs.records() {
        let (count, worst) = placed.entry(&pair.binding.cluster).or_insert((0, Tone::Good));
        (*count, *worst) = (*count + 1, states::of_pair(pair, false).tone.min(*worst));
    }
    let rows = clusters.iter().map(|cached| {
        let (name, member) = (&*cached.meta.key.name, cached.record().ok());
        let (placements, worst) = placed.get(name).copied().unzip();
        let state = member.map_or(states::UNREADABLE, |member| states::of_cluster(member, worst));
        Row { name, member, state, placements: placements.unwrap_or_default() }
    });
    rows.collect()
}

/// What to say in place of the clusters, if there are none to show.
pub fn absence(clusters: &Seen<Member>) -> Option<Markup> {
    let how = "No cluster has joined yet. Make a bootstrap kubeconfig with `hubctl token`, and install the chart `agent` on a member \
               with it. Its request to join then shows here.";
    clusters
        .is_empty()
        .then(|| if clusters.is_whole { look::note(look::prose(how)) } else { look::hidden("clusters") })
}

pub async fn page(Extension(visit): Extension<Visit>, params: Params) -> Result<Page, Failure> {
    let (store, viewer) = visit.parts();
    let (clusters, pairs) = tokio::try_join!(store.clusters.all(viewer), store.pairs.all(viewer))?;
    let mut rows = rows(&clusters, &pairs);
    rows.retain(|row| row.is_found(&params));
    let legend = look::legend("/clusters", &params, rows.iter().map(|row| row.state));
    rows.retain(|row| params.admits(row.state.word));
    let (shown, pages) = look::paged("/clusters", &params, &rows);
    let lines = html! {
        @for Row { name, member, state, placements } in shown {
            tr id={ "row-" (name) } {
                td { a href=(look::cluster_link(name)) { (name) } }
                td { (state) }
                td { (member.map_or("", |member| &member.status.version.kubernetes)) }
                td { @if pairs.is_whole { (placements) } }
                td { @if let Some(member) = member { (look::labels(&member.cluster.labels)) } }
            }
        }
    };
    let body = html! {
        h1 { "Clusters" }
        section.panel {
            @if let Some(absence) = absence(&clusters) {
                (absence)
            } @else {
                div.toolbar { (legend) (look::search("/clusters", &params, "", html! {})) }
                @if rows.is_empty() {
                    (look::note("No cluster matches."))
                } @else {
                    (look::table(&["Name", "State", "Version", "Placements", "Labels"], lines))
                    (pages)
                }
            }
        }
    };
    Ok(Page::live(Section::Clusters, "Clusters", body))
}
