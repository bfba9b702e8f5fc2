use hub_core::api::etcd::BEST_MEMBER;
use hub_core::etcd::lease::{PEER_TLS_ANNOTATION, Report, STRANDED_ANNOTATION};
use serde_json::{Value, json};

use super::*;
use crate::sight::PodState::{self, Absent, Ready, Running};
use crate::sight::Set;

const NOW: Timestamp = Timestamp::constant(1000, 0);

fn cluster(replicas: u16, size: Option<u16>) -> Cluster {
    let mut cluster = Cluster::default();
    (cluster.spec.replicas, cluster.status.cluster_size) = (replicas, size);
    cluster
}

fn read<T: serde::de::DeserializeOwned>(value: Value) -> Option<T> {
    Some(serde_json::from_value(value).unwrap())
}

fn with_tls(mut cluster: Cluster) -> Cluster {
    cluster.spec.etcd.peer_url_tls = read(json!({"tlsCASecretRef": {}, "serverTLSSecretRef": {}}));
    cluster
}

/// A StatefulSet with these pods, and a claim for each.
fn running(pods: &[PodState]) -> Sight {
    let size = pods.len().try_into().unwrap();
    let set = Some(Set { replicas: size, is_observed: true, ..Set::default() });
    Sight { set, pods: (0..).zip(pods.iter().copied()).collect(), claims: size, ..Sight::default() }
}

fn asleep(claims: u16) -> Sight {
    Sight { claims, ..running(&[]) }
}

fn noting(mut sight: Sight, key: &str, values: &[&str]) -> Sight {
    let report = |value: &&str| Report {
        annotations: [(key.to_owned(), (*value).to_owned())].into(),
        ..Report::default()
    };
    sight.leases = (0..).zip(values.iter().map(report)).collect();
    sight
}

/// The replicas, who has the charter, and whether more is to come.
fn step(cluster: &Cluster, sight: &Sight) -> (u16, Option<String>, bool) {
    let Plan { shape, awaits, .. } = plan("e", cluster, sight, NOW).unwrap();
    let shape = shape.unwrap();
    (shape.replicas, shape.charter.map(|charter| charter.member), awaits.is_some())
}

fn refusal(cluster: &Cluster, sight: &Sight) -> &'static str {
    plan("e", cluster, sight, NOW).unwrap_err().reason
}

#[test]
fn a_new_cluster_has_one_member_until_that_is_ready() {
    let founder = Some("e-0".to_owned());
    assert_eq!(step(&cluster(1, None), &Sight::default()), (1, founder.clone(), false));
    assert_eq!(step(&cluster(3, None), &Sight::default()), (1, founder.clone(), true));
    assert_eq!(step(&cluster(3, Some(1)), &running(&[Running])), (1, founder, true));
    assert_eq!(step(&cluster(3, Some(1)), &running(&[Ready])), (3, None, false));
}

#[test]
fn no_member_of_several_gets_a_charter_while_any_volume_is_left() {
    for sight in
        [running(&[Absent, Absent, Absent]), running(&[Running]), asleep(1), Sight { set: None, ..asleep(3) }]
    {
        assert_eq!(step(&cluster(3, Some(3)), &sight), (3, None, false), "{sight:?}");
    }
    assert_eq!(step(&cluster(3, None), &Sight { set: None, ..asleep(3) }), (3, None, false));
    assert_eq!(step(&cluster(3, Some(1)), &running(&[Running, Ready, Ready])), (3, None, false));
    assert_eq!(step(&cluster(3, None), &Sight { claims: 3, ..running(&[Running]) }), (3, None, false));
    assert_eq!(step(&cluster(3, Some(3)), &asleep(0)), (1, Some("e-0".to_owned()), true));
}

#[test]
fn a_cluster_does_not_wake_smaller_than_it_was() {
    assert_eq!(plan("e", &cluster(0, None), &running(&[Ready; 3]), NOW).unwrap().size, 3);
    assert_eq!(refusal(&cluster(1, Some(3)), &asleep(1)), "TooFewReplicas");
    assert_eq!(refusal(&cluster(1, None), &asleep(3)), "TooFewReplicas");
}

#[test]
fn a_cluster_does_not_grow_onto_the_volumes_of_another() {
    assert_eq!(refusal(&cluster(3, Some(1)), &Sight { claims: 3, ..running(&[Ready]) }), "StaleVolumes");
}

#[test]
fn peer_tls_and_the_size_change_in_separate_steps() {
    let (wanted, mut sight) =
        (with_tls(cluster(3, Some(1))), noting(running(&[Ready]), PEER_TLS_ANNOTATION, &["false"]));
    assert_eq!(step(&wanted, &sight).0, 1);
    sight.set.iter_mut().for_each(|set| set.has_peer_tls = true);
    assert_eq!(step(&wanted, &sight).0, 1);
    assert_eq!(step(&wanted, &noting(sight, PEER_TLS_ANNOTATION, &["true"])).0, 3);
}

#[test]
fn only_a_change_of_peer_tls_waits_for_unready_members() {
    let (plain, sight) = (cluster(3, Some(3)), running(&[Ready, Ready, Running]));
    assert_eq!(step(&plain, &sight), (3, None, false));
    assert_eq!(plan("e", &with_tls(plain.clone()), &sight, NOW).unwrap().shape, None);
    assert_eq!(
        refusal(&with_tls(plain), &noting(asleep(3), PEER_TLS_ANNOTATION, &["false"; 3])),
        "PeerTLSChanged"
    );
}

#[test]
fn members_of_an_existing_cluster_never_found_one() {
    for replicas in [1, 3] {
        let mut joining = cluster(replicas, None);
        joining.spec.etcd.bootstrap_with_existing_cluster =
            read(json!({"members": [], "clientEndpoints": []}));
        assert_eq!(step(&joining, &Sight::default()), (replicas, None, false));
    }
}

#[test]
fn a_recovery_stops_all_and_starts_the_member_with_the_newest_data_alone() {
    let (mut lost, sight) = (
        cluster(3, Some(3)),
        noting(running(&[Running, Running, Absent]), STRANDED_ANNOTATION, &["7", "8", "9"]),
    );
    lost.status.restore = Some(recovery("e", &lost, &sight, BEST_MEMBER, NOW).unwrap());
    let mut advance = |sight: &Sight| {
        let Plan { restore, shape, size, .. } = plan("e", &lost, sight, NOW).unwrap();
        (lost.status.restore, lost.status.cluster_size) = (restore, Some(size));
        shape
            .map(|shape| (shape.replicas, shape.first_ordinal, shape.charter.map(|charter| charter.origin)))
            .unwrap()
    };
    assert_eq!(advance(&sight), (0, 0, None));
    assert_eq!(advance(&Sight { pods: [(2, Absent)].into(), ..asleep(3) }), (0, 0, None));
    assert_eq!(advance(&asleep(0)), (1, 1, Some(Origin::Salvage)));
    assert_eq!(advance(&Sight { pods: [(1, Ready)].into(), ..running(&[Ready]) }), (3, 0, None));
}

#[test]
fn a_recovery_is_refused_with_quorum_in_hibernation_and_for_a_stranger() {
    for (replicas, sight, asked, why) in [
        (3, running(&[Running, Ready, Ready]), BEST_MEMBER, "e-1 is ready"),
        (3, asleep(3), BEST_MEMBER, "wake it"),
        (0, running(&[Running; 3]), BEST_MEMBER, "wake it"),
        (3, running(&[Running; 3]), "e-3", "no member"),
        (3, Sight { has_foreign_pod: true, ..running(&[Running; 3]) }, BEST_MEMBER, "name the member"),
    ] {
        let refused = recovery("e", &cluster(replicas, Some(3)), &sight, asked, NOW).unwrap_err();
        assert!(refused.message.contains(why), "{refused}");
    }
}

#[test]
fn a_declared_restore_runs_once_and_not_for_a_manifest_that_is_applied_anew() {
    let mut declared = cluster(3, None);
    declared.spec.backup.restore = read(json!({"name": "oops", "toRevision": 5}));
    let verdict = |cluster: &Cluster, sight| declared_restore(cluster, &sight, NOW);
    assert!(matches!(verdict(&declared, asleep(3)), Some(Declared::Stale(_))));
    assert!(matches!(verdict(&declared, Sight::default()), Some(Declared::Order(..))));
    declared.status.cluster_size = Some(3);
    assert!(
        matches!(verdict(&declared, running(&[Running, Ready, Ready])), Some(Declared::Order(_, order)) if order.founder == 1)
    );
    assert!(
        recovery("e", &declared, &running(&[Running; 3]), BEST_MEMBER, NOW)
            .is_err_and(|why| why.message.contains("oops"))
    );
    declared.status.past_restores = vec!["oops".to_owned(), "later".to_owned()];
    assert_eq!(verdict(&declared, asleep(3)), None);
}
