//! `hubctl rollout history` and `hubctl rollout undo`

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, ensure};
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourceSnapshot, ROLLBACK_ANNOTATION, RunState,
};
use hub_core::conditions::counted;
use hub_core::records::{Binding, Placement, SnapshotPart};
use hub_core::{Key, Object, Record, Scope};
use operations::runs::Runs;
use serde_json::json;

use super::{Listing, Undo};
use crate::{Hub, output, poll};

const UNDO_TIMEOUT: Duration = Duration::from_secs(60);

struct Entry {
    index: u64,
    hash: String,
    head: Object,
}

/// The oldest first.
async fn revisions(hub: &Hub, placement: &Key) -> anyhow::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for head in hub
        .client
        .twins::<ClusterResourceSnapshot>()
        .metadata_only()
        .list(&Scope::derived_from(placement))
        .await?
    {
        let SnapshotPart { index, head_hash, .. } = SnapshotPart::read(&head)?;
        entries.extend(head_hash.map(|hash| Entry { index, hash, head }));
    }
    entries.sort_unstable_by_key(|entry| entry.index);
    Ok(entries)
}

async fn bindings(hub: &Hub, placement: &Key) -> anyhow::Result<Vec<Binding>> {
    let stored = hub.client.twins::<ClusterResourceBinding>().list(&Scope::derived_from(placement)).await?;
    Ok(stored.iter().map(Binding::read).collect::<Result<_, _>>()?)
}

pub async fn list(hub: &Hub, flags: Listing) -> anyhow::Result<()> {
    let key = flags.named.find(hub).await?.1.key();
    let (bindings, entries) = (bindings(hub, &key).await?, revisions(hub, &key).await?);
    let clusters = |entry: &Entry| {
        bindings.iter().filter(|binding| *binding.resource_snapshot == *entry.head.name()).count()
    };
    let items = entries.iter().map(|entry| {
        json!({"revision": entry.index, "created": entry.head.metadata.creation_timestamp, "hash": entry.hash, "clusters": clusters(entry)})
    });
    output::show(flags.output, &json!({"revisions": items.collect::<Vec<_>>()}), || {
        let rows = entries.iter().map(|entry| {
            let same =
                entries.iter().find(|earlier| earlier.index < entry.index && earlier.hash == entry.hash);
            let note = same.map(|earlier| format!("the same as {}", earlier.index)).unwrap_or_default();
            [
                entry.index.to_string(),
                output::age(&entry.head),
                clusters(entry).to_string(),
                format!("{:.12}", entry.hash),
                note,
            ]
        });
        output::table(["REVISION", "AGE", "CLUSTERS", "HASH", "NOTE"], rows)
    })
}

/// The revision to go back to from the one with the index `present`.
fn target(entries: &[Entry], present: Option<u64>, named: Option<u64>) -> anyhow::Result<&Entry> {
    if let Some(index) = named {
        let found = entries.iter().find(|entry| entry.index == index);
        return found
            .with_context(|| format!("there is no revision {index}; `hubctl rollout history` lists them"));
    }
    let present = entries.iter().find(|entry| Some(entry.index) == present);
    let earlier = present.and_then(|present| {
        entries.iter().rfind(|entry| entry.index < present.index && entry.hash != present.hash)
    });
    earlier.context("there is no earlier revision to go back to")
}

pub async fn undo(hub: &Hub, flags: Undo) -> anyhow::Result<()> {
    let (placements, object) = flags.named.find(hub).await?;
    let (key, placement) = (object.key(), Placement::read(&object)?);
    let entries = revisions(hub, &key).await?;
    let ask = async |index| {
        let chosen = bindings(hub, &key).await?.into_iter().filter(Binding::is_chosen);
        let clusters = counted("cluster", chosen.map(|binding| binding.cluster).collect::<BTreeSet<_>>());
        flags.consent.ask(hub, &format!("take {key} back to revision {index} for {clusters}"))
    };
    if placement.is_staged() {
        let runs = Runs::of(&hub.client, &key).await?;
        let started = runs.all.iter().rev().filter(|run| run.spec.state != RunState::Initialize);
        let mut started =
            started.filter_map(|run| Some((run, run.status.resource_snapshot_index_used.parse().ok()?)));
        let (last, present) =
            started.next().context("no run has started yet, whose stages could be used again")?;
        // An index in between may be one that was undone itself, or only planned.
        let hash = |index| entries.iter().find(|entry| entry.index == index).map(|entry| &entry.hash);
        let proven = started
            .find(|(run, index)| run.has_succeeded() && hash(*index) != hash(present))
            .map(|(_, index)| index);
        let named = flags
            .to_revision
            .or(proven)
            .context("no earlier run with other content has succeeded: give --to-revision")?;
        let index = target(&entries, None, Some(named))?.index;
        ask(index).await?;
        runs.stop().await?.iter().try_for_each(|line| output::print(line))?;
        return output::print(&format!(
            "{key}: the run {} rolls revision {index} out again",
            runs.start_like(last, index).await?
        ));
    }

    let newest = entries.last().context("the placement has no revision yet")?;
    let target = target(&entries, Some(newest.index), flags.to_revision)?;
    ensure!(
        target.hash != newest.hash,
        "the newest revision has the content of revision {} already",
        target.index
    );
    ask(target.index).await?;
    let on_hub = placement.rollback.as_ref().map_or(&newest.hash, |rollback| &rollback.from);
    let rollback = (*on_hub != target.hash).then(|| format!("{} {on_hub}", target.hash));
    placements
        .merge_any_version(
            &object.to_meta(),
            json!({"metadata": {"annotations": {ROLLBACK_ANNOTATION: rollback}}}),
        )
        .await?;
    let written = poll(UNDO_TIMEOUT, async || {
        Ok(revisions(hub, &key).await?.pop().filter(|entry| entry.index > newest.index))
    })
    .await?;
    let written = written
        .context("the rollback is asked for, but no revision has come of it yet; see `hubctl status`")?;
    ensure!(
        written.hash == target.hash,
        "the objects on the hub have changed meanwhile, and are rolled out as revision {}",
        written.index
    );
    let notes = [
        rollback.map(|_| "; it stands until the objects on the hub change"),
        placement.is_paused.then_some("; the rollout is stopped until `hubctl rollout resume`"),
    ];
    output::print(&format!(
        "{key}: revision {} repeats revision {}{}",
        written.index,
        target.index,
        notes.into_iter().flatten().collect::<String>()
    ))
}
