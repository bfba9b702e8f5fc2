//! What needs attention, and then every cluster.

use std::collections::{BTreeMap, BTreeSet};

use axum::Extension;
use hub_core::api::placement::MEMBER_NAME_LABEL;
use maud::{Markup, html};

use super::clusters::{self, Row};
use super::{Failure, Page, Section, attention};
use crate::look::{self, Cell};
use crate::params::Params;
use crate::server::Visit;

pub async fn page(Extension(visit): Extension<Visit>, params: Params) -> Result<Page, Failure> {
    let (store, viewer) = visit.parts();
    let (clusters, pairs) = tokio::try_join!(store.clusters.all(viewer), store.pairs.all(viewer))?;
    let rows = clusters::rows(&clusters, &pairs);
    let body = html! {
        h1 { "Overview" }
        (attention::panel(&visit, &clusters, &pairs).await?)
        (look::panel("Fleet", clusters::absence(&clusters).unwrap_or_else(|| map(&rows, &params))))
    };
    Ok(Page::live(Section::Overview, "Overview", body))
}

fn map(rows: &[Row], params: &Params) -> Markup {
    let (group, labelled) = (params.get("group"), rows.iter().filter_map(|row| row.member));
    let keys: BTreeSet<_> = labelled
        .flat_map(|member| member.cluster.labels.keys())
        .filter(|key| *key != MEMBER_NAME_LABEL)
        .collect();
    let found: Vec<_> = rows.iter().filter(|row| row.is_found(params)).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for row in found.iter().filter(|row| params.admits(row.state.word)) {
        let value = row.member.and_then(|member| member.cluster.labels.get(group));
        let cell =
            Cell { name: row.name, state: row.state, link: look::cluster_link(row.name), is_current: false };
        groups.entry((value.is_none(), value)).or_default().push(cell);
    }
    let total = groups.values().map(Vec::len).sum();
    let choice = html! {
        select name="group" aria-label="Group by label" {
            option value="" { "No grouping" }
            @for key in keys { option value=(key) selected[key == group] { "By " (key) } }
        }
    };
    html! {
        div.toolbar {
            (look::legend("/", params, found.iter().map(|row| row.state)))
            (look::search("/", params, "group", choice))
        }
        @if groups.is_empty() { (look::note("No cluster matches.")) }
        div.groups {
            @for ((_, value), cells) in &groups {
                @let title = match value {
                    _ if group.is_empty() => "All clusters".to_owned(),
                    Some(value) => format!("{group}={value}"),
                    None => format!("without {group}"),
                };
                div {
                    @if !group.is_empty() { h3 { (title) " " small { (cells.len()) } } }
                    (look::grid(&title, cells, total))
                }
            }
        }
    }
}
