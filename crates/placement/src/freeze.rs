//! Writes snapshots.

use std::sync::Arc;

use base64::Engine;
use hub_core::api::placement::{
    CLUSTER_COUNT_ANNOTATION, GENERATION_ANNOTATION, LATEST_LABEL, PARENT_LABEL, PART_COUNT_ANNOTATION,
    POLICY_INDEX_LABEL, Policy, PolicySnapshotSpec, RESOURCE_HASH_ANNOTATION, RESOURCE_INDEX_LABEL,
};
use hub_core::records::{Binding, Revision, SnapshotPart, latest_policy, latest_revision};
use hub_core::{Cached, Collection, Key, Meta, Result};
use serde_json::{Value, json};

use crate::Caches;
use crate::selection::Body;

/// Leaves room under etcd's limit of 1.5 MiB. A larger object gets a part of its own.
const PART_BYTES: usize = 800 * 1024;
const SUBINDEX_ANNOTATION: &str = "kubernetes-fleet.io/subindex-of-resource-snapshot";

impl Caches {
    /// Whether the revision with this head can go on being the newest. It cannot if someone has edited it,
    /// deleted a part of it, or deleted a later one that a binding names.
    pub fn is_sound(&self, placement: &Key, head: &Cached<SnapshotPart>) -> bool {
        let Ok(&SnapshotPart { index, parts, .. }) = head.record() else { return false };
        let stored = self.revisions.children_of(placement);
        let intact = stored
            .iter()
            .filter(|part| part.meta.generation == 1 && part.record().is_ok_and(|part| part.index == index));
        parts == Some(intact.count()) && self.highest_in_bindings(placement, revision_index) <= Some(index)
    }

    /// The index of the newest revision that has this hash.
    pub fn revision_with(&self, placement: &Key, hash: &str) -> Option<u64> {
        let stored = self.revisions.children_of(placement);
        let parts = stored.iter().filter_map(|part| part.record().ok());
        parts.filter(|part| part.head_hash.as_deref() == Some(hash)).map(|head| head.index).max()
    }

    /// Writes the objects as the next revision, and returns its head. The head comes last, so a revision
    /// that has one is complete.
    pub async fn write_revision(&self, placement: &Meta, objects: &[Arc<Body>]) -> Result<Meta> {
        let stored = self.revisions.children_of(&placement.key);
        let highest = latest_revision(&stored)?.map(Cached::record).transpose()?.map(|head| head.index);
        // An earlier attempt may have stopped before its head.
        for part in stored.iter().filter(|part| part.record().is_ok_and(|part| Some(part.index) > highest)) {
            self.revisions.delete(&part.meta).await?;
        }
        let index = next(highest, self.highest_in_bindings(&placement.key, revision_index));
        let revision = Revision { placement: &placement.key.name, index };
        let parts = split(objects, |body| body.bytes);

        let write = async |name: String, objects: &[_], labels: Value, annotations: Value| {
            let objects: Vec<_> = objects.iter().map(|body: &Arc<Body>| &body.json).collect();
            let mut snapshot = self.child(self.revisions.live(), placement, &name, labels, annotations);
            snapshot["metadata"]["labels"][RESOURCE_INDEX_LABEL] = json!(index.to_string());
            snapshot["spec"] = json!({"selectedResources": objects});
            self.revisions.create(placement.key.namespace.as_deref(), &snapshot).await
        };
        for (number, part) in parts.iter().skip(1).enumerate() {
            write(
                revision.part_name(number),
                part,
                json!({}),
                json!({SUBINDEX_ANNOTATION: number.to_string()}),
            )
            .await?;
        }
        let hash = Revision::hash(objects.iter().map(|body| body.hash.as_str()));
        let annotations =
            json!({RESOURCE_HASH_ANNOTATION: hash, PART_COUNT_ANNOTATION: parts.len().to_string()});
        let first = parts.first().copied().unwrap_or_default();
        let head = write(revision.head_name(), first, json!({LATEST_LABEL: "true"}), annotations).await?;
        tracing::info!(placement = %placement.key, index, objects = objects.len(), "revision written");
        Ok(head)
    }

    /// Makes the newest policy snapshot say `policy`. A change of N alone is made in place.
    pub async fn write_policy(&self, placement: &Meta, policy: &Policy) -> Result<()> {
        let mut annotations = json!({GENERATION_ANNOTATION: placement.generation.to_string()});
        if let Some(count) = policy.number_of_clusters {
            annotations[CLUSTER_COUNT_ANNOTATION] = json!(count.to_string());
        }
        let stored = self.policies.children_of(&placement.key);
        let mut highest = None;
        if let Some(latest) = latest_policy(&stored)? {
            let snapshot = latest.record()?;
            if snapshot.policy == *policy {
                return Ok(());
            }
            if snapshot.policy.hash() == policy.hash() {
                return self
                    .policies
                    .merge(&latest.meta, json!({"metadata": {"annotations": annotations}}))
                    .await
                    .map(drop);
            }
            highest = Some(snapshot.index);
        }
        let index = next(highest, self.highest_in_bindings(&placement.key, policy_index));
        let labels = json!({POLICY_INDEX_LABEL: index.to_string(), LATEST_LABEL: "true"});
        let name = format!("{}-{index}", placement.key.name);
        let mut snapshot = self.child(self.policies.live(), placement, &name, labels, annotations);
        let policy_hash = base64::engine::general_purpose::STANDARD.encode(policy.hash());
        snapshot["spec"] = json!(PolicySnapshotSpec { policy: policy.clone(), policy_hash });
        self.policies.create(placement.key.namespace.as_deref(), &snapshot).await.map(drop)
    }

    /// An index that a binding names is never given to other content, even if its snapshot is gone.
    fn highest_in_bindings(&self, placement: &Key, index: fn(&Binding) -> Option<u64>) -> Option<u64> {
        self.bindings
            .children_of(placement)
            .iter()
            .filter_map(|cached| index(&cached.record().ok()?.binding))
            .max()
    }

    fn child(
        &self,
        of: &Collection,
        placement: &Meta,
        name: &str,
        mut labels: Value,
        annotations: Value,
    ) -> Value {
        labels[PARENT_LABEL] = json!(placement.key.name);
        let owner = self.placements.live().owner_reference(placement);
        json!({
            "apiVersion": of.kind().api_version,
            "kind": of.kind().kind,
            "metadata": {"name": name, "labels": labels, "annotations": annotations, "ownerReferences": [owner]},
        })
    }
}

fn revision_index(binding: &Binding) -> Option<u64> {
    Revision::index_of(&binding.resource_snapshot)
}

fn policy_index(binding: &Binding) -> Option<u64> {
    binding.policy_snapshot.rsplit_once('-')?.1.parse().ok()
}

fn next(stored: Option<u64>, in_bindings: Option<u64>) -> u64 {
    stored.max(in_bindings).map_or(0, |highest| highest.saturating_add(1))
}

/// Cuts the objects, in order, into parts. No objects still make one part.
fn split<T>(objects: &[T], size: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let (mut parts, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (position, object) in objects.iter().enumerate() {
        if position > start && bytes + size(object) > PART_BYTES {
            parts.push(&objects[start..position]);
            (start, bytes) = (position, 0);
        }
        bytes += size(object);
    }
    parts.push(&objects[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_close_before_they_overflow_and_a_large_object_is_alone() {
        assert_eq!(split(&[500, 400, 300, 900], |kib| kib * 1024), [&[500][..], &[400, 300], &[900]]);
        assert_eq!(split(&[], |kib: &usize| *kib).len(), 1);
    }
}
