//! The loop that writes and prunes an override's snapshots.
//!
//! They have no owner reference: a cluster goes on using a deleted override until the rollout reaches it.

use std::collections::BTreeSet;
use std::sync::Arc;

use base64::Engine;
use hub_core::api::placement::{LATEST_LABEL, OVERRIDE_INDEX_LABEL, OVERRIDE_LABEL, OverrideSnapshotSpec};
use hub_core::overrides::Override;
use hub_core::{Error, Key, Next, Reconciler, Result};
use serde_json::json;

use crate::Caches;

const KEPT: usize = 10;

pub struct Snapshotter(pub Arc<Caches>);

impl Reconciler for Snapshotter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let book = &self.0.book;
        let Some(cached) = book.overrides.get(key).filter(|cached| !cached.meta.deleting) else {
            if book.newest(key).is_some()
                && book.overrides.refresh(key).await?.is_some_and(|live| !live.meta.deleting)
            {
                return Err(Error::NotYet("the override is not in the cache yet".to_owned()));
            }
            return self.prune(key, 0).await;
        };
        let (content, newest) = (cached.record()?, book.newest(key));
        let newest = newest.as_ref().map(|newest| newest.record()).transpose()?;
        if newest.is_none_or(|newest| newest.content.hash != content.hash) {
            // An index that a binding names is never given to other content, even if its snapshot is gone.
            let highest = newest.map(|newest| newest.index).max(self.in_use(key)?.last().copied());
            self.write(key, content, highest.map_or(0, |highest| highest.saturating_add(1))).await?;
        }
        self.prune(key, KEPT).await
    }
}

impl Snapshotter {
    async fn write(&self, key: &Key, content: &Override, index: u64) -> Result<()> {
        let snapshots = &self.0.book.snapshots;
        let override_hash = base64::engine::general_purpose::STANDARD.encode(&content.hash);
        let mut spec = json!(OverrideSnapshotSpec { override_spec: content.spec.clone(), override_hash });
        if let Some(fields) = spec["overrideSpec"].as_object_mut().filter(|_| key.namespace.is_some()) {
            let selectors = fields.remove("clusterResourceSelectors");
            fields.insert("resourceSelectors".to_owned(), selectors.into());
        }
        let labels =
            json!({OVERRIDE_LABEL: key.name, OVERRIDE_INDEX_LABEL: index.to_string(), LATEST_LABEL: "true"});
        let (kind, metadata) =
            (snapshots.live().kind(), json!({"name": format!("{}-{index}", key.name), "labels": labels}));
        let snapshot =
            json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata, "spec": spec});
        snapshots.create(key.namespace.as_deref(), &snapshot).await?;
        tracing::info!(%key, index, "override snapshot written");
        Ok(())
    }

    /// Deletes all but the newest `kept` and those in use.
    async fn prune(&self, key: &Key, kept: usize) -> Result<Next> {
        let snapshots = &self.0.book.snapshots;
        let stored = snapshots.children_of(key);
        let mut stored =
            stored.iter().map(|cached| Ok((&cached.meta, cached.record()?))).collect::<Result<Vec<_>>>()?;
        stored.sort_unstable_by_key(|(_, snapshot)| std::cmp::Reverse(snapshot.index));
        let in_use = if stored.len() > kept { self.in_use(key)? } else { BTreeSet::new() };
        for (age, (meta, snapshot)) in stored.into_iter().enumerate() {
            if age >= kept && !in_use.contains(&snapshot.index) {
                snapshots.delete(meta).await?;
            } else if age > 0 && snapshot.labelled_latest {
                snapshots.merge(meta, json!({"metadata": {"labels": {LATEST_LABEL: "false"}}})).await?;
            }
        }
        Ok(Next::Idle)
    }

    /// The indexes of this override that bindings, unfinished runs and track records name.
    fn in_use(&self, of: &Key) -> Result<BTreeSet<u64>> {
        let mut indexes = BTreeSet::new();
        for binding in self.0.bindings.all() {
            indexes.extend(binding.record()?.overrides.keys().filter_map(|snapshot| index_in(&snapshot, of)));
        }
        for run in self.0.runs.all() {
            indexes.extend(run.record()?.0.keys().filter_map(|snapshot| index_in(&snapshot, of)));
        }
        for placement in self.0.placements.all() {
            indexes.extend(placement.record()?.0.keys().filter_map(|snapshot| index_in(&snapshot, of)));
        }
        Ok(indexes)
    }
}

fn index_in(snapshot: &Key, of: &Key) -> Option<u64> {
    let (name, index) = snapshot.name.rsplit_once('-')?;
    index.parse().ok().filter(|_| name == &*of.name && snapshot.namespace == of.namespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_belongs_to_an_override_by_namespace_as_well_as_by_name() {
        let snapshots = [("a", "o-7"), ("b", "o-7"), ("", "o-7"), ("a", "o-1-7")];
        let indexes = snapshots
            .map(|(namespace, name)| index_in(&Key::within(namespace, name), &Key::within("a", "o")));
        assert_eq!(indexes, [Some(7), None, None, None]);
    }
}
