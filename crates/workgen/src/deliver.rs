//! Writes a binding's works, in an order that loses no object on the way.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use hub_core::api::placement::{FailedObject, OverrideSet};
use hub_core::api::work::{DELETE_ORDER_ANNOTATION, ManifestWork};
use hub_core::overrides::OverrideSnapshot;
use hub_core::{Cached, Key, Refusal, Result};
use serde_json::{Value, json};

use crate::Workgen;
use crate::content::Items;
use crate::item::Item;
use crate::order::{Order, Part};
use crate::pack::{self, ObjectId};
use crate::patch::{self, Patched, Patcher};
use crate::work::{self, Work};

impl Workgen {
    /// A binding's works, in order of their names.
    pub fn works_of(&self, binding: &Key) -> Vec<Arc<Cached<Work>>> {
        let mut works = self.works.children_of(binding);
        works.sort_unstable_by(|a, b| a.meta.key.cmp(&b.meta.key));
        works
    }

    pub async fn override_snapshots(&self, set: &OverrideSet) -> Result<Vec<Arc<Cached<OverrideSnapshot>>>> {
        let mut snapshots = Vec::new();
        for key in set.keys() {
            let found = match self.overrides.get(&key) {
                None => self.overrides.refresh(&key).await?.map(Arc::new),
                cached => cached,
            };
            snapshots.push(found.ok_or_else(|| {
                Refusal::new(patch::FAILED, format!("the override snapshot {key} does not exist"))
            })?);
        }
        Ok(snapshots)
    }

    /// The objects that the cluster is to get, after its overrides.
    pub async fn items(&self, order: &Order<'_>) -> Result<Items> {
        let items = self.contents.get(&order.placement.sibling(order.snapshot)).await?;
        if order.overrides.is_empty() {
            return Ok(items);
        }
        let overrides = order
            .overrides
            .iter()
            .map(|cached| Ok((&cached.meta.key, &cached.record()?.content)))
            .collect::<Result<_>>()?;
        let patcher = Patcher { cluster: order.cluster, labels: order.cluster_labels, overrides };
        let mut patched = Vec::new();
        for item in items.iter() {
            match patcher.patch(&item.object, &item.manifest)? {
                Patched::Untouched => patched.push(item.clone()),
                Patched::Changed(manifest) => patched.push(item.with(manifest)?),
                Patched::Deleted => {}
            }
        }
        Ok(patched.into())
    }

    /// Writes what can be written now, and returns the objects that other placements hold. A change in one of
    /// the works brings the next step.
    pub async fn deliver(&self, order: &Order<'_>) -> Result<Vec<FailedObject>> {
        order.check_agent()?;
        let (going, works): (Vec<_>, Vec<_>) =
            self.works_of(&order.binding.key).into_iter().partition(|work| work.meta.deleting);
        if order.is_fulfilled_by(&works) {
            return Ok(Vec::new());
        }
        let items = self.items(order).await?;
        self.check_drop(order, &items, &works)?;
        let unclaimed = self.unclaimed(order, &items, &works);
        let (_turn, contested) = match unclaimed.is_empty() {
            true => (None, Vec::new()),
            false => (Some(self.contests.turn(order.cluster).await), self.contested(order, &unclaimed)),
        };
        let left_out: HashSet<_> = contested.iter().map(|failure| ObjectId::of(&failure.object)).collect();
        let items: Vec<&Item> =
            items.iter().map(Arc::as_ref).filter(|item| !left_out.contains(&item.id)).collect();
        self.write_works(order, &items, !contested.is_empty(), &works, &going).await.map(|()| contested)
    }

    async fn write_works(
        &self,
        order: &Order<'_>,
        items: &[&Item],
        is_partial: bool,
        works: &[Arc<Cached<Work>>],
        going: &[Arc<Cached<Work>>],
    ) -> Result<()> {
        let (mut existing, mut held) = (BTreeMap::new(), BTreeMap::new());
        for work in works {
            existing.insert(order.number_of(work)?, &**work);
            held.insert(order.number_of(work)?, &*work.record()?.objects);
        }
        let mut taken = Vec::new();
        for work in going {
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
        let part = |positions: &[usize]| Part {
            items: positions.iter().map(|at| items[*at]).collect(),
            works: packing.len(),
            is_partial,
        };
        let parts: BTreeMap<u32, Part> =
            packing.iter().map(|(number, positions)| (*number, part(positions))).collect();

        for (number, part) in parts.iter().filter(|(number, _)| !existing.contains_key(number)) {
            self.create(order, *number, part).await?;
        }
        let homes: HashMap<_, _> = parts
            .iter()
            .flat_map(|(number, part)| part.items.iter().map(move |item| (item.id, number)))
            .collect();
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
                Some(part) => self.update(order, work, part).await?,
                None => self.delete_emptied(order, work).await?,
            }
        }
        Ok(())
    }

    async fn create(&self, order: &Order<'_>, number: u32, part: &Part<'_>) -> Result<()> {
        let key = Key::within(order.cluster, &work::name(order.placement, number));
        let owned = |(key, value): (&str, String)| (key.to_owned(), value);
        let mut work = ManifestWork::new(&key.name, order.spec(part));
        work.metadata.labels = Some(order.labels().map(owned).collect());
        work.metadata.annotations = Some(order.annotations(&order.rendering(part, 1)).map(owned).into());
        match self.works.create(Some(order.cluster), &work).await {
            Err(error) if error.is_already_exists() => match self.works.refresh(&key).await? {
                Some(other) if other.parent.as_deref() != Some(&order.binding.key) => Err(Refusal::new(
                    "ForeignWork",
                    format!("a work {key} exists that is not this placement's"),
                )
                .into()),
                _ => Err(error),
            },
            created => created.map(drop),
        }
    }

    async fn update(&self, order: &Order<'_>, work: &Cached<Work>, part: &Part<'_>) -> Result<()> {
        let stored = work.record()?.rendering.as_ref();
        let mut wanted = order.rendering(part, work.meta.generation);
        if stored == Some(&wanted) {
            return Ok(());
        }
        let pointer = |map: &str, key: &str| format!("/metadata/{map}/{}", key.replace('/', "~1"));
        let mut fields: Vec<_> =
            order.labels().map(|(key, value)| (pointer("labels", key), json!(value))).collect();
        if stored.is_none_or(|stored| stored.content != wanted.content) {
            wanted.generation += 1;
            fields.push(("/spec".to_owned(), json!(order.spec(part))));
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
        if !order.policy.report_diff {
            return self.delete_work(&work.meta).await;
        }
        // The agent goes by the work's own policy, which may still be one that deletes.
        self.delete_work(&self.works.merge(&work.meta, json!({"spec": {"applyPolicy": order.policy}})).await?)
            .await
    }
}
