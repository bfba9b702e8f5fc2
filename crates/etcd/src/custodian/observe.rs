//! From the evidence to a status.

use hub_core::api::etcd::*;
use hub_core::conditions::Truth;
use hub_core::etcd::Cluster;
use hub_core::etcd::lease::Report;
use hub_core::etcd::pods::{SIDECAR_IMAGE, usable_image};
use hub_core::{Meta, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::backups;
use super::members::{self, Witness};
use crate::children::member_selector;
use crate::flags::Patience;
use crate::render::{WRAPPER_IMAGE, client_service};
use crate::sight::Set;

pub const NOT_CHECKED: &str = "NotChecked";
/// Those of the custodian's conditions that an Etcd has only with some specs.
const OCCASIONAL: [&str; 3] = [BACKUP_READY, BACKUP_VERIFIED, UNUSED_FIELDS];

#[derive(Default)]
pub struct Evidence {
    pub set: Option<Set>,
    pub members: Vec<Witness>,
    pub full: Option<Report>,
    pub delta: Option<Report>,
    pub volume_warnings: Vec<String>,
}

pub fn observe(
    meta: &Meta,
    cluster: &Cluster,
    evidence: &Evidence,
    patience: Patience,
    now: Timestamp,
) -> EtcdStatus {
    let (Cluster { spec, status: stored, .. }, set) = (cluster, evidence.set.as_ref());
    let mut status = stored.clone();
    let is_applied =
        stored.observed_generation == Some(meta.generation) && stored.unfinished_restore().is_none();
    let is_on_its_way =
        stored.last_operation.as_ref().is_some_and(|last| last.state == OperationState::Requeue);
    // An edit that waits for its maintenance window does not make a cluster unready.
    let size = set
        .filter(|_| !is_applied && !is_on_its_way && stored.observed_generation.is_some())
        .map_or(spec.replicas, |set| set.replicas);
    describe_workload(&mut status, &meta.key.name, set, size);

    status.members =
        evidence.members.iter().filter_map(|witness| witness.status(stored, patience, now)).collect();
    status.members.sort_by(|a, b| a.name.cmp(&b.name));
    if !status.members.is_empty() {
        status.peer_url_tls_enabled =
            Some(evidence.members.iter().all(|witness| witness.report.has_peer_tls() == Some(true)));
    }
    status.verification = evidence.full.as_ref().and_then(Report::proof);

    let mut fresh = Vec::from(members::conditions(&evidence.members, &status.members, size));
    let have_joined = fresh
        .iter()
        .any(|condition| condition.type_ == ALL_MEMBERS_READY && condition.truth() == Truth::True);
    fresh.extend(workload_conditions(set, is_applied, &evidence.volume_warnings));
    if spec.backup.store().is_some() {
        let leases = evidence.full.as_ref().zip(evidence.delta.as_ref());
        fresh.push(backups::readiness(&spec.backup, leases, stored.truth(BACKUP_READY), now));
        fresh.extend(
            spec.backup
                .verification
                .iter()
                .map(|wanted| backups::verification(wanted, evidence.full.as_ref(), now)),
        );
    }
    if set.map_or(spec.replicas, |set| set.replicas) == 0
        && (spec.replicas == 0 || stored.unfinished_restore().is_none())
    {
        for condition in &mut fresh {
            let before = stored.truth(&condition.type_).unwrap_or(Truth::Unknown);
            *condition = DruidCondition::new(&condition.type_, before, NOT_CHECKED, "the cluster hibernates");
        }
    }
    if let Some(existing) = &spec.etcd.bootstrap_with_existing_cluster {
        let joined = &mut status.bootstrap_with_existing_cluster;
        *joined = joined
            .take()
            .or(have_joined.then(|| Joined { joined_at: now.into(), members: existing.members.clone() }));
        fresh.push(match joined {
            Some(_) => {
                DruidCondition::new(BOOTSTRAPPED, true, "BootstrapSucceeded", "every member has joined")
            }
            None => {
                DruidCondition::new(BOOTSTRAPPED, false, "BootstrapInProgress", "not every member has joined")
            }
        });
    }
    fresh.extend(unused_fields(spec));
    status.conditions.retain(|old| {
        !OCCASIONAL.contains(&old.type_.as_str()) || fresh.iter().any(|new| new.type_ == old.type_)
    });
    fresh.into_iter().for_each(|condition| condition.set(&mut status.conditions, now));
    status
}

fn describe_workload(status: &mut EtcdStatus, name: &str, set: Option<&Set>, size: u16) {
    let counts = set.map(|set| set.status.clone()).unwrap_or_default();
    let [current, ready, updated] = [counts.current_replicas, counts.ready_replicas, counts.updated_replicas]
        .map(|count| Some(count.unwrap_or(0)));
    let is_rolled_out = counts.current_revision == counts.update_revision && current == updated;
    let is_ready = set.is_some_and(|set| set.is_observed) && ready >= Some(size.into()) && is_rolled_out;
    status.ready = Some(is_ready && status.unfinished_restore().is_none());
    (status.replicas, status.current_replicas, status.ready_replicas, status.updated_replicas) =
        (current, current, ready, updated);
    let labels = member_selector(name);
    status.selector =
        Some(Vec::from_iter(labels.iter().map(|(key, value)| format!("{key}={value}"))).join(","));
    status.label_selector = Some(LabelSelector { match_labels: Some(labels), match_expressions: None });
    status.service_name = Some(client_service(name));
    status.etcd = set.map(|_| Workload {
        api_version: Some("apps/v1".to_owned()),
        kind: "StatefulSet".to_owned(),
        name: name.to_owned(),
    });
}

fn workload_conditions(set: Option<&Set>, is_applied: bool, warnings: &[String]) -> [DruidCondition; 2] {
    let Some(Set { replicas, is_observed, status, .. }) = set else {
        let unknown = |type_| {
            DruidCondition::new(type_, Truth::Unknown, "StatefulSetNotFound", "there is no StatefulSet")
        };
        return [ALL_MEMBERS_UPDATED, DATA_VOLUMES_READY].map(unknown);
    };
    let is_rolled_out = *is_observed
        && status.updated_replicas.unwrap_or(0) == i32::from(*replicas)
        && status.current_revision == status.update_revision;
    let updated = match (is_applied, is_rolled_out) {
        (true, true) => DruidCondition::new(
            ALL_MEMBERS_UPDATED,
            true,
            "AllMembersUpdated",
            "every pod has the present spec",
        ),
        (true, false) => DruidCondition::new(
            ALL_MEMBERS_UPDATED,
            false,
            "NotAllMembersUpdated",
            "the pods are being replaced",
        ),
        (false, _) => DruidCondition::new(
            ALL_MEMBERS_UPDATED,
            false,
            "NotAllMembersUpdated",
            "the spec is not applied yet",
        ),
    };
    let volumes = match warnings {
        [] => DruidCondition::new(
            DATA_VOLUMES_READY,
            true,
            "NoWarningsFoundForDataVolumes",
            "no unbound claim has a warning",
        ),
        _ => {
            DruidCondition::new(DATA_VOLUMES_READY, false, "FoundWarningsForDataVolumes", warnings.join("; "))
        }
    };
    [updated, volumes]
}

fn unused_fields(EtcdSpec { etcd, backup, selector, .. }: &EtcdSpec) -> Option<DruidCondition> {
    let is_replaced = |image: &Option<String>, program| {
        image.as_ref().is_some_and(|name| !name.is_empty()) && usable_image(image, program).is_none()
    };
    let notes = [
        (
            is_replaced(&etcd.image, WRAPPER_IMAGE),
            "etcd.image is etcd-wrapper, so the controller's stock etcd image runs instead",
        ),
        (
            is_replaced(&backup.image, SIDECAR_IMAGE),
            "backup.image is etcdbrctl, so hub-etcd-backup runs instead",
        ),
        (etcd.auth_secret_ref.is_some(), "etcd.authSecretRef: passwords are not supported"),
        (backup.enable_profiling == Some(true), "backup.enableProfiling: there is no profiler"),
        (selector.is_some(), "selector is deprecated"),
    ];
    let notes = Vec::from_iter(notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note));
    (!notes.is_empty())
        .then(|| DruidCondition::new(UNUSED_FIELDS, true, "FieldsWithoutEffect", notes.join("; ")))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use hub_core::Key;

    use super::*;

    fn look(cluster: &Cluster, replicas: u16, second: i64) -> EtcdStatus {
        let meta = Meta {
            key: Key::named("e"),
            uid: "".into(),
            resource_version: "".into(),
            generation: 2,
            deleting: false,
            finalizers: [].into(),
        };
        let mut set = Set { replicas, is_observed: true, ..Set::default() };
        set.status.ready_replicas = Some(replicas.into());
        let patience = Patience {
            etcd_member_unknown_threshold: Duration::MAX / 2,
            etcd_member_notready_threshold: Duration::ZERO,
        };
        observe(
            &meta,
            cluster,
            &Evidence { set: Some(set), ..Evidence::default() },
            patience,
            Timestamp::constant(second, 0),
        )
    }

    #[test]
    fn an_edit_that_waits_leaves_a_cluster_ready_but_one_member_of_three_is_not() {
        let mut cluster = Cluster::default();
        cluster.spec.replicas = 3;
        for (observed, is_ready) in [(None, false), (Some(1), true), (Some(2), false)] {
            cluster.status.observed_generation = observed;
            assert_eq!(look(&cluster, 1, 0).ready, Some(is_ready), "{observed:?}");
        }
    }

    #[test]
    fn a_second_look_changes_nothing_and_hibernation_and_other_writers_keep_their_conditions() {
        let mut cluster = Cluster::default();
        DruidCondition::new(COMPACTION_SUCCEEDED, true, "None", "")
            .set(&mut cluster.status.conditions, Timestamp::UNIX_EPOCH);
        cluster.status = look(&cluster, 1, 0);
        assert_eq!(look(&cluster, 1, 99), cluster.status);
        let asleep = look(&cluster, 0, 99);
        let volumes = asleep.condition(DATA_VOLUMES_READY).unwrap();
        assert_eq!((volumes.truth(), volumes.reason.as_str()), (Truth::True, NOT_CHECKED));
        assert_eq!(asleep.condition(COMPACTION_SUCCEEDED), cluster.status.condition(COMPACTION_SUCCEEDED));
    }
}
