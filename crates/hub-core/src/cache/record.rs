//! What a cache keeps of one object, and how that changes.

use std::sync::Arc;

use crate::{Key, Meta, Object, Refusal};

/// What a controller keeps of each object of a kind: only what its decisions read.
pub trait Record: Sized + PartialEq + Send + Sync + 'static {
    fn read(object: &Object) -> Result<Self, Refusal>;

    /// The key to index the object under. It comes from the metadata, so that an object whose body cannot
    /// be read is still found.
    fn parent(_object: &Object) -> Option<Key> {
        None
    }

    /// The cluster to index the object under.
    fn cluster(&self) -> Option<&str> {
        None
    }
}

/// For kinds where existence and finalizers are all that matters.
impl Record for () {
    fn read(_: &Object) -> Result<Self, Refusal> {
        Ok(())
    }
}

/// One object in a cache.
#[derive(Debug)]
pub struct Cached<R> {
    pub meta: Meta,
    /// Siblings in a cache share one copy.
    pub parent: Option<Arc<Key>>,
    pub(super) record: Result<R, Box<Refusal>>,
}

impl<R: Record> Cached<R> {
    pub fn read(object: &Object) -> Self {
        Self {
            meta: object.to_meta(),
            parent: R::parent(object).map(Arc::new),
            record: R::read(object).map_err(Box::new),
        }
    }

    /// Fails for an object that exists but cannot be read, which must never pass for an absent one.
    pub fn record(&self) -> Result<&R, Refusal> {
        self.record.as_ref().map_err(|refusal| (**refusal).clone())
    }
}

/// An object before and after it changed. None means that it did not exist.
pub struct Change<R> {
    pub key: Key,
    pub old: Option<Arc<Cached<R>>>,
    pub new: Option<Arc<Cached<R>>>,
}

impl<R: Record> Change<R> {
    /// Both states, as far as they exist.
    pub fn sides(&self) -> impl Iterator<Item = &Cached<R>> {
        self.old.iter().chain(&self.new).map(Arc::as_ref)
    }

    /// Whether `view` of the record changed, or the object came, went or started to go.
    pub fn affects<'a, V: PartialEq>(&'a self, view: impl Fn(&'a R) -> V) -> bool {
        let side = |cached: &'a Option<Arc<Cached<R>>>| {
            let cached = cached.as_ref()?;
            Some((
                &cached.meta.uid,
                cached.meta.deleting,
                &cached.parent,
                cached.record.as_ref().ok().map(&view),
            ))
        };
        side(&self.old) != side(&self.new)
    }
}
