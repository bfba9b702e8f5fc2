//! The CustomResourceDefinitions: the one source of `crds/` and of what `hubctl init` installs.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceColumnDefinition, CustomResourceDefinition as Crd, JSON, JSONSchemaProps, ValidationRule,
};
use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::addon::ManagedClusterAddOn;
use super::cluster::{ClusterClaim, ManagedCluster};
use super::cluster_set::{ManagedClusterSet, ManagedClusterSetBinding, ManagedClusterSetSpec};
use super::placement::{
    ClusterResourceBinding, ClusterResourcePlacement, ClusterResourceSnapshot,
    ClusterSchedulingPolicySnapshot, Stage,
};
use super::work::{AppliedManifestWork, ManifestWork};

/// The CRDs of a hub.
pub fn hub() -> Vec<Crd> {
    let cluster = name_rule(
        spec_optional(ManagedCluster::crd()),
        "self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",
        "a cluster's name must be a valid namespace name",
    );
    let work = name_rule(
        spec_optional(ManifestWork::crd()),
        "size(self.metadata.name) <= 188",
        "a work's name has at most 188 characters",
    );
    let set = spec_defaults_to(ManagedClusterSet::crd(), json!(ManagedClusterSetSpec::default()));
    let set_binding = name_rule(
        spec_optional(ManagedClusterSetBinding::crd()),
        "has(self.spec.clusterSet) && self.metadata.name == self.spec.clusterSet",
        "a binding has the name of the set in spec.clusterSet",
    );
    let add_on = also_at("v1beta1", ManagedClusterAddOn::crd());
    let placement = name_rule(
        with_stage_columns(ClusterResourcePlacement::crd()),
        "size(self.metadata.name) <= 63",
        "a placement's name has at most 63 characters",
    );
    let placement_kinds = [
        placement,
        ClusterSchedulingPolicySnapshot::crd(),
        ClusterResourceSnapshot::crd(),
        ClusterResourceBinding::crd(),
    ];
    let placement_kinds = placement_kinds.map(|crd| also_at("v1", crd));
    [cluster, work, set, set_binding, add_on].into_iter().chain(placement_kinds).collect()
}

/// The CRDs of a member.
pub fn member() -> Vec<Crd> {
    let mut record = AppliedManifestWork::crd();
    for schema in schemas(&mut record) {
        schema.required = None;
    }
    vec![record, spec_optional(ClusterClaim::crd())]
}

/// Each file of `crds/`, as its path inside that folder and its text.
pub fn files() -> anyhow::Result<Vec<(String, String)>> {
    let all = [("hub", hub()), ("member", member())];
    let mut files = Vec::new();
    for (folder, crd) in all.iter().flat_map(|(folder, crds)| crds.iter().map(move |crd| (folder, crd))) {
        let path = format!("{folder}/{}.{}.yaml", crd.spec.names.plural, crd.spec.group);
        let yaml = serde_saphyr::to_string(crd)?;
        files.push((path, format!("# Generated from crates/hub-core by `make crds`.\n{yaml}")));
    }
    Ok(files)
}

fn schemas(crd: &mut Crd) -> impl Iterator<Item = &mut JSONSchemaProps> {
    crd.spec.versions.iter_mut().filter_map(|version| version.schema.as_mut()?.open_api_v3_schema.as_mut())
}

/// Lets users leave out `spec`, while readers can count on it.
fn spec_optional(crd: Crd) -> Crd {
    spec_defaults_to(crd, json!({}))
}

fn spec_defaults_to(mut crd: Crd, default: Value) -> Crd {
    for schema in schemas(&mut crd) {
        schema.required = None;
        if let Some(spec) = schema.properties.as_mut().and_then(|properties| properties.get_mut("spec")) {
            spec.default = Some(JSON(default.clone()));
        }
    }
    crd
}

fn name_rule(mut crd: Crd, rule: &str, message: &str) -> Crd {
    for schema in schemas(&mut crd) {
        let rule =
            ValidationRule { rule: rule.to_owned(), message: Some(message.to_owned()), ..Default::default() };
        schema.x_kubernetes_validations.get_or_insert_default().push(rule);
    }
    crd
}

/// Serves the stored schema at another version too, so that neither prunes the other's fields.
fn also_at(version: &str, mut crd: Crd) -> Crd {
    if let Some(mut twin) = crd.spec.versions.first().cloned() {
        twin.name = version.to_owned();
        twin.storage = false;
        crd.spec.versions.push(twin);
    }
    crd
}

fn with_stage_columns(mut crd: Crd) -> Crd {
    let column = |name: String, type_: &str, json_path: String, priority| CustomResourceColumnDefinition {
        name,
        type_: type_.to_owned(),
        json_path,
        priority,
        ..Default::default()
    };
    let stages = [
        (Stage::Scheduled, "Scheduled", None),
        (Stage::WorkSynchronized, "Work-Synchronized", Some(1)),
        (Stage::Available, "Available", None),
    ];
    for version in &mut crd.spec.versions {
        let columns = version.additional_printer_columns.get_or_insert_default();
        for (stage, name, priority) in stages {
            let condition = format!(r#".status.conditions[?(@.type=="{}")]"#, stage.placement_type());
            columns.push(column(name.to_owned(), "string", format!("{condition}.status"), priority));
            columns.push(column(
                format!("{name}-Gen"),
                "integer",
                format!("{condition}.observedGeneration"),
                priority,
            ));
        }
        columns.push(column("Age".to_owned(), "date", ".metadata.creationTimestamp".to_owned(), None));
    }
    crd
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn the_checked_in_crds_are_up_to_date() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crds");
        let files = super::files().unwrap();
        for (path, text) in &files {
            let stored = fs::read_to_string(folder.join(path)).unwrap_or_default();
            assert!(stored == *text, "crds/{path} is stale: run `make crds`");
        }
        let stored: usize =
            ["hub", "member"].iter().map(|side| fs::read_dir(folder.join(side)).unwrap().count()).sum();
        assert_eq!(stored, files.len(), "crds/ holds a file that is no longer generated");
    }
}
