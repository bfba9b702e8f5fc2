//! A cluster's whole life. After each step, every member has every key, value and revision.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};
use testbed::etcd::Emulator;
use testbed::{Process, condition, until};

use super::tenant::{State, Tenant, members};
use super::{ETCD, run};
use crate::world::assert_mentions;

const ALL: [&str; 3] = ["main-0", "main-1", "main-2"];

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn a_cluster_keeps_its_data_through_growth_failures_hibernation_compaction_and_a_move() -> Result<()> {
    run("story", async |tenant| {
        let mut manifest = tenant.manifest("main", 1, tenant.store("main"));
        manifest["spec"]["etcd"]["defragmentationSchedule"] = json!("* * * * *");
        tenant.hub.apply(&manifest).await?;
        tenant.whole("main").await?;
        let state = tenant.write("main-0", "alone").await?;
        tenant.change("main", json!({"replicas": 3})).await?;
        tenant.whole("main").await?;
        tenant.expect(&ALL, &state).await?;

        lose_the_leader(tenant).await?;
        lose_a_volume(tenant).await?;
        lose_quorum(tenant).await?;
        hibernate(tenant).await?;
        let state = compact(tenant).await?;
        show_in_the_dashboard(tenant).await?;
        until("a leader has defragmented the others and then itself", async || {
            Ok(ALL.iter().any(|pod| has_defragmented_all(tenant, pod)))
        })
        .await?;
        move_to_another_store(tenant, &state).await
    })
}

async fn show_in_the_dashboard(tenant: &Tenant<'_>) -> Result<()> {
    let dashboard = tenant.host.world.fleet.start_dashboard(&[]).await?;
    let visitor = dashboard.enter().await?;
    visitor.sees("/etcds", &[&tenant.key("main").to_string(), "3 of 3"]).await?;
    let page = visitor
        .sees("/etcd?namespace=story&name=main", &["<td>Leader</td>", "main-2", "Full snapshot"])
        .await?;
    assert!(page.matches("Full snapshot").count() > 1, "{page}");
    Ok(())
}

fn has_defragmented_all(tenant: &Tenant, pod: &str) -> bool {
    let log = tenant.runner.log(&tenant.key(pod), "backup-restore");
    let members = Vec::from_iter(
        log.lines().filter_map(|line| Some(line.split_once("defragmented member=")?.1.trim_matches('"'))),
    );
    members.windows(3).any(|round| round[2] == pod && ALL.iter().all(|member| round.contains(member)))
}

async fn lose_the_leader(tenant: &Tenant<'_>) -> Result<()> {
    let leader = tenant.leader("main").await?;
    tenant.power_off(&leader).await?;
    // Nobody leads when it is asked for.
    assert_mentions(tenant.hubctl(&["snapshot", "main", "--timeout=2m"]).await?.ok()?, "Full-");
    let state = tenant.write(if leader == ALL[0] { ALL[1] } else { ALL[0] }, "leaderless").await?;
    tenant.backed_up("main", state.0).await?;
    let is_missed = |etcd: &Value| {
        members(etcd).any(|member| member["name"] == leader && member["reason"] == "ContainersNotReady")
    };
    tenant
        .wait_for("main", |etcd| is_missed(etcd) && condition(etcd, "Ready")["reason"] == "Quorate")
        .await?;
    assert_mentions(
        tenant.hubctl(&["recover", "main", "--yes"]).await?.error()?,
        "has quorum; nothing was changed",
    );
    tenant.power_on(&leader);
    tenant.expect(&ALL, &state).await
}

async fn lose_a_volume(tenant: &Tenant<'_>) -> Result<()> {
    let id = |etcd: &Value| etcd["status"]["members"][0]["id"].clone();
    let former = id(&tenant.whole("main").await?);
    tenant.wipe("main-0").await?;
    let state = tenant.write("main-1", "wiped").await?;
    tenant.power_on("main-0");
    tenant.wait_for("main", |etcd| id(etcd) != former).await?;
    tenant.expect(&ALL, &state).await?;
    tenant.backed_up("main", state.0).await
}

/// With every volume, so that only the backups are left.
async fn lose_quorum(tenant: &Tenant<'_>) -> Result<()> {
    let state = tenant.state("main-0").await?;
    for pod in ALL {
        tenant.wipe(pod).await?;
    }
    for pod in ALL {
        tenant.power_on(pod);
        tenant.trouble(pod, "no other member has quorum").await?;
    }
    tenant.wait_for("main", |etcd| condition(etcd, "Ready")["reason"] == "QuorumLost").await?;
    assert_mentions(
        tenant.hubctl(&["status", "main"]).await?.ok()?,
        "there is no data, and no other member has quorum",
    );
    assert_mentions(tenant.hubctl(&["recover", "main"]).await?.error()?, "add --yes");
    tenant.recover("main", &["--timeout=2m"]).await?;
    tenant.expect_bumped(&ALL, &state).await.map(drop)
}

async fn hibernate(tenant: &Tenant<'_>) -> Result<()> {
    let state = tenant.write("main-2", "sleepy").await?;
    tenant.change("main", json!({"replicas": 0})).await?;
    tenant.wait_for("main", |etcd| condition(etcd, "Ready")["reason"] == "NotChecked").await?;
    for pod in ALL {
        tenant.hub.wait_until_gone("Pod", &tenant.path(pod)).await?;
    }
    assert_mentions(
        tenant.lab("main")?.backups().await?.0.concat(),
        &format!("Full-00000000-{:08}-", state.0),
    );
    assert_mentions(
        crate::world::refusal(tenant.change("main", json!({"replicas": 1})).await),
        "cannot wake with fewer",
    );
    tenant.change("main", json!({"replicas": 3})).await?;
    tenant.whole("main").await?;
    tenant.expect(&ALL, &state).await
}

async fn compact(tenant: &Tenant<'_>) -> Result<State> {
    tenant.wait_for("main", |etcd| condition(etcd, "BackupReady")["status"] == "True").await?;
    let state = tenant.write("main-1", "compacted").await?;
    tenant.backed_up("main", state.0).await?;
    let threshold = json!({"spec": {"backup": {"snapshotCompaction": {"eventsThreshold": 1}}}});
    tenant.hub.patch(ETCD, &tenant.path("main"), threshold).await?;
    tenant
        .wait_for("main", |etcd| condition(etcd, "LastSnapshotCompactionSucceeded")["reason"] == "None")
        .await?;
    assert_eq!(tenant.revision_in("main", "full").await?, state.0);
    tenant.hub.wait_until_gone("Job", &tenant.path("main-compactor")).await?;
    let series =
        r#"etcddruid_compaction_jobs_total{etcd_namespace="story",failureReason="none",succeeded="true"}"#;
    until("the Job is counted", async || {
        Ok(tenant.host.world.fleet.controllers["compaction"].metric(series)? == 1.0)
    })
    .await?;
    Ok(state)
}

async fn move_to_another_store(tenant: &Tenant<'_>, state: &State) -> Result<()> {
    let (target, _server) = other_store(tenant).await?;
    let spec = json!({"sourceStore": tenant.store("main"), "targetStore": target, "maxBackups": 1});
    tenant.hub.apply(&tenant.task("move", spec)).await?;
    tenant.hub.wait_for_condition(super::jobs::TASK, &tenant.path("move"), "Succeeded", "True").await?;
    tenant.hub.delete(ETCD, &tenant.path("main")).await?;

    tenant.hub.apply(&tenant.manifest("moved", 3, target)).await?;
    tenant.whole("moved").await?;
    tenant.expect(&["moved-0", "moved-1", "moved-2"], state).await?;
    tenant.backed_up("moved", tenant.write("moved-1", "moved").await?.0).await
}

/// S3, where MinIO is at hand.
async fn other_store(tenant: &Tenant<'_>) -> Result<(Value, Option<Process>)> {
    if !cfg!(minio) {
        return Ok((tenant.store("elsewhere"), None));
    }
    let (s3, mut keys) = (Emulator::s3(&tenant.lab("")?).await?, json!({}));
    for file in fs::read_dir(&s3.secret)? {
        let file = file?;
        keys[&*file.file_name().to_string_lossy()] = json!(fs::read_to_string(file.path())?);
    }
    tenant.secret("s3", keys).await?;
    Ok((
        json!({"provider": "aws", "container": "bucket", "prefix": "$(POD_NAME) x", "secretRef": {"name": "s3"}}),
        Some(s3.process),
    ))
}
