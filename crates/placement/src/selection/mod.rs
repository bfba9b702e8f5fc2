//! Finds the objects that a placement selects, of any kind that the hub serves.

mod bodies;
mod inventory;
mod query;
mod rules;
mod strip;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use hub_core::api::placement::{ObjectRef, ResourceSelector};
use hub_core::records::Revision;
use hub_core::{
    Cache, Catalog, Client, Discovery, Error, Freshness, Key, Queue, Record, Result, Runtime, Scope,
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use tokio::sync::Notify;

use bodies::Reached;
pub use bodies::{Bodies, Body};
use inventory::Inventory;
use query::{Query, invalid};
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
}

pub struct Selector {
    client: Client,
    discovery: Arc<Discovery>,
    inventory: Inventory,
    hub_namespace: String,
}

impl Selector {
    /// `queue` gets the key of each placement whose selection may have changed.
    pub fn new(runtime: &mut Runtime, queue: Queue) -> anyhow::Result<Arc<Self>> {
        let client = runtime.client.clone();
        let crds: Cache<()> =
            runtime.watch(client.of::<CustomResourceDefinition>().metadata_only(), Scope::default())?;
        let selector = Arc::new(Self {
            inventory: Inventory::new(client.clone(), queue),
            discovery: runtime.discovery.clone(),
            hub_namespace: runtime.options.namespace.clone(),
            client,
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

    pub async fn select(
        &self,
        placement: &Key,
        selectors: &[ResourceSelector],
        bodies: &mut Bodies,
    ) -> Result<Selection> {
        // Even a refused placement is woken when the hub's kinds change.
        self.inventory.follow_queries(placement, &[]);
        let mut catalog = self.discovery.catalog();
        if selectors
            .iter()
            .any(|selector| catalog.find(&selector.group, &selector.version, &selector.kind).is_none())
        {
            catalog = self.discovery.refresh().await?;
        }
        let mut reach = Reach::default();
        for selector in selectors {
            match Query::new(selector, &catalog)? {
                Some(query) => reach.queries.push(query),
                None => reach.passed_over.push(format!("{} is never placed", selector.kind)),
            }
        }
        self.inventory.follow_queries(placement, &reach.queries);
        self.gather_named(&mut reach).await?;
        self.inventory.follow_namespaces(placement, &reach.namespaces);
        if !reach.namespaces.is_empty() {
            self.gather_contents(&mut reach, &catalog).await;
        }
        let objects = bodies.load(&self.client, std::mem::take(&mut reach.reached)).await?;
        Ok(Selection {
            hash: Revision::hash(objects.iter().map(|body| body.hash.as_str())),
            note: (!reach.passed_over.is_empty()).then(|| reach.passed_over.join("; ")),
            objects,
            reach,
        })
    }

    /// The cluster-scoped objects that the selectors match.
    async fn gather_named(&self, reach: &mut Reach) -> Result<()> {
        for query in &reach.queries {
            let (cache, kind) = (self.inventory.of(&query.kind), Arc::new(query.kind.clone()));
            cache.attempted().await;
            if let Freshness::Failing(why) = cache.freshness() {
                return Err(Error::Transport(format!("the hub's {} cannot be listed: {why}", kind.plural)));
            }
            let mut candidates = match query.name() {
                Some(name) => cache.get(&Key::named(name)).into_iter().collect(),
                None => cache.all(),
            };
            candidates.sort_unstable_by(|a, b| a.meta.key.cmp(&b.meta.key));
            for candidate in candidates.iter().filter(|candidate| !candidate.meta.deleting) {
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
                if query.with_contents {
                    if let Some(owner) = rules::reserved_for(name, labels, &self.hub_namespace) {
                        return Err(invalid(format!(
                            "the namespace {name} is reserved for {owner}, and cannot be placed"
                        )));
                    }
                    reach.namespaces.insert(name.clone());
                }
                reach.reached.push(Reached { kind: kind.clone(), meta: candidate.meta.clone() });
            }
        }
        Ok(())
    }

    /// What is in the selected namespaces. One kind that cannot be listed must not stop every placement, so it
    /// is passed over; [`Self::confirm_dropped`] keeps that from removing anything.
    async fn gather_contents(&self, reach: &mut Reach, catalog: &Catalog) {
        let kinds = catalog
            .preferred()
            .filter(|kind| kind.namespaced && kind.watchable && !rules::is_hub_only(&kind.resource));
        let caches: Vec<_> =
            kinds.map(|kind| (Arc::new(kind.resource.clone()), self.inventory.of(&kind.resource))).collect();
        let services = catalog.find_kind("", "Service").map(|kind| self.inventory.of(&kind.resource));
        for (_, cache) in &caches {
            cache.attempted().await;
        }
        for (kind, cache) in caches {
            if cache.freshness() != Freshness::Synced {
                reach.passed_over.push(format!("the hub's {} cannot be listed", kind.plural));
                continue;
            }
            let is_endpoints = kind.group.is_empty() && kind.kind == "Endpoints";
            for object in
                reach.namespaces.iter().flat_map(|namespace| cache.children_of(&Key::named(namespace)))
            {
                let key = &object.meta.key;
                let generated = object
                    .record()
                    .is_ok_and(|sighting| rules::is_made_by_cluster(&kind, &key.name, sighting))
                    || (is_endpoints
                        && services.as_ref().is_some_and(|services| services.get(key).is_some()));
                reach.seen.insert(object.meta.uid.clone());
                if !generated && !object.meta.deleting {
                    reach.reached.push(Reached { kind: kind.clone(), meta: object.meta.clone() });
                }
            }
        }
    }

    /// Fails unless a live read shows that each object of `previous` that `selection` lacks is really gone or
    /// deselected. Leaving one out of a revision deletes it on every member.
    pub async fn confirm_dropped(&self, previous: &[ObjectRef], selection: &Selection) -> Result<()> {
        let (reach, kept) = (&selection.reach, &selection.objects);
        let kept: HashSet<_> = kept.iter().map(|body| body.object.identity()).collect();
        let in_reach = |object: &&ObjectRef| match object.namespace.as_str() {
            "" => reach.queries.iter().any(|query| query.is_for(&object.group, &object.kind)),
            namespace => reach.namespaces.contains(namespace),
        };
        let dropped: Vec<_> =
            previous.iter().filter(|object| !kept.contains(&object.identity())).filter(in_reach).collect();
        if dropped.is_empty() {
            return Ok(());
        }
        let catalog = self.discovery.refresh().await?;
        for object in dropped {
            let unsure = |why: &str| Error::Transport(format!("{object} stays placed, because {why}"));
            let Some(kind) = catalog.find_kind(&object.group, &object.kind) else {
                self.confirm_kind_gone(object, &catalog).await.map_err(|error| unsure(&error.to_string()))?;
                continue;
            };
            let objects = self.client.collection(kind.resource.clone()).metadata_only();
            let live = objects.get(&Key::within(&object.namespace, &object.name)).await;
            let live = live.map_err(|error| unsure(&format!("it cannot be read: {error}")))?;
            let Some(live) =
                live.filter(|live| !live.is_deleting() && !reach.seen.contains(&live.to_meta().uid))
            else {
                continue;
            };
            let labels = Sighting::read(&live)?.labels;
            let selects = |query: &Query| {
                query.is_for(&object.group, &object.kind) && query.matches(&object.name, &labels)
            };
            if !object.namespace.is_empty() || reach.queries.iter().any(selects) {
                return Err(unsure("it exists although the hub's lists lack it"));
            }
        }
        Ok(())
    }

    /// Discovery also lacks a kind while its server starts or is down, and when no version of it is served.
    async fn confirm_kind_gone(&self, object: &ObjectRef, catalog: &Catalog) -> Result<()> {
        if catalog.is_unreachable(&object.group) {
            return Err(Error::Transport(format!("the API group {} does not answer", object.group)));
        }
        let crds = self.client.of::<CustomResourceDefinition>();
        for crd in crds.clone().metadata_only().list(&Scope::default()).await? {
            if crd.name().split_once('.').is_some_and(|(_, group)| group == object.group)
                && let Some(crd) = crds.get(&crd.key()).await?
                && crd.parse::<serde_json::Value>()?["spec"]["names"]["kind"] == object.kind.as_str()
            {
                return Err(Error::Transport(format!("its CRD {} exists but is not served", crd.name())));
            }
        }
        Ok(())
    }
}
