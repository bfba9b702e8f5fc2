//! Resource sync: the ConfigMaps and the Secret that are kept as copies of others.

use std::collections::BTreeMap;

use hub_core::{Cache, Key, Object, Record, Refusal, Result, Runtime, Scope, hash};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use serde_json::{Value, json};

use super::{MANAGED, OPERATOR, TARGET, USER};
use crate::findings::CloudConfig;
use crate::inputs::Input;
use crate::observers::latency::GRACE_PERIOD;
use crate::{Wiring, document};

/// The namespace and name of a source, and of its copy.
const CONFIG_MAPS: [[(&str, &str); 2]; 4] = [
    [(MANAGED, "service-ca"), (TARGET, "service-ca")],
    [(MANAGED, "kube-apiserver-client-ca"), (TARGET, "client-ca")],
    [(MANAGED, "kube-apiserver-aggregator-client-ca"), (TARGET, "aggregator-client-ca")],
    [(OPERATOR, "csr-controller-ca"), (MANAGED, "csr-controller-ca")],
];
const CLIENT_SECRET: &str = "kube-controller-manager-client-cert-key";

const TOKEN_TYPE: &str = "kubernetes.io/service-account-token";
const TOKEN_ANNOTATIONS: [&str; 2] =
    ["kubernetes.io/service-account.name", "kubernetes.io/service-account.uid"];

/// A ConfigMap or a Secret without its content.
#[derive(Clone, PartialEq)]
pub struct Summary {
    /// Of the content that a copy has.
    digest: String,
    /// Those of the labels and the annotations that a copy has.
    marks: [BTreeMap<String, String>; 2],
    pub has_bundle: bool,
    /// If this is a revision's configuration.
    pub grace_period: Result<Option<Value>, String>,
}

impl Record for Summary {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let body: Value = object.parse()?;
        let config =
            body["data"]["config.yaml"].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let config = config.ok_or_else(|| format!("ConfigMap {} has no JSON in config.yaml", object.key()));
        Ok(Self {
            digest: hash::of_json(&content(&body)),
            marks: marks(object, &body),
            has_bundle: body["data"]["ca-bundle.crt"].as_str().is_some_and(|bundle| !bundle.is_empty()),
            grace_period: config.map(|config| document::get(&config, GRACE_PERIOD).cloned()),
        })
    }
}

impl Summary {
    fn is_copy_of(&self, source: &Self) -> bool {
        let has_all = |(own, wanted): (&BTreeMap<_, _>, &BTreeMap<_, _>)| {
            wanted.iter().all(|(key, value)| own.get(key) == Some(value))
        };
        self.digest == source.digest && self.marks.iter().zip(&source.marks).all(has_all)
    }
}

/// A copy of a token must not look like one, or Kubernetes would delete it.
fn content(body: &Value) -> [(&'static str, Value); 3] {
    let type_ = if body["type"] == TOKEN_TYPE { json!("Opaque") } else { body["type"].clone() };
    [("data", body["data"].clone()), ("binaryData", body["binaryData"].clone()), ("type", type_)]
}

fn marks(object: &Object, body: &Value) -> [BTreeMap<String, String>; 2] {
    let mut annotations = object.metadata.annotations.clone().unwrap_or_default();
    annotations.retain(|key, _| body["type"] != TOKEN_TYPE || !TOKEN_ANNOTATIONS.contains(&key.as_str()));
    [object.metadata.labels.clone().unwrap_or_default(), annotations]
}

/// `copy` with the content of `source`, and with its labels and annotations on top of its own.
fn overlay(mut copy: Value, source: &Object) -> Result<Value, Refusal> {
    let body: Value = source.parse()?;
    if body["type"] == TOKEN_TYPE && body["data"]["token"].as_str().is_none_or(str::is_empty) {
        return Err(Refusal::new("TokenMissing", format!("{} has no token yet", source.key())));
    }
    if let Some(fields) = copy.as_object_mut() {
        for (field, value) in content(&body) {
            fields.remove(field);
            fields.extend((!value.is_null()).then(|| (field.to_owned(), value)));
        }
    }
    for (field, marks) in ["labels", "annotations"].into_iter().zip(marks(source, &body)) {
        marks.into_iter().for_each(|(key, value)| copy["metadata"][field][key] = json!(value));
    }
    Ok(copy)
}

/// One kind's caches, by namespace.
type Caches = BTreeMap<&'static str, Cache<Summary>>;

pub struct Copies {
    config_maps: Caches,
    secrets: Caches,
}

impl Copies {
    pub fn watch(runtime: &mut Runtime, wiring: &Wiring) -> anyhow::Result<Self> {
        let (mut copies, client) =
            (Self { config_maps: Caches::new(), secrets: Caches::new() }, runtime.client.clone());
        for namespace in [USER, MANAGED, TARGET, OPERATOR] {
            let cache = runtime.watch(client.of::<ConfigMap>(), Scope::namespace(namespace))?;
            copies.config_maps.insert(namespace, wiring.follow(cache));
        }
        for namespace in [MANAGED, TARGET] {
            let scope = Scope { name: Some(CLIENT_SECRET.to_owned()), ..Scope::namespace(namespace) };
            copies.secrets.insert(namespace, wiring.follow(runtime.watch(client.of::<Secret>(), scope)?));
        }
        Ok(copies)
    }

    pub fn config_map(&self, key: &Key) -> Input<Summary> {
        cache_of(&self.config_maps, key)
            .map_or_else(|why| Input::Broken(why.message), |cache| Input::cached(cache, key))
    }

    /// Brings every copy up to date, and returns what failed. A race fails the pass, once all have been tried.
    pub async fn sync(&self, cloud_config: Option<CloudConfig>) -> Result<Vec<String>> {
        let key = |(namespace, name)| Key::within(namespace, name);
        let mut rules =
            Vec::from(CONFIG_MAPS.map(|[source, copy]| (&self.config_maps, Some(key(source)), key(copy))));
        rules.push((&self.secrets, Some(key((MANAGED, CLIENT_SECRET))), key((TARGET, CLIENT_SECRET))));
        rules.extend(cloud_config.map(|decided| {
            let source = if let CloudConfig::CopyOf(source) = decided { Some(source) } else { None };
            (&self.config_maps, source, key((TARGET, "cloud-config")))
        }));
        let (mut failures, mut race) = (Vec::new(), None);
        for (caches, source, copy) in rules {
            match sync_one(caches, source.as_ref(), &copy).await {
                Ok(()) => {}
                Err(error) if error.is_race() => race = Some(error),
                Err(error) => failures.push(format!("{copy}: {error}")),
            }
        }
        race.map_or(Ok(failures), Err)
    }
}

fn cache_of<'a>(caches: &'a Caches, key: &Key) -> Result<&'a Cache<Summary>, Refusal> {
    let cache = key.namespace.as_deref().and_then(|namespace| caches.get(namespace));
    cache.ok_or_else(|| Refusal::new("NotWatched", format!("the namespace of {key} is not watched")))
}

async fn sync_one(caches: &Caches, source: Option<&Key>, key: &Key) -> Result<()> {
    let copies = cache_of(caches, key)?;
    let source = source.map(|source| cache_of(caches, source).map(|cache| (cache, source))).transpose()?;
    let held = copies.get(key);
    match (source.and_then(|(cache, source)| cache.get(source)), &held) {
        (None, None) => return Ok(()),
        (Some(source), Some(copy)) if copy.record()?.is_copy_of(source.record()?) => return Ok(()),
        _ => {}
    }
    // The caches have no content, and nothing is deleted on their word alone.
    let source = match source {
        Some((cache, source)) => cache.live().get(source).await?,
        None => None,
    };
    let (source, copy) = match (source, copies.live().get(key).await?) {
        (Some(source), copy) => (source, copy),
        (None, Some(copy)) => return copies.delete(&copy.to_meta()).await,
        (None, None) => return Ok(()),
    };
    let new = overlay(json!({"metadata": {"name": key.name}}), &source)?;
    if let Some(copy) = copy {
        if copy.is_deleting() {
            return Err(Refusal::new("Terminating", "a finalizer holds the old copy").into());
        }
        let stored: Value = copy.parse()?;
        // Neither a Secret's type nor an immutable object's content can be edited.
        if stored["type"] == new["type"] && stored["immutable"] != true {
            copies.learn(&copies.live().replace(key, &overlay(stored, &source)?).await?);
            return Ok(());
        }
        copies.delete(&copy.to_meta()).await?;
    }
    copies.create(key.namespace.as_deref(), &new).await.map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(body: &Value) -> Object {
        serde_json::from_str(&body.to_string()).unwrap()
    }

    #[test]
    fn a_copy_has_exactly_the_content_and_at_least_the_marks_but_no_owner() {
        let owners = json!([{"apiVersion": "v1", "kind": "Pod", "name": "p", "uid": "1"}]);
        let source = object(
            &json!({"metadata": {"labels": {"a": "1"}, "ownerReferences": owners}, "data": {"k": "v"}}),
        );
        let old = json!({"metadata": {"labels": {"a": "0", "own": "x"}}, "data": {"extra": "x"}, "binaryData": {"b": "eA=="}});
        let new = overlay(old.clone(), &source).unwrap();
        assert_eq!(new, json!({"metadata": {"labels": {"a": "1", "own": "x"}}, "data": {"k": "v"}}));
        let is_copy =
            |body| Summary::read(&object(body)).unwrap().is_copy_of(&Summary::read(&source).unwrap());
        assert_eq!([&old, &new].map(is_copy), [false, true]);
    }

    #[test]
    fn a_token_is_copied_as_an_opaque_secret_once_it_is_filled_in() {
        let mut token = json!({"metadata": {"annotations": {TOKEN_ANNOTATIONS[0]: "a"}}, "type": TOKEN_TYPE});
        assert_eq!(overlay(json!({}), &object(&token)).unwrap_err().reason, "TokenMissing");
        token["data"] = json!({"token": "eA=="});
        assert_eq!(
            overlay(json!({}), &object(&token)).unwrap(),
            json!({"type": "Opaque", "data": {"token": "eA=="}})
        );
    }

    #[test]
    fn a_revision_without_json_is_an_error_and_one_without_the_flag_is_not() {
        let period =
            |data| Summary::read(&object(&json!({"metadata": {}, "data": data}))).unwrap().grace_period;
        assert!(period(json!({})).is_err() && period(json!({"config.yaml": "{"})).is_err());
        assert_eq!(period(json!({"config.yaml": "{}"})), Ok(None));
    }
}
