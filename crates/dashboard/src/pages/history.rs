//! A placement's revisions, and what each has changed.
//!
//! Snapshots hold Secrets, so the dashboard has no right to them. It reads them as the viewer, once for each visit.

use std::collections::BTreeMap;

use axum::Extension;
use hub_core::api::placement::{ClusterResourceSnapshot, Opened, open_envelopes};
use hub_core::records::{SnapshotPart, load_revision};
use hub_core::{Collection, Object, Record, Scope};
use maud::{Markup, html};
use operations::diff;

use super::{Failure, Page, Section, placement};
use crate::look::{self, states};
use crate::params::Params;
use crate::server::Visit;

const LINES_SHOWN: usize = 3000;

pub async fn page(Extension(visit): Extension<Visit>, params: Params) -> Result<Page, Failure> {
    let ((store, viewer), key) = (visit.parts(), params.key());
    let cached = store.placements.get(viewer, &key).await?;
    let (placed, pairs) =
        (cached.record()?, store.pairs.children_of(viewer, &key, key.namespace.as_deref()).await?);
    let snapshots = viewer.client.twins::<ClusterResourceSnapshot>();
    let content = match snapshots.clone().metadata_only().list(&Scope::derived_from(&key)).await {
        Err(error) if error.is_forbidden() => {
            look::panel("Revisions", look::hidden("its snapshots, which can hold Secrets"))
        }
        parts => {
            let mut heads = BTreeMap::new();
            for object in parts? {
                let SnapshotPart { index, head_hash, .. } = SnapshotPart::read(&object)?;
                heads.extend(head_hash.map(|_| (index, object)));
            }
            let chosen = params.get("revision").parse().ok().or(heads.keys().next_back().copied());
            let rows = html! {
                @for (index, head) in heads.iter().rev() {
                    tr {
                        td {
                            a href=(params.with("revision", &index.to_string()).link("/history")) aria-current=[(chosen == Some(*index)).then_some("true")] {
                                "Revision " (index)
                            }
                        }
                        td { (look::when(head.metadata.creation_timestamp.as_ref().map(|time| time.0))) }
                        td { @if pairs.is_whole { (pairs.records().filter(|(_, pair)| *pair.binding.resource_snapshot == *head.name()).count()) } }
                        td {
                            @if placed.asked.record.failures.iter().any(|failure| failure.revision == head.name()) { (states::of_word("Failed")) }
                        }
                    }
                }
            };
            html! {
                @if let Some(index) = chosen {
                    div.split {
                        (look::panel("Revisions", look::table(&["Revision", "Made", "Clusters", ""], rows)))
                        (changes(&snapshots, &heads, index).await?)
                    }
                } @else {
                    (look::panel("Revisions", look::note("It has no revision yet.")))
                }
            }
        }
    };
    let body = html! {
        div.title { h1 { (key) } (states::of_placement(placed)) }
        (placement::tabs(&key, "/history"))
        (content)
    };
    Ok(Page::still(Section::Placements, format!("History of {key}"), body))
}

async fn changes(
    snapshots: &Collection,
    heads: &BTreeMap<u64, Object>,
    index: u64,
) -> Result<Markup, Failure> {
    let Some(head) = heads.get(&index) else {
        return Ok(look::panel("Changes", look::note("That revision is not kept.")));
    };
    let earlier = heads.range(..index).next_back();
    let new = open_envelopes(load_revision(snapshots, &head.key()).await?)?;
    let old = match earlier {
        Some((_, head)) => open_envelopes(load_revision(snapshots, &head.key()).await?)?,
        None => Vec::new(),
    };
    let text = tokio::task::spawn_blocking(move || compare(&old, &new))
        .await
        .map_err(|error| Failure::Hub(error.to_string()))?;
    let title = earlier.map_or_else(
        || format!("All of revision {index}"),
        |(earlier, _)| format!("From revision {earlier} to {index}"),
    );
    let body = html! {
        pre.diff tabindex="0" {
            @for line in text.lines().take(LINES_SHOWN) {
                @match line.strip_prefix("    ") {
                    None => b { (line) },
                    Some(line) if line.starts_with('+') => ins { (line) },
                    Some(line) if line.starts_with('-') => del { (line) },
                    Some(line) => span { (line) },
                }
            }
        }
        @if text.lines().nth(LINES_SHOWN).is_some() { (look::note(format!("Only the first {LINES_SHOWN} lines are shown."))) }
        (look::note("These are the hub's objects, before overrides. The values of Secrets are hidden."))
    };
    Ok(look::panel(&title, body))
}

/// It stops once there is more than can be shown.
fn compare(old: &[Opened], new: &[Opened]) -> String {
    let (mut sides, mut text, mut lines) = (BTreeMap::new(), String::new(), 0);
    for (side, objects) in [old, new].into_iter().enumerate() {
        for (object, manifest) in objects {
            sides.entry(object.identity()).or_insert((object, [None; 2])).1[side] = Some(manifest);
        }
    }
    for (object, [old, new]) in sides.into_values().filter(|(_, [old, new])| old != new) {
        let change = diff::of(object, old, new);
        (lines, text) = (lines + change.lines().count(), text + &change);
        if lines > LINES_SHOWN {
            break;
        }
    }
    text
}
