//! Writes a binding's works, in an order that loses no object on the way.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use hub_core::api::placement::{ApplyType, PARENT_LABEL};
use hub_core::api::work::{DELETE_ORDER_ANNOTATION, ManifestWork, RENDERING_ANNOTATION};
use hub_core::records::{Binding, Revision};
use hub_core::{Cached, Key, Meta, Refusal, Result};
use serde_json::{Value, json};

use crate::content::{self, Item};
use crate::pack::ObjectId;
use crate::work::{self, BINDING_LABEL, Rendering, Work};
use crate::{Workgen, pack};

const INDEX_LABEL: &str = "kubernetes-fleet.io/parent-resource-snapshot-index";
const SNAPSHOT_ANNOTATION: &str = "kubernetes-fleet.io/parent-resource-snapshot-name";

/// What one binding asks for.
pub struct Order<'a> {
    binding: &'a Meta,
    placement: &'a Key,
    cluster: &'a str,
    snapshot: &'a str,
    force: bool,
    /// See [`content::spec`].
    stamped: bool,
}

impl<'a> Order<'a> {
    pub fn new(meta: &'a Meta, placement: &'a Key, binding: &'a Binding, has_our_agent: bool) -> Self {
        let strategy = &binding.apply_strategy;
        // ClientSideApply promises that the hub's fields win, which is what forcing does.
        let force = strategy.type_ == ApplyType::ClientSideApply || strategy.server_side_apply_config.force;
        Self {
            binding: meta,
            placement,
            cluster: &binding.cluster,
            snapshot: &binding.resource_snapshot,
            force,
            stamped: !has_our_agent,
        }
    }

    /// Whether these are exactly the works that are ordered. No works are, if the snapshot has no objects.
    pub fn is_fulfilled_by(&self, works: &[Arc<Cached<Work>>], no_objects: bool) -> bool {
        let is_current =
            |work: &Arc<Cached<Work>>| self.rendering_of(work).is_some_and(|of| of.works == works.len());
        if works.is_empty() { no_objects } else { works.iter().all(is_current) }
    }

    /// The work's rendering, if it is of this order.
    fn rendering_of<'w>(&self, work: &'w Cached<Work>) -> Option<&'w Rendering> {
        let rendering = work.record().ok()?.rendering.as_ref()?;
        let source = (&rendering.binding, &*rendering.snapshot, rendering.force);
        (source == (&self.binding.uid, self.snapshot, self.force)).then_some(rendering)
    }

    fn number_of(&self, work: &Cached<Work>) -> Result<u32, Refusal> {
        let foreign = || {
            Refusal::new("ForeignWork", format!("the work {} carries this binding's label", work.meta.key))
        };
        work::number(&self.placement.name, &work.meta.key.name).ok_or_else(foreign)
    }

    fn labels(&self) -> [(&'static str, String); 3] {
        let index =
            Revision::parse(self.snapshot).map(|revision| revision.index.to_string()).unwrap_or_default();
        [
            (PARENT_LABEL, self.placement.name.to_string()),
            (BINDING_LABEL, self.binding.key.name.to_string()),
            (INDEX_LABEL, index),
        ]
    }

    fn annotations(&self, rendering: &Rendering) -> [(&'static str, String); 2] {
        let rendering = serde_json::to_string(rendering).unwrap_or_default();
        [(SNAPSHOT_ANNOTATION, self.snapshot.to_owned()), (RENDERING_ANNOTATION, rendering)]
    }
}

impl Workgen {
    /// A binding's works, in order of their names.
    pub fn works_of(&self, binding: &Key) -> Vec<Arc<Cached<Work>>> {
        let mut works = self.works.children_of(binding);
        works.sort_unstable_by(|a, b| a.meta.key.cmp(&b.meta.key));
        works
    }

    /// Whether there are no works because the snapshot has no objects.
    pub async fn has_no_objects(&self, order: &Order<'_>, works: &[Arc<Cached<Work>>]) -> Result<bool> {
        Ok(works.is_empty() && self.contents.get(&order.placement.sibling(order.snapshot)).await?.is_empty())
    }

    /// Writes what can be written now. A change in one of the works brings the next step.
    pub async fn deliver(&self, order: &Order<'_>) -> Result<()> {
        let (going, works): (Vec<_>, Vec<_>) =
            self.works_of(&order.binding.key).into_iter().partition(|work| work.meta.deleting);
        if order.is_fulfilled_by(&works, false) {
            return Ok(());
        }
        let items = self.contents.get(&order.placement.sibling(order.snapshot)).await?;
        let (mut existing, mut held) = (BTreeMap::new(), BTreeMap::new());
        for work in &works {
            existing.insert(order.number_of(work)?, &**work);
            held.insert(order.number_of(work)?, &*work.record()?.objects);
        }
        let mut taken = Vec::new();
        for work in &going {
            // An object must not be put into one work while another is deleting it.
            let is_wanted_back = |id: &ObjectId| {
                items.iter().any(|item| item.id == *id) && !held.values().any(|ids| ids.contains(id))
            };
            if work.record()?.objects.iter().any(is_wanted_back) {
                return Ok(());
            }
            taken.push(order.number_of(work)?);
        }
        let packing =
            pack::pack(&held, &taken, &items.iter().map(|item| (item.id, item.bytes)).collect::<Vec<_>>());
        let parts: BTreeMap<u32, Vec<&Item>> = packing
            .into_iter()
            .map(|(number, positions)| (number, positions.iter().map(|at| &items[*at]).collect()))
            .collect();

        for (number, part) in parts.iter().filter(|(number, _)| !existing.contains_key(number)) {
            self.create(order, *number, part, parts.len()).await?;
        }
        let homes: HashMap<_, _> =
            parts.iter().flat_map(|(number, part)| part.iter().map(move |item| (item.id, number))).collect();
        // By object, since the rest of its new work may need something that the old work is yet to bring.
        let has_taken_over = |number: &u32, id: ObjectId| {
            existing.get(number).is_some_and(|work| {
                order.rendering_of(work).is_some()
                    && work.record().is_ok_and(|work| work.verdict.has_applied(id))
            })
        };
        // Backwards, so that a Namespace, which comes first, is the last to go.
        for (number, work) in existing.iter().rev() {
            let may_go =
                |id: &ObjectId| homes.get(id).is_none_or(|home| *home == number || has_taken_over(home, *id));
            if !work.record()?.objects.iter().all(may_go) {
                continue;
            }
            match parts.get(number) {
                Some(part) => self.update(order, work, part, parts.len()).await?,
                None => self.delete_emptied(order, work).await?,
            }
        }
        Ok(())
    }

    async fn create(&self, order: &Order<'_>, number: u32, part: &[&Item], works: usize) -> Result<()> {
        let key = Key::within(order.cluster, &work::name(&order.placement.name, number));
        let owned = |(key, value): (&str, String)| (key.to_owned(), value);
        let mut work = ManifestWork::new(&key.name, content::spec(part, order.force, order.stamped));
        work.metadata.labels = Some(order.labels().map(owned).into());
        work.metadata.annotations =
            Some(order.annotations(&rendering(order, part, works, 1)).map(owned).into());
        match self.works.create(Some(order.cluster), &work).await {
            Err(error) if error.is_already_exists() => match self.works.refresh(&key).await? {
                Some(other) if other.parent.as_ref() != Some(&order.binding.key) => Err(Refusal::new(
                    "ForeignWork",
                    format!("a work {key} exists that is not this placement's"),
                )
                .into()),
                _ => Err(error),
            },
            created => created.map(drop),
        }
    }

    async fn update(
        &self,
        order: &Order<'_>,
        work: &Cached<Work>,
        part: &[&Item],
        works: usize,
    ) -> Result<()> {
        let stored = work.record()?.rendering.as_ref();
        let mut wanted = rendering(order, part, works, work.meta.generation);
        if stored == Some(&wanted) {
            return Ok(());
        }
        let pointer = |map: &str, key: &str| format!("/metadata/{map}/{}", key.replace('/', "~1"));
        let mut fields: Vec<_> =
            order.labels().map(|(key, value)| (pointer("labels", key), json!(value))).into();
        if stored.is_none_or(|stored| stored.content != wanted.content) {
            wanted.generation += 1;
            fields.push(("/spec".to_owned(), json!(content::spec(part, order.force, order.stamped))));
        }
        // A pointer needs the map to exist, which only a valid rendering proves.
        if stored.is_some() {
            fields.extend(
                order.annotations(&wanted).map(|(key, value)| (pointer("annotations", key), json!(value))),
            );
        }
        let written = self.works.set_fields(&work.meta, fields).await?;
        if stored.is_none() || written.generation != wanted.generation {
            wanted.generation = written.generation;
            let mut annotations = json!(BTreeMap::from(order.annotations(&wanted)));
            // A deletion that was begun and is no longer wanted.
            annotations[DELETE_ORDER_ANNOTATION] = Value::Null;
            self.works.merge(&written, json!({"metadata": {"annotations": annotations}})).await?;
        }
        Ok(())
    }

    async fn delete_emptied(&self, order: &Order<'_>, work: &Cached<Work>) -> Result<()> {
        self.bindings.confirm(order.binding).await?;
        self.delete_work(&work.meta).await
    }
}

fn rendering(order: &Order, part: &[&Item], works: usize, generation: i64) -> Rendering {
    let content = content::spec_hash(part, order.force);
    Rendering {
        binding: order.binding.uid.clone(),
        snapshot: order.snapshot.into(),
        force: order.force,
        works,
        content,
        generation,
    }
}
