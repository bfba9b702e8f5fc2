//! The Update strategy: replace the object, and keep what the member has filled in.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hub_core::{Collection, Key, Object, Result};
use serde_json::{Map, Value, json};

use super::manifest::Task;
use hub_core::quantity::Amount;

/// Kinds in which the server fills in fields that cannot be taken out again, such as a Job's selector.
const FILLED_IN_FOR_GOOD: [&str; 4] = ["Job", "Pod", "PersistentVolume", "PersistentVolumeClaim"];

pub async fn create(objects: &Collection, key: &Key, manifest: &Value) -> Result<Object> {
    objects.create(key.namespace.as_deref(), &merged(manifest, &Value::Null)).await
}

/// None means that the live object is to stay as it is. `is_repair` says that this very manifest has been
/// applied before.
pub async fn update(
    objects: &Collection,
    task: &Task,
    (live, body): (&Object, &Value),
    is_repair: bool,
) -> Result<Option<Object>> {
    let mut wanted = merged(&task.body, body);
    let kind = (objects.kind().group.as_str(), objects.kind().kind.as_str());
    keep_filled_in(kind, &mut wanted, body);
    let is_in_place = is_subset(&wanted, body);
    // Replacing it again would only wipe what others have filled in since.
    if is_repair && is_in_place {
        return Ok(None);
    }
    let refusal = match objects.replace(&live.key(), &wanted).await {
        Err(error) if error.refusal().is_some() => error,
        written => return written.map(Some),
    };
    match kind {
        // An executor that did not have to show the right to delete must not get it this way.
        ("", "Secret")
            if task.is_recorded() && (body["immutable"] == true || wanted["type"] != body["type"]) =>
        {
            recreate(objects, &task.body, live).await.map(Some)
        }
        // Nearly all of a pod is fixed, and admission has added to it.
        ("", "Pod") if !is_in_place && has_containers(&wanted, body) => {
            let mut relabelled = body.clone();
            relabelled["metadata"] = wanted["metadata"].take();
            objects.replace(&live.key(), &relabelled).await.map(Some)
        }
        (_, kind) if FILLED_IN_FOR_GOOD.contains(&kind) && is_in_place => Ok(None),
        _ => Err(refusal),
    }
}

/// The old object goes only once the server has found nothing wrong with the new one but its name.
async fn recreate(objects: &Collection, manifest: &Value, live: &Object) -> Result<Object> {
    let key = live.key();
    match objects.try_create(key.namespace.as_deref(), &merged(manifest, &Value::Null)).await {
        Err(error) if !error.is_already_exists() => return Err(error),
        _ => objects.delete(&live.to_meta()).await?,
    };
    tracing::info!(secret = %key, "replacing a Secret that cannot be changed");
    create(objects, &key, manifest).await
}

/// Whether the live pod runs each wanted container, under its name and with its image and command.
fn has_containers(wanted: &Value, live: &Value) -> bool {
    let containers = |pod: &Value| pod["spec"]["containers"].as_array().cloned().unwrap_or_default();
    let is_same = |a: &Value, b: &Value| {
        ["name", "image", "command", "args"].iter().all(|key| is_subset(&a[key], &b[key]))
    };
    containers(wanted).iter().all(|wanted| containers(live).iter().any(|live| is_same(wanted, live)))
}

/// Carries over what controllers on the member put into these kinds, where the manifest says nothing.
fn keep_filled_in(kind: (&str, &str), wanted: &mut Value, live: &Value) {
    fn keep(wanted: &mut Value, live: &Value, key: &str) {
        if let (Some(fields), Some(filled)) = (wanted.as_object_mut(), live.get(key)) {
            fields.entry(key).or_insert_with(|| filled.clone());
        }
    }
    match kind {
        ("", "ServiceAccount") => {
            ["secrets", "imagePullSecrets"].into_iter().for_each(|key| keep(wanted, live, key))
        }
        ("", "Secret") => {
            let texts = wanted.as_object_mut().and_then(|fields| fields.remove("stringData"));
            for (key, text) in texts.iter().filter_map(Value::as_object).flatten() {
                // Anything but text is left for the server to refuse.
                let place = if text.is_string() { "data" } else { "stringData" };
                if wanted[place].is_null() || wanted[place].is_object() {
                    wanted[place][key] =
                        text.as_str().map_or_else(|| text.clone(), |text| STANDARD.encode(text).into());
                }
            }
            keep(wanted, &json!({"type": "Opaque"}), "type");
            if wanted["type"] == "kubernetes.io/service-account-token" {
                keep(wanted, live, "data");
            }
        }
        ("rbac.authorization.k8s.io", "ClusterRole") if !wanted["aggregationRule"].is_null() => {
            wanted["rules"] = live["rules"].clone();
        }
        ("apiregistration.k8s.io", "APIService") => keep(&mut wanted["spec"], &live["spec"], "caBundle"),
        ("admissionregistration.k8s.io", _) => {
            for hook in wanted.get_mut("webhooks").and_then(Value::as_array_mut).into_iter().flatten() {
                let twin = live["webhooks"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .find(|twin| twin["name"] == hook["name"]);
                if let (Some(config), Some(twin)) = (hook.get_mut("clientConfig"), twin) {
                    keep(config, &twin["clientConfig"], "caBundle");
                }
            }
        }
        _ => {}
    }
}

/// The manifest with the live object's metadata. Labels and annotations are merged, and a key that ends in
/// `-` removes the one that it names.
fn merged(manifest: &Value, live: &Value) -> Value {
    let mut wanted = manifest.clone();
    if live["metadata"].is_object() {
        wanted["metadata"] = live["metadata"].clone();
    }
    for map in ["labels", "annotations"] {
        let mut entries = live["metadata"][map].as_object().cloned().unwrap_or_default();
        for (key, value) in manifest["metadata"][map].as_object().into_iter().flatten() {
            match key.strip_suffix('-') {
                Some(removed) => entries.remove(removed),
                None => entries.insert(key.clone(), value.clone()),
            };
        }
        wanted["metadata"][map] = entries.into();
    }
    wanted
}

/// Whether `live` has everything that `wanted` says.
fn is_subset(wanted: &Value, live: &Value) -> bool {
    covers(live, wanted, false)
}

fn covers(live: &Value, wanted: &Value, in_resources: bool) -> bool {
    match (wanted, live) {
        (Value::Null, _) => true,
        (Value::Object(fields), Value::Object(_) | Value::Null) => fields.iter().all(|(key, value)| {
            (key == "status" && is_whole_object(fields))
                || covers(&live[key], value, in_resources || key == "resources")
        }),
        (Value::Array(wanted), Value::Array(live)) => {
            wanted.len() == live.len()
                && wanted.iter().zip(live).all(|(wanted, live)| covers(live, wanted, in_resources))
        }
        // The server leaves out empty values, and respells quantities.
        (_, Value::Null) => [json!(false), json!(0), json!(""), json!([])].contains(wanted),
        _ => {
            wanted == live
                || in_resources && amount(wanted).is_some_and(|wanted| amount(live) == Some(wanted))
        }
    }
}

/// The manifest itself, or a template in it. Elsewhere `status` is a key like any other.
fn is_whole_object(fields: &Map<String, Value>) -> bool {
    fields.contains_key("metadata")
}

fn amount(quantity: &Value) -> Option<u128> {
    Amount::parse(&quantity.as_str().map_or_else(|| quantity.to_string(), str::to_owned)).map(Amount::millis)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_update_keeps_the_live_metadata_and_merges_labels() {
        let live = json!({"metadata": {"finalizers": ["keep"], "labels": {"a": "1", "b": "1"}}, "data": {"old": "1"}});
        let manifest = json!({"metadata": {"labels": {"b-": "", "c": "2"}}, "data": {"new": "2"}});
        let metadata = json!({"finalizers": ["keep"], "labels": {"a": "1", "c": "2"}, "annotations": {}});
        assert_eq!(merged(&manifest, &live), json!({"metadata": metadata, "data": {"new": "2"}}));
    }

    #[test]
    fn server_defaults_are_no_difference_but_another_value_is() {
        let live =
            json!({"spec": {"selector": {"uid": "1"}, "containers": [{"image": "a", "pull": "Always"}]}});
        assert!(is_subset(&json!({"spec": {"containers": [{"image": "a"}]}, "labels": {}}), &live));
        assert!(!is_subset(&json!({"spec": {"containers": [{"image": "b"}]}}), &live));
    }

    #[test]
    fn the_servers_own_spelling_is_no_difference() {
        let wanted = json!({"args": [], "hostNetwork": false, "resources": {"cpu": 1, "memory": "1024Mi"}, "text": "1"});
        let live = |text| json!({"resources": {"cpu": "1", "memory": "1Gi"}, "text": text});
        assert!(is_subset(&wanted, &live("1")) && !is_subset(&wanted, &live("1.0")));
    }

    #[test]
    fn what_controllers_fill_in_is_no_difference_and_is_kept() {
        let kept = |kind, mut wanted: Value, live: Value| {
            keep_filled_in(kind, &mut wanted, &live);
            assert_eq!(wanted, live, "{kind:?}");
        };
        let hooks = |config| json!({"webhooks": [{"name": "a", "clientConfig": config}]});
        kept(
            ("admissionregistration.k8s.io", "MutatingWebhookConfiguration"),
            hooks(json!({})),
            hooks(json!({"caBundle": "Y2E="})),
        );
        let role = |rules| json!({"aggregationRule": {}, "rules": rules});
        kept(
            ("rbac.authorization.k8s.io", "ClusterRole"),
            role(json!([])),
            role(json!([{"verbs": ["get"]}])),
        );
        kept(("", "ServiceAccount"), json!({}), json!({"imagePullSecrets": [{"name": "a"}]}));
        kept(
            ("", "Secret"),
            json!({"stringData": {"a": "ca"}}),
            json!({"type": "Opaque", "data": {"a": "Y2E="}}),
        );
    }

    #[test]
    fn only_an_objects_own_status_is_not_compared() {
        let object = |data, status| json!({"metadata": {}, "data": {"status": data}, "status": status});
        assert!(is_subset(&object(1, 1), &object(1, 2)) && !is_subset(&object(1, 1), &object(2, 1)));
    }
}
