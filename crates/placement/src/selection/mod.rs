//! Finds the objects that a placement selects, of any kind that the hub serves.

mod bodies;
mod dropped;
mod filter;
mod inventory;
mod preview;
mod query;
mod rules;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use hub_core::api::placement::{PlacementSpec, SelectionScope};
use hub_core::records::Revision;
use hub_core::{
    Cache, Cached, Catalog, Client, Discovery, Error, Freshness, Key, Queue, Result, Runtime, Scope,
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::core::ApiResource;
use tokio::sync::Notify;

use bodies::Reached;
pub use bodies::{Bodies, Body};
pub use filter::Filter;
use inventory::Inventory;
pub use preview::{Edits, Preview};
pub use query::invalid;
use query::{Ground, Query};
use rules::Sighting;

/// What a placement selects right now.
pub struct Selection {
    /// Stripped, and in their order.
    pub objects: Vec<Arc<Body>>,
    pub hash: String,
    /// What was passed over, for the status.
    pub note: Option<String>,
    reach: Reach,
}

impl Selection {
    pub fn is_incomplete(&self) -> bool {
        self.reach.is_incomplete
    }
}

/// Where a selection looked.
#[derive(Default)]
struct Reach {
    queries: Vec<Query>,
    /// Selected with their content.
    namespaces: BTreeSet<Arc<str>>,
    /// The UIDs of all objects that were considered, whether or not they are placed.
    seen: HashSet<Box<str>>,
    reached: Vec<Reached>,
    passed_over: Vec<String>,
    /// Whether some kind could not be listed.
    is_incomplete: bool,
}

pub struct Selector {
    client: Client,
    discovery: Arc<Discovery>,
    inventory: Inventory,
    filter: Filter,
    hub_namespace: String,
}

impl Selector {
    /// `queue` gets the key of each placement whose selection may have changed.
    pub fn new(runtime: &mut Runtime, queue: Queue, filter: Filter) -> anyhow::Result<Arc<Self>> {
        let client = runtime.client.clone();
        let crds: Cache<()> =
            runtime.watch(client.of::<CustomResourceDefinition>().metadata_only(), Scope::default())?;
        let selector = Arc::new(Self {
            inventory: Inventory::new(client.clone(), Some(queue)),
            discovery: runtime.discovery.clone(),
            hub_namespace: runtime.options.namespace.clone(),
            client,
            filter,
        });
        let (crds_changed, following) = (Arc::new(Notify::new()), selector.clone());
        let notify = crds_changed.clone();
        crds.on_change(move |_| notify.notify_one());
        runtime.spawn(async move {
            following.inventory.follow_discovery(&following.discovery, &crds_changed).await
        });
        Ok(selector)
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn forget(&self, placement: &Key) {
        self.inventory.forget(placement);
    }

    /// Starts the watches that [`Self::select`] will read, so that a standby has them when it takes over.
    pub fn warm(&self, placement: &Key, spec: &PlacementSpec) {
        let (Ok(ground), catalog) = (self.ground(placement, spec), self.discovery.catalog()) else { return };
        let query = |selector| Query::new(selector, &ground, &self.filter, &catalog).ok().flatten();
        for query in spec.resource_selectors.iter().filter_map(query) {
            self.inventory.of(&query.kind);
            if query.scope == Some(SelectionScope::NamespaceWithResources) {
                self.content_caches(&catalog);
            }
        }
    }

    fn ground(&self, placement: &Key, spec: &PlacementSpec) -> Result<Ground> {
        // The one namespace in which the other selectors look, if there is such.
        let narrowed = spec.resource_selectors.iter().find(|selector| {
            selector.is_namespace()
                && selector.selection_scope == SelectionScope::NamespaceWithResourceSelectors
        });
        match (&placement.namespace, narrowed) {
            (Some(own), _) if **own == self.hub_namespace => {
                Err(invalid(format!("the namespace {own} is reserved for the system, and cannot be placed")))
            }
            (Some(own), _) => Ok(Ground::Own(own.clone())),
            (None, Some(selector)) => Ok(Ground::Narrowed(selector.name.as_str().into())),
            (None, None) => Ok(Ground::Cluster),
        }
    }

    /// One for each kind that a whole namespace brings along.
    fn content_caches(&self, catalog: &Catalog) -> Vec<(Arc<ApiResource>, Cache<Sighting>)> {
        let kinds = catalog
            .preferred()
            .filter(|kind| kind.namespaced && kind.watchable && self.filter.places(&kind.resource));
        kinds.map(|kind| (Arc::new(kind.resource.clone()), self.inventory.of(&kind.resource))).collect()
    }

    pub async fn select(
        &self,
        placement: &Key,
        spec: &PlacementSpec,
        bodies: &mut Bodies,
    ) -> Result<Selection> {
        let mut reach = self.reach(placement, spec, &Edits::default()).await?;
        let objects = bodies.load(&self.client, std::mem::take(&mut reach.reached)).await?;
        Ok(Selection {
            hash: Revision::hash(objects.iter().map(|body| body.hash.as_str())),
            note: (!reach.passed_over.is_empty()).then(|| reach.passed_over.join("; ")),
            objects,
            reach,
        })
    }

    /// Which objects the placement selects, as far as their metadata tells, if the hub had these edits.
    async fn reach(&self, placement: &Key, spec: &PlacementSpec, edits: &Edits) -> Result<Reach> {
        // Even a refused placement is woken when the hub's kinds change.
        self.inventory.follow_queries(placement, &[]);
        let ground = self.ground(placement, spec)?;
        let (selectors, mut catalog) = (&spec.resource_selectors, self.discovery.catalog());
        if selectors
            .iter()
            .any(|selector| catalog.find(&selector.group, &selector.version, &selector.kind).is_none())
        {
            catalog = self.discovery.refresh().await?;
        }
        let mut reach = Reach::default();
        for selector in selectors {
            match Query::new(selector, &ground, &self.filter, &catalog)? {
                Some(query) => reach.queries.push(query),
                None => reach.passed_over.push(format!("{} is never placed", selector.kind)),
            }
        }
        self.inventory.follow_queries(placement, &reach.queries);
        self.gather_named(&mut reach, &catalog, edits).await?;
        self.inventory.follow_namespaces(placement, &reach.namespaces);
        if !reach.namespaces.is_empty() {
            self.gather_contents(&mut reach, &catalog, edits).await;
        }
        Ok(reach)
    }

    /// The objects that the selectors themselves match.
    async fn gather_named(&self, reach: &mut Reach, catalog: &Catalog, edits: &Edits) -> Result<()> {
        for query in &reach.queries {
            let (cache, kind) = (self.listed(&query.kind).await?, Arc::new(query.kind.clone()));
            let services = match catalog.find_kind("", "Service").filter(|_| is_endpoints(&kind)) {
                Some(service) => Some(self.listed(&service.resource).await?),
                None => None,
            };
            let mut candidates = match (query.name(), &query.namespace) {
                (Some(name), namespace) => {
                    cache.get(&Key { namespace: namespace.clone(), name: name.into() }).into_iter().collect()
                }
                (None, Some(namespace)) => cache.children_of(&Key::named(namespace)),
                (None, None) => cache.all(),
            };
            edits.apply_to(&kind, &mut candidates, |key| {
                key.namespace == query.namespace && query.name().is_none_or(|name| *name == *key.name)
            });
            candidates.retain(|candidate| !candidate.meta.deleting);
            candidates.sort_unstable_by(|a, b| a.meta.key.cmp(&b.meta.key));
            if candidates.is_empty() && query.scope == Some(SelectionScope::NamespaceWithResourceSelectors) {
                return Err(invalid(format!(
                    "the namespace {} does not exist",
                    query.name().unwrap_or_default()
                )));
            }
            for candidate in &candidates {
                let (name, labels) = (&candidate.meta.key.name, &candidate.record()?.labels);
                if !query.matches(name, labels) {
                    continue;
                }
                if !reach.seen.insert(candidate.meta.uid.clone()) {
                    return Err(invalid(format!(
                        "{} {name} is reached by more than one selector",
                        kind.kind
                    )));
                }
                if query.scope.is_some_and(|scope| scope != SelectionScope::NamespaceOnly)
                    && let Some(owner) = self.filter.reserved_for(name, labels, &self.hub_namespace)
                {
                    return Err(invalid(format!(
                        "the namespace {name} is reserved for {owner}, and cannot be placed"
                    )));
                }
                if query.scope == Some(SelectionScope::NamespaceWithResources) {
                    reach.namespaces.insert(name.clone());
                }
                if !is_generated(&kind, candidate, services.as_ref()) {
                    reach.reached.push(Reached { kind: kind.clone(), meta: candidate.meta.clone() });
                }
            }
        }
        Ok(())
    }

    async fn listed(&self, kind: &ApiResource) -> Result<Cache<Sighting>> {
        let cache = self.inventory.of(kind);
        cache.attempted().await;
        match cache.freshness() {
            Freshness::Failing(why) => {
                Err(Error::Transport(format!("the hub's {} cannot be listed: {why}", kind.plural)))
            }
            Freshness::Listing | Freshness::Synced => Ok(cache),
        }
    }

    /// What is in the selected namespaces. One kind that cannot be listed must not stop every placement, so it
    /// is passed over; [`Self::confirm_dropped`] keeps that from removing anything.
    async fn gather_contents(&self, reach: &mut Reach, catalog: &Catalog, edits: &Edits) {
        let caches = self.content_caches(catalog);
        let services = catalog.find_kind("", "Service").map(|kind| self.inventory.of(&kind.resource));
        for cache in caches.iter().map(|(_, cache)| cache).chain(&services) {
            cache.attempted().await;
        }
        for (kind, cache) in caches {
            if cache.freshness() != Freshness::Synced {
                reach.passed_over.push(format!("the hub's {} cannot be listed", kind.plural));
                reach.is_incomplete = true;
                continue;
            }

            let mut objects = reach
                .namespaces
                .iter()
                .flat_map(|namespace| cache.children_of(&Key::named(namespace)))
                .collect();
            edits.apply_to(&kind, &mut objects, |key| {
                key.namespace.as_ref().is_some_and(|namespace| reach.namespaces.contains(namespace))
            });
            for object in objects {
                reach.seen.insert(object.meta.uid.clone());
                if !is_generated(&kind, &object, services.as_ref()) && !object.meta.deleting {
                    reach.reached.push(Reached { kind: kind.clone(), meta: object.meta.clone() });
                }
            }
        }
    }
}

fn is_endpoints(kind: &ApiResource) -> bool {
    kind.group.is_empty() && kind.kind == "Endpoints"
}

/// Whether each cluster makes this object for itself.
fn is_generated(kind: &ApiResource, object: &Cached<Sighting>, services: Option<&Cache<Sighting>>) -> bool {
    let key = &object.meta.key;
    object.record().is_ok_and(|sighting| rules::is_made_by_cluster(kind, &key.name, sighting))
        || (is_endpoints(kind) && services.is_some_and(|services| services.get(key).is_some()))
}
