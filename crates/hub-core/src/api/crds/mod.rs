//! The CustomResourceDefinitions: the one source of `crds/` and of what `hubctl init` installs.

mod edit;
mod etcd;
mod placement;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition as Crd;
use kube::CustomResourceExt;
use serde_json::json;

use super::addon::ManagedClusterAddOn;
use super::cluster::{ClusterClaim, ManagedCluster};
use super::cluster_set::{ManagedClusterSet, ManagedClusterSetBinding, ManagedClusterSetSpec};
use super::controller_manager::{self, ControllerManagerConfig};
use super::legacy::LegacyPlacement;
use super::profile::ClusterProfile;
use super::work::{AppliedManifestWork, ManifestWork};
use crate::installation::{KEEP, PROJECT, VERSION_ANNOTATION};
use edit::Edit;

pub use crate::installation::PART_OF_LABEL;

/// The CRDs of a hub.
pub fn hub() -> Vec<Crd> {
    let optional =
        etcd::all().into_iter().chain([ClusterProfile::crd(), controller_manager_config()]).map(|mut crd| {
            crd.metadata.labels = Some([(PART_OF_LABEL.to_owned(), PROJECT.to_owned())].into());
            crd
        });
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
    ];
    membership
        .into_iter()
        .chain(placement::all())
        .chain(optional)
        .map(Edit::dropping_null_enums)
        .map(stamped)
        .collect()
}

fn controller_manager_config() -> Crd {
    let name = controller_manager::NAME;
    ControllerManagerConfig::crd()
        .spec_defaults_to(json!({}))
        .rule(&[], &format!("self.metadata.name == '{name}'"), &format!("the name must be {name}"))
        .rule(
            &["spec", "tlsSecurityProfile"],
            "has(self.custom) == (self.?type.orValue('') == 'Custom')",
            "custom goes with the type Custom, and only with that",
        )
}

/// Whether a hub works without it. Another project may have installed such a CRD, and only ours has [`PART_OF_LABEL`].
pub fn is_optional(crd: &Crd) -> bool {
    crd.metadata.labels.as_ref().is_some_and(|labels| labels.contains_key(PART_OF_LABEL))
}

/// The CRDs of a member.
pub fn member() -> Vec<Crd> {
    vec![
        stamped(AppliedManifestWork::crd().edit(&[], |root| root.required = None)),
        stamped(ClusterClaim::crd().spec_defaults_to(json!({}))),
    ]
}

/// The CRD for `hub-legacy-placement`. It is apart, since kubectl would take it for `clusterresourceplacement`.
pub fn legacy() -> Vec<Crd> {
    vec![stamped(LegacyPlacement::crd().longest_name(63))]
}

/// Deleting a CRD deletes its objects, so no uninstall may.
fn stamped(mut crd: Crd) -> Crd {
    let marks =
        [KEEP, (VERSION_ANNOTATION, crate::VERSION)].map(|(key, value)| (key.to_owned(), value.to_owned()));
    crd.metadata.annotations.get_or_insert_default().extend(marks);
    crd
}

/// Each file of `crds/`, as its path inside that folder and its text.
pub fn files() -> anyhow::Result<Vec<(String, String)>> {
    let all = [("hub", hub()), ("member", member()), ("legacy", legacy())];
    let mut files = Vec::new();
    for (folder, crd) in all.iter().flat_map(|(folder, crds)| crds.iter().map(move |crd| (folder, crd))) {
        let path = format!("{folder}/{}.{}.yaml", crd.spec.names.plural, crd.spec.group);
        let yaml = serde_saphyr::to_string(crd)?;
        files.push((path, format!("# Generated from crates/hub-core by `make generate`.\n{yaml}")));
    }
    Ok(files)
}
