//! The list of placements.

use axum::Extension;
use hub_core::api::placement::Counts;
use hub_core::records::Labels;
use maud::html;

use super::{Failure, Page, Section};
use crate::look::{self, states};
use crate::params::Params;
use crate::server::Visit;

pub async fn page(Extension(visit): Extension<Visit>, params: Params) -> Result<Page, Failure> {
    let (store, viewer) = visit.parts();
    let placements = store.placements.all(viewer).await?;
    let rows = placements.iter().map(|cached| {
        let placed = cached.record().ok();
        (&cached.meta.key, placed, placed.map_or(states::UNREADABLE, states::of_placement))
    });
    let mut rows: Vec<_> = rows.collect();
    rows.retain(|(key, placed, _)| {
        params.finds(&key.to_string(), placed.map_or(&Labels::new(), |placed| &placed.asked.labels))
    });
    let legend = look::legend("/placements", &params, rows.iter().map(|(.., state)| *state));
    rows.retain(|(.., state)| params.admits(state.word));
    let (shown, pages) = look::paged("/placements", &params, &rows);
    let lines = html! {
        @for (key, placed, state) in shown {
            tr id={ "row-" (key) } {
                td { a href=(look::placement_link(key)) { (key) } }
                td { (state) }
                @if let Some(rollout) = placed.map(|placed| &placed.rollout) {
                    @let Counts { clusters, available, .. } = rollout.counts();
                    td { (rollout.status.observed_resource_index) }
                    td.tight { progress max=(clusters.max(1)) value=(available) aria-hidden="true" {} " " (available) " of " (clusters) }
                    td.dim { (look::prose(&rollout.cause())) }
                }
            }
        }
    };
    let how = "Nothing is placed yet. Store objects on the hub, and apply a ClusterResourcePlacement that selects them.";
    let body = html! {
        h1 { "Placements" }
        section.panel {
            @if !placements.is_empty() {
                div.toolbar { (legend) (look::search("/placements", &params, "", html! {})) }
                @if rows.is_empty() {
                    (look::note("No placement matches."))
                } @else {
                    (look::table(&["Name", "State", "Revision", "Available", "Cause"], lines))
                    (pages)
                }
            }
            @if !placements.is_whole { (look::hidden("all placements")) } @else if placements.is_empty() { (look::note(how)) }
        }
    };
    Ok(Page::live(Section::Placements, "Placements", body))
}
