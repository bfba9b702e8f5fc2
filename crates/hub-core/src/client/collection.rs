//! Live reads and writes on the objects of one kind.

use std::sync::Arc;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, Request};
use kube::core::{ApiResource, ListMeta};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::{Client, Scope};
use crate::{Error, Key, Meta, Object, Refusal, Result};

const JSON: &str = "application/json";
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// What becomes of the objects that a deleted one owns.
#[derive(Clone, Copy, Serialize)]
pub enum Dependents {
    Background,
    /// They go first.
    Foreground,
    Orphan,
}

/// The objects of one kind on one API server.
///
/// A write to an existing object takes the [`Meta`] that it was decided on, and fails if the object has
/// changed since.
#[derive(Clone)]
pub struct Collection {
    client: Client,
    kind: Arc<ApiResource>,
    /// The kind of the objects that have a namespace, if that is another.
    twin: Option<Arc<ApiResource>>,
    metadata_only: bool,
    may_lag: bool,
    is_untracked: bool,
    field_manager: Option<Arc<str>>,
    impersonated: Option<Arc<str>>,
}

impl Collection {
    pub(super) fn new(client: Client, kind: ApiResource) -> Self {
        Self {
            client,
            kind: Arc::new(kind),
            twin: None,
            metadata_only: false,
            may_lag: false,
            is_untracked: false,
            field_manager: None,
            impersonated: None,
        }
    }

    /// The objects of this cluster-scoped kind, and those of its namespaced twin, whose name lacks the "Cluster".
    /// A key or a scope with a namespace means the twin. A cache follows both.
    pub fn with_twin(self) -> Self {
        let ApiResource { kind, plural, .. } = &*self.kind;
        let (kind, plural) = (twin_name(kind), twin_name(plural));
        Self { twin: Some(Arc::new(ApiResource { kind, plural, ..(*self.kind).clone() })), ..self }
    }

    /// Each of the one or two kinds by itself, the cluster-scoped one first.
    pub fn sides(&self) -> Vec<Self> {
        let kinds = [&self.kind].into_iter().chain(&self.twin);
        kinds.map(|kind| Self { kind: kind.clone(), twin: None, ..self.clone() }).collect()
    }

    /// The same objects, with the body left out of every answer.
    pub fn metadata_only(self) -> Self {
        Self { metadata_only: true, ..self }
    }

    /// The same objects, written under this field manager instead of the program's name.
    pub fn managed_by(self, manager: &str) -> Self {
        Self { field_manager: Some(manager.into()), ..self }
    }

    /// For objects that controllers make and nobody applies. [`Self::set_fields`] then clears `managedFields`, after which
    /// the server no longer works out who owns what: a large part of each write's cost, and of the object's size.
    pub fn untracked(self) -> Self {
        Self { is_untracked: true, ..self }
    }

    /// The same objects, each read and written with the rights of this user. Lists and watches are not.
    pub fn as_user(self, user: &str) -> Self {
        Self { impersonated: Some(user.into()), ..self }
    }

    pub fn kind(&self) -> &ApiResource {
        &self.kind
    }

    /// The kind of an object in this namespace, or in none.
    pub fn kind_in(&self, namespace: Option<&str>) -> &ApiResource {
        self.twin.as_ref().filter(|_| namespace.is_some()).unwrap_or(&self.kind)
    }

    pub fn kind_of(&self, key: &Key) -> &ApiResource {
        self.kind_in(key.namespace.as_deref())
    }

    /// What makes one of these objects the controller of another.
    pub fn owner_reference(&self, owner: &Meta) -> Value {
        let ApiResource { api_version, kind, .. } = self.kind_of(&owner.key);
        json!({"apiVersion": api_version, "kind": kind, "name": owner.key.name, "uid": owner.uid, "controller": true})
    }

    pub(crate) fn client(&self) -> &Client {
        &self.client
    }

    pub(crate) fn is_metadata_only(&self) -> bool {
        self.metadata_only
    }

    /// Reads an object. None means that the server knows the kind and has no such object.
    pub async fn get(&self, key: &Key) -> Result<Option<Object>> {
        match self.call(Method::GET, self.path(key)?, JSON, Vec::new()).await {
            Err(error) if names_missing_object(&error) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Reads an object through a subresource, which takes only the right to that.
    pub async fn get_from(&self, key: &Key, subresource: &str) -> Result<Object> {
        self.call(Method::GET, format!("{}/{subresource}", self.path(key)?), JSON, Vec::new()).await
    }

    /// Its lists come from the API server's cache, which is several times quicker and can be a moment behind. Only for what
    /// is shown, never for what is acted on.
    pub fn lagging(self) -> Self {
        Self { may_lag: true, ..self }
    }

    pub(crate) fn may_lag(&self) -> bool {
        self.may_lag
    }

    /// Reads all objects in `scope`, page by page.
    pub async fn list(&self, scope: &Scope) -> Result<Vec<Object>> {
        self.list_pages(scope, scope.field_selector()).await
    }

    /// Like [`Self::list`], with this field selector in place of the scope's name.
    pub async fn list_where(&self, scope: &Scope, fields: &str) -> Result<Vec<Object>> {
        self.list_pages(scope, Some(fields.to_owned())).await
    }

    async fn list_pages(&self, scope: &Scope, fields: Option<String>) -> Result<Vec<Object>> {
        #[derive(Deserialize)]
        struct Page {
            metadata: ListMeta,
            items: Option<Vec<Object>>,
        }
        let accept = if self.metadata_only { METADATA_LIST } else { JSON };
        let (mut objects, mut next) = (Vec::new(), None);
        loop {
            let paging = if self.may_lag { "resourceVersion=0" } else { "limit=500" };
            let mut path = format!("{}?{paging}", self.base(scope.namespace.as_deref())?);
            let query = [
                ("labelSelector", scope.label_selector()),
                ("fieldSelector", fields.clone()),
                ("continue", next),
            ];
            for (name, value) in query {
                if let Some(value) = value {
                    path = format!("{path}&{name}={}", escape(&value));
                }
            }
            let page: Page =
                decode(&self.client.send(Request::get(path).header(ACCEPT, accept), Vec::new()).await?)?;
            objects.extend(page.items.unwrap_or_default());
            next = page.metadata.continue_.filter(|token| !token.is_empty());
            if next.is_none() {
                return Ok(objects);
            }
        }
    }

    /// The metadata of the objects in `scope` that a finalizer has to wait for. A kind whose CRD is gone has none.
    pub async fn remaining(&self, scope: &Scope) -> Result<Vec<Object>> {
        match self.clone().metadata_only().list(scope).await {
            Err(error) if error.is_not_found() => Ok(Vec::new()),
            listed => listed,
        }
    }

    pub async fn has_any(&self, scope: &Scope) -> Result<bool> {
        Ok(!self.remaining(scope).await?.is_empty())
    }

    pub async fn create(&self, namespace: Option<&str>, object: &impl Serialize) -> Result<Object> {
        let body = match self.twin.as_ref().filter(|_| namespace.is_some()) {
            Some(twin) => {
                let mut body = json!(object);
                body.as_object_mut().map(|fields| fields.insert("kind".to_owned(), json!(twin.kind)));
                encode(&body)?
            }
            None => encode(object)?,
        };
        self.call(Method::POST, self.base(namespace)?, JSON, body).await
    }

    /// Asks whether the server would create the object, admission included, without storing it.
    pub async fn try_create(&self, namespace: Option<&str>, object: &impl Serialize) -> Result<Object> {
        self.call(Method::POST, format!("{}?dryRun=All", self.base(namespace)?), JSON, encode(object)?).await
    }

    /// Replaces an object. `object` carries the resourceVersion that it was read at.
    pub async fn replace(&self, key: &Key, object: &impl Serialize) -> Result<Object> {
        self.call(Method::PUT, self.path(key)?, JSON, encode(object)?).await
    }

    /// Server-side apply.
    pub async fn apply(&self, key: &Key, object: &impl Serialize, force: bool) -> Result<Object> {
        let path = format!("{}?force={force}", self.path(key)?);
        self.call(Method::PATCH, path, "application/apply-patch+yaml", encode(object)?).await
    }

    /// What a forced server-side apply would make of the object. Nothing is stored.
    pub async fn try_apply(&self, key: &Key, object: &impl Serialize) -> Result<Object> {
        let path = format!("{}?force=true&dryRun=All", self.path(key)?);
        self.call(Method::PATCH, path, "application/apply-patch+yaml", encode(object)?).await
    }

    /// Sends a JSON merge patch.
    pub async fn merge(&self, seen: &Meta, patch: Value) -> Result<Object> {
        self.merge_at(self.path(&seen.key)?, seen, patch).await
    }

    /// Like [`Self::merge`], for a patch that is right whatever has changed in the object since.
    pub async fn merge_any_version(&self, seen: &Meta, mut patch: Value) -> Result<Object> {
        patch["metadata"]["uid"] = json!(seen.uid);
        self.call(Method::PATCH, self.path(&seen.key)?, "application/merge-patch+json", encode(&patch)?).await
    }

    /// Sends a JSON merge patch to a subresource, such as a status that has other writers too.
    pub async fn merge_into(&self, seen: &Meta, subresource: &str, patch: Value) -> Result<Object> {
        self.merge_at(format!("{}/{subresource}", self.path(&seen.key)?), seen, patch).await
    }

    /// Sets each field, named by a JSON pointer, to exactly the given value. A merge patch would drop nulls.
    pub async fn set_fields(&self, seen: &Meta, mut fields: Vec<(String, Value)>) -> Result<Object> {
        // An empty list would mean "unchanged".
        fields.extend(self.is_untracked.then(|| ("/metadata/managedFields".to_owned(), json!([{}]))));
        self.set_at(self.path(&seen.key)?, seen, &fields).await
    }

    /// Replaces the whole status of a custom resource.
    ///
    /// A PUT is cheaper, but only for [`Self::untracked`] objects: one without the spec makes the server forget who has
    /// applied the spec at another API version, and whatever they remove afterwards stays.
    pub async fn replace_status(&self, seen: &Meta, status: &impl Serialize) -> Result<Object> {
        let path = format!("{}/status", self.path(&seen.key)?);
        if !self.is_untracked {
            return self.set_at(path, seen, &[("/status".to_owned(), status)]).await;
        }
        let ApiResource { api_version, kind, .. } = self.kind_of(&seen.key);
        let metadata =
            json!({"name": seen.key.name, "uid": seen.uid, "resourceVersion": seen.resource_version});
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "status": status});
        self.call(Method::PUT, path, JSON, encode(&object)?).await
    }

    /// The values go straight to text. As a [`Value`], a large status would take ten times the room.
    async fn set_at(&self, path: String, seen: &Meta, fields: &[(String, impl Serialize)]) -> Result<Object> {
        #[derive(Serialize)]
        #[serde(tag = "op", rename = "add")]
        struct Add<'a> {
            path: &'a str,
            value: Box<RawValue>,
        }
        let fields = fields.iter().map(|(path, value)| (path.as_str(), to_raw_value(value)));
        let patch = fields
            .chain([("/metadata/resourceVersion", to_raw_value(&seen.resource_version))])
            .map(|(path, value)| Ok(Add { path, value: value? }))
            .collect::<Result<Vec<_>, _>>()
            .map_err(unencodable)?;
        self.call(Method::PATCH, path, "application/json-patch+json", encode(&patch)?).await
    }

    /// Posts to a subresource, such as a ServiceAccount's `token`.
    pub async fn post_to(&self, key: &Key, subresource: &str, body: &impl Serialize) -> Result<Object> {
        self.call(Method::POST, format!("{}/{subresource}", self.path(key)?), JSON, encode(body)?).await
    }

    /// Deletes exactly the object that was seen. Returns it while finalizers hold it, and None once it is gone.
    pub async fn delete(&self, seen: &Meta) -> Result<Option<Object>> {
        self.delete_if(
            &seen.key,
            json!({"uid": seen.uid, "resourceVersion": seen.resource_version}),
            Dependents::Background,
        )
        .await
    }

    /// Like [`Self::delete`], but whatever has changed in the object since.
    pub async fn delete_any_version(&self, seen: &Meta) -> Result<Option<Object>> {
        self.delete_with(seen, Dependents::Background).await
    }

    /// Like [`Self::delete_any_version`], with another fate for what the object owns.
    pub async fn delete_with(&self, seen: &Meta, dependents: Dependents) -> Result<Option<Object>> {
        self.delete_if(&seen.key, json!({"uid": seen.uid}), dependents).await
    }

    async fn delete_if(
        &self,
        key: &Key,
        preconditions: Value,
        dependents: Dependents,
    ) -> Result<Option<Object>> {
        let options = json!({"preconditions": preconditions, "propagationPolicy": dependents});
        match self.call(Method::DELETE, self.path(key)?, JSON, encode(&options)?).await {
            Ok(answer) => Ok(answer.is_deleting().then_some(answer)),
            Err(error) if names_missing_object(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn merge_at(&self, path: String, seen: &Meta, mut patch: Value) -> Result<Object> {
        patch["metadata"]["uid"] = json!(seen.uid);
        patch["metadata"]["resourceVersion"] = json!(seen.resource_version);
        self.call(Method::PATCH, path, "application/merge-patch+json", encode(&patch)?).await
    }

    async fn call(
        &self,
        method: Method,
        mut path: String,
        content_type: &str,
        body: Vec<u8>,
    ) -> Result<Object> {
        if method != Method::GET && method != Method::DELETE {
            let manager = self.field_manager.as_deref().unwrap_or(&self.client.wire.program);
            path = format!(
                "{path}{}fieldManager={}",
                if path.contains('?') { '&' } else { '?' },
                escape(manager)
            );
        }
        let accept = if self.metadata_only { METADATA } else { JSON };
        let mut request = Request::builder().method(method).uri(path).header(ACCEPT, accept);
        if let Some(user) = &self.impersonated {
            request = request.header("Impersonate-User", &**user);
        }
        decode(&self.client.send(request.header(CONTENT_TYPE, content_type), body).await?)
    }

    fn base(&self, namespace: Option<&str>) -> Result<String> {
        let ApiResource { group, api_version, plural, .. } = self.kind_in(namespace);
        let root = if group.is_empty() { "api" } else { "apis" };
        Ok(match namespace {
            Some(namespace) => format!("/{root}/{api_version}/namespaces/{}/{plural}", segment(namespace)?),
            None => format!("/{root}/{api_version}/{plural}"),
        })
    }

    fn path(&self, key: &Key) -> Result<String> {
        Ok(format!("{}/{}", self.base(key.namespace.as_deref())?, segment(&key.name)?))
    }
}

/// The kind or the plural of a cluster-scoped kind's namespaced twin.
pub(crate) fn twin_name(name: &str) -> String {
    name.strip_prefix("Cluster").or(name.strip_prefix("cluster")).unwrap_or(name).to_owned()
}

/// A 404 for an unserved kind, or from a proxy, names no object, and says nothing about whether one exists.
fn names_missing_object(error: &Error) -> bool {
    let named =
        error.status().and_then(|status| status.details.as_ref()).is_some_and(|about| !about.name.is_empty());
    error.is_not_found() && named
}

/// Names come from users, and must not be able to steer a request to another path.
fn segment(name: &str) -> Result<PercentEncode<'_>, Refusal> {
    if matches!(name, "" | "." | "..") || name.contains(['/', '%']) {
        return Err(Refusal::new("InvalidName", format!("{name:?} is not a valid name")));
    }
    Ok(escape(name))
}

fn escape(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, ESCAPED)
}

fn encode(body: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(body).map_err(unencodable)
}

fn unencodable(error: serde_json::Error) -> Error {
    Error::Transport(format!("cannot encode the request: {error}"))
}

/// The error gives a position but no content, which could be a Secret's.
pub(super) fn decode<T: DeserializeOwned>(answer: &str) -> Result<T> {
    serde_json::from_str(answer).map_err(|error| {
        Error::Transport(format!("the API server's answer is malformed at column {}", error.column()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_path_segment() {
        assert_eq!(segment("system:a b?c").unwrap().to_string(), "system%3Aa%20b%3Fc");
        assert!(["", "..", "a/../b", "a%2Fb"].into_iter().all(|name| segment(name).is_err()));
    }

    #[test]
    fn a_404_that_names_no_object_is_not_absence() {
        let error = |details| {
            let status = json!({"code": 404, "reason": "NotFound", "details": details});
            Error::Api(serde_json::from_value(status).unwrap())
        };
        assert!(names_missing_object(&error(json!({"name": "web"}))));
        assert!(!names_missing_object(&error(json!({}))));
    }
}
