//! What each of KubeFleet's objects becomes, and where its meaning changes.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use hub_core::api::legacy::LegacySpec;
use hub_core::api::placement::{MEMBER_NAME_LABEL, ObjectRef};
use hub_core::membership::{RESERVED_NAMES, RESERVED_PREFIXES};
use legacy_placement::translate::{Clusters, MIGRATED, SOURCE_ANNOTATION, translate};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

/// Groups and kinds.
pub const KINDS: [(&str, &str); 3] = [
    ("cluster.kubernetes-fleet.io", "MemberCluster"),
    ("fleet.azure.com", "MemberCluster"),
    ("fleet.azure.com", "ClusterResourcePlacement"),
];

#[derive(Deserialize)]
struct Metadata {
    name: String,
    labels: Option<BTreeMap<String, String>>,
    annotations: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct MemberSpec {
    identity: Option<IgnoredAny>,
    heartbeat_period_seconds: Option<u32>,
    taints: Option<Vec<MemberTaint>>,
    delete_options: Option<IgnoredAny>,
    /// Only in `fleet.azure.com`.
    state: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MemberTaint {
    key: String,
    value: Option<String>,
    effect: String,
}

/// None for an object that needs no change.
pub fn convert(object: &Value, warnings: &mut Vec<&'static str>) -> anyhow::Result<Option<Value>> {
    let ObjectRef { group, kind, .. } = ObjectRef::of(object);
    if !KINDS.contains(&(&group, &kind)) {
        return Ok(None);
    }
    let Metadata { name, labels, annotations } = read(object, "metadata")?;
    let (mut labels, mut annotations) = (labels.unwrap_or_default(), annotations.unwrap_or_default());
    labels.remove(MEMBER_NAME_LABEL);
    annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    let mut converted = if kind == "MemberCluster" {
        cluster(&name, read(object, "spec")?, warnings)?
    } else {
        ensure!(name.len() <= 63, "a placement's name has at most 63 characters");
        annotations.insert(SOURCE_ANNOTATION.to_owned(), MIGRATED.to_owned());
        let spec: LegacySpec = read(object, "spec")?;
        // A misspelt policy would read as "every cluster".
        if let Some(path) = first_lost(&object["spec"], &json!(spec)) {
            bail!("spec{path} is not a field of this API");
        }
        placement(&spec, warnings)
    };
    converted["metadata"] = json!({"name": name});
    for (field, entries) in [("labels", labels), ("annotations", annotations)]
        .into_iter()
        .filter(|(_, entries)| !entries.is_empty())
    {
        converted["metadata"][field] = json!(entries);
    }
    Ok(Some(converted))
}

fn read<T: DeserializeOwned>(object: &Value, field: &str) -> anyhow::Result<T> {
    T::deserialize(object.get(field).with_context(|| format!("it has no {field}"))?)
        .with_context(|| format!("in its {field}"))
}

/// The path of a field that says something in `written`, and is not in `understood`.
fn first_lost(written: &Value, understood: &Value) -> Option<String> {
    match written {
        Value::Object(fields) => fields
            .iter()
            .find_map(|(key, value)| Some(format!(".{key}{}", first_lost(value, &understood[key])?))),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(at, item)| Some(format!("[{at}]{}", first_lost(item, &understood[at])?))),
        _ => (understood.is_null() && !written.is_null() && written != "").then(String::new),
    }
}

fn cluster(name: &str, member: MemberSpec, warnings: &mut Vec<&'static str>) -> anyhow::Result<Value> {
    let is_label = (1..=63).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    ensure!(is_label, "a cluster's name has to be a valid namespace name: rename it");
    let is_reserved =
        RESERVED_NAMES.contains(&name) || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    ensure!(
        !is_reserved,
        "this name is reserved, since a cluster gets the hub namespace of its name: rename it"
    );
    let mut spec = json!({"leaseDurationSeconds": member.heartbeat_period_seconds.unwrap_or(60)});
    for MemberTaint { key, value, effect } in member.taints.unwrap_or_default() {
        ensure!(effect == "NoSchedule", "the taint {key} has the effect {effect}, and not NoSchedule");
        let mut taint = json!({"key": key, "effect": "NoSelect"});
        value.into_iter().for_each(|value| taint["value"] = json!(value));
        spec["taints"] = spec["taints"].as_array().into_iter().flatten().cloned().chain([taint]).collect();
    }
    let notes = [
        (
            member.identity.is_some(),
            "its identity is dropped: the member joins with hub-agent and `hubctl accept`",
        ),
        (member.delete_options.is_some(), "its deleteOptions are dropped: see `hubctl remove`"),
        (
            member.state.as_deref() == Some("Leave"),
            "its state was Leave: do not accept it unless it is to be a member again",
        ),
    ];
    warnings.extend(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
    Ok(json!({"apiVersion": "cluster.open-cluster-management.io/v1", "kind": "ManagedCluster", "spec": spec}))
}

fn placement(spec: &LegacySpec, warnings: &mut Vec<&'static str>) -> Value {
    let clusters = Clusters::of(spec);
    match &clusters {
        Clusters::Labelled(_) => {
            warnings.push("a cluster that stops matching now keeps the objects until the policy is edited")
        }
        Clusters::Named(names) if names.is_empty() => warnings.push("it selects no cluster, as before"),
        Clusters::All | Clusters::Named(_) => {}
    }
    warnings.push(
        "as before, it ignores taints and updates all clusters at once; lower maxUnavailable to pace it",
    );
    json!({"apiVersion": "placement.kubernetes-fleet.io/v1", "kind": "ClusterResourcePlacement", "spec": translate(spec, &clusters)})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converted(kind: &str, name: &str, spec: Value) -> Result<(Value, usize), String> {
        let metadata = json!({"name": name, "uid": "u", "labels": {"env": "prod", MEMBER_NAME_LABEL: name}});
        let object = json!({"apiVersion": "fleet.azure.com/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec, "status": {}});
        let mut warnings = Vec::new();
        let result = convert(&object, &mut warnings).map_err(|error| format!("{error:#}"))?;
        Ok((result.unwrap_or_default(), warnings.len()))
    }

    #[test]
    fn a_member_keeps_its_labels_taints_and_heartbeat_and_is_not_accepted() {
        let spec = json!({"identity": {}, "heartbeatPeriodSeconds": 15, "taints": [{"key": "gpu", "effect": "NoSchedule"}]});
        let (cluster, warnings) = converted("MemberCluster", "a", spec).unwrap();
        assert_eq!((&cluster["metadata"], warnings), (&json!({"name": "a", "labels": {"env": "prod"}}), 1));
        assert_eq!(
            cluster["spec"],
            json!({"leaseDurationSeconds": 15, "taints": [{"key": "gpu", "effect": "NoSelect"}]})
        );
    }

    #[test]
    fn what_cannot_be_carried_over_is_refused() {
        let refusal = |kind, name, spec| converted(kind, name, spec).unwrap_err();
        assert!(refusal("MemberCluster", "a.b", json!({})).contains("valid namespace name"));
        assert!(refusal("MemberCluster", "kube-1", json!({})).contains("reserved"));
        assert!(refusal("MemberCluster", "a", json!({"taint": []})).contains("unknown field `taint`"));
        let misspelt = json!({"resourceSelectors": [], "policy": {"clusterName": ["a"]}});
        assert_eq!(
            refusal("ClusterResourcePlacement", "p", misspelt),
            "spec.policy.clusterName[0] is not a field of this API"
        );
    }
}
