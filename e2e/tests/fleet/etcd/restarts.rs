//! The controller under other flags, and across restarts.

use anyhow::Result;
use hub_core::Timestamp;
use serde_json::{Value, json};
use testbed::until;

use super::children::{inert, pod_spec};
use super::tenant::Tenant;
use super::{ETCD, Host};

fn looks(host: &Host, controller: &str) -> Result<f64> {
    host.world.fleet.controllers["etcd"]
        .metric(&format!(r#"fleethub_reconciles_total{{controller="{controller}"}}"#))
}

#[tokio::test(flavor = "multi_thread")]
async fn auto_reconcile_needs_no_annotation_and_a_restart_writes_nothing() -> Result<()> {
    let mut host = Host::start(json!({"autoReconcile": true})).await?;
    let tenant = Tenant::new(&host, "auto").await?;
    let example = std::fs::read_to_string(testbed::repository().join("examples/etcd.yaml"))?;
    let mut manifest: Value = serde_saphyr::from_str(&example)?;
    (manifest["metadata"], manifest["spec"]["replicas"]) =
        (json!({"namespace": "auto", "name": "e"}), json!(0));
    tenant.hub.apply(&manifest).await?;
    let mut copy: Value = serde_saphyr::from_str(&std::fs::read_to_string(
        testbed::repository().join("examples/etcd-copy.yaml"),
    )?)?;
    copy["metadata"]["namespace"] = json!("auto");
    tenant.hub.apply(&copy).await?;
    tenant.hub.wait_for("Job", "auto/main-to-azure-worker", |_| true).await?;
    tenant.applied("e").await?;
    tenant.hub.patch(ETCD, &tenant.path("e"), json!({"spec": {"runAsRoot": true}})).await?;
    tenant.applied("e").await?;
    tenant.hub.delete("StatefulSet", &tenant.path("e")).await?;
    until("it is back", async || Ok(pod_spec(&tenant).await?["securityContext"]["runAsUser"] == 0)).await?;
    tenant
        .wait_for("e", |etcd| {
            etcd["status"]["ready"] == true && etcd["status"]["lastOperation"]["state"] == "Succeeded"
        })
        .await?;

    let fleet = &mut host.world.fleet;
    fleet.settle().await?;
    let before = fleet.hub.writes()?.len();
    // As a Deployment of an older etcd-druid spells them.
    let flags = [
        "--ignore-operation-annotation=true",
        "--enable-leader-election=true",
        "--leader-election-resource-lock=leases",
        "--disable-lease-cache",
        "--feature-gates=UseEtcdWrapper=true",
    ];
    fleet.start_controller("etcd", &flags)?;
    until("it has looked again", async || {
        Ok(looks(&host, "etcd")? >= 1.0 && looks(&host, "etcd-custodian")? >= 2.0)
    })
    .await?;
    let written = host.world.fleet.hub.writes()?.split_off(before);
    assert!(written.is_empty(), "{written:?}");
    find_a_missed_etcd_and_ignore_its_heartbeats(&mut host).await
}

async fn find_a_missed_etcd_and_ignore_its_heartbeats(host: &mut Host) -> Result<()> {
    host.world.fleet.controllers.remove("etcd");
    let tenant = Tenant::new(host, "missed").await?;
    let mut manifest = inert(&tenant, 1);
    manifest["spec"]["backup"] = json!({});
    tenant.hub.apply(&manifest).await?;
    let patient = [
        "--enable-etcd-spec-auto-reconcile=false",
        "--custodian-sync-period=1h",
        "--etcd-member-unknown-threshold=1h",
    ];
    host.world.fleet.start_controller("etcd", &patient)?;

    let tenant = Tenant::new(host, "missed").await?;
    tenant.applied("e").await?;
    let beat = async |role: &str| {
        let spec =
            json!({"holderIdentity": format!("1:2:{role}"), "renewTime": format!("{:.6}", Timestamp::now())});
        tenant.hub.patch("Lease", &tenant.path("e-0"), json!({"spec": spec})).await?;
        tenant.wait_for("e", |etcd| etcd["status"]["members"][0]["role"] == role).await
    };
    beat("Member").await?;
    host.world.fleet.settle().await?;
    let before = looks(host, "etcd-custodian")?;
    for _ in 0..30 {
        beat("Member").await?;
    }
    beat("Leader").await?;
    assert!(looks(host, "etcd-custodian")? - before < 10.0);
    Ok(())
}
