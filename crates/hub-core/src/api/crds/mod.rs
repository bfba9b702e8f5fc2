//! The CustomResourceDefinitions: the one source of `crds/` and of what `hubctl init` installs.

mod edit;
mod placement;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition as Crd;
use kube::CustomResourceExt;
use serde_json::json;

use super::addon::ManagedClusterAddOn;
use super::cluster::{ClusterClaim, ManagedCluster};
use super::cluster_set::{ManagedClusterSet, ManagedClusterSetBinding, ManagedClusterSetSpec};
use super::legacy::LegacyPlacement;
use super::profile::ClusterProfile;
use super::work::{AppliedManifestWork, ManifestWork};
use edit::Edit;

/// Label, with the value `fleethub`, that tells our copy of a CRD from another project's.
pub const PART_OF_LABEL: &str = "app.kubernetes.io/part-of";

/// The CRDs of a hub.
pub fn hub() -> Vec<Crd> {
    let mut profile = ClusterProfile::crd();
    profile.metadata.labels = Some([(PART_OF_LABEL.to_owned(), "fleethub".to_owned())].into());
    let membership = [
        ManagedCluster::crd().spec_defaults_to(json!({})).rule(
            &[],
            "self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",
            "a cluster's name must be a valid namespace name",
        ),
        ManifestWork::crd().spec_defaults_to(json!({})).longest_name(188),
        ManagedClusterSet::crd().spec_defaults_to(json!(ManagedClusterSetSpec::default())),
        ManagedClusterSetBinding::crd().spec_defaults_to(json!({})).rule(
            &[],
            "has(self.spec.clusterSet) && self.metadata.name == self.spec.clusterSet",
            "a binding has the name of the set in spec.clusterSet",
        ),
        ManagedClusterAddOn::crd().also_at(&["v1beta1"]),
        profile,
    ];
    membership.into_iter().chain(placement::all()).map(Edit::dropping_null_enums).collect()
}

/// The CRDs of a member.
pub fn member() -> Vec<Crd> {
    vec![
        AppliedManifestWork::crd().edit(&[], |root| root.required = None),
        ClusterClaim::crd().spec_defaults_to(json!({})),
    ]
}

/// The CRD for `hub-legacy-placement`. It is apart, since kubectl would take it for `clusterresourceplacement`.
pub fn legacy() -> Vec<Crd> {
    vec![LegacyPlacement::crd().longest_name(63)]
}

/// Each file of `crds/`, as its path inside that folder and its text.
pub fn files() -> anyhow::Result<Vec<(String, String)>> {
    let all = [("hub", hub()), ("member", member()), ("legacy", legacy())];
    let mut files = Vec::new();
    for (folder, crd) in all.iter().flat_map(|(folder, crds)| crds.iter().map(move |crd| (folder, crd))) {
        let path = format!("{folder}/{}.{}.yaml", crd.spec.names.plural, crd.spec.group);
        let yaml = serde_saphyr::to_string(crd)?;
        files.push((path, format!("# Generated from crates/hub-core by `make crds`.\n{yaml}")));
    }
    Ok(files)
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
        let stored: usize = ["hub", "member", "legacy"]
            .iter()
            .map(|side| fs::read_dir(folder.join(side)).unwrap().count())
            .sum();
        assert_eq!(stored, files.len(), "crds/ holds a file that is no longer generated");
    }
}
