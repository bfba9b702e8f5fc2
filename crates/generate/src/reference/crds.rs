//! Every field of every CRD.

use std::collections::HashMap;

use hub_core::api::crds;
use serde_json::{Value, json};

use super::{code, table};

/// By an object's properties: where they were first listed.
type Listed = HashMap<String, String>;

pub fn page() -> String {
    let all: Vec<_> = [crds::hub(), crds::member(), crds::legacy()].concat();
    let is_kind = |kind: &str| all.iter().any(|crd| crd.spec.names.kind == kind);
    let (mut page, mut listed) = (
        String::from(
            "A structure that recurs is listed once. All versions of a kind have the same fields.\n\n",
        ),
        Listed::new(),
    );
    for spec in
        all.iter().map(|crd| &crd.spec).filter(|spec| !is_kind(&format!("Cluster{}", spec.names.kind)))
    {
        let kind = &spec.names.kind;
        let versions: Vec<_> = spec.versions.iter().map(|version| code(&version.name)).collect();
        let schema = json!(spec.versions.first())["schema"]["openAPIV3Schema"].take();
        let twin =
            kind.strip_prefix("Cluster").filter(|twin| is_kind(twin) && spec.group != "fleet.azure.com");
        let scope = match (twin, spec.scope.as_str()) {
            (Some(twin), _) => format!("cluster-scoped; {twin} is its namespaced twin"),
            (None, "Cluster") => "cluster-scoped".to_owned(),
            (None, _) => "namespaced".to_owned(),
        };
        let mut rows = Vec::new();
        list_fields(&schema, kind, "", &mut listed, &mut rows);
        page += &format!(
            "## {kind}\n\n`{}` at {}; {scope}. {}\n\n{}\n",
            spec.group,
            versions.join(", "),
            schema["description"].as_str().unwrap_or_default(),
            table(["Field", "Type", "Meaning"], rows)
        );
    }
    page
}

fn list_fields(object: &Value, kind: &str, prefix: &str, listed: &mut Listed, rows: &mut Vec<[String; 3]>) {
    for (name, field) in object["properties"].as_object().into_iter().flatten() {
        if prefix.is_empty() && ["apiVersion", "kind", "metadata"].contains(&name.as_str()) {
            continue;
        }
        let (path, inner) = match field.get("items") {
            Some(items) => (format!("{prefix}{name}[]"), items),
            None => (format!("{prefix}{name}"), field),
        };
        let mut type_ = vec![type_of(inner)];
        let is_required =
            object["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
        type_.extend(is_required.then(|| "required".to_owned()));
        type_.extend(
            field
                .get("default")
                .filter(|default| !default.is_object())
                .map(|default| format!("default `{default}`")),
        );
        let mut meaning =
            field["description"].as_str().or(inner["description"].as_str()).unwrap_or_default().to_owned();
        let meaning_is_elsewhere = meaning == "As in a pod.";
        let earlier = inner.get("properties").and_then(|properties| {
            let here = format!("`{path}` of {kind}");
            Some(listed.entry(properties.to_string()).or_insert(here.clone()).clone())
                .filter(|first| *first != here)
        });
        meaning.extend(earlier.iter().map(|first| format!(" As {first}.")));
        rows.push([code(&path), type_.join(", "), meaning]);
        // Kubernetes' own manual has those.
        if earlier.is_none() && !meaning_is_elsewhere {
            list_fields(inner, kind, &format!("{path}."), listed, rows);
        }
    }
}

fn type_of(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        let choices = choices.iter().filter_map(Value::as_str).filter(|choice| !choice.is_empty());
        return choices.map(code).collect::<Vec<_>>().join(" or ");
    }
    match (schema["type"].as_str(), schema.get("additionalProperties")) {
        (_, Some(values)) => format!("map of {}", type_of(values)),
        (Some(type_), _) => type_.to_owned(),
        (None, _) if schema["x-kubernetes-int-or-string"] == true => "integer or string".to_owned(),
        (None, _) => "any".to_owned(),
    }
}
