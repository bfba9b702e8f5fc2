//! Caches of small records, kept current by a watch and by our own writes.

mod index;
mod record;
mod store;
mod watch;

use std::sync::Arc;

use futures::future::join_all;
use kube_runtime::watcher::Event;
use parking_lot::RwLock;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch::Sender;

pub use record::{Cached, Change, Record};
use store::Store;
pub use watch::follow;

use crate::conditions::{self, Condition};
use crate::{Collection, Error, Key, Meta, Object, Result, Scope, Timestamp};

/// Whether a cache can be trusted to be complete.
#[derive(Clone, Debug, PartialEq)]
pub enum Freshness {
    /// The first list is under way.
    Listing,
    /// No list has succeeded yet, for this reason.
    Failing(String),
    /// A whole list has arrived.
    Synced,
}

type Listener<R> = Box<dyn Fn(&Change<R>) + Send + Sync>;

/// The records of one kind. Clones share them.
///
/// Writes made through the cache show in it at once, so a controller never decides on a state that lacks
/// its own last step.
pub struct Cache<R>(Arc<Shared<R>>);

struct Shared<R> {
    live: Collection,
    scope: Scope,
    /// One for each of the collection's kinds, since each has a watch of its own.
    stores: Vec<RwLock<Store<R>>>,
    listeners: RwLock<Vec<Listener<R>>>,
    freshness: Sender<Vec<Freshness>>,
}

impl<R> Clone for Cache<R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<R: Record> Cache<R> {
    /// An empty cache. [`Self::run`] fills it.
    pub fn new(live: Collection, scope: Scope) -> Self {
        let (stores, freshness) =
            live.sides().iter().map(|_| (RwLock::new(Store::new()), Freshness::Listing)).unzip();
        Self(Arc::new(Shared {
            live,
            scope,
            stores,
            listeners: RwLock::default(),
            freshness: Sender::new(freshness),
        }))
    }

    /// Keeps the cache current until the future is dropped.
    pub async fn run(self) {
        let (cache, sides) = (&self, self.0.live.sides());
        let watch = |(side, live)| follow(live, &cache.0.scope, move |event| cache.observe(side, event));
        join_all(sides.iter().enumerate().map(watch)).await;
    }

    pub fn freshness(&self) -> Freshness {
        let sides = self.0.freshness.borrow();
        sides.iter().find(|side| **side != Freshness::Synced).cloned().unwrap_or(Freshness::Synced)
    }

    /// Whether it had synced, and now fails to list again.
    pub fn is_stale(&self) -> bool {
        self.freshness() == Freshness::Synced
            && self.0.stores.iter().any(|store| store.read().has_failed_to_list())
    }

    /// Waits until the first list has succeeded or failed.
    pub async fn attempted(&self) {
        // The sender lives as long as `self`.
        let _ = self.0.freshness.subscribe().wait_for(|sides| !sides.contains(&Freshness::Listing)).await;
    }

    /// Waits until a whole list has arrived.
    pub async fn synced(&self) {
        let _ = self
            .0
            .freshness
            .subscribe()
            .wait_for(|sides| sides.iter().all(|side| *side == Freshness::Synced))
            .await;
    }

    /// Calls `listener` after each change, our own writes included.
    pub fn on_change(&self, listener: impl Fn(&Change<R>) + Send + Sync + 'static) {
        self.0.listeners.write().push(Box::new(listener));
    }

    pub fn get(&self, key: &Key) -> Option<Arc<Cached<R>>> {
        self.store_of(key).read().get(key).cloned()
    }

    /// All objects, in no order.
    pub fn all(&self) -> Vec<Arc<Cached<R>>> {
        self.gather(|store, found| found.extend(store.all().cloned()))
    }

    /// The objects whose [`Record::parent`] is `parent`, in no order.
    pub fn children_of(&self, parent: &Key) -> Vec<Arc<Cached<R>>> {
        self.gather(|store, found| found.extend(store.children_of(parent).cloned()))
    }

    pub fn count_children(&self, parent: &Key) -> usize {
        self.0.stores.iter().map(|store| store.read().count_children(parent)).sum()
    }

    /// The objects whose [`Record::cluster`] is `cluster`, in no order.
    pub fn on_cluster(&self, cluster: &str) -> Vec<Arc<Cached<R>>> {
        self.gather(|store, found| found.extend(store.on_cluster(cluster).cloned()))
    }

    /// The same objects on the server.
    pub fn live(&self) -> &Collection {
        &self.0.live
    }

    /// Reads an object from the server, and lets the cache learn from the answer.
    pub async fn refresh(&self, key: &Key) -> Result<Option<Cached<R>>> {
        let held = self.get(key);
        let object = self.0.live.get(key).await?;
        match (&object, held) {
            (Some(object), _) => drop(self.learn(object)),
            (None, Some(held)) => self.forget(&held.meta),
            (None, None) => {}
        }
        Ok(object.as_ref().map(Cached::read))
    }

    /// Fails unless the server still has this very object, at the generation that was seen.
    pub async fn confirm(&self, seen: &Meta) -> Result<()> {
        let state = |meta: &Meta| (meta.uid.clone(), meta.generation, meta.deleting);
        if self.refresh(&seen.key).await?.is_some_and(|live| state(&live.meta) == state(seen)) {
            return Ok(());
        }
        Err(Error::NotYet(format!("{} {} has changed", self.0.live.kind_of(&seen.key).kind, seen.key)))
    }

    pub async fn create(&self, namespace: Option<&str>, object: &impl Serialize) -> Result<Meta> {
        Ok(self.learn(&self.0.live.create(namespace, object).await?))
    }

    /// See [`Collection::merge`].
    pub async fn merge(&self, seen: &Meta, patch: Value) -> Result<Meta> {
        Ok(self.learn(&self.0.live.merge(seen, patch).await?))
    }

    /// See [`Collection::set_fields`].
    pub async fn set_fields(&self, seen: &Meta, fields: Vec<(String, Value)>) -> Result<Meta> {
        Ok(self.learn(&self.0.live.set_fields(seen, fields).await?))
    }

    /// Replaces the status with `fresh`, unless that is what it is already.
    pub async fn update_status<S: Serialize + PartialEq>(
        &self,
        seen: &Meta,
        stored: &S,
        fresh: &S,
    ) -> Result<Meta> {
        if stored == fresh {
            return Ok(seen.clone());
        }
        Ok(self.learn(&self.0.live.replace_status(seen, fresh).await?))
    }

    /// Changes some fields of a status that has other writers too.
    pub async fn merge_status(&self, seen: &Meta, fields: Value) -> Result<Meta> {
        Ok(self.learn(&self.0.live.merge_into(seen, "status", json!({"status": fields})).await?))
    }

    /// Sets one condition among the `stored` ones, which have other writers too, unless it is set already.
    pub async fn set_condition(&self, seen: &Meta, stored: &[Condition], fresh: Condition) -> Result<Meta> {
        let mut all = stored.to_vec();
        if !conditions::set(&mut all, fresh, Timestamp::now()) {
            return Ok(seen.clone());
        }
        self.merge_status(seen, json!({"conditions": all})).await
    }

    /// See [`Collection::delete`].
    pub async fn delete(&self, seen: &Meta) -> Result<()> {
        match self.0.live.delete(seen).await? {
            Some(lingering) => drop(self.learn(&lingering)),
            None => self.forget(seen),
        }
        Ok(())
    }

    /// Adds those of the finalizers that are missing, and returns the metadata to go on with.
    pub async fn add_finalizers(&self, seen: &Meta, wanted: &[&str]) -> Result<Meta> {
        if wanted.iter().all(|finalizer| seen.has_finalizer(finalizer)) {
            return Ok(seen.clone());
        }
        let missing = wanted.iter().copied().filter(|finalizer| !seen.has_finalizer(finalizer));
        let finalizers: Vec<&str> = seen.finalizers.iter().map(String::as_str).chain(missing).collect();
        self.merge(seen, json!({"metadata": {"finalizers": finalizers}})).await
    }

    /// Removes those of the finalizers that are there. An object that is gone counts as success.
    pub async fn remove_finalizers(&self, seen: &Meta, released: &[&str]) -> Result<()> {
        let kept: Vec<&String> =
            seen.finalizers.iter().filter(|held| !released.contains(&held.as_str())).collect();
        if kept.len() == seen.finalizers.len() {
            return Ok(());
        }
        match self.merge(seen, json!({"metadata": {"finalizers": kept}})).await {
            Ok(_) if seen.deleting && kept.is_empty() => self.forget(seen),
            Ok(_) => {}
            Err(error) if error.is_not_found() => self.forget(seen),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Takes in an object that the server has just returned.
    pub fn learn(&self, object: &Object) -> Meta {
        let meta = object.to_meta();
        let store = self.store_of(&meta.key);
        if self.0.scope.contains(object) && !store.read().has_seen(&meta.key, &meta.resource_version) {
            let cached = self.read(object);
            self.change(store, |store| store.answered(cached));
        }
        meta
    }

    fn store_of(&self, key: &Key) -> &RwLock<Store<R>> {
        &self.0.stores[if key.namespace.is_some() { self.0.stores.len() - 1 } else { 0 }]
    }

    fn gather(&self, add: impl Fn(&Store<R>, &mut Vec<Arc<Cached<R>>>)) -> Vec<Arc<Cached<R>>> {
        let mut found = Vec::new();
        self.0.stores.iter().for_each(|store| add(&store.read(), &mut found));
        found
    }

    fn forget(&self, seen: &Meta) {
        self.change(self.store_of(&seen.key), |store| store.answered_missing(&seen.key, &seen.uid));
    }

    fn observe(&self, side: usize, event: Result<Event<Object>, Error>) {
        let store = &self.0.stores[side];
        match event {
            Ok(Event::Init) => store.write().begin_list(),
            Ok(Event::InitApply(object)) => {
                let cached = self.read(&object);
                self.change(store, |store| store.listed(cached));
            }
            Ok(Event::InitDone) => {
                self.change(store, Store::end_list);
                self.0.freshness.send_modify(|sides| sides[side] = Freshness::Synced);
            }
            Ok(Event::Apply(object)) => {
                let cached = self.read(&object);
                self.change(store, |store| store.watched(cached));
            }
            Ok(Event::Delete(object)) => {
                let meta = object.to_meta();
                self.change(store, |store| store.watched_deletion(&meta.key, &meta.resource_version));
            }
            Err(error) => {
                store.write().note_failure();
                self.0.freshness.send_modify(|sides| {
                    if sides[side] != Freshness::Synced {
                        sides[side] = Freshness::Failing(error.to_string());
                    }
                })
            }
        }
    }

    fn read(&self, object: &Object) -> Cached<R> {
        let cached = Cached::read(object);
        if let Err(error) = &cached.record {
            tracing::warn!(kind = self.0.live.kind().kind, %error, "object is unreadable");
        }
        cached
    }

    /// Listeners run after the lock is released, so they may read this cache.
    fn change<C: IntoIterator<Item = Change<R>>>(
        &self,
        store: &RwLock<Store<R>>,
        edit: impl FnOnce(&mut Store<R>) -> C,
    ) {
        let changes = edit(&mut store.write());
        for change in changes {
            self.0.listeners.read_recursive().iter().for_each(|listener| listener(&change));
        }
    }
}
