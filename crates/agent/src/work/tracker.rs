//! Watches what works have applied, so that drift and readiness are seen as they happen.
//!
//! There is one metadata watch for each kind in use, however many works there are. Nothing is kept of objects
//! that no work names.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hub_core::api::work::ResourceIdentifier;
use hub_core::{Client, Key, Object, Queue, Scope, follow};
use kube::core::ApiResource;
use kube_runtime::watcher::Event;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

/// What is known of one object, whichever works name it.
#[derive(Default)]
struct Tracked {
    works: HashSet<Key>,
    /// Counts the signs that the object may have changed.
    changes: u64,
    /// The resourceVersion that the agent last read or wrote.
    version: Box<str>,
    /// The object's fingerprint after the last apply by any work. Sharing it keeps two works that want
    /// different content from taking each other's write for drift.
    applied: Option<u64>,
}

impl Tracked {
    fn wake(&mut self, queue: &Queue) {
        self.changes += 1;
        self.works.iter().for_each(|work| queue.add(work.clone()));
    }
}

/// By API group and plural.
type Kinds = HashMap<(String, String), Kind>;

#[derive(Default)]
struct Kind {
    objects: HashMap<Key, Tracked>,
    watch: Option<AbortOnDropHandle<()>>,
}

pub struct Tracker {
    member: Client,
    queue: Queue,
    kinds: Arc<Mutex<Kinds>>,
}

impl Tracker {
    /// `queue` gets the key of each work whose objects change.
    pub fn new(member: Client, queue: Queue) -> Self {
        Self { member, queue, kinds: Arc::default() }
    }

    /// Follows an object for `work`. The result moves on whenever the object may have changed.
    pub fn track(&self, work: &Key, kind: &ApiResource, id: &ResourceIdentifier) -> u64 {
        let mut kinds = self.kinds.lock();
        let entry = kinds.entry(kind_of(id)).or_default();
        entry.watch.get_or_insert_with(|| self.watch(kind));
        let tracked = entry.objects.entry(key_of(id)).or_default();
        tracked.works.insert(work.clone());
        tracked.changes
    }

    /// Stops following, for `work`, each object that `keep` does not name.
    pub fn untrack(&self, work: &Key, keep: &HashSet<ResourceIdentifier>) {
        let keep: HashSet<_> = keep.iter().map(|id| (kind_of(id), key_of(id))).collect();
        self.kinds.lock().retain(|kind, Kind { objects, .. }| {
            objects.retain(|key, tracked| {
                if tracked.works.contains(work) && !keep.contains(&(kind.clone(), key.clone())) {
                    tracked.works.remove(work);
                    // The content may be this work's, so those that remain apply theirs again.
                    tracked.applied = None;
                    tracked.wake(&self.queue);
                }
                !tracked.works.is_empty()
            });
            !objects.is_empty()
        });
    }

    /// Notes the version that the agent has in hand, so that its echo on the watch is not news.
    pub fn saw(&self, id: &ResourceIdentifier, version: &str) {
        self.with(id, |tracked| {
            // To the other works that name the object, it is news.
            if *std::mem::replace(&mut tracked.version, version.into()) != *version && tracked.works.len() > 1
            {
                tracked.wake(&self.queue);
            }
        });
    }

    pub fn applied(&self, id: &ResourceIdentifier, fingerprint: u64) {
        self.with(id, |tracked| tracked.applied = Some(fingerprint));
    }

    /// Whether the object is as the last apply left it.
    pub fn is_as_applied(&self, id: &ResourceIdentifier, fingerprint: u64) -> bool {
        self.with(id, |tracked| tracked.applied == Some(fingerprint)).unwrap_or(false)
    }

    fn with<T>(&self, id: &ResourceIdentifier, edit: impl FnOnce(&mut Tracked) -> T) -> Option<T> {
        self.kinds.lock().get_mut(&kind_of(id))?.objects.get_mut(&key_of(id)).map(edit)
    }

    fn watch(&self, kind: &ApiResource) -> AbortOnDropHandle<()> {
        let objects = self.member.collection(kind.clone()).metadata_only();
        let (kinds, queue, name) =
            (Arc::downgrade(&self.kinds), self.queue.clone(), (kind.group.clone(), kind.plural.clone()));
        let handle = move |event: hub_core::Result<Event<Object>>| {
            let Some(kinds) = kinds.upgrade() else { return };
            let mut kinds = kinds.lock();
            let Some(kind) = kinds.get_mut(&name) else { return };
            match event {
                Ok(Event::Apply(object)) => {
                    let changed = |tracked: &&mut Tracked| {
                        object.metadata.resource_version.as_deref() != Some(&tracked.version)
                    };
                    kind.objects
                        .get_mut(&object.key())
                        .filter(changed)
                        .into_iter()
                        .for_each(|tracked| tracked.wake(&queue));
                }
                Ok(Event::Delete(object)) => {
                    kind.objects.get_mut(&object.key()).into_iter().for_each(|tracked| tracked.wake(&queue))
                }
                // Anything may have happened while there was no watch.
                Ok(Event::InitDone) => kind.objects.values_mut().for_each(|tracked| tracked.wake(&queue)),
                // This version is no longer served. The next work to name the kind starts a new watch.
                Err(error) if error.is_not_found() => kind.watch = None,
                Ok(Event::Init | Event::InitApply(_)) | Err(_) => {}
            }
        };
        AbortOnDropHandle::new(tokio::spawn(async move { follow(&objects, &Scope::default(), handle).await }))
    }
}

fn kind_of(id: &ResourceIdentifier) -> (String, String) {
    (id.group.clone(), id.resource.clone())
}

pub fn key_of(id: &ResourceIdentifier) -> Key {
    Key::within(&id.namespace, &id.name)
}
