//! A cache that gives out nothing without a viewer who may list it.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::{StreamExt, TryStreamExt, stream};
use hub_core::{Cache, Cached, Freshness, Key, Record};
use kube::core::ApiResource;

use crate::access::Viewer;
use crate::pages::Failure;

const QUESTIONS_AT_ONCE: usize = 16;

pub struct Watched<R> {
    pub(super) cache: Cache<R>,
    pub(super) is_served: Arc<AtomicBool>,
}

/// What a viewer sees of a kind, in the order of the keys.
pub struct Seen<R> {
    items: Vec<Arc<Cached<R>>>,
    /// Whether the viewer may see all that was asked for.
    pub is_whole: bool,
}

impl<R: Record> Seen<R> {
    pub fn records(&self) -> impl Iterator<Item = (&Key, &R)> {
        self.items.iter().filter_map(|cached| Some((&cached.meta.key, cached.record().ok()?)))
    }
}

impl<R> Deref for Seen<R> {
    type Target = [Arc<Cached<R>>];

    fn deref(&self) -> &Self::Target {
        &self.items
    }
}

impl<R: Record> Watched<R> {
    pub fn kind(&self, namespace: Option<&str>) -> &ApiResource {
        self.cache.live().kind_in(namespace)
    }

    pub async fn all(&self, viewer: &Viewer) -> Result<Seen<R>, Failure> {
        self.sift(viewer, self.cache.all()).await
    }

    pub async fn on_cluster(&self, viewer: &Viewer, cluster: &str) -> Result<Seen<R>, Failure> {
        self.sift(viewer, self.cache.on_cluster(cluster)).await
    }

    /// `namespace` is that of the children.
    pub async fn children_of(
        &self,
        viewer: &Viewer,
        parent: &Key,
        namespace: Option<&str>,
    ) -> Result<Seen<R>, Failure> {
        let is_whole = self.shows(viewer, namespace).await?;
        let mut items = if is_whole { self.cache.children_of(parent) } else { Vec::new() };
        items.sort_unstable_by(|a, b| a.meta.key.cmp(&b.meta.key));
        Ok(Seen { items, is_whole })
    }

    /// None also if the viewer may not know.
    pub async fn find(&self, viewer: &Viewer, key: &Key) -> Result<Option<Arc<Cached<R>>>, Failure> {
        Ok(self.shows(viewer, key.namespace.as_deref()).await?.then(|| self.cache.get(key)).flatten())
    }

    /// Whether it exists is told only to those who may know.
    pub async fn get(&self, viewer: &Viewer, key: &Key) -> Result<Arc<Cached<R>>, Failure> {
        let kind = self.kind(key.namespace.as_deref());
        if !self.shows(viewer, key.namespace.as_deref()).await? {
            return Err(Failure::Forbidden(format!("{} may not list {}.", viewer.name, kind.plural)));
        }
        self.cache.get(key).ok_or_else(|| Failure::Missing(format!("The hub has no {} {key}.", kind.kind)))
    }

    async fn shows(&self, viewer: &Viewer, namespace: Option<&str>) -> Result<bool, Failure> {
        let kind = self.kind(namespace);
        let may = viewer.may("list", kind, None).await?
            || (namespace.is_some() && viewer.may("list", kind, namespace).await?);
        if may {
            self.check_loaded()?;
        }
        Ok(may)
    }

    /// An empty cache must not pass for an empty fleet.
    fn check_loaded(&self) -> Result<(), Failure> {
        match self.cache.freshness() {
            _ if !self.is_served.load(Ordering::Relaxed) => Ok(()),
            Freshness::Synced => Ok(()),
            Freshness::Listing => Err(Failure::Loading),
            Freshness::Failing(why) => {
                Err(Failure::Hub(format!("The dashboard cannot list {}: {why}", self.kind(None).plural)))
            }
        }
    }

    async fn sift(&self, viewer: &Viewer, mut items: Vec<Arc<Cached<R>>>) -> Result<Seen<R>, Failure> {
        let mut is_whole = true;
        for side in self.cache.live().sides() {
            is_whole &= viewer.may("list", side.kind(), None).await?;
        }
        if is_whole {
            self.check_loaded()?;
        } else {
            let namespaces: BTreeSet<_> =
                items.iter().map(|cached| cached.meta.key.namespace.clone()).collect();
            let asked = namespaces.into_iter().map(|namespace| async move {
                Ok::<_, Failure>(self.shows(viewer, namespace.as_deref()).await?.then_some(namespace))
            });
            let shown: BTreeSet<_> = stream::iter(asked.collect::<Vec<_>>())
                .buffer_unordered(QUESTIONS_AT_ONCE)
                .try_collect()
                .await?;
            items.retain(|cached| shown.contains(&Some(cached.meta.key.namespace.clone())));
        }
        items.sort_unstable_by(|a, b| a.meta.key.cmp(&b.meta.key));
        Ok(Seen { items, is_whole })
    }
}

#[cfg(test)]
impl<R: Record> Seen<R> {
    /// Each of `objects` has to be readable.
    pub fn of(objects: &[serde_json::Value]) -> Self {
        let read = |json: &serde_json::Value| {
            let object: hub_core::Object = serde_json::from_str(&json.to_string()).unwrap();
            let cached = Cached::<R>::read(&object);
            cached.record().unwrap();
            Arc::new(cached)
        };
        Self { items: objects.iter().map(read).collect(), is_whole: true }
    }
}
