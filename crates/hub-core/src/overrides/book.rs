//! The hub's overrides and their snapshots.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Applicable, Contents, Override, OverrideSnapshot};
use crate::api::placement::{ClusterResourceOverride, ClusterResourceOverrideSnapshot, OverrideSet};
use crate::records::SnapshotPart;
use crate::{Cache, Cached, Change, Key, Meta, Queue, Record, Refusal, Result, Runtime, Scope};

/// An override whose present spec has no snapshot yet.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("waiting for hub-overrider to snapshot the override {0}")]
pub struct Unsnapshotted(pub Key);

pub struct Book {
    pub overrides: Cache<Override>,
    pub snapshots: Cache<OverrideSnapshot>,
    pub contents: Contents,
}

impl Book {
    pub fn watch(runtime: &mut Runtime, revisions: &Cache<SnapshotPart>) -> anyhow::Result<Self> {
        Ok(Self {
            overrides: runtime.watch(runtime.client.twins::<ClusterResourceOverride>(), Scope::default())?,
            snapshots: runtime
                .watch(runtime.client.twins::<ClusterResourceOverrideSnapshot>(), Scope::default())?,
            contents: Contents::new(revisions),
        })
    }

    /// Adds to `queue` each of `subjects` whose placement's overrides may have changed.
    pub fn wake<S: Record>(
        &self,
        queue: &Queue,
        subjects: &Cache<S>,
        placement_of: fn(&Cached<S>) -> Option<&Key>,
    ) {
        let (queue, subjects) = (queue.clone(), subjects.clone());
        let wake = move |content: Option<&Override>| {
            for subject in subjects.all() {
                if placement_of(&subject)
                    .is_some_and(|placement| content.is_none_or(|content| content.is_for(placement)))
                {
                    queue.add(subject.meta.key.clone());
                }
            }
        };
        let wake_too = wake.clone();
        self.overrides.on_change(move |change: &Change<Override>| {
            if change.affects(|content| &content.hash) {
                change.sides().for_each(|side| wake(side.record().ok()));
            }
        });
        self.snapshots.on_change(move |change: &Change<OverrideSnapshot>| {
            change.sides().for_each(|side| wake_too(side.record().ok().map(|snapshot| &snapshot.content)));
        });
    }

    /// An override's snapshot with the highest index.
    pub fn newest(&self, of: &Key) -> Option<Arc<Cached<OverrideSnapshot>>> {
        self.snapshots
            .children_of(of)
            .into_iter()
            .max_by_key(|cached| cached.record().ok().map(|snapshot| snapshot.index))
    }

    /// The snapshots with these names. None if one is gone.
    pub fn named(&self, names: &OverrideSet) -> Option<Applicable> {
        names.keys().map(|key| self.snapshots.get(&key)).collect::<Option<_>>().map(Applicable)
    }

    /// Fails if one of the `dropped` snapshots has lost its override to the deletion of its CRD or its namespace. Each
    /// comes with whether its cluster also gets another revision, which explains the loss of a namespace.
    pub async fn confirm_dropped(&self, dropped: BTreeSet<(Key, bool)>) -> Result<()> {
        let live = self.overrides.live();
        for (snapshot, is_new_revision) in dropped {
            let namespace = snapshot.namespace.as_deref().filter(|_| !is_new_revision);
            let is_swept_away = match namespace {
                Some(namespace) if live.client().is_terminating(namespace).await? => true,
                _ => live.client().is_uninstalling(live.kind_of(&snapshot)).await?,
            };
            if is_swept_away {
                let message = format!(
                    "the override of {snapshot} went with its CRD or namespace, so the clusters keep it"
                );
                return Err(Refusal::new("OverrideSweptAway", message).into());
            }
        }
        Ok(())
    }

    /// The overrides for the revision with this head. It goes by the overrides themselves, so that one whose
    /// snapshot is not written yet holds the placement back, rather than being left out.
    pub async fn applicable(
        &self,
        placement: &Key,
        head: &Meta,
    ) -> Result<Result<Applicable, Unsnapshotted>> {
        let (mut found, mut all) = (Vec::new(), self.overrides.all());
        all.sort_unstable_by(|a, b| a.meta.key.cmp(&b.meta.key));
        for cached in all.iter().filter(|cached| !cached.meta.deleting) {
            let key = &cached.meta.key;
            if let (Err(_), Some(namespace)) = (cached.record(), key.namespace.as_deref())
                && !self
                    .contents
                    .of(placement, head)
                    .await?
                    .placed
                    .iter()
                    .any(|object| object.namespace == namespace)
            {
                continue;
            }
            let content = cached.record()?;
            if !content.is_for(placement)
                || !self
                    .contents
                    .of(placement, head)
                    .await?
                    .placed
                    .iter()
                    .any(|object| content.selects(object))
            {
                continue;
            }
            let is_current = |newest: &Arc<Cached<OverrideSnapshot>>| {
                newest.record().is_ok_and(|newest| newest.content.hash == content.hash)
            };
            match self.newest(key).filter(is_current) {
                Some(snapshot) => found.push(snapshot),
                None => return Ok(Err(Unsnapshotted(key.clone()))),
            }
        }
        found.sort_unstable_by(|a, b| a.meta.key.cmp(&b.meta.key));
        Ok(Ok(Applicable(found)))
    }
}
