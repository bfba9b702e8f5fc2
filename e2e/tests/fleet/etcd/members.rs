//! Clusters without backups, whose members have only each other.

use anyhow::Result;
use serde_json::{Value, json};
use testbed::{condition, until};

use super::tenant::set_aside;
use super::{ETCD, run};

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn members_that_lose_their_data_found_no_cluster_and_a_recovery_starts_from_the_one_that_has_it() -> Result<()>
{
    run("survivor", async |tenant| {
        let all = ["few-0", "few-1", "few-2"];
        tenant.hub.apply(&tenant.manifest("few", 3, Value::Null)).await?;
        assert!(condition(&tenant.whole("few").await?, "BackupReady").is_null());
        let state = tenant.write("few-2", "first").await?;
        for pod in &all[..2] {
            tenant.wipe(pod).await?;
        }
        for pod in &all[..2] {
            tenant.power_on(pod);
            tenant.trouble(pod, "there is no data, and no other member has quorum").await?;
        }
        let is_stranded = |lease: &Value| {
            lease["metadata"]["annotations"]["fleethub.dev/revision-on-disk"] == json!(state.0.to_string())
        };
        tenant.hub.wait_for("Lease", &tenant.path("few-2"), is_stranded).await?;
        tenant.recover("few", &["--timeout=2m"]).await?;
        assert_eq!(tenant.whole("few").await?["status"]["restore"]["founder"], 2);
        tenant.expect_bumped(&all, &state).await?;

        // The member that was away comes back with data of the old cluster, and must not serve it.
        let stale = tenant.power_off("few-0").await?;
        let state = tenant.write("few-1", "second").await?;
        tenant.wipe("few-2").await?;
        tenant.recover("few", &["--member=few-1", "--timeout=0s"]).await?;
        tenant.wait_for("few", |etcd| etcd["status"]["restore"]["phase"] == "Done").await?;
        // Nor may it after the Etcd's status is lost.
        tenant.hub.delete(ETCD, &tenant.path("few")).await?;
        tenant.hub.wait_until_gone(ETCD, &tenant.path("few")).await?;
        tenant.hub.apply(&tenant.manifest("few", 3, Value::Null)).await?;
        all.iter().for_each(|pod| tenant.power_on(pod));
        tenant.expect_bumped(&all, &state).await?;
        assert_eq!(set_aside(&stale)?.len(), 1);
        Ok(())
    })
}

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn members_join_an_existing_cluster_also_after_a_crash_on_the_way_or_their_removal() -> Result<()> {
    run("joining", async |tenant| {
        tenant.hub.apply(&tenant.manifest("old", 1, Value::Null)).await?;
        let state = tenant.write("old-0", "first").await?;
        // As if an earlier attempt had crashed just after this step.
        tenant
            .etcdctl(
                "old-0",
                &["member", "add", "x", "--learner", "--peer-urls=http://new-0.new-peer.joining.svc:2380"],
            )
            .await?;

        let (mut manifest, host) =
            (tenant.manifest("new", 2, Value::Null), "http://old-0.old-peer.joining.svc");
        let members = json!([{"name": "old-0", "peerUrls": [format!("{host}:2380")]}]);
        manifest["spec"]["memberNamePrefix"] = json!("eu");
        manifest["spec"]["etcd"]["bootstrapWithExistingCluster"] =
            json!({"members": members, "clientEndpoints": [format!("{host}:2379")]});
        let extra = format!("http://{}:2380", tenant.runner.address(&tenant.key("new-1")));
        manifest["spec"]["etcd"]["additionalAdvertisePeerURLs"] =
            json!([{"memberName": "eu-new-1", "urls": [extra]}]);
        tenant.hub.apply(&manifest).await?;
        let etcd = tenant
            .wait_for("new", |etcd| condition(etcd, "BootstrappedWithExistingCluster")["status"] == "True")
            .await?;
        assert_eq!(etcd["status"]["bootstrapWithExistingCluster"]["members"], members);
        tenant.expect(&["new-0", "new-1"], &state).await?;

        let voters = async || {
            let listed = tenant.etcdctl("old-0", &["member", "list"]).await?;
            anyhow::Ok(Vec::from_iter(
                listed
                    .lines()
                    .filter(|line| line.contains(", started,") && line.ends_with("false"))
                    .map(str::to_owned),
            ))
        };
        let former = etcd["status"]["members"][1]["id"].as_str().unwrap_or_default();
        until("a member is removed", async || {
            tenant.etcdctl("old-0", &["member", "remove", former]).await.map(|_| true)
        })
        .await?;
        until("it has joined again", async || {
            let voters = voters().await?;
            Ok(voters.len() == 3 && voters.concat().contains(&extra) && !voters.concat().contains(former))
        })
        .await?;
        tenant.expect(&["new-1"], &state).await
    })
}
