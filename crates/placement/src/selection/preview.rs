//! The controller's own selection, for a hub with edits that are not stored. `hubctl plan` uses it.

use std::collections::BTreeMap;
use std::sync::Arc;

use hub_core::api::placement::PlacementSpec;
use hub_core::records::Revision;
use hub_core::{Cached, Client, Discovery, Key, Object, Refusal, Result};
use kube::core::ApiResource;
use serde_json::Value;

use super::bodies::{Bodies, Reached, body_of};
use super::inventory::Inventory;
use super::rules::{self, Sighting};
use super::{Filter, Selector};

/// By group and kind, and then by name: the object as it would be. None is a deletion.
#[derive(Default)]
pub struct Edits(BTreeMap<(String, String), BTreeMap<Key, Option<Object>>>);

impl Edits {
    pub fn insert(&mut self, kind: &ApiResource, key: Key, object: Option<Object>) {
        self.0.entry((kind.group.clone(), kind.kind.clone())).or_default().insert(key, object);
    }

    pub fn of(&self, kind: &ApiResource) -> impl Iterator<Item = (&Key, Option<&Object>)> {
        let edits = self.0.get(&(kind.group.clone(), kind.kind.clone()));
        edits.into_iter().flatten().map(|(key, object)| (key, object.as_ref()))
    }

    fn find(&self, reached: &Reached) -> Option<Option<&Object>> {
        self.of(&reached.kind).find(|(key, _)| **key == reached.meta.key).map(|(_, object)| object)
    }

    /// Edits a list that has the objects whose keys are `in_view`.
    pub(super) fn apply_to(
        &self,
        kind: &ApiResource,
        objects: &mut Vec<Arc<Cached<Sighting>>>,
        in_view: impl Fn(&Key) -> bool,
    ) {
        for (key, edited) in self.of(kind).filter(|(key, _)| in_view(key)) {
            objects.retain(|object| object.meta.key != *key);
            objects.extend(edited.map(|edited| Arc::new(Cached::read(edited))));
        }
    }
}

pub struct Preview(Selector);

impl Preview {
    pub fn new(client: Client, discovery: Arc<Discovery>, hub_namespace: &str, filter: Filter) -> Self {
        let inventory = Inventory::new(client.clone(), None);
        Self(Selector { client, discovery, inventory, filter, hub_namespace: hub_namespace.to_owned() })
    }

    /// Whether the placement selects an edited object, before or after. It reads no object's content.
    pub async fn is_touched(&self, placement: &Key, spec: &PlacementSpec, edits: &Edits) -> Result<bool> {
        let mut refused = Vec::new();
        for state in [&Edits::default(), edits] {
            match self.0.reach(placement, spec, state).await {
                Ok(reach) if reach.reached.iter().any(|reached| edits.find(reached).is_some()) => {
                    return Ok(true);
                }
                Err(error) if error.refusal().is_none() => return Err(error),
                reach => refused.push(reach.is_err()),
            }
        }
        Ok(refused.first() != refused.last())
    }

    /// The manifests of the revision that the placement would have, its hash, and what was passed over.
    pub async fn select(
        &self,
        placement: &Key,
        spec: &PlacementSpec,
        edits: &Edits,
    ) -> Result<(Vec<Value>, String, Vec<String>)> {
        let reach = self.0.reach(placement, spec, edits).await?;
        let (edited, stored): (Vec<_>, Vec<_>) =
            reach.reached.into_iter().partition(|reached| edits.find(reached).is_some());
        let mut bodies = Bodies::default().load(&self.0.client, stored).await?;
        for reached in &edited {
            bodies.extend(
                edits
                    .find(reached)
                    .flatten()
                    .map(|object| body_of(&reached.kind, object))
                    .transpose()?
                    .flatten(),
            );
        }
        bodies.sort_by_cached_key(|body| rules::sort_key(&body.object));
        let manifests =
            bodies.iter().map(|body| serde_json::from_str(body.json.get())).collect::<Result<_, _>>();
        let hash = Revision::hash(bodies.iter().map(|body| body.hash.as_str()));
        Ok((
            manifests.map_err(|error| Refusal::new("Unreadable", error.to_string()))?,
            hash,
            reach.passed_over,
        ))
    }
}
