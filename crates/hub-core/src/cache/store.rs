//! The state of a cache, as a pure function of watch events and of the answers to our own requests.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::index::Index;
use super::{Cached, Change, Record};
use crate::Key;

pub(super) struct Store<R> {
    entries: HashSet<Entry<R>>,
    by_parent: Index<Arc<Key>, R>,
    by_cluster: Index<Box<str>, R>,
    /// Counts lists. An entry that the latest complete list did not touch has vanished.
    epoch: u64,
    /// The newest resourceVersion that the watch has delivered since the last list began.
    watched_up_to: u64,
    /// While a list is under way: whether an attempt at it has failed.
    listing: Option<bool>,
}

/// Found by its object's key. A map would keep a second copy of that, which is most of an entry's size.
struct Entry<R> {
    cached: Arc<Cached<R>>,
    epoch: u64,
}

impl<R> Borrow<Key> for Entry<R> {
    fn borrow(&self) -> &Key {
        &self.cached.meta.key
    }
}

impl<R> Hash for Entry<R> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.cached.meta.key.hash(state);
    }
}

impl<R> PartialEq for Entry<R> {
    fn eq(&self, other: &Self) -> bool {
        self.cached.meta.key == other.cached.meta.key
    }
}

impl<R> Eq for Entry<R> {}

impl<R: Record> Store<R> {
    pub fn new() -> Self {
        let (by_parent, by_cluster) = (Index::new(), Index::new());
        Self { entries: HashSet::new(), by_parent, by_cluster, epoch: 0, watched_up_to: 0, listing: None }
    }

    pub fn get(&self, key: &Key) -> Option<&Arc<Cached<R>>> {
        self.entries.get(key).map(|entry| &entry.cached)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Cached<R>>> {
        self.entries.iter().map(|entry| &entry.cached)
    }

    pub fn children_of(&self, parent: &Key) -> impl Iterator<Item = &Arc<Cached<R>>> {
        self.by_parent.under(parent)
    }

    pub fn count_children(&self, parent: &Key) -> usize {
        self.by_parent.count(parent)
    }

    pub fn on_cluster(&self, cluster: &str) -> impl Iterator<Item = &Arc<Cached<R>>> {
        self.by_cluster.under(cluster)
    }

    pub fn note_failure(&mut self) {
        self.listing = self.listing.map(|_| true);
    }

    pub fn has_failed_to_list(&self) -> bool {
        self.listing == Some(true)
    }

    pub fn begin_list(&mut self) {
        self.listing.get_or_insert(false);
        self.epoch += 1;
        // A restored server counts from an earlier point again.
        self.watched_up_to = 0;
    }

    pub fn listed(&mut self, cached: Cached<R>) -> Option<Change<R>> {
        if let Some(held) = self.get(&cached.meta.key).filter(|held| held.meta == cached.meta).cloned() {
            self.entries.replace(Entry { cached: held, epoch: self.epoch });
            return None;
        }
        self.put(cached)
    }

    /// Drops what the list no longer had. A watch sends no event for those.
    pub fn end_list(&mut self) -> Vec<Change<R>> {
        self.listing = None;
        let unseen = self.entries.iter().filter(|entry| entry.epoch != self.epoch);
        let vanished: Vec<Key> = unseen.map(|entry| entry.cached.meta.key.clone()).collect();
        vanished.iter().filter_map(|key| self.remove(key)).collect()
    }

    pub fn watched(&mut self, cached: Cached<R>) -> Option<Change<R>> {
        self.watched_up_to =
            self.watched_up_to.max(number(&cached.meta.resource_version).unwrap_or_default());
        self.put(cached)
    }

    pub fn watched_deletion(&mut self, key: &Key, resource_version: &str) -> Option<Change<R>> {
        let deleted_at = number(resource_version);
        self.watched_up_to = self.watched_up_to.max(deleted_at.unwrap_or_default());
        let recreated = self.version_of(key).zip(deleted_at).is_some_and(|(held, deleted)| held > deleted);
        if recreated { None } else { self.remove(key) }
    }

    /// Takes in the answer to a request, unless the watch is past it: the object may be gone by now.
    pub fn answered(&mut self, cached: Cached<R>) -> Option<Change<R>> {
        let ahead = number(&cached.meta.resource_version).is_some_and(|version| version > self.watched_up_to);
        if ahead { self.put(cached) } else { None }
    }

    /// Drops an object that the server reported missing, unless a newer one has arrived meanwhile.
    pub fn answered_missing(&mut self, key: &Key, uid: &str) -> Option<Change<R>> {
        if self.get(key).is_some_and(|held| &*held.meta.uid == uid) { self.remove(key) } else { None }
    }

    /// Whether this version, or a later one, is held already, so that reading the object can be saved.
    pub fn has_seen(&self, key: &Key, resource_version: &str) -> bool {
        self.version_of(key).zip(number(resource_version)).is_some_and(|(held, offered)| held >= offered)
    }

    /// The version held, if it can be compared with new ones.
    fn version_of(&self, key: &Key) -> Option<u64> {
        let entry = self.entries.get(key).filter(|entry| entry.epoch == self.epoch)?;
        number(&entry.cached.meta.resource_version)
    }

    fn put(&mut self, mut cached: Cached<R>) -> Option<Change<R>> {
        let key = cached.meta.key.clone();
        if self.has_seen(&key, &cached.meta.resource_version) {
            return None;
        }
        let old = self.remove(&key).and_then(|change| change.old);
        cached.parent = cached.parent.map(|parent| self.by_parent.known(&parent).cloned().unwrap_or(parent));
        let new = Arc::new(cached);
        self.by_parent.add(new.parent.clone(), &new);
        self.by_cluster.add(cluster_of(&new), &new);
        self.entries.insert(Entry { cached: new.clone(), epoch: self.epoch });
        Some(Change { key, old, new: Some(new) })
    }

    fn remove(&mut self, key: &Key) -> Option<Change<R>> {
        let old = self.entries.take(key)?.cached;
        self.by_parent.remove(old.parent.clone(), &old);
        self.by_cluster.remove(cluster_of(&old), &old);
        Some(Change { key: key.clone(), old: Some(old), new: None })
    }
}

fn cluster_of<R: Record>(cached: &Cached<R>) -> Option<Box<str>> {
    cached.record.as_ref().ok()?.cluster().map(Box::from)
}

/// An aggregated API may use other versions than numbers. Its objects are then taken as they come.
fn number(resource_version: &str) -> Option<u64> {
    resource_version.parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{Object, Refusal};

    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Sample {
        size: u8,
    }

    impl Record for Sample {
        fn read(object: &Object) -> Result<Self, Refusal> {
            object.parse()
        }

        fn parent(object: &Object) -> Option<Key> {
            object.label("parent").map(Key::named)
        }
    }

    fn sample(name: &str, version: u64, parent: &str, size: Value) -> Cached<Sample> {
        let metadata = json!({"name": name, "uid": name, "resourceVersion": version.to_string(), "labels": {"parent": parent}});
        Cached::read(&serde_json::from_value(json!({"metadata": metadata, "size": size})).unwrap())
    }

    fn a(version: u64) -> Cached<Sample> {
        sample("a", version, "p", json!(1))
    }

    fn held(store: &Store<Sample>) -> Option<u64> {
        number(&store.get(&Key::named("a"))?.meta.resource_version)
    }

    #[test]
    fn a_relist_reports_only_what_changed_or_vanished_and_only_when_complete() {
        let mut store = Store::new();
        store.watched(a(1));
        store.watched(sample("b", 2, "p", json!(1)));
        store.begin_list();
        assert!(store.listed(a(1)).is_none());
        assert_eq!(store.all().count(), 2);
        let vanished = store.end_list();
        assert!(matches!(&vanished[..], [Change { key, new: None, .. }] if &*key.name == "b"));
        assert_eq!(store.children_of(&Key::named("p")).count(), 1);
    }

    #[test]
    fn an_unreadable_object_is_still_there_and_still_indexed() {
        let mut store = Store::new();
        store.watched(sample("a", 1, "p", json!("huge")));
        let children: Vec<_> = store.children_of(&Key::named("p")).collect();
        assert!(matches!(&children[..], [only] if only.record().is_err()));
    }

    #[test]
    fn a_new_parent_takes_the_object_from_the_old_one() {
        let mut store = Store::new();
        store.watched(a(1));
        store.watched(sample("a", 2, "q", json!(1)));
        assert_eq!(store.children_of(&Key::named("p")).count(), 0);
        assert_eq!(store.children_of(&Key::named("q")).count(), 1);
    }

    #[test]
    fn our_own_write_is_not_undone_by_a_late_watch() {
        let mut store = Store::new();
        store.answered(a(5));
        assert!(store.watched(a(3)).is_none());
        assert!(store.watched_deletion(&Key::named("a"), "4").is_none());
        assert_eq!(held(&store), Some(5));
    }

    #[test]
    fn a_late_answer_does_not_revive_a_deleted_object() {
        let mut store = Store::new();
        store.watched(a(5));
        store.watched_deletion(&Key::named("a"), "6");
        assert!(store.answered(a(5)).is_none());
        assert_eq!(held(&store), None);
    }

    #[test]
    fn a_write_during_a_list_outlives_the_list() {
        let mut store = Store::new();
        store.begin_list();
        store.answered(a(9));
        store.listed(a(3));
        store.end_list();
        assert_eq!(held(&store), Some(9));
    }

    #[test]
    fn a_failed_list_shows_until_one_is_complete() {
        let mut store = Store::<()>::new();
        store.note_failure();
        assert!(!store.has_failed_to_list());
        store.begin_list();
        store.note_failure();
        store.begin_list();
        assert!(store.has_failed_to_list());
        store.end_list();
        assert!(!store.has_failed_to_list());
    }

    #[test]
    fn a_list_from_a_restored_server_wins_over_higher_versions() {
        let mut store = Store::new();
        store.watched(a(900));
        store.begin_list();
        store.listed(a(3));
        store.end_list();
        store.answered(a(4));
        assert_eq!(held(&store), Some(4));
    }
}
