//! The loop that keeps a placement's newest snapshots equal to what it asks for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::api::placement::{ClusterResourceSnapshot, ObjectRef, PlacementSpec};
use hub_core::records::{latest_revision, load_revision};
use hub_core::{Error, Key, Meta, Next, Queue, Reconciler, Refusal, Result, selector};
use parking_lot::Mutex;

use crate::debounce::Debounce;
use crate::selection::{Bodies, Selector};
use crate::{Caches, FINALIZER, Outlook, Selecting};

pub struct Snapshotter {
    caches: Arc<Caches>,
    selector: Arc<Selector>,
    quiet: Duration,
    status: Queue,
    memories: Mutex<HashMap<Key, Arc<tokio::sync::Mutex<Memory>>>>,
}

/// What is kept for one placement between passes. All of it can be read again from the hub.
#[derive(Default)]
struct Memory {
    bodies: Bodies,
    debounce: Debounce,
    newest: Option<Frozen>,
}

/// A revision on the hub.
struct Frozen {
    head: Meta,
    objects: Arc<[ObjectRef]>,
}

impl Reconciler for Snapshotter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(placement) = self.caches.placements.get(key).filter(|placement| !placement.meta.deleting)
        else {
            self.memories.lock().remove(key);
            self.caches.outlooks.lock().remove(key);
            self.selector.forget(key);
            return Ok(Next::Idle);
        };
        let meta = self.caches.placements.add_finalizers(&placement.meta, &[FINALIZER]).await?;
        let memory = self.memories.lock().entry(key.clone()).or_default().clone();
        let mut memory = memory.lock().await;

        let (state, result) = match self.freeze(&meta, &placement.record()?.spec, &mut memory).await {
            Ok((state, next)) => (state, Ok(next)),
            Err(error) if error.is_race() => return Err(error),
            Err(error) => match error.refusal() {
                Some(refusal) => (Selecting::Refused(refusal), Ok(Next::Idle)),
                None => (Selecting::Unsure(error.to_string()), Err(error)),
            },
        };
        if let Err(error) = self.recall_newest(key, &mut memory).await
            && error.refusal().is_none()
        {
            return Err(error);
        }
        let revision =
            memory.newest.as_ref().map(|newest| (newest.head.key.name.clone(), newest.objects.clone()));
        let outlook = Outlook { subject: (meta.uid, meta.generation), state, revision };
        self.caches.outlooks.lock().insert(key.clone(), Arc::new(outlook));
        self.status.add(key.clone());
        result
    }
}

impl Snapshotter {
    pub fn new(caches: Arc<Caches>, selector: Arc<Selector>, quiet: Duration, status: Queue) -> Self {
        Self { caches, selector, quiet, status, memories: Mutex::default() }
    }

    async fn freeze(
        &self,
        placement: &Meta,
        spec: &PlacementSpec,
        memory: &mut Memory,
    ) -> Result<(Selecting, Next)> {
        check(spec)?;
        let selection =
            self.selector.select(&placement.key, &spec.resource_selectors, &mut memory.bodies).await?;
        let parts = self.caches.revisions.children_of(&placement.key);
        let newest = latest_revision(&parts)?;
        let head = match newest.filter(|head| self.caches.is_sound(&placement.key, head)) {
            Some(head) if head.record()?.head_hash.as_ref() == Some(&selection.hash) => head.meta.clone(),
            usable => {
                // The policy waits too: its new clusters must not get the objects that the same edit dropped.
                if usable.is_some()
                    && let Some(wait) = memory.debounce.wait(&selection.hash, self.quiet, Instant::now())
                {
                    return Ok((Selecting::Collecting, Next::After(wait)));
                }
                match self.recall_newest(&placement.key, memory).await {
                    Err(error) if error.refusal().is_none() => return Err(error),
                    // A damaged snapshot must not keep its replacement from being written.
                    _ => {}
                }
                if let Some(previous) = &memory.newest {
                    self.selector.confirm_dropped(&previous.objects, &selection).await?;
                }
                self.caches.write_revision(placement, &selection).await?
            }
        };
        memory.debounce.settle();
        memory.newest = Some(Frozen {
            head,
            objects: selection.objects.iter().map(|body| body.object.clone()).collect(),
        });
        self.caches.write_policy(placement, &spec.policy).await?;
        Ok((Selecting::Frozen { note: selection.note }, Next::Idle))
    }

    /// Learns which objects the newest revision has, unless that is known.
    async fn recall_newest(&self, placement: &Key, memory: &mut Memory) -> Result<()> {
        let parts = self.caches.revisions.children_of(placement);
        let Some(head) = latest_revision(&parts)? else { return Ok(()) };
        if memory.newest.as_ref().is_none_or(|known| known.head.uid != head.meta.uid) {
            let snapshots = self.selector.client().of::<ClusterResourceSnapshot>();
            let objects =
                load_revision(&snapshots, &head.meta.key).await?.iter().map(ObjectRef::of).collect();
            memory.newest = Some(Frozen { head: head.meta.clone(), objects });
        }
        Ok(())
    }
}

/// What the CRD cannot refuse by itself.
fn check(spec: &PlacementSpec) -> Result<(), Error> {
    let unserved = spec.unserved_settings();
    if !unserved.is_empty() {
        let message = format!("this version of fleethub does not support {}", unserved.join("; "));
        return Err(Refusal::new("UnsupportedField", message).into());
    }
    for term in spec.policy.terms() {
        selector::compile(term.label_selector.as_ref())
            .map_err(|why| Refusal::new("InvalidPolicy", format!("in policy.affinity, {why}")))?;
    }
    Ok(())
}
