//! Where the agent deletes objects for good.

use std::cmp::Reverse;
use std::collections::HashSet;

use hub_core::api::work::{AppliedResource, FIELD_MANAGER, ManifestWorkSpec, ResourceIdentifier};
use hub_core::{Catalog, Error, Key, Meta, Object, Result, ServedKind};
use serde_json::Value;

use super::ledger::OpenRecord;
use super::tracker::key_of;
use super::{Applier, manifest, policy};

/// The objects on this member that something still wants.
#[derive(Default)]
struct Wanted {
    listed: HashSet<ResourceIdentifier>,
    /// Named in orphaning rules, or not adopted. They hold what is around them, but another work may still delete them.
    orphaned: Vec<ResourceIdentifier>,
}

impl Wanted {
    /// What keeps `object` from being deleted: it is wanted itself, or would take a wanted one with it.
    fn holder(&self, object: &ResourceIdentifier) -> Option<&ResourceIdentifier> {
        let mut wanted = self.listed.iter().chain(&self.orphaned);
        self.listed.get(object).or_else(|| match (object.group.as_str(), object.resource.as_str()) {
            ("", "namespaces") => wanted.find(|other| other.namespace == object.name),
            ("apiextensions.k8s.io", "customresourcedefinitions") => {
                wanted.find(|other| object.name.split_once('.') == Some((&other.resource, &other.group)))
            }
            _ => None,
        })
    }
}

/// On whose word objects leave a record.
#[derive(Clone, Copy)]
pub enum Order<'a> {
    /// Nobody's, so they stay on the member.
    Keep,
    /// That of the work, in this version.
    Follow(&'a Meta, &'a ManifestWorkSpec),
    /// That of whoever turned eviction on. The caller has confirmed that the work is gone.
    Evict,
}

/// What became of a recorded object that its work lets go of.
enum Fate {
    /// Gone, or no longer this work's concern.
    Settled,
    /// Left to its other owner.
    Released,
    /// Deleted, and held by finalizers.
    Lingering,
}

impl Applier {
    /// Deletes or releases those of the record's objects that `leaves` picks, and takes each off the record
    /// once it is settled. Returns whether all are.
    pub async fn let_go(
        &self,
        work: &Key,
        order: Order<'_>,
        record: &mut OpenRecord,
        leaves: impl Fn(&AppliedResource) -> bool,
    ) -> Result<bool> {
        let mut leaving: Vec<_> = record.entries.iter().filter(|entry| leaves(entry)).cloned().collect();
        if leaving.is_empty() {
            return Ok(true);
        }
        let catalog = self.discovery.refresh().await?;
        if let Order::Follow(seen, _) = order {
            self.works.confirm(seen).await?;
        }
        let mut wanted = if matches!(order, Order::Keep) {
            Wanted::default()
        } else {
            self.survey(&record.meta.key, &catalog)?
        };
        let rank = |id: &ResourceIdentifier| {
            served_kind(&catalog, id).ok().flatten().map(|kind| manifest::rank(&kind.resource.kind))
        };
        leaving.sort_by_key(|entry| Reverse(rank(&entry.id)));

        let mut result = Ok(true);
        for entry in leaving {
            let holder = wanted.holder(&entry.id);
            if let Some(inner) = holder.filter(|holder| **holder != entry.id) {
                let (outer, inner) = (key_of(&entry.id), key_of(inner));
                let note = format!(
                    "{} {outer} is kept, because deleting it would delete {inner}, which is still wanted",
                    entry.id.resource
                );
                self.warn(&record.meta, "ObjectKept", &note);
            }
            let is_ordered = match order {
                Order::Keep => false,
                Order::Follow(_, spec) => !manifest::is_orphaned(spec, &entry.id),
                Order::Evict => true,
            };
            let is_placed = matches!(order, Order::Follow(_, spec) if spec.apply_policy.is_some());
            match self.settle(work, &entry, is_ordered && holder.is_none(), is_placed, &catalog).await {
                Ok(Fate::Released) => {
                    record.entries.retain(|kept| kept.id != entry.id);
                    wanted.orphaned.push(entry.id);
                }
                Ok(Fate::Settled) => record.entries.retain(|kept| kept.id != entry.id),
                Ok(Fate::Lingering) => result = result.map(|_| false),
                Err(error) => result = result.and(Err(error)),
            }
        }
        self.ledger.save(record).await?;
        result
    }

    /// Finds what is wanted by others than the record `own`.
    fn survey(&self, own: &Key, catalog: &Catalog) -> Result<Wanted> {
        let has_work = |name: &str| self.works.get(&Key::within(&self.cluster, name)).is_some();
        let mut wanted = Wanted {
            listed: self.ledger.held_without_work(own, has_work)?.into_iter().collect(),
            orphaned: Vec::new(),
        };
        for other in self.works.all() {
            let spec = other.record()?.spec()?;
            let manifests = manifest::read_all(&spec, catalog);
            // What is orphaned by name stays, also once it is dropped, and so must its Namespace.
            let rules =
                spec.delete_option.iter().flat_map(|option| &option.selectively_orphans.orphaning_rules);
            wanted.orphaned.extend(rules.filter(|id| manifest::is_orphaned(&spec, id)).cloned());
            let reports = other.record()?.status.resource_status.manifests.iter();
            let unadopted = reports.filter(|report| policy::is_unadopted(&report.conditions));
            wanted.orphaned.extend(unadopted.map(|report| manifest::identifier(&report.resource_meta)));
            let ids =
                manifests.iter().filter(|manifest| !manifest.is_read_only()).map(manifest::Manifest::id);
            wanted.listed.extend(ids.filter(|id| !other.meta.deleting || manifest::is_orphaned(&spec, id)));
        }
        Ok(wanted)
    }

    async fn settle(
        &self,
        work: &Key,
        entry: &AppliedResource,
        delete: bool,
        spares_owned: bool,
        catalog: &Catalog,
    ) -> Result<Fate> {
        let Some(kind) = served_kind(catalog, &entry.id)? else { return Ok(Fate::Settled) };
        let objects = self.member.collection(kind.resource.clone()).metadata_only();
        let Some(live) = objects.get(&key_of(&entry.id)).await?.filter(|live| is_recorded(entry, live))
        else {
            return Ok(Fate::Settled);
        };
        if !delete {
            return self.ledger.cut_ties(&objects, &live).await.map(|_| Fate::Settled);
        }
        if spares_owned && !self.ledger.other_owners(&live).is_empty() {
            return self.ledger.cut_ties(&objects, &live).await.map(|_| Fate::Released);
        }
        self.tracker.track(work, &kind.resource, &entry.id);
        if !live.is_deleting() {
            tracing::info!(%work, kind = kind.resource.kind, object = %live.key(), "deleting");
        }
        let lingering = objects.delete_any_version(&live.to_meta()).await?;
        Ok(if lingering.is_some() { Fate::Lingering } else { Fate::Settled })
    }
}

/// The kind of a recorded object. None means that it is gone with all its objects, which a silent API group does not prove.
pub fn served_kind<'a>(catalog: &'a Catalog, id: &ResourceIdentifier) -> Result<Option<&'a ServedKind>> {
    let found = catalog
        .preferred()
        .find(|kind| kind.resource.plural == id.resource && kind.resource.group == id.group);
    if found.is_none() && catalog.is_unreachable(&id.group) {
        return Err(Error::Transport(format!("the API group {} does not answer", id.group)));
    }
    Ok(found)
}

/// Whether `live` is the object that was applied, and not another of the same name. If the agent stopped
/// between creating an object and noting its UID, its field manager is the proof.
pub fn is_recorded(entry: &AppliedResource, live: &Object) -> bool {
    if !entry.uid.is_empty() {
        return live.metadata.uid.as_ref() == Some(&entry.uid);
    }
    let body: Value = live.parse().unwrap_or_default();
    let mut managers = body["metadata"]["managedFields"].as_array().into_iter().flatten();
    managers
        .any(|fields| fields["manager"].as_str().is_some_and(|manager| manager.starts_with(FIELD_MANAGER)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn id(group: &str, resource: &str, namespace: &str, name: &str) -> ResourceIdentifier {
        ResourceIdentifier {
            group: group.into(),
            resource: resource.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    #[test]
    fn a_kind_is_not_gone_while_its_api_group_is_silent() {
        let groups = json!([{"metadata": {"name": "silent.example"}, "versions": [{"version": "v1", "freshness": "Stale"}]}]);
        let catalog = Catalog::new(serde_json::from_value(groups).unwrap());
        assert!(served_kind(&catalog, &id("silent.example", "widgets", "", "w")).is_err());
        assert_eq!(served_kind(&catalog, &id("gone.example", "widgets", "", "w")).unwrap(), None);
    }

    #[test]
    fn a_namespace_or_a_crd_is_held_by_what_it_would_take_with_it() {
        let orphan = id("", "secrets", "data", "s");
        let wanted = Wanted {
            listed: [id("example.com", "widgets", "app", "w")].into(),
            orphaned: vec![orphan.clone()],
        };
        let is_held = |object| wanted.holder(&object).is_some();
        let crd = |name| id("apiextensions.k8s.io", "customresourcedefinitions", "", name);
        assert!(is_held(id("", "namespaces", "", "app")) && is_held(crd("widgets.example.com")));
        assert!(!is_held(id("", "namespaces", "", "other")) && !is_held(crd("gadgets.example.com")));
        assert!(!is_held(id("", "configmaps", "app", "w")));
        assert!(is_held(id("", "namespaces", "", "data")) && !is_held(orphan));
    }

    #[test]
    fn an_object_that_someone_else_made_under_the_same_name_is_not_ours() {
        let entry = |uid: &str| AppliedResource {
            id: id("", "configmaps", "app", "a"),
            version: "v1".into(),
            uid: uid.into(),
        };
        let live = |manager| {
            serde_json::from_value(json!({"metadata": {"uid": "2", "managedFields": [{"manager": manager}]}}))
                .unwrap()
        };
        assert!(is_recorded(&entry("2"), &live("kubectl")) && !is_recorded(&entry("1"), &live("work-agent")));
        assert!(is_recorded(&entry(""), &live("work-agent")) && !is_recorded(&entry(""), &live("kubectl")));
    }
}
