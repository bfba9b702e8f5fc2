//! Finds a cache's objects by something other than their key.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet, hash_map};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Cached;

pub(super) struct Index<K, R>(HashMap<K, HashSet<ByAddress<R>>>);

impl<K: Eq + Hash, R> Index<K, R> {
    pub fn new() -> Self {
        Self(HashMap::new())
    }

    pub fn under<Q: Eq + Hash + ?Sized>(&self, term: &Q) -> impl Iterator<Item = &Arc<Cached<R>>>
    where
        K: Borrow<Q>,
    {
        self.0.get(term).into_iter().flatten().map(|found| &found.0)
    }

    pub fn count(&self, term: &K) -> usize {
        self.0.get(term).map_or(0, HashSet::len)
    }

    /// The index's own copy of a term.
    pub fn known(&self, term: &K) -> Option<&K> {
        Some(self.0.get_key_value(term)?.0)
    }

    pub fn add(&mut self, term: Option<K>, cached: &Arc<Cached<R>>) {
        if let Some(term) = term {
            self.0.entry(term).or_default().insert(ByAddress(cached.clone()));
        }
    }

    pub fn remove(&mut self, term: Option<K>, cached: &Arc<Cached<R>>) {
        if let Some(hash_map::Entry::Occupied(mut found)) = term.map(|term| self.0.entry(term)) {
            found.get_mut().remove(&ByAddress(cached.clone()));
            if found.get().is_empty() {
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
