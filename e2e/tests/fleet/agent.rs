use anyhow::{Context, Result};
use hub_core::Discovery;
use serde_json::{Value, json};
use testbed::{Objects, condition, until};

use crate::manifests::{
    config_map, configuring, job, namespace, pod, silent_api, widget, widget_crd, work, workload,
};
use crate::world::{RECORD, WORK, World, text};

async fn record_name(member: &Objects) -> Result<String> {
    Ok(text(&member.list(RECORD).await?.first().context("there is no record")?["metadata"]["name"])
        .to_owned())
}

#[tokio::test(flavor = "multi_thread")]
async fn drift_is_repaired_also_while_the_hub_is_down() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    // An API server that has just started refuses everyone until it has read the roles.
    world.expects_missing_rights = true;
    let member = world.on(0);
    world.place_app("shop", json!({}), 1).await?;
    let drift = async || {
        member
            .patch("ConfigMap", "shop/settings", json!({"data": {"key": "edited", "local": "kept"}}))
            .await?;
        member
            .wait_for("ConfigMap", "shop/settings", |settings| {
                settings["data"] == json!({"key": "1", "local": "kept"})
            })
            .await?;
        member.delete("Deployment", "shop/web").await?;
        member.wait_for("Deployment", "shop/web", |web| web["status"]["availableReplicas"] == 1).await
    };
    drift().await?;
    // A hub that hangs is worse than one that refuses: the agent's reports wait on it for half a minute.
    world.fleet.hub.api_server()?.pause()?;
    drift().await?;
    world.fleet.hub.stop_api_server();
    drift().await?;
    let newcomer = world.members[0].pod.replica("hub-agent-newcomer").start(&[])?;
    newcomer.logs("waiting for the hub").await?;
    assert_eq!(newcomer.admin_page("/readyz?exclude=approval")?.0, 503);
    until("the leader has stopped writing", async || {
        Ok(world.fleet.controllers["rollout"].metric("fleethub_leader")? == 0.0)
    })
    .await?;

    // Every process rides out the outage, lists again, and deletes nothing.
    let before = world.app_state(0, "shop").await?;
    world.fleet.hub.start_api_server().await?;
    world.hub.apply(&config_map("shop", "later", "1")).await?;
    member.wait_for("ConfigMap", "shop/later", |_| true).await?;
    world.counts("shop", json!({"resources": 4, "available": 1})).await?;
    assert_eq!(world.app_state(0, "shop").await?, before);
    world.fleet.controllers.values().try_for_each(testbed::Process::check_running)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_work_is_applied_in_kind_order_reports_feedback_and_is_left_alone_after_a_restart() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    let manifests =
        [widget("app"), workload("Deployment", "app", "app:1"), job("app"), widget_crd(), namespace("app")];
    let rules = json!([{"type": "WellKnownStatus"}, {"type": "JSONPaths", "jsonPaths": [{"name": "up", "path": r#".status.conditions[?(@.type=="Available")].status"#}]}]);
    let config = json!({"resourceIdentifier": {"group": "apps", "resource": "deployments", "namespace": "app", "name": "web"}, "feedbackRules": rules});
    world.deliver("w", &manifests, json!({"manifestConfigs": [config]})).await?;
    let is_fed_back = |work: &Value| {
        let values = &work["status"]["resourceStatus"]["manifests"][1]["statusFeedback"]["values"];
        values[0] == json!({"name": "ReadyReplicas", "fieldValue": {"type": "Integer", "integer": 1}})
            && values[3]["fieldValue"]["string"] == "True"
    };
    let reported = world.hub.wait_for(WORK, "a/w", is_fed_back).await?;

    let member = world.on(0);
    let state = async || {
        let (job, web) = (member.get("Job", "app/once").await?, member.get("Deployment", "app/web").await?);
        anyhow::Ok(json!([
            job["metadata"]["resourceVersion"],
            web["metadata"]["generation"],
            member.get("Widget", "app/w").await?
        ]))
    };
    let before = state().await?;
    world.start_agent(0).await?;
    let agent = world.members[0].agent()?;
    until("the agent has looked at its work, and had its say", async || {
        Ok(agent.metric(r#"fleethub_reconciles_total{controller="work-status"}"#)? > 0.0)
    })
    .await?;
    assert_eq!((state().await?, &world.hub.get(WORK, "a/w").await?["status"]), (before, &reported["status"]));
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn the_agent_deletes_only_what_it_recorded_and_nothing_else_wants() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    let member = world.on(0);
    let [kept, dropped, shared] = ["kept", "dropped", "shared"].map(|name| config_map("default", name, "1"));

    // An object in two works, and a namespace with another work's object in it.
    world.deliver("one", &[shared.clone(), namespace("app")], json!({})).await?;
    world.deliver("two", &[shared, config_map("app", "inside", "1")], json!({})).await?;
    world.withdraw("one").await?;
    assert_eq!(world.value("shared").await?, "1");
    assert_eq!(member.get("Namespace", "app").await?["status"]["phase"], "Active");
    world.withdraw("two").await?;
    assert_eq!(world.value("shared").await?, Value::Null);

    // A namespace that is dropped together with an object in it that is to stay.
    let precious = json!({"resource": "configmaps", "namespace": "data", "name": "precious"});
    let orphaning = json!({"deleteOption": {"propagationPolicy": "SelectivelyOrphan", "selectivelyOrphans": {"orphaningRules": [precious]}}});
    world
        .deliver("one", &[namespace("data"), config_map("data", "precious", "1")], orphaning.clone())
        .await?;
    world.deliver("one", &[config_map("default", "other", "1")], orphaning).await?;
    assert_eq!(member.get("Namespace", "data").await?["status"]["phase"], "Active");
    world.withdraw("one").await?;

    // A slip in a manifest is not an order to delete.
    world.deliver("w", &[kept.clone(), dropped.clone()], json!({})).await?;
    let mut misspelt = dropped.clone();
    misspelt["kind"] = json!("ConfigMapp");
    world.hub.apply(&work("w", &[kept.clone(), misspelt], json!({}))).await?;
    world.hub.wait_for_condition(WORK, "a/w", "Applied", "False").await?;
    assert_eq!(world.value("dropped").await?, "1");
    world.deliver("w", &[kept.clone(), dropped], json!({})).await?;

    // Nor is a record that vanishes.
    let (record, before) = (record_name(&member).await?, member.get("ConfigMap", "default/kept").await?);
    assert!(before["metadata"]["ownerReferences"].is_null());
    member.delete(RECORD, &record).await?;
    member
        .wait_for(RECORD, &record, |record| {
            record["status"]["appliedResources"][1]["uid"] == before["metadata"]["uid"]
        })
        .await?;

    until("that is reported", async || {
        Ok(member.list("Event").await?.iter().any(|event| event["reason"] == "RecordLost"))
    })
    .await?;

    // Nor a work that vanishes, and comes back with less.
    world.members[0].agent = None;
    world.hub.patch(WORK, "a/w", json!({"metadata": {"finalizers": []}})).await?;
    world.withdraw("w").await?;
    world.start_agent(0).await?;
    member
        .wait_for(RECORD, &record, |record| {
            record["metadata"]["annotations"]["fleethub.dev/orphaned-since"].is_string()
        })
        .await?;
    until("it is reported", async || {
        Ok(member.list("Event").await?.iter().any(|event| event["reason"] == "WorkVanished"))
    })
    .await?;
    world.deliver("w", &[kept], json!({})).await?;
    assert_eq!(
        (world.value("dropped").await?, member.get("ConfigMap", "default/kept").await?),
        (json!("1"), before)
    );

    // What someone else has put in the place of an applied object is theirs.
    world.members[0].agent = None;
    member.delete("ConfigMap", "default/kept").await?;
    member.apply(&config_map("default", "kept", "theirs")).await?;
    world.hub.delete(WORK, "a/w").await?;
    world.start_agent(0).await?;
    world.hub.wait_until_gone(WORK, "a/w").await?;
    assert_eq!(world.value("kept").await?, "theirs");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_work_that_leaves_the_hub_is_no_longer_applied_and_is_evicted_only_on_request() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    let member = world.on(0);
    let orphaning = json!({"deleteOption": {"propagationPolicy": "Orphan"}});
    for (name, spec) in [
        ("gone", json!({})),
        ("forgotten", json!({})),
        ("back", json!({})),
        ("spared", orphaning),
        ("steady", json!({})),
    ] {
        world.deliver(name, &[config_map("default", name, "1")], spec).await?;
    }
    let record = record_name(&member).await?;
    let record = |work: &str| format!("{record:.64}-{work}");
    let is_orphaned =
        |record: &Value| record["metadata"]["annotations"]["fleethub.dev/orphaned-since"].is_string();
    world.members[0].agent()?.pause()?;
    for name in ["gone", "forgotten", "back", "spared"] {
        world.hub.patch(WORK, &format!("a/{name}"), json!({"metadata": {"finalizers": []}})).await?;
        world.withdraw(name).await?;
    }
    world.members[0].agent()?.resume()?;
    assert!(
        member.wait_for(RECORD, &record("gone"), is_orphaned).await?["status"]["evictionStartTime"].is_null()
    );
    for name in ["gone", "steady"] {
        member.patch("ConfigMap", &format!("default/{name}"), json!({"data": {"key": "edited"}})).await?;
    }
    member.wait_for("ConfigMap", "default/steady", |steady| steady["data"]["key"] == "1").await?;
    assert_eq!(world.value("gone").await?, "edited");

    // A record that someone deletes is let go, not evicted.
    member.wait_for(RECORD, &record("forgotten"), is_orphaned).await?;
    member
        .patch(RECORD, &record("forgotten"), json!({"metadata": {"finalizers": ["example.com/hold"]}}))
        .await?;
    member.delete(RECORD, &record("forgotten")).await?;

    // A work that returns clears its timer.
    world.fleet.start_agent(&mut world.members[0], &["--evict-orphans-after=1h"]).await?;
    let is_timed = |record: &Value| record["status"]["evictionStartTime"].is_string();
    member.wait_for(RECORD, &record("back"), is_timed).await?;
    world.deliver("back", &[config_map("default", "back", "1")], json!({})).await?;
    member.wait_for(RECORD, &record("back"), |record| !is_timed(record) && !is_orphaned(record)).await?;

    world.fleet.start_agent(&mut world.members[0], &["--evict-orphans-after=2s"]).await?;
    member.wait_until_gone(RECORD, &record("gone")).await?;
    assert!(!is_timed(&member.wait_for(RECORD, &record("spared"), is_orphaned).await?));
    let values = [world.value("gone").await?, world.value("back").await?, world.value("spared").await?];
    assert_eq!((json!(values), world.value("forgotten").await?), (json!([null, "1", "1"]), json!("1")));
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn what_has_completed_does_not_run_again_after_a_restart() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    let (member, rules) =
        (world.on(0), json!({"conditionRules": [{"condition": "Complete", "type": "WellKnownConditions"}]}));
    world.deliver("seen", &[pod("once")], configuring("", "pods", rules.clone())).await?;
    member.wait_for("Pod", "default/once", |pod| pod["status"]["phase"] == "Running").await?;
    member.patch("Pod", "default/once", json!({"status": {"phase": "Failed"}})).await?;
    world.hub.wait_for_condition(WORK, "a/seen", "Complete", "True").await?;
    let mut job = job("default");
    job["spec"]["ttlSecondsAfterFinished"] = json!(0);
    world.deliver("missed", &[job], configuring("batch", "jobs", rules)).await?;

    // The Job ends and is cleaned up while the agent is away.
    world.members[0].agent = None;
    member.delete("Pod", "default/once").await?;
    member.delete("Job", "default/once").await?;
    world.start_agent(0).await?;
    for (work, kind, complete) in [("a/seen", "Pod", "True"), ("a/missed", "Job", "Unknown")] {
        world.hub.wait_for_condition(WORK, work, "Available", "False").await?;
        world.hub.wait_for_condition(WORK, work, "Complete", complete).await?;
        assert_eq!(member.find(kind, "default/once").await?, None);
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn of_a_stock_agents_record_only_what_it_owns_is_ever_deleted() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    let member = world.on(0);
    let manifests = ["owned", "observed"].map(|name| config_map("default", name, "1"));
    world.deliver("w", &manifests, json!({})).await?;
    world.members[0].agent = None;

    // As a stock agent leaves things: it lists both objects, and owns one.
    let record = member.get(RECORD, &record_name(&member).await?).await?;
    let (name, uid) = (&record["metadata"]["name"], &record["metadata"]["uid"]);
    let owner = json!({"apiVersion": record["apiVersion"], "kind": RECORD, "name": name, "uid": uid});
    member.patch("ConfigMap", "default/owned", json!({"metadata": {"ownerReferences": [owner]}})).await?;
    // A third is of a group that does not answer, so nobody can tell who owns it.
    let group = "down.example.com";
    let mut entries = record["status"]["appliedResources"].as_array().cloned().unwrap_or_default();
    entries.push(json!({"group": group, "version": "v1", "resource": "gears", "namespace": "", "name": "g"}));
    for listed in [Value::Null, entries.into()] {
        member.patch(RECORD, text(name), json!({"status": {"appliedResources": listed}})).await?;
    }
    member.apply(&silent_api(group)).await?;
    let discovery = Discovery::new(&member.client).await?;
    until("the group is listed", async || Ok(discovery.refresh().await?.is_unreachable(group))).await?;

    world.hub.delete(WORK, "a/w").await?;
    world.start_agent(0).await?;
    let why = format!("the API group {group} does not answer");
    world
        .hub
        .wait_for(WORK, "a/w", |work| text(&condition(work, "Applied")["message"]).contains(&why))
        .await?;
    assert_eq!(world.value("owned").await?, "1");

    member.delete("APIService", &format!("v1.{group}")).await?;
    world.hub.wait_until_gone(WORK, "a/w").await?;
    assert_eq!([world.value("owned").await?, world.value("observed").await?], [Value::Null, json!("1")]);
    Ok(())
}
