//! One object as a row of a table.

use hub_core::api::cluster::{AVAILABLE, ManagedCluster};
use hub_core::api::cluster_set::SelectorType;
use hub_core::api::placement::{ClusterPhase, RunSpec, RunStatus};
use hub_core::membership::HUB_SUSPECTED;
use hub_core::records::{Cluster, ClusterSet};
use hub_core::{Object, Record, conditions};
use operations::summary::Rollout;

use crate::cluster;
use crate::output::{self, unreadable};

pub const CLUSTERS: [&str; 7] = ["NAME", "STATE", "VERSION", "CPU", "MEMORY", "AGE", "LABELS"];
pub const SETS: [&str; 6] = ["NAME", "CLUSTERS", "AVAILABLE", "AGE", "NAMESPACES", "SELECTOR"];
pub const PLACEMENTS: [&str; 7] = ["NAME", "STATE", "POLICY", "REVISION", "UPDATED", "AVAILABLE", "AGE"];
pub const RUNS: [&str; 6] = ["NAME", "STATE", "PLACEMENT", "REVISION", "DONE", "AGE"];

pub fn fell_silent_with_most(object: &Object) -> bool {
    Cluster::read(object).is_ok_and(|cluster| {
        conditions::find(&cluster.conditions, AVAILABLE)
            .is_some_and(|found| found.message.contains(HUB_SUSPECTED))
    })
}

pub fn cluster_row(object: &Object) -> [String; 7] {
    let (Ok(whole), Ok(read)) = (object.parse::<ManagedCluster>(), Cluster::read(object)) else {
        return unreadable(object);
    };
    let status = whole.status.unwrap_or_default();
    let capacity =
        |resource| status.capacity.get(resource).map(|quantity| quantity.0.clone()).unwrap_or_default();
    [
        object.name().to_owned(),
        cluster::state(object, &read),
        status.version.kubernetes.clone(),
        capacity("cpu"),
        capacity("memory"),
        output::age(object),
        output::labels(object),
    ]
}

pub fn set_row(object: &Object, clusters: &[Object]) -> [String; 6] {
    let Ok(set) = ClusterSet::read(object) else { return unreadable(object) };
    let is_in =
        |cluster: &&Object| set.contains(&cluster.metadata.labels.clone().unwrap_or_default()) == Ok(true);
    let is_online = |cluster: &&&Object| {
        !cluster.is_deleting() && Cluster::read(cluster).is_ok_and(|cluster| cluster.why_offline().is_none())
    };
    let members: Vec<_> = clusters.iter().filter(is_in).collect();
    let selector = match set.spec.cluster_selector.compile(object.name()) {
        Ok(Some(selector)) if selector.selects_all() => "(all)".to_owned(),
        Ok(Some(_)) if set.spec.cluster_selector.selector_type == SelectorType::ExclusiveClusterSetLabel => {
            "(exclusive)".to_owned()
        }
        Ok(Some(selector)) => selector.to_string(),
        Ok(None) => "(none)".to_owned(),
        Err(why) => format!("(invalid: {why})"),
    };
    let namespaces: Vec<_> =
        set.spec.managed_namespaces.iter().map(|namespace| namespace.name.as_str()).collect();
    [
        object.name().to_owned(),
        members.len().to_string(),
        members.iter().filter(is_online).count().to_string(),
        output::age(object),
        namespaces.join(","),
        selector,
    ]
}

pub fn placement_row(object: &Object) -> [String; 7] {
    let Ok(rollout) = Rollout::read(object) else { return unreadable(object) };
    let counts = rollout.counts();
    [
        object.key().to_string(),
        format!("{:?}", rollout.state()),
        format!("{:?}", rollout.spec.policy.placement_type),
        rollout.status.observed_resource_index.clone(),
        format!("{}/{}", counts.updated, counts.clusters),
        format!("{}/{}", counts.available, counts.clusters),
        output::age(object),
    ]
}

pub fn run_row(object: &Object) -> [String; 6] {
    let Ok((spec, status)) = object.spec_and_status::<RunSpec, RunStatus>() else {
        return unreadable(object);
    };
    let clusters = || status.stages_status.iter().flat_map(|stage| &stage.clusters);
    let done = clusters().filter(|cluster| cluster.phase == ClusterPhase::Done).count();
    [
        object.key().to_string(),
        status.standing(spec.state).to_owned(),
        spec.placement_name,
        status.resource_snapshot_index_used.clone(),
        format!("{done}/{}", clusters().count()),
        output::age(object),
    ]
}
