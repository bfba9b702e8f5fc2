//! Objects as the API server sends them, and their names.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ecow::EcoString;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{OwnerReference, Time};
use kube::Resource;
use kube::core::{ApiResource, DynamicResourceScope, ObjectMeta};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::Refusal;
use crate::pool::{Pool, shared_name};

/// Names an object within its kind. Cluster-scoped and namespaced kinds share all code through it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub namespace: Option<Arc<str>>,
    pub name: Arc<str>,
}

impl Key {
    /// The key of a cluster-scoped object.
    pub fn named(name: &str) -> Self {
        Self { namespace: None, name: name.into() }
    }

    /// The key of an object in `namespace`, or of a cluster-scoped one if that is empty.
    pub fn within(namespace: &str, name: &str) -> Self {
        Self { namespace: (!namespace.is_empty()).then(|| namespace.into()), name: name.into() }
    }

    /// Another name in the same scope.
    pub fn sibling(&self, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), name: name.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{namespace}/{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// The metadata that a write needs: which object, and which version of it was seen.
#[derive(Clone, Debug, PartialEq)]
pub struct Meta {
    pub key: Key,
    pub uid: Box<str>,
    /// Short enough to need no allocation.
    pub resource_version: EcoString,
    pub generation: i64,
    pub deleting: bool,
    pub finalizers: Arc<[String]>,
}

impl Meta {
    pub fn has_finalizer(&self, finalizer: &str) -> bool {
        self.finalizers.iter().any(|held| held == finalizer)
    }
}

/// An object of any kind: its metadata, and its JSON still as text.
///
/// Reading the body is a separate step, so that one odd object cannot fail the list that it came in.
#[derive(Clone)]
pub struct Object {
    /// Without `managedFields`.
    pub metadata: ObjectMeta,
    json: Box<RawValue>,
}

impl Object {
    pub fn key(&self) -> Key {
        Key::within(self.metadata.namespace.as_deref().unwrap_or_default(), self.name())
    }

    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.as_ref()?.get(key).map(String::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.as_ref()?.get(key).map(String::as_str)
    }

    /// The UID of the object that controls this one.
    pub fn controller_uid(&self) -> Option<&str> {
        let mut owners = self.metadata.owner_references.iter().flatten();
        owners.find(|owner| owner.controller == Some(true)).map(|owner| owner.uid.as_str())
    }

    pub fn generation(&self) -> i64 {
        self.metadata.generation.unwrap_or_default()
    }

    pub fn is_deleting(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn to_meta(&self) -> Meta {
        static FINALIZERS: Pool<[String]> = Pool::empty();
        // Each cluster's namespace has objects of the same names.
        let key = match self.metadata.namespace.as_deref() {
            None | Some("") => Key::named(self.name()),
            Some(namespace) => {
                Key { namespace: Some(shared_name(namespace)), name: shared_name(self.name()) }
            }
        };
        Meta {
            key,
            uid: self.metadata.uid.as_deref().unwrap_or_default().into(),
            resource_version: self.metadata.resource_version.as_deref().unwrap_or_default().into(),
            generation: self.generation(),
            deleting: self.is_deleting(),
            finalizers: FINALIZERS.share(self.metadata.finalizers.as_deref().unwrap_or_default()),
        }
    }

    /// Reads the whole object as `T`, which may name only the fields that it needs.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Refusal> {
        serde_json::from_str(self.json.get())
            .map_err(|error| Refusal::new("Unreadable", format!("{} cannot be read: {error}", self.key())))
    }

    /// Reads `spec` and `status`. An absent status is the default one.
    pub fn spec_and_status<'a, Spec, Status>(&'a self) -> Result<(Spec, Status), Refusal>
    where
        Spec: Deserialize<'a>,
        Status: Deserialize<'a> + Default,
    {
        #[derive(Deserialize)]
        struct Parts<Spec, Status> {
            spec: Spec,
            status: Option<Status>,
        }
        let parts: Parts<Spec, Status> = self.parse()?;
        Ok((parts.spec, parts.status.unwrap_or_default()))
    }
}

/// Shows the name only: the body may be a Secret's.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Object({})", self.key())
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Outer {
            metadata: Slim,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Slim {
            name: Option<String>,
            namespace: Option<String>,
            uid: Option<String>,
            resource_version: Option<String>,
            generation: Option<i64>,
            creation_timestamp: Option<Time>,
            deletion_timestamp: Option<Time>,
            labels: Option<BTreeMap<String, String>>,
            annotations: Option<BTreeMap<String, String>>,
            finalizers: Option<Vec<String>>,
            owner_references: Option<Vec<OwnerReference>>,
        }
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let slim = serde_json::from_str::<Outer>(json.get()).map_err(serde::de::Error::custom)?.metadata;
        let metadata = ObjectMeta {
            name: slim.name,
            namespace: slim.namespace,
            uid: slim.uid,
            resource_version: slim.resource_version,
            generation: slim.generation,
            creation_timestamp: slim.creation_timestamp,
            deletion_timestamp: slim.deletion_timestamp,
            labels: slim.labels,
            annotations: slim.annotations,
            finalizers: slim.finalizers,
            owner_references: slim.owner_references,
            ..ObjectMeta::default()
        };
        Ok(Self { metadata, json })
    }
}

/// An [`Object`] as kube's watcher needs it. `METADATA` asks the server to leave out the body.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(crate) struct Watched<const METADATA: bool>(pub Object);

impl<const METADATA: bool> Resource for Watched<METADATA> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(kind: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&kind.kind)
    }

    fn group(kind: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&kind.group)
    }

    fn version(kind: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&kind.version)
    }

    fn plural(kind: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&kind.plural)
    }

    fn metadata_api() -> bool {
        METADATA
    }

    fn meta(&self) -> &ObjectMeta {
        &self.0.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.0.metadata
    }
}
