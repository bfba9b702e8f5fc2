//! The loop that prunes snapshots.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use hub_core::api::placement::LATEST_LABEL;
use hub_core::records::Revision;
use hub_core::{Cache, Key, Meta, Next, Reconciler, Record, Result};
use serde_json::json;

use crate::{Caches, FINALIZER};

pub struct History(pub Arc<Caches>);

/// One stored object of a snapshot of either kind.
struct Entry {
    index: u64,
    /// False for the extra parts of a resource snapshot.
    is_head: bool,
    labelled_latest: bool,
}

impl Reconciler for History {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let caches = &self.0;
        let Some(placement) = caches.placements.get(key) else { return Ok(Next::Idle) };
        if placement.meta.deleting {
            return self.remove_all(&placement.meta).await.map(|()| Next::Idle);
        }
        let asked = &placement.record()?.asked;
        let limit = asked.spec.revision_history_limit.try_into().unwrap_or(1);
        let bindings = caches.bindings.children_of(key);
        let mut in_use = HashSet::new();
        in_use.extend(asked.record.kept().map(|kept| &*kept.revision));
        for cached in &bindings {
            let binding = &cached.record()?.binding;
            in_use.extend([&*binding.policy_snapshot, &*binding.resource_snapshot]);
        }

        let policy_in_use = |index| in_use.contains(format!("{}-{index}", key.name).as_str());
        prune(&caches.policies, key, limit, policy_in_use, |snapshot| Entry {
            index: snapshot.index,
            is_head: true,
            labelled_latest: snapshot.labelled_latest,
        })
        .await?;
        let rollback_target =
            asked.rollback.as_ref().and_then(|rollback| caches.revision_with(key, &rollback.to));
        let revision_in_use = |index| {
            in_use.contains(Revision { placement: &key.name, index }.head_name().as_str())
                || asked.pins.values().any(|pinned| *pinned == Some(index))
                || rollback_target == Some(index)
        };
        prune(&caches.revisions, key, limit, revision_in_use, |part| Entry {
            index: part.index,
            is_head: part.head_hash.is_some(),
            labelled_latest: part.labelled_latest,
        })
        .await?;
        Ok(Next::Idle)
    }
}

impl History {
    /// The placement outlives its bindings, because workgen reads from it whether their objects are to stay.
    async fn remove_all(&self, placement: &Meta) -> Result<()> {
        let (caches, key) = (&self.0, &placement.key);
        if !placement.has_finalizer(FINALIZER) || !caches.bindings.children_of(key).is_empty() {
            return Ok(());
        }
        caches.placements.confirm(placement).await?;
        for snapshot in caches.policies.children_of(key) {
            caches.policies.delete(&snapshot.meta).await?;
        }
        for part in caches.revisions.children_of(key) {
            caches.revisions.delete(&part.meta).await?;
        }
        caches.placements.remove_finalizers(placement, &[FINALIZER]).await
    }
}

async fn prune<R: Record>(
    snapshots: &Cache<R>,
    placement: &Key,
    limit: usize,
    in_use: impl Fn(u64) -> bool,
    describe: fn(&R) -> Entry,
) -> Result<()> {
    let stored = snapshots.children_of(placement);
    let entries = stored
        .iter()
        .map(|cached| Ok((&cached.meta, describe(cached.record()?))))
        .collect::<Result<Vec<_>>>()?;
    let complete: BTreeSet<u64> =
        entries.iter().filter(|(_, entry)| entry.is_head).map(|(_, entry)| entry.index).collect();
    for (meta, entry) in entries {
        if is_expired(entry.index, &complete, limit) && !in_use(entry.index) {
            snapshots.delete(meta).await?;
        } else if entry.labelled_latest && complete.last() > Some(&entry.index) {
            snapshots.merge(meta, json!({"metadata": {"labels": {LATEST_LABEL: "false"}}})).await?;
        }
    }
    Ok(())
}

/// An index without a head is being written if it is above all others, and was given up if it is not.
fn is_expired(index: u64, complete: &BTreeSet<u64>, limit: usize) -> bool {
    complete.last() > Some(&index) && !complete.iter().rev().take(limit).any(|kept| *kept == index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_complete_ones_and_the_one_being_written_are_kept() {
        let complete = BTreeSet::from([0, 1, 3]);
        let expired: Vec<u64> = (0..5).filter(|index| is_expired(*index, &complete, 2)).collect();
        assert_eq!(expired, [0, 2]);
    }
}
