//! Writes the status of works, apart from applying them, so that a hub that hangs holds up no repair.

use std::collections::HashMap;
use std::sync::Arc;

use hub_core::api::work::APPLIED;
use hub_core::{Cache, Key, Meta, Next, Queue, Reconciler, Result, Runtime, Timestamp, conditions};
use parking_lot::Mutex;

use super::StoredWork;
use super::status::{self, Finding};

pub struct Outbox {
    works: Cache<StoredWork>,
    queue: Queue,
    /// The latest finding on each work that the hub does not have yet, with the work as it was found.
    unsent: Mutex<HashMap<Key, Arc<(Meta, Finding)>>>,
}

impl Outbox {
    pub fn start(runtime: &mut Runtime, works: &Cache<StoredWork>) -> Arc<Self> {
        let queue = runtime.queue("work-status");
        let outbox = Arc::new(Self { works: works.clone(), queue: queue.clone(), unsent: Mutex::default() });
        runtime.control(queue, works, outbox.clone());
        outbox
    }

    pub fn send(&self, work: &Meta, finding: Finding) {
        self.unsent.lock().insert(work.key.clone(), Arc::new((work.clone(), finding)));
        self.queue.add(work.key.clone());
    }
}

impl Reconciler for Outbox {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(letter) = self.unsent.lock().get(key).cloned() else { return Ok(Next::Idle) };
        let (seen, finding) = &*letter;
        if let Some(work) = self.works.get(key)
            && (&work.meta.uid, work.meta.generation) == (&seen.uid, seen.generation)
        {
            let stored = &work.record()?.status;
            let fresh = status::of(finding, stored, seen.generation, Timestamp::now());
            self.works.update_status(&work.meta, stored, &fresh).await?;
            if let Some(applied) = conditions::find(&fresh.conditions, APPLIED)
                && !applied.is_true()
                && !stored.conditions.contains(applied)
            {
                tracing::warn!(work = %key, why = applied.message, "a work is not applied");
            }
        }
        self.unsent.lock().retain(|_, unsent| !Arc::ptr_eq(unsent, &letter));
        Ok(Next::Idle)
    }
}
