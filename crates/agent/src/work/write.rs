//! The update strategies: how one manifest is written to the member.

use hub_core::api::work::{FIELD_MANAGER, UpdateType};
use hub_core::{Collection, Error, Key, Object, Result};
use serde_json::{Value, json};

use super::manifest::Task;
use crate::quantity::Amount;

/// Kinds in which the server fills in fields that cannot be taken out again, such as a Job's selector.
const FILLED_IN_FOR_GOOD: [&str; 4] = ["Job", "Pod", "PersistentVolume", "PersistentVolumeClaim"];

/// Writes the manifest. None means that the live object is to stay as it is.
///
/// `is_repair` says that this very manifest has been applied before.
pub async fn write(
    objects: &Collection,
    key: &Key,
    task: &Task,
    live: Option<&Value>,
    is_repair: bool,
) -> Result<Option<Object>> {
    let objects = objects.clone().managed_by(FIELD_MANAGER);
    match (task.strategy.type_, live) {
        (UpdateType::ReadOnly, _) | (UpdateType::CreateOnly, Some(_)) => Ok(None),
        (UpdateType::ServerSideApply, _) => {
            let settings = task.strategy.server_side_apply.clone().unwrap_or_default();
            objects.managed_by(&settings.field_manager).apply(key, &task.body, settings.force).await.map(Some)
        }
        (UpdateType::Update | UpdateType::CreateOnly, None) => {
            objects.create(key.namespace.as_deref(), &merged(&task.body, &Value::Null)).await.map(Some)
        }
        (UpdateType::Update, Some(live)) => {
            let wanted = merged(&task.body, live);
            let is_in_place = is_subset(&wanted, live);
            // Replacing it again would only wipe what others have filled in since.
            if is_repair && is_in_place {
                return Ok(None);
            }
            let is_filled_in = FILLED_IN_FOR_GOOD.contains(&task.kind.kind.as_str());
            match objects.replace(key, &wanted).await {
                Err(error) if error.refusal().is_some() && is_filled_in && is_in_place => Ok(None),
                written => written.map(Some),
            }
        }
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
            key == "status" || covers(&live[key], value, in_resources || key == "resources")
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

fn amount(quantity: &Value) -> Option<u128> {
    Amount::parse(&quantity.as_str().map_or_else(|| quantity.to_string(), str::to_owned)).map(Amount::millis)
}

/// The member's reason for refusing an object. For a Secret it names fields only, because the server's and
/// webhooks' own words may quote values.
pub fn describe(error: &Error, task: &Task) -> String {
    let is_secret = task.kind.group.is_empty() && task.kind.kind == "Secret";
    let Some(status) = error.status().filter(|status| is_secret && !status.is_not_found()) else {
        return error.to_string();
    };
    let causes = status.details.iter().flat_map(|details| &details.causes);
    let causes: Vec<_> = causes.map(|cause| format!("; {} at {}", cause.reason, cause.field)).collect();
    format!(
        "refused with {} {}{}; the rest is withheld, since it may quote the Secret",
        status.code,
        status.reason,
        causes.concat()
    )
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Secret;
    use kube::core::ApiResource;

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
    fn a_refused_secret_is_not_quoted() {
        let causes = json!([{"reason": "FieldValueInvalid", "field": "data[key]", "message": "hunter2"}]);
        let status =
            json!({"code": 422, "reason": "Invalid", "message": "hunter2", "details": {"causes": causes}});
        let task = Task {
            kind: ApiResource::erase::<Secret>(&()),
            body: Value::Null,
            strategy: Default::default(),
            feedback: Vec::new(),
        };
        let described = describe(&Error::Api(serde_json::from_value(status).unwrap()), &task);
        assert!(described.contains("data[key]") && !described.contains("hunter2"));
    }
}
