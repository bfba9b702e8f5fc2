//! Compactions and copies that do not go the plain way.

use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use testbed::{condition, until};

use super::tenant::Tenant;
use super::{ETCD, run};
use crate::world::{assert_mentions, text};

pub const TASK: &str = "EtcdCopyBackupsTask";
const COMPACTED: &str = "LastSnapshotCompactionSucceeded";

impl Tenant<'_> {
    pub fn task(&self, name: &str, spec: Value) -> Value {
        let metadata = json!({"namespace": self.namespace, "name": name});
        json!({"apiVersion": "druid.gardener.cloud/v1alpha1", "kind": TASK, "metadata": metadata, "spec": spec})
    }
}

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn a_long_backlog_asks_the_leader_for_a_full_and_neither_a_failed_job_nor_a_failed_full_does_harm()
-> Result<()> {
    run("backlog", async |tenant| {
        tenant.hub.apply(&tenant.manifest("one", 1, tenant.store("one"))).await?;
        tenant.wait_for("one", |etcd| condition(etcd, "BackupReady")["status"] == "True").await?;
        let set = async |compaction: Value| {
            tenant
                .hub
                .patch(
                    ETCD,
                    &tenant.path("one"),
                    json!({"spec": {"backup": {"snapshotCompaction": compaction}}}),
                )
                .await
        };
        let (revision, _) = tenant.write("one-0", "first").await?;
        tenant.backed_up("one", revision).await?;
        set(json!({"triggerFullSnapshotThreshold": 2})).await?;
        tenant
            .wait_for("one", |etcd| condition(etcd, COMPACTED)["reason"] == "FullSnapshotTakenSuccessfully")
            .await?;
        until("the Lease has the full", async || Ok(tenant.revision_in("one", "full").await? == revision))
            .await?;

        set(Value::Null).await?;
        tenant.backed_up("one", tenant.write("one-0", "second").await?.0).await?;
        let before = tenant.lab("one")?.backups().await?;
        fs::write(
            tenant.bucket().join("one/v2").join(before.0.last().context("there is no delta")?),
            "cut short",
        )?;
        set(json!({"eventsThreshold": 2})).await?;
        tenant.wait_for("one", |etcd| condition(etcd, COMPACTED)["reason"] == "ProcessFailure").await?;
        tenant.hub.wait_until_gone("Job", &tenant.path("one-compactor")).await?;
        assert_eq!(
            (tenant.lab("one")?.backups().await?, tenant.revision_in("one", "full").await?),
            (before, revision)
        );

        tenant.break_store("one")?;
        tenant.change("one", json!({"replicas": 0})).await?;
        tenant.event("SnapshotFailed").await?;
        tenant.hub.wait_until_gone("Pod", &tenant.path("one-0")).await?;
        Ok(())
    })
}

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn a_copy_waits_for_the_final_snapshot_that_hubctl_asks_for() -> Result<()> {
    run("final", async |tenant| {
        tenant.hub.apply(&tenant.manifest("one", 1, tenant.store("one"))).await?;
        let elsewhere = tenant.runner.host_path("/mnt/other/final");
        fs::create_dir_all(&elsewhere)?;
        tenant.secret("other", json!({"hostPath": "/mnt/other/\n"})).await?;
        let (mut target, mut copied) = (tenant.store("copy"), tenant.lab("copy")?);
        (target["secretRef"], copied.store[1]) =
            (json!({"name": "other"}), format!("--store-container={}", elsewhere.display()));
        let spec = json!({"sourceStore": tenant.store("one"), "targetStore": target, "waitForFinalSnapshot": {"enabled": true}});
        tenant.hub.apply(&tenant.task("copy", spec)).await?;
        tenant.hub.wait_for("Job", &tenant.path("copy-worker"), |job| job["status"]["ready"] == 1).await?;

        tenant.whole("one").await?;
        let state = tenant.write("one-0", "last").await?;
        assert_mentions(
            tenant.hubctl(&["snapshot", "one", "--final"]).await?.ok()?,
            &format!("Full-00000000-{:08}-", state.0),
        );
        tenant.hub.wait_for_condition(TASK, &tenant.path("copy"), "Succeeded", "True").await?;
        assert!(!copied.backups().await?.0.concat().contains(".final"));
        assert_eq!(copied.restore(&[]).await?.state().await?, state);

        tenant.hub.delete(TASK, &tenant.path("copy")).await?;
        tenant.hub.wait_until_gone(TASK, &tenant.path("copy")).await?;
        assert_eq!(tenant.hub.find("Job", &tenant.path("copy-worker")).await?, None);
        Ok(())
    })
}

#[test]
fn a_provider_that_is_not_served_is_refused_by_name() -> Result<()> {
    run("swift", async |tenant| {
        let swift = json!({"provider": "openstack", "container": "abc", "prefix": "p"});
        tenant
            .hub
            .apply(&tenant.task("copy", json!({"sourceStore": swift, "targetStore": tenant.store("p")})))
            .await?;
        tenant.hub.apply(&tenant.manifest("one", 1, swift)).await?;
        for (kind, name) in [(TASK, "copy"), (ETCD, "one")] {
            let names_it = |object: &Value| {
                text(&object["status"]["lastError"]).contains("\"openstack\" is not supported")
            };
            tenant.hub.wait_for(kind, &tenant.path(name), names_it).await?;
        }
        assert_eq!(tenant.hub.find("StatefulSet", &tenant.path("one")).await?, None);
        assert_mentions(tenant.hubctl(&["snapshot", "one"]).await?.error()?, "no ready member");
        Ok(())
    })
}

#[test]
fn a_job_that_runs_out_of_time_is_reported_and_one_whose_store_is_gone_is_deleted() -> Result<()> {
    run("deadline", async |tenant| {
        let hurry = async |job: &str| {
            tenant.hub.wait_for("Job", &tenant.path(job), |_| true).await?;
            tenant.hub.patch("Job", &tenant.path(job), json!({"spec": {"activeDeadlineSeconds": 1}})).await
        };
        for name in ["late", "storeless"] {
            let mut manifest = tenant.manifest(name, 0, tenant.store(name));
            manifest["spec"]["backup"]["image"] = json!("inert");
            tenant.hub.apply(&manifest).await?;
            tenant.applied(name).await?;
            for (lease, revision) in [("full", "5"), ("delta", "1000005")] {
                tenant
                    .hub
                    .patch(
                        "Lease",
                        &tenant.path(&format!("{name}-{lease}-snap")),
                        json!({"spec": {"holderIdentity": revision}}),
                    )
                    .await?;
            }
        }
        let metric = async |name: &str, value: f64| {
            let series = format!(r#"etcddruid_compaction_{name}{{etcd_namespace="deadline""#);
            until(&series, async || {
                Ok(tenant.host.world.fleet.controllers["compaction"].metric(&series)? == value)
            })
            .await
        };
        metric("jobs_current", 2.0).await?;
        metric("num_delta_events", 2e6).await?;
        hurry("late-compactor").await?;
        tenant.wait_for("late", |etcd| condition(etcd, COMPACTED)["reason"] == "DeadlineExceeded").await?;
        metric("job_duration_seconds_count", 1.0).await?;
        tenant.change("storeless", json!({"backup": {"store": null}})).await?;
        tenant.hub.wait_until_gone("Job", &tenant.path("storeless-compactor")).await?;

        let missing = json!({"provider": "Local", "container": "missing", "prefix": ""});
        tenant
            .hub
            .apply(&tenant.task("copy", json!({"sourceStore": missing, "targetStore": tenant.store("p")})))
            .await?;
        hurry("copy-worker").await?;
        assert_eq!(
            tenant.hub.wait_for_condition(TASK, &tenant.path("copy"), "Failed", "True").await?["reason"],
            "DeadlineExceeded"
        );
        Ok(())
    })
}
