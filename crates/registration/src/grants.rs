//! Keeps roles and bindings as [`crate::rbac`] describes them.

use hub_core::api::work::CLEANUP_FINALIZER;
use hub_core::membership::{self, CLUSTER_LABEL};
use hub_core::{Cache, Cached, Error, Key, Object, Record, Refusal, Result, hash};
use serde_json::{Value, json};

use crate::rbac::Grant;

/// A role or a binding on the hub, as hashes.
#[derive(PartialEq)]
pub struct Granted {
    /// What is mended by replacing the object: nobody may edit a roleRef, and only a cluster's admin an aggregationRule.
    fixed: String,
    editable: String,
}

impl Granted {
    fn of(content: &Value) -> Self {
        let hash = |fields: [&str; 2]| hash::of_json(&fields.map(|field| &content[field]));
        Self { fixed: hash(["roleRef", "aggregationRule"]), editable: hash(["rules", "subjects"]) }
    }
}

impl Record for Granted {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self::of(&object.parse()?))
    }

    fn parent(object: &Object) -> Option<Key> {
        object.label(CLUSTER_LABEL).filter(|cluster| !cluster.is_empty()).map(Key::named)
    }
}

/// The roles or bindings of one kind.
#[derive(Clone)]
pub struct Grants(pub Cache<Granted>);

impl Grants {
    /// Creates the object, or reverts edits to it.
    pub async fn ensure(&self, grant: &Grant) -> Result<()> {
        if let Some(stored) = self.0.get(&grant.key) {
            return self.repair(&stored, grant, true).await;
        }
        match self.create(grant).await {
            // It has lost the label that the cache selects on.
            Err(error) if error.is_already_exists() => match self.0.refresh(&grant.key).await? {
                Some(stored) => self.repair(&stored, grant, false).await,
                None => Err(error),
            },
            created => created,
        }
    }

    /// Deletes the object. One with a finalizer stays in force until [`Self::release`].
    pub async fn revoke(&self, grant: &Grant) -> Result<()> {
        match self.0.get(&grant.key).filter(|stored| !stored.meta.deleting) {
            Some(stored) => self.0.delete(&stored.meta).await,
            None => Ok(()),
        }
    }

    pub async fn release(&self, grant: &Grant) -> Result<()> {
        match self.0.get(&grant.key) {
            Some(stored) => self.0.remove_finalizers(&stored.meta, &[CLEANUP_FINALIZER]).await,
            None => Ok(()),
        }
    }

    pub fn exists(&self, grant: &Grant) -> bool {
        self.0.get(&grant.key).is_some()
    }

    async fn create(&self, grant: &Grant) -> Result<()> {
        let namespace = grant.key.namespace.as_deref();
        let mut metadata = membership::labelled(&grant.cluster, namespace, &grant.key.name);
        metadata.finalizers = grant.finalizer.map(|finalizer| vec![finalizer.to_owned()]);
        let mut object = grant.content.clone();
        object["metadata"] = json!(metadata);
        self.0.create(namespace, &object).await.map(drop)
    }

    async fn repair(&self, stored: &Cached<Granted>, grant: &Grant, labelled: bool) -> Result<()> {
        let (have, want) = (stored.record()?, Granted::of(&grant.content));
        if stored.meta.deleting || have.fixed != want.fixed {
            if stored.meta.deleting {
                self.0.remove_finalizers(&stored.meta, &[CLEANUP_FINALIZER]).await?;
            } else {
                self.0.delete(&stored.meta).await?;
            }
            return Err(Error::NotYet(format!("{} is being replaced", grant.key)));
        }
        let mut meta = stored.meta.clone();
        let owner = stored.parent.as_deref().map_or("", |cluster| &cluster.name);
        if *have != want || !labelled || owner != grant.cluster {
            let mut patch = grant.content.clone();
            patch["metadata"] = json!({"labels": {CLUSTER_LABEL: grant.cluster}});
            meta = self.0.merge(&meta, patch).await?;
        }
        if let Some(finalizer) = grant.finalizer {
            self.0.add_finalizers(&meta, &[finalizer]).await?;
        }
        Ok(())
    }
}
