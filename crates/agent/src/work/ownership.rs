//! Which fields of a live object one field manager has applied and still owns.

use serde_json::{Map, Value};

/// The part of `live` that `manager` owns. Items of lists keep their keys.
pub fn owned_by(manager: &str, live: &Value) -> Value {
    let mut entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
    let entry = entries.find(|entry| {
        entry["manager"] == manager && entry["operation"] == "Apply" && entry.get("subresource").is_none()
    });
    entry.and_then(|entry| entry["fieldsV1"].as_object()).map_or(Value::Null, |fields| extract(live, fields))
}

fn extract(live: &Value, fields: &Map<String, Value>) -> Value {
    let part = |value: &Value, inner: &Value| match inner.as_object().filter(|inner| !inner.is_empty()) {
        Some(inner) => extract(value, inner),
        None => value.clone(),
    };
    match live {
        Value::Object(map) => {
            let owned = map.iter().filter_map(|(key, value)| {
                Some((key.clone(), part(value, fields.get(&format!("f:{key}"))?)))
            });
            owned.collect()
        }
        Value::Array(items) => {
            let owned =
                |item: &Value| Some(part(item, fields.iter().find(|(member, _)| names(member, item))?.1));
            items.iter().filter_map(owned).collect()
        }
        _ => live.clone(),
    }
}

/// Whether a member of a field set, `k:{KEYS}` or `v:VALUE`, stands for this item of a list.
fn names(member: &str, item: &Value) -> bool {
    let Some((form, Ok(stated))) =
        member.split_once(':').map(|(form, json)| (form, serde_json::from_str::<Value>(json)))
    else {
        return false;
    };
    match (form, stated) {
        ("k", Value::Object(keys)) => keys.iter().all(|(key, value)| item[key] == *value),
        ("v", value) => *item == value,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_others_have_added_or_taken_over_is_left_out() {
        let fields = json!({"f:spec": {"f:args": {}, "f:containers": {r#"k:{"name":"app"}"#: {".": {}, "f:name": {}, "f:cpu": {}}}}});
        let live = json!({
            "metadata": {"managedFields": [{"manager": "us", "operation": "Apply", "fieldsV1": fields}]},
            "spec": {"replicas": 5, "args": ["a"], "containers": [{"name": "proxy"}, {"name": "app", "image": "theirs", "cpu": 1}]},
        });
        assert_eq!(
            owned_by("us", &live),
            json!({"spec": {"args": ["a"], "containers": [{"name": "app", "cpu": 1}]}})
        );
        assert_eq!(owned_by("them", &live), Value::Null);
    }
}
