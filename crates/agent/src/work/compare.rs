//! How an object differs from its manifest, field by field.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hub_core::api::placement::Difference;
use serde_json::{Map, Value, json};

const DIFFERENCES_LISTED: usize = 100;
const TEXT_LIMIT: usize = 256;
const REDACTED: &str = "(redacted for security reasons)";
/// Labels and annotations with these in their key are written by Kubernetes or by a fleet's agents.
const SYSTEM_KEYS: [&str; 5] = [
    "kubernetes.io/",
    "k8s.io/",
    "kubernetes-fleet.io/",
    "fleethub.dev/manifest-hash",
    "open-cluster-management.io/",
];

/// For an object that the member lacks.
pub fn absent() -> Vec<Difference> {
    vec![Difference {
        path: "/".to_owned(),
        value_in_hub: "(the whole object)".to_owned(),
        value_in_member: String::new(),
    }]
}

/// Every field. What the member allots for itself, such as a Service's address, counts only if the manifest sets it.
pub fn full(manifest: &Value, live: &Value, is_secret: bool) -> Vec<Difference> {
    let (mut wanted, mut stripped) = (manifest.clone(), live.clone());
    hub_core::strip(&mut stripped);
    if live["kind"] == "PersistentVolumeClaim"
        && let Some(spec) = stripped["spec"].as_object_mut()
    {
        spec.retain(|field, _| field != "volumeName" && field != "storageClassName");
    }
    if is_secret
        && let Some(Value::Object(plain)) =
            wanted.as_object_mut().and_then(|fields| fields.remove("stringData"))
    {
        let mut data = wanted["data"].as_object().cloned().unwrap_or_default();
        data.extend(
            plain
                .into_iter()
                .map(|(key, text)| (key, json!(STANDARD.encode(text.as_str().unwrap_or_default())))),
        );
        wanted["data"] = data.into();
    }
    list(&wanted, live, is_secret, |path, in_hub| !in_hub.is_null() || stripped.pointer(path).is_some())
}

/// What an apply would change, given its result.
pub fn partial(applied: &Value, live: &Value, is_secret: bool) -> Vec<Difference> {
    list(applied, live, is_secret, |_, _| true)
}

fn list(
    wanted: &Value,
    live: &Value,
    is_secret: bool,
    counts: impl Fn(&str, &Value) -> bool,
) -> Vec<Difference> {
    let mut found = Vec::new();
    walk("", &comparable(wanted), &comparable(live), &mut |path, in_hub, in_member| {
        if found.len() < DIFFERENCES_LISTED && counts(path, in_hub) {
            // Some tools keep a copy of the whole object in an annotation.
            let is_hidden = is_secret
                && ["/data", "/stringData", "/metadata/annotations"]
                    .iter()
                    .any(|field| path.starts_with(field));
            let show = |value: &Value| match value {
                Value::Null => String::new(),
                _ if is_hidden || has_password(&value.to_string()) => REDACTED.to_owned(),
                Value::String(text) => cut(text),
                other => cut(&other.to_string()),
            };
            found.push(Difference {
                path: cut(path),
                value_in_hub: show(in_hub),
                value_in_member: show(in_member),
            });
        }
    });
    found
}

/// Whether it holds a URL such as a proxy's, with a password in it.
fn has_password(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let authority = rest.split(['/', '"', ' ']).next().unwrap_or_default();
        authority.rsplit_once('@').is_some_and(|(user, _)| user.contains(':'))
    })
}

fn cut(text: &str) -> String {
    match text.len() > TEXT_LIMIT {
        true => format!("{}...", &text[..text.floor_char_boundary(TEXT_LIMIT)]),
        false => text.to_owned(),
    }
}

/// The object without its status, and of its metadata only the labels and annotations that people set.
fn comparable(object: &Value) -> Value {
    let own = |name: &str| -> Value {
        let entries = object["metadata"][name].as_object().into_iter().flatten();
        let entries = entries.filter(|(key, _)| !SYSTEM_KEYS.iter().any(|part| key.contains(part)));
        entries.map(|(key, value)| (key.clone(), value.clone())).collect()
    };
    let content =
        object.as_object().into_iter().flatten().filter(|(key, _)| *key != "status" && *key != "metadata");
    let metadata = json!({"labels": own("labels"), "annotations": own("annotations")});
    content
        .map(|(key, value)| (key.clone(), value.clone()))
        .chain([("metadata".to_owned(), metadata)])
        .collect()
}

/// Reports in the order of paths, so that the same difference always reads the same.
fn walk(path: &str, wanted: &Value, live: &Value, report: &mut impl FnMut(&str, &Value, &Value)) {
    let is_empty = |value: &Value| value.is_null() || *value == json!([]);
    match (wanted, live) {
        _ if wanted == live || (is_empty(wanted) && is_empty(live)) => {}
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            let keys: BTreeSet<_> =
                [wanted, live].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
            for key in keys {
                let step = key.replace('~', "~0").replace('/', "~1");
                walk(&format!("{path}/{step}"), &wanted[key], &live[key], report);
            }
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            for at in 0..ours.len().max(theirs.len()) {
                match ours.get(at).zip(theirs.get(at)) {
                    Some((wanted, live)) => walk(&format!("{path}/{at}"), wanted, live, report),
                    None => report(&format!("{path}/{at}"), &wanted[at], &live[at]),
                }
            }
        }
        _ => report(path, wanted, live),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(differences: Vec<Difference>) -> Vec<String> {
        differences
            .iter()
            .map(|each| format!("{} {}|{}", each.path, each.value_in_hub, each.value_in_member))
            .collect()
    }

    #[test]
    fn each_field_that_differs_is_named_in_a_stable_order() {
        let hub = json!({"spec": {"replicas": 2, "args": ["a"], "empty": {}}, "metadata": {"labels": {"a/b": "1"}}});
        let metadata = json!({"uid": "u", "finalizers": ["f"], "annotations": {"deployment.kubernetes.io/revision": "1"}});
        let member =
            json!({"spec": {"replicas": 5, "args": ["a", "b"]}, "metadata": metadata, "status": {"x": 1}});
        assert_eq!(
            spelled(full(&hub, &member, false)),
            ["/metadata/labels/a~1b 1|", "/spec/args/1 |b", "/spec/replicas 2|5"]
        );
    }

    #[test]
    fn what_the_member_allots_counts_only_if_the_manifest_sets_it() {
        let service = |port| json!({"apiVersion": "v1", "kind": "Service", "spec": {"ports": [port]}});
        let mut live = service(json!({"port": 80, "nodePort": 31000}));
        live["spec"]["clusterIP"] = json!("10.0.0.5");
        assert!(full(&service(json!({"port": 80})), &live, false).is_empty());
        let pinned = service(json!({"port": 80, "nodePort": 30000}));
        assert_eq!(spelled(full(&pinned, &live, false)), ["/spec/ports/0/nodePort 30000|31000"]);
    }

    #[test]
    fn a_secrets_values_are_compared_but_never_shown() {
        let (hub, member) = (
            json!({"stringData": {"a": "same", "b": "hub"}}),
            json!({"data": {"a": "c2FtZQ==", "b": "eA=="}}),
        );
        assert_eq!(spelled(full(&hub, &member, true)), [format!("/data/b {REDACTED}|{REDACTED}")]);
        let copied = json!({"metadata": {"annotations": {"original": "all of it"}}});
        assert_eq!(
            spelled(full(&json!({}), &copied, true)),
            [format!("/metadata/annotations/original |{REDACTED}")]
        );
    }

    #[test]
    fn a_url_with_a_password_is_not_shown() {
        let (hub, member) = (json!({"proxy": "http://u:pw@host"}), json!({"proxy": "http://host:80/a@b"}));
        assert_eq!(spelled(full(&hub, &member, false)), [format!("/proxy {REDACTED}|http://host:80/a@b")]);
    }

    #[test]
    fn long_values_and_long_lists_are_cut() {
        let data: Value = (0..200).map(|key| (key.to_string(), "é".repeat(500))).collect();
        let differences = partial(&json!({"data": data}), &json!({}), false);
        assert_eq!((differences.len(), differences[0].value_in_hub.len()), (100, 259));
    }
}
