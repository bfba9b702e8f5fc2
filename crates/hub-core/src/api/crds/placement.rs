//! The CRDs of `placement.kubernetes-fleet.io`, with their twins and versions, and RolloutPolicy.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceColumnDefinition, CustomResourceDefinition as Crd, CustomResourceSubresources, JSON,
};
use kube::CustomResourceExt;
use serde_json::json;

use super::edit::Edit;
use crate::Key;
use crate::api::placement::*;

pub fn all() -> Vec<Crd> {
    let pair = |crd: Crd| [crd.twin(), crd];
    let plain = [
        ClusterSchedulingPolicySnapshot::crd(),
        ClusterResourceSnapshot::crd(),
        ClusterResourceBinding::crd(),
        ClusterResourceEnvelope::crd().without_spec(),
    ];
    let at_v1 = plain
        .into_iter()
        .flat_map(pair)
        .chain(placements())
        .chain([ClusterResourcePlacementStatus::crd().without_spec()]);

    let mut strategy = ClusterStagedUpdateStrategy::crd().checking_selectors();
    // KubeFleet's has this subresource, although it has no status.
    for version in &mut strategy.spec.versions {
        version.subresources =
            Some(CustomResourceSubresources { status: serde_json::from_value(json!({})).ok(), scale: None });
    }
    let staged = [ClusterStagedUpdateRun::crd().longest_name(63), strategy, ClusterApprovalRequest::crd()];
    let evicting = [ClusterResourcePlacementEviction::crd(), ClusterResourcePlacementDisruptionBudget::crd()];
    let also_at_v1alpha1 = staged.into_iter().flat_map(pair).chain(overrides()).chain(evicting);
    at_v1
        .map(|crd| crd.also_at(&["v1"]))
        .chain(also_at_v1alpha1.map(|crd| crd.also_at(&["v1", "v1alpha1"])))
        .chain([RolloutPolicy::crd().checking_selectors()])
        .collect()
}

fn placements() -> [Crd; 2] {
    // Or tools that go by observedGeneration would take a placement that has no status yet for a finished one.
    let unseen = JSON(json!({"observedGeneration": -1}));
    let placement = ClusterResourcePlacement::crd()
        .longest_name(63)
        .checking_selectors()
        .edit(&["status"], |status| status.default = Some(unseen.clone()));
    let twin = placement.twin();
    let placement = placement
        .rule(&["spec"], "self.statusReportingScope == oldSelf.statusReportingScope", "statusReportingScope cannot change")
        .rule(
            &["spec"],
            "self.statusReportingScope != 'NamespaceAccessible' || \
             self.resourceSelectors.filter(each, each.group == '' && each.kind == 'Namespace').map(each, each.?name.orValue('') != '') == [true]",
            "NamespaceAccessible needs exactly one Namespace selector, by name",
        );
    [placement, twin].map(with_stage_columns)
}

/// The twins differ in the name of their selectors, and in the placements that they can name.
fn overrides() -> [Crd; 4] {
    let twin = |crd: &Crd, spec: &[&str]| {
        crd.twin().edit(spec, |spec| {
            let (old, new) = ("clusterResourceSelectors", "resourceSelectors");
            let fields = spec.properties.get_or_insert_default();
            if let Some(mut selectors) = fields.remove(old) {
                selectors.description = Some("The objects in this namespace, each by name.".to_owned());
                fields.insert(new.to_owned(), selectors);
            }
            spec.required
                .iter_mut()
                .flatten()
                .filter(|name| *name == old)
                .for_each(|name| new.clone_into(name));
        })
    };
    let (own, snapshot) = (
        ClusterResourceOverride::crd().longest_name(63).checking_selectors(),
        ClusterResourceOverrideSnapshot::crd(),
    );
    [
        twin(&own, &["spec"]),
        twin(&snapshot, &["spec", "overrideSpec"]),
        own.rule(
            &["spec", "placement"],
            "self.scope == 'Cluster'",
            "a ClusterResourceOverride cannot name a namespaced placement",
        ),
        snapshot,
    ]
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
            let condition = format!(
                r#".status.conditions[?(@.type=="{}")]"#,
                stage.placement_type(&Key::within(if crd.spec.scope == "Cluster" { "" } else { "any" }, ""))
            );
            columns.push(column(name.to_owned(), "string", format!("{condition}.status"), priority));
            columns.push(column(
                format!("{name}-Gen"),
                "integer",
                format!("{condition}.observedGeneration"),
                priority,
            ));
        }
        columns.push(column(
            READY.to_owned(),
            "string",
            format!(r#".status.conditions[?(@.type=="{READY}")].status"#),
            None,
        ));
        columns.push(column("Age".to_owned(), "date", ".metadata.creationTimestamp".to_owned(), None));
    }
    crd
}
