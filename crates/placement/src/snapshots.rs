//! The loop that keeps a placement's newest snapshots equal to what it asks for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::api::placement::{ClusterResourceSnapshot, ObjectRef, ROLLBACK_ANNOTATION};
use hub_core::records::{Placement, Revision, latest_revision, load_revision};
use hub_core::{Key, Meta, Next, Queue, Reconciler, Refusal, Result};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::debounce::Debounce;
use crate::selection::{Bodies, Body, Selection, Selector};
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

        let (state, result) = match self.freeze(&meta, &placement.record()?.asked, &mut memory).await {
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
        asked: &Placement,
        memory: &mut Memory,
    ) -> Result<(Selecting, Next)> {
        self.caches.check_status_copy(placement, &asked.spec)?;
        let selection = self.selector.select(&placement.key, &asked.spec, &mut memory.bodies).await?;
        let requests: Vec<_> =
            asked.pins.iter().filter(|(_, index)| index.is_none()).map(|(key, _)| key).collect();
        let rollback = asked.rollback.as_ref().filter(|rollback| rollback.from == selection.hash);
        if asked.rollback.is_some() && rollback.is_none() && selection.is_incomplete() {
            let why = selection.note.unwrap_or_default();
            return Ok((Selecting::Unsure(format!("the rollback stands, because {why}")), Next::Idle));
        }
        if !asked.is_staged() || !requests.is_empty() {
            // A run that waited for the debounce would ship what was there before.
            let quiet = if requests.is_empty() && rollback.is_none() { self.quiet } else { Duration::ZERO };
            let back_to = rollback.map(|rollback| rollback.to.as_str());
            // The policy waits too: its new clusters must not get the objects that the same edit dropped.
            if let Some(wait) = self.publish(placement, &selection, back_to, quiet, memory).await? {
                return Ok((Selecting::Collecting, Next::After(wait)));
            }
            let newest = memory.newest.as_ref().and_then(|newest| Revision::parse(&newest.head.key.name));
            let index = json!(newest.map(|revision| revision.index.to_string()));
            let mut answers: Map<_, _> =
                requests.into_iter().map(|key| (key.clone(), index.clone())).collect();
            if asked.rollback.is_some() && rollback.is_none() {
                answers.insert(ROLLBACK_ANNOTATION.to_owned(), Value::Null);
            }
            if !answers.is_empty() {
                self.caches
                    .placements
                    .merge(placement, json!({"metadata": {"annotations": answers}}))
                    .await?;
            }
        }
        self.caches.write_policy(placement, &asked.spec.policy).await?;
        let rolled_back = rollback.map(|_| "rolled back, until the objects on the hub change".to_owned());
        Ok((Selecting::Frozen { note: rolled_back.or(selection.note) }, Next::Idle))
    }

    /// Makes the selection the newest revision, or the earlier one with the hash `back_to`. Returns how long to
    /// wait, if it is too early for that.
    async fn publish(
        &self,
        placement: &Meta,
        selection: &Selection,
        back_to: Option<&str>,
        quiet: Duration,
        memory: &mut Memory,
    ) -> Result<Option<Duration>> {
        let (parts, hash) =
            (self.caches.revisions.children_of(&placement.key), back_to.unwrap_or(&selection.hash));
        let head = match latest_revision(&parts)?.filter(|head| self.caches.is_sound(&placement.key, head)) {
            Some(head) if head.record()?.head_hash.as_deref() == Some(hash) => head.meta.clone(),
            _ if back_to.is_some() => self.republish(placement, hash).await?,
            usable => {
                if usable.is_some()
                    && let Some(wait) = memory.debounce.wait(hash, quiet, Instant::now())
                {
                    return Ok(Some(wait));
                }
                match self.recall_newest(&placement.key, memory).await {
                    Err(error) if error.refusal().is_none() => return Err(error),
                    // A damaged snapshot must not keep its replacement from being written.
                    _ => {}
                }
                if let Some(previous) = &memory.newest {
                    self.selector.confirm_dropped(&previous.objects, selection).await?;
                }
                self.caches.write_revision(placement, &selection.objects).await?
            }
        };
        memory.debounce.settle();
        match back_to {
            Some(_) => self.recall_newest(&placement.key, memory).await?,
            None => {
                let objects = selection.objects.iter().map(|body| body.object.clone()).collect();
                memory.newest = Some(Frozen { head, objects });
            }
        }
        Ok(None)
    }

    /// Writes an earlier revision again, as the newest.
    async fn republish(&self, placement: &Meta, hash: &str) -> Result<Meta> {
        let index = self.caches.revision_with(&placement.key, hash).ok_or_else(|| {
            Refusal::new(
                "InvalidRollback",
                format!("no revision has the hash in the annotation {ROLLBACK_ANNOTATION}"),
            )
        })?;
        let head = placement.key.sibling(&Revision { placement: &placement.key.name, index }.head_name());
        let objects = self.load(&head).await?.iter().map(Body::new).collect::<Result<Vec<_>, _>>()?;
        self.caches.placements.confirm(placement).await?;
        self.caches.write_revision(placement, &objects).await
    }

    async fn load(&self, head: &Key) -> Result<Vec<Value>> {
        load_revision(&self.selector.client().twins::<ClusterResourceSnapshot>(), head).await
    }

    /// Learns which objects the newest revision has, unless that is known.
    async fn recall_newest(&self, placement: &Key, memory: &mut Memory) -> Result<()> {
        let parts = self.caches.revisions.children_of(placement);
        let Some(head) = latest_revision(&parts)? else { return Ok(()) };
        if memory.newest.as_ref().is_none_or(|known| known.head.uid != head.meta.uid) {
            let objects = self.load(&head.meta.key).await?.iter().map(ObjectRef::of).collect();
            memory.newest = Some(Frozen { head: head.meta.clone(), objects });
        }
        Ok(())
    }
}
