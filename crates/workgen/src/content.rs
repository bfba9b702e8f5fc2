//! Resource snapshots, made ready for works. Each is read once, and kept only while a rollout uses it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::api::placement::ObjectRef;
use hub_core::api::work::{
    ManifestConfig, ManifestWorkSpec, ResourceIdentifier, ServerSideApply, UpdateStrategy, UpdateType,
    Workload,
};
use hub_core::records::{Revision, load_revision, stored_size};
use hub_core::{Catalog, Collection, Discovery, Key, Refusal, Result, hash};
use kube::core::{ApiResource, GroupVersionKind};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::pack::ObjectId;
use crate::readiness::{self, Rule, STAMP_ANNOTATION};

const KEEP_FOR: Duration = Duration::from_secs(30);

/// One object of a snapshot.
pub struct Item {
    pub id: ObjectId,
    pub bytes: usize,
    manifest: Value,
    /// Without the update strategy, which is the binding's.
    config: ManifestConfig,
    hash: String,
    is_stampable: bool,
}

fn prepare(manifests: Vec<Value>, catalog: &Catalog) -> Result<Vec<Item>, Refusal> {
    let mut seen = HashSet::new();
    let item = |manifest: Value| {
        let object = ObjectRef::of(&manifest);
        let id = ObjectId::of(&object);
        if !seen.insert(id) {
            return Err(Refusal::new("Duplicated", format!("the snapshot holds {object} twice")));
        }
        // The kind may have been removed from the hub since the snapshot was taken.
        let guess = || {
            ApiResource::from_gvk(&GroupVersionKind::gvk(&object.group, &object.version, &object.kind)).plural
        };
        let resource = catalog
            .find_kind(&object.group, &object.kind)
            .map_or_else(guess, |kind| kind.resource.plural.clone());
        let rule =
            Rule::of(&object.group, &object.kind, || manifest["spec"]["type"].as_str().map(str::to_owned));
        let ObjectRef { group, namespace, name, .. } = object;
        let config = ManifestConfig {
            resource_identifier: ResourceIdentifier { group, resource, namespace, name },
            feedback_rules: rule.feedback_rules(),
            ..ManifestConfig::default()
        };
        Ok(Item {
            id,
            bytes: stored_size(&manifest.to_string()),
            hash: hash::of_json(&(&manifest, &config)),
            is_stampable: rule.has_generations()
                && manifest["metadata"].is_object()
                && matches!(manifest["metadata"]["annotations"], Value::Null | Value::Object(_)),
            manifest,
            config,
        })
    };
    manifests.into_iter().map(item).collect()
}

/// Identifies the spec that [`spec`] gives. Stamps do not count, so a change of agent rewrites no work.
pub fn spec_hash(items: &[&Item], force: bool) -> Box<str> {
    let hashes: Vec<&str> = items.iter().map(|item| item.hash.as_str()).collect();
    hash::of_json(&(hashes, force)).chars().take(32).collect()
}

/// A spec that any agent understands: server-side apply, and feedback where readiness takes it.
///
/// With `stamped`, each workload carries a hash of its manifest and feeds that back. A stock agent may report a
/// new generation as applied beside feedback from before the apply, which would pass for ready.
pub fn spec(items: &[&Item], force: bool, stamped: bool) -> ManifestWorkSpec {
    let strategy = UpdateStrategy {
        type_: UpdateType::ServerSideApply,
        server_side_apply: Some(ServerSideApply { force, ..ServerSideApply::default() }),
    };
    let render = |item: &&Item| {
        let mut manifest = item.manifest.clone();
        // An object that was copied from a member may bring one along.
        manifest
            .pointer_mut("/metadata/annotations")
            .and_then(Value::as_object_mut)
            .map(|own| own.remove(STAMP_ANNOTATION));
        let mut config = ManifestConfig { update_strategy: Some(strategy.clone()), ..item.config.clone() };
        if stamped && item.is_stampable {
            manifest["metadata"]["annotations"][STAMP_ANNOTATION] = format!("{:.16}", item.hash).into();
            config.feedback_rules.iter_mut().for_each(|rule| rule.json_paths.push(readiness::stamp_path()));
        }
        (manifest, config)
    };
    let (manifests, manifest_configs) = items.iter().map(render).unzip();
    ManifestWorkSpec { workload: Workload { manifests }, manifest_configs, ..ManifestWorkSpec::default() }
}

type Slot = Arc<OnceCell<Arc<[Item]>>>;

pub struct Contents {
    snapshots: Collection,
    discovery: Arc<Discovery>,
    /// By the head's key, with the time of the last use.
    loaded: Mutex<HashMap<Key, (Slot, Instant)>>,
}

impl Contents {
    pub fn new(snapshots: Collection, discovery: Arc<Discovery>) -> Self {
        Self { snapshots, discovery, loaded: Mutex::default() }
    }

    pub async fn get(&self, head: &Key) -> Result<Arc<[Item]>> {
        let slot = {
            let mut loaded = self.loaded.lock();
            let (slot, used) =
                loaded.entry(head.clone()).or_insert_with(|| (Slot::default(), Instant::now()));
            *used = Instant::now();
            slot.clone()
        };
        slot.get_or_try_init(|| self.load(head)).await.cloned()
    }

    /// A later placement of the same name uses the same snapshot names for other content.
    pub fn forget(&self, placement: &Key) {
        self.loaded
            .lock()
            .retain(|head, _| Revision::parse(&head.name).is_none_or(|of| of.placement != &*placement.name));
    }

    pub async fn expire_unused(self: Arc<Self>) -> anyhow::Result<()> {
        loop {
            tokio::time::sleep(KEEP_FOR).await;
            self.loaded.lock().retain(|_, (_, used)| used.elapsed() < KEEP_FOR);
        }
    }

    async fn load(&self, head: &Key) -> Result<Arc<[Item]>> {
        let manifests = load_revision(&self.snapshots, head).await?;
        let mut catalog = self.discovery.catalog();
        if manifests
            .iter()
            .map(ObjectRef::of)
            .any(|object| catalog.find_kind(&object.group, &object.kind).is_none())
        {
            catalog = self.discovery.refresh().await?;
        }
        Ok(prepare(manifests, &catalog)?.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn deployment(api_version: &str) -> Value {
        json!({"apiVersion": api_version, "kind": "Deployment", "metadata": {"namespace": "app", "name": "web"}})
    }

    #[test]
    fn a_workload_is_applied_server_side_and_reports_its_generations() {
        let items = prepare(vec![deployment("apps/v1")], &Catalog::default()).unwrap();
        let config = &json!(spec(&[&items[0]], true, false))["manifestConfigs"][0];
        let identifier =
            json!({"group": "apps", "resource": "deployments", "namespace": "app", "name": "web"});
        assert_eq!(config["resourceIdentifier"], identifier);
        let strategy = json!({"type": "ServerSideApply", "serverSideApply": {"force": true, "fieldManager": "work-agent"}});
        assert_eq!(config["updateStrategy"], strategy);
        let paths = &config["feedbackRules"][0]["jsonPaths"];
        assert_eq!(
            [&paths[0]["path"], &paths[1]["path"]],
            [".metadata.generation", ".status.observedGeneration"]
        );
    }

    #[test]
    fn one_object_at_two_versions_is_a_duplicate() {
        let refusal =
            prepare(vec![deployment("apps/v1"), deployment("apps/v2")], &Catalog::default()).err().unwrap();
        assert_eq!(refusal.message, "the snapshot holds Deployment app/web twice");
    }
}
