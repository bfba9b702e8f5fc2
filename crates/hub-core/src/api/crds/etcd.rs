//! The CRDs of `druid.gardener.cloud`.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceColumnDefinition as Column, CustomResourceDefinition as Crd,
};
use kube::CustomResourceExt;

use super::edit::Edit;
use crate::api::etcd::*;

/// A pod's label has the name, a dash and a hash of up to ten characters.
const LONGEST_NAME: usize = 52;

pub fn all() -> [Crd; 2] {
    let age = column("Age", "date", ".metadata.creationTimestamp");
    let wide = |name, path| Column { priority: Some(1), ..column(name, "integer", path) };
    let etcd_columns = vec![
        column("Ready", "string", ".status.ready"),
        condition("Quorate", READY),
        condition("All Members Ready", ALL_MEMBERS_READY),
        condition("Backup Ready", BACKUP_READY),
        condition("Cluster ID Mismatch", CLUSTER_ID_MISMATCH),
        age.clone(),
        wide("Cluster Size", ".spec.replicas"),
        wide("Current Replicas", ".status.currentReplicas"),
        wide("Ready Replicas", ".status.readyReplicas"),
    ];
    let task_columns = vec![condition("Succeeded", COPY_SUCCEEDED), condition("Failed", COPY_FAILED), age];
    let task = EtcdCopyBackupsTask::crd().longest_name(63 - "-worker".len());
    let task = checking_store(checking_store(task, "sourceStore", &[]), "targetStore", &[]);
    [(etcd(), etcd_columns), (task, task_columns)].map(|(mut crd, columns)| {
        crd.spec
            .versions
            .iter_mut()
            .for_each(|version| version.additional_printer_columns = Some(columns.clone()));
        // The schema has it as optional, as etcd-druid's does.
        crd.edit(&[], |root| root.required = None).rule(&[], "has(self.spec)", "spec is missing")
    })
}

fn etcd() -> Crd {
    let mut crd = checking_store(Etcd::crd().longest_name(LONGEST_NAME), "store", &["backup"])
        .opaque(&["spec", "schedulingConstraints", "affinity"])
        .opaque(&["spec", "schedulingConstraints", "topologySpreadConstraints"])
        .rule(&[], "!has(self.spec.backup.verification) || size(self.metadata.name) <= 43", "with verification, the name has at most 43 characters")
        .rule(&["spec", "replicas"], "self == 0 || self >= oldSelf", "replicas can grow, or drop to 0")
        .rule(
            &[],
            "self.spec.replicas in [0, oldSelf.spec.replicas] || self.spec.replicas >= oldSelf.?status.?clusterSize.orValue(0)",
            "a cluster cannot wake with fewer members than its status.clusterSize",
        )
        .rule(
            &["spec", "backup"],
            "!has(self.deltaSnapshotPeriod) || !has(self.garbageCollectionPeriod) || \
             duration(self.garbageCollectionPeriod) > duration(self.deltaSnapshotPeriod)",
            "garbageCollectionPeriod must be longer than deltaSnapshotPeriod",
        )
        .rule(
            &["spec", "backup"],
            "self.?store.?provider.orValue('') != '' || !(has(self.restore) || has(self.verification))",
            "restore and verification need a store",
        )
        .rule(&["spec", "backup", "restore"], "!has(self.toRevision) || !has(self.toTime)", "give toRevision or toTime, not both")
        .rule(&["spec", "backup", "restore"], "self.name != oldSelf.name || self == oldSelf", "another restore needs another name")
        .rule(
            &["spec", "etcd"],
            "!has(self.bootstrapWithExistingCluster) || has(oldSelf.bootstrapWithExistingCluster)",
            "bootstrapWithExistingCluster can be given only at creation",
        );
    let prefix = "(has(self.spec.memberNamePrefix) ? self.spec.memberNamePrefix + '-' : '') + self.metadata.name + '-'";
    let ordinal = "int(each.memberName.substring(each.memberName.lastIndexOf('-') + 1))";
    crd = crd.rule(
        &[],
        &format!(
            "!has(self.spec.etcd.additionalAdvertisePeerURLs) || self.spec.etcd.additionalAdvertisePeerURLs.all(each, \
             each.memberName.startsWith({prefix}) && (self.spec.replicas == 0 || {ordinal} < self.spec.replicas))"
        ),
        "additionalAdvertisePeerURLs names a member that this Etcd does not have",
    );
    // The cost of an optional value is estimated without its limits, hence `has`.
    for field in ["storageClass", "volumeClaimTemplate", "memberNamePrefix"] {
        let rule = format!(
            "has(self.{field}) ? has(oldSelf.{field}) && self.{field} == oldSelf.{field} : !has(oldSelf.{field})"
        );
        crd = crd.rule(&["spec"], &rule, &format!("{field} cannot change"));
    }
    for (field, list, urls, tls) in [
        ("additionalAdvertisePeerURLs", "", "each.urls", "peerUrlTls"),
        ("bootstrapWithExistingCluster", ".members", "each.peerUrls", "peerUrlTls"),
        ("bootstrapWithExistingCluster", ".clientEndpoints", "[each]", "clientUrlTls"),
    ] {
        let rule = format!(
            "!has(self.{field}) || self.{field}{list}.all(each, {urls}.all(url, url.startsWith('https:') == has(self.{tls})))"
        );
        crd = crd.rule(
            &["spec", "etcd"],
            &rule,
            &format!("{field}{list} takes https exactly when {tls} is set"),
        );
    }
    for path in [["spec", "etcd", "defragmentationSchedule"], ["spec", "backup", "fullSnapshotSchedule"]] {
        crd = crd.edit(&path, |schedule| schedule.pattern = Some(cron_pattern()));
    }
    crd
}

fn checking_store(crd: Crd, field: &str, within: &[&str]) -> Crd {
    let path = [&["spec"], within, &[field, "endpointOverride"]].concat();
    crd.rule(&path, "isURL(self)", "endpointOverride must be a URL")
}

/// Five fields, each a star, a number or a range, with or without a step.
fn cron_pattern() -> String {
    let numbers = ["[0-5]?[0-9]", "[01]?[0-9]|2[0-3]", "0?[1-9]|[12][0-9]|3[01]", "0?[1-9]|1[0-2]", "[0-7]"];
    let fields = numbers.map(|number| format!(r"(\*|({number})(-({number}))?)(/[1-9][0-9]?)?"));
    format!("^{}$", fields.join(r"\s+"))
}

fn column(name: &str, type_: &str, path: &str) -> Column {
    Column { name: name.to_owned(), type_: type_.to_owned(), json_path: path.to_owned(), ..Column::default() }
}

fn condition(name: &str, type_: &str) -> Column {
    column(name, "string", &format!(r#".status.conditions[?(@.type=="{type_}")].status"#))
}
