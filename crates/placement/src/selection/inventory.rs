//! Metadata of the hub's objects, for every kind that some placement may select.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use hub_core::{Cache, Catalog, Change, Client, Discovery, Freshness, Key, Queue, Scope};
use kube::core::ApiResource;
use parking_lot::{Mutex, RwLock};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use super::query::Query;
use super::rules::{self, Sighting};

/// Finds kinds of aggregated APIs, which come and go without a CRD.
const DISCOVERY_PERIOD: Duration = Duration::from_secs(30);
/// Discovery trails a CRD's change by a moment, so it is read a few times after one.
const LOOKS_AFTER_CHANGE: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(3)];

/// What wakes one placement.
#[derive(Default)]
struct Interest {
    queries: Vec<Query>,
    /// The namespaces whose whole content it selects.
    namespaces: BTreeSet<Arc<str>>,
}

/// Which placements to wake for which objects.
struct Interests {
    by_placement: RwLock<HashMap<Key, Interest>>,
    /// None in a preview.
    queue: Option<Queue>,
}

impl Interests {
    fn wake_for(&self, kind: &ApiResource, change: &Change<Sighting>) {
        let name = &change.key.name;
        let sightings = || change.sides().filter_map(|side| side.record().ok());
        if sightings().all(|sighting| rules::is_made_by_cluster(kind, name, sighting)) {
            return;
        }
        let selects = |query: &Query| {
            query.is_for(&kind.group, &kind.kind, &change.key)
                && sightings().any(|sighting| query.matches(name, &sighting.labels))
        };
        self.wake(|interest| {
            change.key.namespace.as_ref().is_some_and(|namespace| interest.namespaces.contains(namespace))
                || interest.queries.iter().any(selects)
        });
    }

    fn wake(&self, concerned: impl Fn(&Interest) -> bool) {
        let (interests, Some(queue)) = (self.by_placement.read(), &self.queue) else { return };
        interests
            .iter()
            .filter(|(_, interest)| concerned(interest))
            .for_each(|(key, _)| queue.add(key.clone()));
    }
}

/// A cache, and the task that fills it.
type Watch = (Cache<Sighting>, AbortOnDropHandle<()>);

pub struct Inventory {
    client: Client,
    interests: Arc<Interests>,
    watches: Mutex<HashMap<ApiResource, Watch>>,
}

impl Inventory {
    /// `queue` gets the key of each placement whose selection may have changed.
    pub fn new(client: Client, queue: Option<Queue>) -> Self {
        let interests = Arc::new(Interests { by_placement: RwLock::default(), queue });
        Self { client, interests, watches: Mutex::default() }
    }

    /// Call this before reading the caches, so that no change falls between.
    pub fn follow_queries(&self, placement: &Key, queries: &[Query]) {
        self.interests.by_placement.write().entry(placement.clone()).or_default().queries = queries.to_vec();
    }

    /// Likewise.
    pub fn follow_namespaces(&self, placement: &Key, namespaces: &BTreeSet<Arc<str>>) {
        self.interests.by_placement.write().entry(placement.clone()).or_default().namespaces =
            namespaces.clone();
    }

    pub fn forget(&self, placement: &Key) {
        self.interests.by_placement.write().remove(placement);
    }

    /// The cache of a kind. The first call starts its watch.
    pub fn of(&self, kind: &ApiResource) -> Cache<Sighting> {
        self.watches.lock().entry(kind.clone()).or_insert_with(|| self.watch(kind)).0.clone()
    }

    fn watch(&self, kind: &ApiResource) -> Watch {
        let live = self.client.collection(kind.clone()).metadata_only();
        let cache =
            Cache::new(if self.interests.queue.is_some() { live } else { live.lagging() }, Scope::default());
        let (interests, watched) = (self.interests.clone(), kind.clone());
        cache.on_change(move |change| interests.wake_for(&watched, change));
        let (interests, running) = (self.interests.clone(), cache.clone());
        let task = tokio::spawn(async move {
            // Placements that went on without this kind have to look again once it can be read.
            let wake_on_recovery = async {
                running.attempted().await;
                if running.freshness() != Freshness::Synced {
                    running.synced().await;
                    interests.wake(|_| true);
                }
            };
            tokio::join!(running.clone().run(), wake_on_recovery);
        });
        (cache, AbortOnDropHandle::new(task))
    }

    /// Notices kinds that appear or vanish.
    pub async fn follow_discovery(&self, discovery: &Discovery, crds_changed: &Notify) -> anyhow::Result<()> {
        let mut known = discovery.catalog();
        loop {
            let changed = tokio::time::timeout(DISCOVERY_PERIOD, crds_changed.notified()).await.is_ok();
            for delay in if changed { &LOOKS_AFTER_CHANGE[..] } else { &[Duration::ZERO] } {
                tokio::time::sleep(*delay).await;
                match discovery.refresh().await {
                    Ok(catalog) if catalog != known => {
                        self.drop_vanished(&catalog);
                        self.interests.wake(|_| true);
                        known = catalog;
                    }
                    Ok(_) => {}
                    Err(error) => tracing::warn!(%error, "discovery failed"),
                }
            }
        }
    }

    fn drop_vanished(&self, catalog: &Catalog) {
        self.watches.lock().retain(|kind, _| catalog.find(&kind.group, &kind.version, &kind.kind).is_some());
    }
}
