//! A hub that is restored from an older backup.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use hub_core::api::recovery::{ACCEPTANCE_ANNOTATION, HUB_RECOVERY};
use serde_json::{Value, json};
use testbed::etcd::Lab;
use testbed::{condition, eventually, until};

use crate::manifests::{config_map, pick_fixed};
use crate::world::{CLUSTER, CREDENTIALS, PLACEMENT, WORK, World, assert_mentions, refusal, text};

/// The version of each placed ConfigMap on each member. Any write or deletion changes it.
async fn versions(world: &World) -> Result<BTreeMap<String, Value>> {
    let mut all = BTreeMap::new();
    for member in 0..3 {
        for mut object in world.on(member).list("ConfigMap").await? {
            let (namespace, name) =
                (text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]));
            if ["settings", "extra"].contains(&name) {
                all.insert(
                    format!("{member} {namespace}/{name}"),
                    object["metadata"]["resourceVersion"].take(),
                );
            }
        }
    }
    Ok(all)
}

/// Waits until the cluster reports exactly these differences, and returns its report.
async fn reports(world: &World, cluster: &str, expected: &[&str]) -> Result<Value> {
    eventually(&format!("{cluster} reports {expected:?}"), async || {
        let report =
            serde_json::from_str::<Value>(&world.hubctl(&["recover", "-o=json"]).await?)?["clusters"]
                [cluster]
                .take();
        let differences = report["differences"].as_array().into_iter().flatten();
        let found: Vec<_> =
            differences.map(|it| format!("{} {}", text(&it["placement"]), text(&it["kind"]))).collect();
        ensure!(report.is_object() && found == expected, "it reports {report}");
        Ok(report)
    })
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restored_hub_deletes_and_changes_nothing_until_the_operator_accepts() -> Result<()> {
    let mut world = World::unjoined(&["a", "b", "c"]).await?;
    for member in &mut world.members[..2] {
        world.fleet.join(member).await?;
    }
    let at_once = json!({"strategy": {"rollingUpdate": {"maxUnavailable": "100%"}}});
    for name in ["changed", "climbed", "removed", "same"] {
        world.place_settings(name, at_once.clone()).await?;
        world.rolled_out(name, 2).await?;
    }
    let lab = Lab::within(world.fleet.sandbox.clone())?;
    lab.run("snapshot", &["--once", "--endpoints", world.fleet.hub.etcd_url()]).await?.ok()?;

    world.hub.apply(&config_map("changed", "extra", "1")).await?;
    world.hub.delete(PLACEMENT, "removed").await?;
    world.hub.wait_until_gone(PLACEMENT, "removed").await?;
    world.place_settings("added", json!({"policy": pick_fixed(&["a", "b"])})).await?;
    world.fleet.join(&mut world.members[2]).await?;
    for name in ["changed", "climbed"] {
        world.hub.apply(&config_map(name, "settings", "2")).await?;
        world.spread(name, ["2"; 3]).await?;
        world.rolled_out(name, 3).await?;
    }
    world.spread("same", ["1"; 3]).await?;
    world.spread("added", ["1", "1", ""]).await?;
    let (before, credentials) = (versions(&world).await?, world.on(0).get("Secret", CREDENTIALS).await?);
    let generation = async |world: &World, name: &str| {
        anyhow::Ok(world.hub.get(WORK, &format!("a/{name}-work")).await?["metadata"]["generation"].as_i64())
    };

    let dashboard = world.fleet.start_dashboard(&[]).await?;
    let visitor = dashboard.enter().await?;
    visitor.sees("/placements", &["added"]).await?;

    // The agent of a stays away until the stamp, as the runbook asks. The others come back at once.
    world.members[0].agent = None;
    world.fleet.controllers.clear();
    world.fleet.hub.stop_api_server();
    visitor.sees("/placements", &["added", "The hub does not answer"]).await?;
    let folder = lab.new_folder();
    lab.run("restore", &["--data-dir", &folder.display().to_string()]).await?.ok()?;
    world.fleet.hub.replace_etcd(&folder).await?;
    // A starting API server refuses requests until it has read the roles.
    world.expects_missing_rights = true;
    world.fleet.start_controllers()?;
    let rewound = ["added NotOnHub", "changed Changed", "climbed Changed", "removed NotOnMember"];
    let noticed = reports(&world, "b", &rewound).await?;
    assert_mentions(&noticed["cause"], "the hub has an earlier version of the work");
    assert_eq!(noticed["differences"][1]["affected"], json!(["configmaps changed/settings"]));
    assert_eq!(noticed["differences"][1]["onlyOnMember"], json!(["configmaps changed/extra"]));

    // Its generations climb past those that a has applied, so only the stamp can tell.
    for name in ["changed", "climbed"] {
        for step in 0..3 {
            let work = format!("a/{name}-work");
            let was = generation(&world, name).await?;
            world.hub.patch(WORK, &work, json!({"spec": {"deleteOption": {"propagationPolicy": "Foreground", "ttlSecondsAfterFinished": 1000 + step}}})).await?;
            assert!(generation(&world, name).await? > was);
        }
    }
    world.hub.wait_for(CLUSTER, "c", |cluster| cluster["spec"]["hubAcceptsClient"] != true).await?;
    assert_mentions(world.fleet.hubctl(&["recover", "stamp"]).await?.error()?, "add --yes");
    world.hubctl(&["recover", "stamp", "--yes"]).await?;
    assert_mentions(world.hubctl(&["recover"]).await?, "No report yet from 1 cluster (a)");
    std::fs::remove_file(world.members[0].bootstrap_file()?)?;
    world.members[0].agent = Some(world.members[0].pod.start(&["--evict-orphans-after=1s"])?);
    assert_eq!(reports(&world, "a", &rewound).await?["cause"], "the hub has a new epoch");
    assert_eq!(world.on(0).get("Secret", CREDENTIALS).await?, credentials);
    world
        .hub
        .wait_for(WORK, "a/changed-work", |work| condition(work, "Applied")["reason"] == HUB_RECOVERY)
        .await?;
    world.explains("changed", "a", "Held", "hubctl recover").await?;

    visitor.sees("/", &["Asks to join", "run <code>hubctl recover</code>"]).await?;
    visitor.act("/act/accept?name=c", "Accept, and approve").await?;
    reports(&world, "c", &rewound[1..]).await?;
    world.hub.delete(PLACEMENT, "same").await?;
    for (cluster, from) in [("a", 0), ("b", 0), ("c", 1)] {
        reports(&world, cluster, &[&rewound[from..], &["same Deleted"]].concat()).await?;
    }
    // A restart does not end the hold.
    world.start_agent(1).await?;
    world.members[1].agent()?.leads().await?;
    until("all are counted", async || {
        Ok(world.fleet.controllers["lease"].metric("fleethub_clusters_recovering")? == 3.0)
    })
    .await?;
    assert_eq!(versions(&world).await?, before);

    // Applying the newer manifest again settles a difference without a write on the member.
    world.hub.apply(&config_map("climbed", "settings", "2")).await?;
    reports(&world, "b", &["added NotOnHub", "changed Changed", "removed NotOnMember", "same Deleted"])
        .await?;
    assert_mentions(
        refusal(world.hubctl(&["recover", "accept", "chnaged", "--yes"]).await),
        "no cluster reports a difference in chnaged",
    );
    assert_eq!(versions(&world).await?, before);

    world.hubctl(&["recover", "accept", "changed", "--cluster=b", "--yes"]).await?;
    world.spread("changed", ["2", "1", "2"]).await?;
    let id =
        reports(&world, "b", &["added NotOnHub", "removed NotOnMember", "same Deleted"]).await?["id"].take();
    let accepted = format!("{} changed removed", text(&id));
    world
        .hub
        .patch(CLUSTER, "b", json!({"metadata": {"annotations": {ACCEPTANCE_ANNOTATION: accepted}}}))
        .await?;
    world.spread("removed", ["", "1", ""]).await?;
    assert_eq!(world.settings("same").await?, ["1"; 3]);

    // A cluster can leave while it holds changes, and keeps what it has.
    world.hub.delete(CLUSTER, "c").await?;
    world.hub.wait_until_gone(CLUSTER, "c").await?;

    world.hubctl(&["recover", "accept", "--all", "--yes"]).await?;
    world.spread("changed", ["1", "1", "2"]).await?;
    world.spread("same", ["", "", "1"]).await?;
    world.spread("removed", ["1", "1", ""]).await?;
    until("the recovery is over", async || {
        Ok(world.hubctl(&["recover"]).await?.contains("No cluster holds changes"))
    })
    .await?;
    // What the hub never knew of stays, except where eviction was asked for.
    world.spread("added", ["", "1", ""]).await?;
    let after = versions(&world).await?;
    for kept in [
        "0 changed/extra",
        "1 changed/extra",
        "2 changed/settings",
        "2 same/settings",
        "1 added/settings",
        "1 climbed/settings",
    ] {
        assert_eq!(after.get(kept), Some(&before[kept]), "{kept}");
    }
    Ok(())
}
