//! When a spec is applied, what it makes, and what is refused. The pods here have an image that never starts.

use anyhow::Result;
use serde_json::{Value, json};
use testbed::condition;

use super::tenant::Tenant;
use super::{ETCD, run};
use crate::manifests::config_map;
use crate::world::{assert_mentions, refusal};

const FINALIZER: &str = "druid.gardener.cloud/etcd-druid";
const CHILDREN: [(&str, &str); 11] = [
    ("ServiceAccount", "e"),
    ("Role", "druid.gardener.cloud:etcd:e"),
    ("RoleBinding", "druid.gardener.cloud:etcd:e"),
    ("Lease", "e-0"),
    ("Lease", "e-full-snap"),
    ("Lease", "e-delta-snap"),
    ("PodDisruptionBudget", "e"),
    ("Service", "e-client"),
    ("Service", "e-peer"),
    ("ConfigMap", "e-config"),
    ("StatefulSet", "e"),
];

pub fn inert(tenant: &Tenant, replicas: u16) -> Value {
    let mut manifest = tenant.manifest("e", replicas, tenant.store("e"));
    manifest["spec"]["etcd"]["image"] = json!("inert");
    manifest
}

async fn annotate(tenant: &Tenant<'_>, key: &str, value: Value) -> Result<()> {
    tenant.hub.patch(ETCD, &tenant.path("e"), json!({"metadata": {"annotations": {key: value}}})).await
}

pub async fn pod_spec(tenant: &Tenant<'_>) -> Result<Value> {
    Ok(tenant.hub.get("StatefulSet", &tenant.path("e")).await?["spec"]["template"]["spec"].take())
}

#[test]
fn an_edit_waits_for_the_annotation_and_a_suspension_beats_that() -> Result<()> {
    run("gated", async |tenant| {
        tenant.hub.apply(&inert(tenant, 1)).await?;
        assert_eq!(tenant.applied("e").await?["status"]["lastOperation"]["type"], "Create");
        tenant
            .hub
            .patch(ETCD, &tenant.path("e"), json!({"spec": {"priorityClassName": "system-node-critical"}}))
            .await?;
        tenant
            .wait_for("e", |etcd| {
                condition(etcd, "AllMembersUpdated")["message"] == "the spec is not applied yet"
            })
            .await?;
        let suspensions = [
            ("suspend-etcd-spec-reconcile", "SpecReconciliationSkipped"),
            ("ignore-reconciliation", "ReconciliationIgnored"),
        ];
        for (key, _) in suspensions {
            annotate(tenant, &format!("druid.gardener.cloud/{key}"), json!("")).await?;
        }
        annotate(tenant, "druid.gardener.cloud/operation", json!("reconcile")).await?;
        assert_mentions(
            tenant.hubctl(&["recover", "e", "--yes"]).await?.error()?,
            "suspend-etcd-spec-reconcile is set",
        );
        for (key, reason) in suspensions {
            tenant.event(reason).await?;
            assert_eq!(pod_spec(tenant).await?["priorityClassName"], Value::Null);
            annotate(tenant, &format!("druid.gardener.cloud/{key}"), Value::Null).await?;
        }
        tenant.applied("e").await?;
        assert_eq!(pod_spec(tenant).await?["priorityClassName"], "system-node-critical");

        tenant
            .change("e", json!({"etcd": {"resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}}))
            .await?;
        let failed = tenant
            .wait_for("e", |etcd| etcd["status"]["lastErrors"][0]["code"] == "ERR_SYNC_STATEFULSET")
            .await?;
        assert_eq!(failed["metadata"]["annotations"]["gardener.cloud/operation"], "reconcile");
        tenant.hub.patch(ETCD, &tenant.path("e"), json!({"spec": {"etcd": {"resources": null}}})).await?;
        assert_eq!(tenant.applied("e").await?["status"]["lastErrors"], Value::Null);
        Ok(())
    })
}

#[test]
fn children_come_and_go_with_the_spec_and_secrets_are_held_while_they_are_named() -> Result<()> {
    run("children", async |tenant| {
        let is_held = async |name: &str, held: bool| {
            tenant
                .hub
                .wait_for("Secret", &tenant.path(name), |secret| {
                    (secret["metadata"]["finalizers"] == json!([FINALIZER])) == held
                })
                .await
        };
        let mut manifest = inert(tenant, 1);
        let pair = |prefix: &str| json!({"tlsCASecretRef": {"name": "ca"}, "serverTLSSecretRef": {"name": format!("{prefix}-server")}, "clientTLSSecretRef": {"name": format!("{prefix}-client")}});
        (
            manifest["spec"]["etcd"]["clientUrlTls"],
            manifest["spec"]["etcd"]["peerUrlTls"],
            manifest["spec"]["backup"]["tls"],
        ) = (pair("etcd"), pair("peer"), pair("web"));
        manifest["spec"]["backup"]["store"]["secretRef"] = json!({"name": "store", "namespace": "ignored"});
        manifest["spec"]["etcd"]["clientService"] =
            json!({"annotations": {"a": "b"}, "labels": {"c": "d"}, "trafficDistribution": "PreferClose"});
        let secrets =
            ["ca", "etcd-server", "etcd-client", "peer-server", "web-server", "web-client", "store"];
        for name in secrets {
            tenant.secret(name, json!({})).await?;
        }
        let uid = tenant.hub.apply(&manifest).await?["metadata"]["uid"].take();
        tenant.applied("e").await?;
        for (kind, name) in CHILDREN {
            let child = tenant.hub.get(kind, &tenant.path(name)).await?["metadata"].take();
            assert_eq!(
                json!([child["ownerReferences"][0]["uid"], child["labels"]["app.kubernetes.io/part-of"]]),
                json!([uid, "e"]),
                "{name}"
            );
        }
        for name in secrets {
            is_held(name, true).await?;
        }
        let service = async || {
            let service = tenant.hub.get("Service", &tenant.path("e-client")).await?;
            anyhow::Ok(json!([
                service["metadata"]["annotations"]["a"],
                service["metadata"]["labels"]["c"],
                service["spec"]["trafficDistribution"]
            ]))
        };
        assert_eq!(service().await?, json!(["b", "d", "PreferClose"]));

        let claim =
            tenant.hub.wait_for("PersistentVolumeClaim", &tenant.path("e-e-0"), |_| true).await?["metadata"]
                .take();
        let about = json!({"kind": "PersistentVolumeClaim", "namespace": "children", "name": "e-e-0", "uid": claim["uid"]});
        let metadata = json!({"namespace": "children", "name": "no-class"});
        tenant.hub.create(&json!({"apiVersion": "v1", "kind": "Event", "metadata": metadata, "type": "Warning", "involvedObject": about, "message": "no class"})).await?;
        tenant
            .wait_for("e", |etcd| condition(etcd, "DataVolumesReady")["message"] == "e-e-0: no class")
            .await?;

        annotate(tenant, "resources.druid.gardener.cloud/allow-unhealthy-pod-eviction", json!("")).await?;
        tenant.change("e", json!({"storageCapacity": "32Gi", "etcd": {"clientService": null}, "backup": {"store": null, "tls": null}})).await?;
        tenant.applied("e").await?;
        assert_eq!(service().await?, json!([null, null, null]));
        assert_eq!(
            tenant.hub.get("PodDisruptionBudget", &tenant.path("e")).await?["spec"]["unhealthyPodEvictionPolicy"],
            "AlwaysAllow"
        );
        assert_mentions(
            &tenant.hub.get("StatefulSet", &tenant.path("e")).await?["spec"]["volumeClaimTemplates"],
            "32Gi",
        );
        assert_eq!(tenant.hub.find("Lease", &tenant.path("e-full-snap")).await?, None);
        is_held("web-server", false).await?;
        is_held("ca", true).await?;

        tenant.hub.delete(ETCD, &tenant.path("e")).await?;
        tenant.hub.wait_until_gone(ETCD, &tenant.path("e")).await?;
        for (kind, name) in CHILDREN {
            assert_eq!(tenant.hub.find(kind, &tenant.path(name)).await?, None, "{name}");
        }
        assert_eq!(
            tenant.hub.get("PersistentVolumeClaim", &tenant.path("e-e-0")).await?["metadata"]["deletionTimestamp"],
            Value::Null
        );
        is_held("ca", false).await.map(drop)
    })
}

#[test]
fn someone_elses_object_is_not_taken_and_templates_can_be_had_alone() -> Result<()> {
    run("templates", async |tenant| {
        tenant.hub.apply(&config_map("templates", "e-config", "theirs")).await?;
        let mut manifest = inert(tenant, 1);
        manifest["metadata"]["annotations"] =
            json!({"druid.gardener.cloud/disable-etcd-runtime-component-creation": ""});
        tenant.hub.apply(&manifest).await?;
        tenant
            .wait_for("e", |etcd| {
                etcd["status"]["lastError"] == "the ConfigMap e-config exists, and is not this Etcd's"
            })
            .await?;
        tenant.hub.delete("ConfigMap", &tenant.path("e-config")).await?;
        tenant.change("e", json!({})).await?;
        assert_eq!(tenant.applied("e").await?["status"]["conditions"], Value::Null);
        for (kind, name) in CHILDREN {
            let found = tenant.hub.find(kind, &tenant.path(name)).await?;
            assert_eq!(found.is_some(), ["ConfigMap", "StatefulSet"].contains(&kind), "{name}");
        }
        assert_eq!(tenant.hub.get("StatefulSet", &tenant.path("e")).await?["spec"]["replicas"], 0);

        let orphaning = ["delete", "etcd", "e", "--namespace=templates", "--cascade=orphan"];
        tenant.host.world.fleet.hub.kubectl(&orphaning).await?.ok()?;
        assert_eq!(
            tenant.hub.get("StatefulSet", &tenant.path("e")).await?["metadata"]["deletionTimestamp"],
            Value::Null
        );
        Ok(())
    })
}

#[test]
fn a_spec_that_cannot_work_is_refused_when_it_is_written() -> Result<()> {
    run("refused", async |tenant| {
        tenant.hub.apply(&inert(tenant, 3)).await?;
        let extra = |member: &str, url: &str| json!({"etcd": {"additionalAdvertisePeerURLs": [{"memberName": member, "urls": [url]}]}});
        let existing = json!({"members": [{"name": "x", "peerUrls": ["http://x:1"]}], "clientEndpoints": ["http://x:2"]});
        for (spec, cause) in [
            (json!({"replicas": 2}), "replicas can grow, or drop to 0"),
            (json!({"storageClass": "fast"}), "storageClass cannot change"),
            (json!({"memberNamePrefix": "eu"}), "memberNamePrefix cannot change"),
            (json!({"backup": {"garbageCollectionPeriod": "1s"}}), "longer than deltaSnapshotPeriod"),
            (json!({"backup": {"deltaSnapshotPeriod": "1d"}}), "deltaSnapshotPeriod"),
            (json!({"backup": {"fullSnapshotSchedule": "61 * * * *"}}), "fullSnapshotSchedule"),
            (json!({"backup": {"store": {"container": "../etc"}}}), "container"),
            (json!({"backup": {"store": {"endpointOverride": "nowhere"}}}), "must be a URL"),
            (json!({"backup": {"store": null, "restore": {"name": "x"}}}), "need a store"),
            (
                json!({"backup": {"restore": {"name": "x", "toRevision": 2, "toTime": "2026-01-01T00:00:00Z"}}}),
                "not both",
            ),
            (json!({"etcd": {"bootstrapWithExistingCluster": existing}}), "only at creation"),
            (json!({"etcd": {"clientPort": 70_000}}), "clientPort"),
            (extra("e-3", "http://x:1"), "does not have"),
            (extra("other-1", "http://x:1"), "does not have"),
            (extra("e-1", "https://x:1"), "exactly when peerUrlTls is set"),
        ] {
            assert_mentions(refusal(tenant.change("e", spec).await), cause);
        }
        tenant.hub.wait_for("StatefulSet", &tenant.path("e"), |_| true).await?;
        let scale = ["scale", "etcd", "e", "--namespace=refused", "--replicas=5"];
        tenant.host.world.fleet.hub.kubectl(&scale).await?.ok()?;
        tenant
            .hub
            .wait_for("PodDisruptionBudget", &tenant.path("e"), |budget| budget["spec"]["minAvailable"] == 3)
            .await?;
        assert_eq!(tenant.hub.get("StatefulSet", &tenant.path("e")).await?["spec"]["replicas"], 1);
        Ok(())
    })
}
