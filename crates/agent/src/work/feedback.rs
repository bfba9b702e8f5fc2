//! Copies fields of a live object into a work's status.

use std::borrow::Cow;

use hub_core::api::placement::ObjectRef;
use hub_core::api::work::{FeedbackRule, FeedbackType, FeedbackValue, FieldValue, ValueType};
use serde_json::Value;

use super::jsonpath;

const MAX_STRING_BYTES: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Feedback {
    pub is_asked_for: bool,
    pub values: Vec<FeedbackValue>,
    /// One path that fails does not keep the others from being reported.
    pub errors: Vec<String>,
}

/// With `raw`, what is no single integer, string or boolean is reported as JSON.
pub fn collect(rules: &[FeedbackRule], live: &Value, raw: bool) -> Feedback {
    if rules.is_empty() {
        return Feedback::default();
    }
    let (mut feedback, object) =
        (Feedback { is_asked_for: true, ..Feedback::default() }, ObjectRef::of(live));
    let live = &censored(live, |data| *data = Value::Null);
    for rule in rules {
        if rule.type_ == FeedbackType::WellKnownStatus {
            match well_known(&object.group, &object.kind) {
                Some(paths) => paths.iter().for_each(|(name, path)| feedback.read(live, name, path, raw)),
                None => feedback.errors.push(format!("{} has no well-known status", object.kind)),
            }
            continue;
        }
        for path in &rule.json_paths {
            if path.version.is_empty() || path.version == object.version {
                feedback.read(live, &path.name, &path.path, raw);
            } else {
                feedback.errors.push(format!(
                    "{}: the path is for {}, and the object is {}",
                    path.name, path.version, object.version
                ));
            }
        }
    }
    feedback
}

impl Feedback {
    fn read(&mut self, live: &Value, name: &str, path: &str, raw: bool) {
        let read = jsonpath::query(live, path).and_then(|found| match found[..] {
            [] => Ok(None),
            [_, _, ..] if raw => raw_value(&Value::from_iter(found.into_iter().cloned())).map(Some),
            [first, ..] => field_value(first, raw).map(Some),
        });
        match read {
            Ok(_) if self.values.iter().any(|value| value.name == name) => {
                self.errors.push(format!("{name}: the name is used twice"))
            }
            Ok(found) => self
                .values
                .extend(found.map(|field_value| FeedbackValue { name: name.to_owned(), field_value })),
            Err(why) => self.errors.push(format!("{name}: {why}")),
        }
    }
}

fn field_value(value: &Value, raw: bool) -> Result<FieldValue, String> {
    match value {
        Value::Bool(boolean) => {
            Ok(FieldValue { boolean: Some(*boolean), ..FieldValue::of_type(ValueType::Boolean) })
        }
        Value::String(text) if text.len() > MAX_STRING_BYTES => {
            Err(format!("the value is longer than {MAX_STRING_BYTES} bytes"))
        }
        Value::String(text) => {
            Ok(FieldValue { string: Some(text.clone()), ..FieldValue::of_type(ValueType::String) })
        }
        _ if value.is_i64() => {
            Ok(FieldValue { integer: value.as_i64(), ..FieldValue::of_type(ValueType::Integer) })
        }
        _ if raw => raw_value(value),
        _ => Err("the value is not an integer, a string or a boolean".to_owned()),
    }
}

fn raw_value(value: &Value) -> Result<FieldValue, String> {
    match value.to_string() {
        json if json.len() > MAX_STRING_BYTES => {
            Err(format!("its JSON is longer than {MAX_STRING_BYTES} bytes"))
        }
        json => Ok(FieldValue { json_raw: Some(json), ..FieldValue::of_type(ValueType::JsonRaw) }),
    }
}

/// The object as a status may show it: `hide` gets a Secret's data. kubectl keeps a copy in an annotation.
pub fn censored(live: &Value, hide: impl FnOnce(&mut Value)) -> Cow<'_, Value> {
    if live["apiVersion"] != "v1" || live["kind"] != "Secret" {
        return Cow::Borrowed(live);
    }
    let mut secret = live.clone();
    secret
        .pointer_mut("/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration")
        .map(Value::take);
    if let Some(data) = secret.get_mut("data") {
        hide(data);
    }
    Cow::Owned(secret)
}

fn well_known(group: &str, kind: &str) -> Option<&'static [(&'static str, &'static str)]> {
    Some(match (group, kind) {
        ("apps", "Deployment") => &[
            ("ReadyReplicas", ".status.readyReplicas"),
            ("Replicas", ".status.replicas"),
            ("AvailableReplicas", ".status.availableReplicas"),
        ],
        ("apps", "DaemonSet") => &[
            ("NumberReady", ".status.numberReady"),
            ("DesiredNumberScheduled", ".status.desiredNumberScheduled"),
            ("NumberAvailable", ".status.numberAvailable"),
        ],
        ("batch", "Job") => &[
            ("JobComplete", r#".status.conditions[?(@.type=="Complete")].status"#),
            ("JobSucceeded", ".status.succeeded"),
        ],
        ("", "Pod") => {
            &[("PodReady", r#".status.conditions[?(@.type=="Ready")].status"#), ("PodPhase", ".status.phase")]
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(paths: &[(&str, &str)]) -> Vec<FeedbackRule> {
        let paths: Vec<_> = paths.iter().map(|(name, path)| json!({"name": name, "path": path})).collect();
        serde_json::from_value(json!([{"type": "JSONPaths", "jsonPaths": paths}])).unwrap()
    }

    #[test]
    fn one_failing_path_does_not_suppress_the_others() {
        let live = json!({"status": {"replicas": 2}});
        let feedback = collect(
            &paths(&[("map", ".status"), ("count", ".status.replicas"), ("absent", ".x")]),
            &live,
            false,
        );
        assert_eq!(
            json!(feedback.values),
            json!([{"name": "count", "fieldValue": {"type": "Integer", "integer": 2}}])
        );
        assert_eq!(feedback.errors, ["map: the value is not an integer, a string or a boolean"]);
    }

    #[test]
    fn a_secrets_values_cannot_be_fed_back() {
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "data": {"key": "c2VjcmV0"}});
        let feedback = collect(
            &paths(&[("direct", ".data.key"), ("deep", "..key"), ("all", ".data"), ("type", ".type")]),
            &secret,
            true,
        );
        assert_eq!(feedback.values.iter().map(|value| &value.name).collect::<Vec<_>>(), ["type"]);
    }

    #[test]
    fn well_known_status_is_known_for_some_kinds_only() {
        let rules = [FeedbackRule { type_: FeedbackType::WellKnownStatus, json_paths: Vec::new() }];
        let live = |kind| json!({"apiVersion": "apps/v1", "kind": kind, "status": {"readyReplicas": 1}});
        assert_eq!(collect(&rules, &live("Deployment"), false).values[0].name, "ReadyReplicas");
        assert_eq!(
            collect(&rules, &live("StatefulSet"), false).errors,
            ["StatefulSet has no well-known status"]
        );
    }

    #[test]
    fn raw_feedback_carries_maps_and_all_matches_up_to_a_limit() {
        let live = json!({"map": {"a": 0.5}, "list": [1, 2], "big": ["x".repeat(MAX_STRING_BYTES)]});
        let rules = paths(&[("map", ".map"), ("all", ".list[*]"), ("big", ".big")]);
        let feedback = collect(&rules, &live, true);
        let values: Vec<_> =
            feedback.values.iter().map(|value| value.field_value.json_raw.as_deref()).collect();
        assert_eq!((&values[..], feedback.errors.len()), (&[Some(r#"{"a":0.5}"#), Some("[1,2]")][..], 1));
        assert_eq!(collect(&rules, &live, false).values[0].field_value.integer, Some(1));
    }
}
