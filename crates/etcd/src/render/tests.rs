use hub_core::etcd::config::{FILE, Template};

use super::*;

fn render(spec: Value, replicas: u16) -> Result<Vec<Child>, Refusal> {
    let mut whole =
        json!({"replicas": 3, "labels": {"app.kubernetes.io/part-of": "mine"}, "etcd": {}, "backup": {}});
    spec.as_object().unwrap().iter().for_each(|(field, value)| whole[field] = value.clone());
    let cluster = Cluster { spec: serde_json::from_value(whole).unwrap(), ..Cluster::default() };
    let site = cluster.spec.backup.store().map(Site::of).transpose()?;
    let shape = Shape { replicas, members: 3, ..Shape::default() };
    Blueprint {
        key: &Key::within("ns", "e"),
        cluster: &cluster,
        shape: &shape,
        site: site.as_ref(),
        flags: &PodFlags::default(),
    }
    .children()
}

fn body(children: &[Child], kind: Kind) -> &Value {
    children.iter().find(|child| child.kind == kind).unwrap().body.as_ref().unwrap()
}

#[test]
fn the_first_member_is_not_restarted_when_the_others_are_added() {
    let template =
        |replicas| body(&render(json!({}), replicas).unwrap(), Kind::StatefulSet)["spec"]["template"].clone();
    assert_eq!(template(1), template(3));
}

#[test]
fn selectors_hold_no_label_of_the_users_and_match_no_pod_of_a_job() {
    let store = json!({"provider": "aws", "container": "abc", "prefix": ""});
    let all = render(json!({"backup": {"store": store, "verification": {"schedule": "@daily"}}}), 3).unwrap();
    let matches = |selector: &Value, pod: &Value| {
        selector.as_object().unwrap().iter().all(|(key, value)| pod["metadata"]["labels"][key] == *value)
    };
    let (set, job) =
        (&body(&all, Kind::StatefulSet)["spec"], &body(&all, Kind::Verifier)["spec"]["jobTemplate"]["spec"]);
    assert_eq!(set["selector"]["matchLabels"], json!(etcd::base_labels("e")));
    for selector in [
        &body(&all, Kind::Budget)["spec"]["selector"]["matchLabels"],
        &body(&all, Kind::ClientService)["spec"]["selector"],
    ] {
        assert!(matches(selector, &set["template"]) && !matches(selector, &job["template"]));
    }
}

#[test]
fn the_configuration_has_each_members_addresses() {
    let extra = json!([{"memberName": "eu-e-1", "urls": ["http://10.0.0.1:1"]}]);
    let all = render(
        json!({"memberNamePrefix": "eu", "etcd": {"serverPort": 7, "additionalAdvertisePeerURLs": extra}}),
        1,
    )
    .unwrap();
    let template: Template =
        serde_saphyr::from_str(body(&all, Kind::ConfigMap)["data"][FILE].as_str().unwrap()).unwrap();
    assert_eq!(
        template.initial_advertise_peer_urls["eu-e-1"],
        ["http://e-1.e-peer.ns.svc:7", "http://10.0.0.1:1"]
    );
    assert_eq!((template.initial_cluster.split(',').count(), template.quota_backend_bytes), (4, 8 << 30));
}

#[test]
fn a_value_that_would_crash_a_pod_is_refused_first() {
    for (spec, field) in [
        (json!({"etcd": {"defragmentationSchedule": "0 0 30 2 *"}}), "defragmentationSchedule"),
        (json!({"etcd": {"quota": 0}}), "quota"),
        (json!({"sharedConfig": {"autoCompactionRetention": "soon"}}), "autoCompactionRetention"),
        (json!({"sharedConfig": {"autoCompactionMode": "revision"}}), "autoCompactionRetention"),
    ] {
        assert!(render(spec, 1).is_err_and(|refusal| refusal.message.contains(field)), "{field}");
    }
}
