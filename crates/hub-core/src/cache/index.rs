//! Finds a cache's objects by something other than their key.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet, hash_map};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Cached;

pub(super) struct Index<K, R>(HashMap<K, Group<R>>);

/// Most parents have one child, for which a set would take several times the room.
enum Group<R> {
    One(Arc<Cached<R>>),
    #[expect(clippy::box_collection, reason = "it keeps the other variant small")]
    Many(Box<HashSet<ByAddress<R>>>),
}

impl<K: Eq + Hash, R> Index<K, R> {
    pub fn new() -> Self {
        Self(HashMap::new())
    }

    pub fn under<Q: Eq + Hash + ?Sized>(&self, term: &Q) -> impl Iterator<Item = &Arc<Cached<R>>>
    where
        K: Borrow<Q>,
    {
        let (one, many) = match self.0.get(term) {
            None => (None, None),
            Some(Group::One(only)) => (Some(only), None),
            Some(Group::Many(all)) => (None, Some(all.iter().map(|found| &found.0))),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    pub fn count<Q: Eq + Hash + ?Sized>(&self, term: &Q) -> usize
    where
        K: Borrow<Q>,
    {
        match self.0.get(term) {
            None => 0,
            Some(Group::One(_)) => 1,
            Some(Group::Many(all)) => all.len(),
        }
    }

    /// The index's own copy of a term.
    pub fn known(&self, term: &K) -> Option<&K> {
        Some(self.0.get_key_value(term)?.0)
    }

    pub fn add(&mut self, term: Option<K>, cached: &Arc<Cached<R>>) {
        let Some(term) = term else { return };
        let join = |group: &mut Group<R>| match group {
            Group::One(first) => {
                *group = Group::Many(Box::new([first.clone(), cached.clone()].map(ByAddress).into()));
            }
            Group::Many(all) => drop(all.insert(ByAddress(cached.clone()))),
        };
        self.0.entry(term).and_modify(join).or_insert_with(|| Group::One(cached.clone()));
    }

    pub fn remove(&mut self, term: Option<K>, cached: &Arc<Cached<R>>) {
        if let Some(hash_map::Entry::Occupied(mut found)) = term.map(|term| self.0.entry(term)) {
            let was_last = match found.get_mut() {
                Group::One(only) => Arc::ptr_eq(only, cached),
                Group::Many(all) => all.remove(&ByAddress(cached.clone())) && all.is_empty(),
            };
            if was_last {
                found.remove();
            }
        }
    }
}

/// A quarter of a key's size, and it leads to the object without another lookup.
struct ByAddress<R>(Arc<Cached<R>>);

impl<R> Hash for ByAddress<R> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl<R> PartialEq for ByAddress<R> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<R> Eq for ByAddress<R> {}
