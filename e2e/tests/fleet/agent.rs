use anyhow::{Context, Result};
use serde_json::{Value, json};
use testbed::{Objects, until};

use crate::manifests::{config_map, namespace, pod_template, widget, widget_crd, work, workload};
use crate::world::{WORK, World, assert_mentions, text};

const RECORD: &str = "AppliedManifestWork";

fn configured(name: &str, strategy: Value) -> Value {
    json!({"resourceIdentifier": {"resource": "configmaps", "namespace": "default", "name": name}, "updateStrategy": strategy})
}

/// Applies a work, and waits until the agent has applied it too.
async fn deliver(world: &World, name: &str, manifests: &[Value], spec: Value) -> Result<()> {
    world.hub.apply(&work(name, manifests, spec)).await?;
    world.hub.wait_for_condition(WORK, &format!("a/{name}"), "Applied", "True").await.map(drop)
}

async fn remove(world: &World, name: &str) -> Result<()> {
    world.hub.delete(WORK, &format!("a/{name}")).await?;
    world.hub.wait_until_gone(WORK, &format!("a/{name}")).await
}

async fn value(member: &Objects, name: &str) -> Result<Value> {
    Ok(member.find("ConfigMap", &format!("default/{name}")).await?.unwrap_or_default()["data"]["key"].clone())
}

async fn record_name(member: &Objects) -> Result<String> {
    Ok(text(&member.list(RECORD).await?.first().context("there is no record")?["metadata"]["name"])
        .to_owned())
}

#[tokio::test(flavor = "multi_thread")]
async fn drift_is_repaired_also_while_the_hub_is_down() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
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
    world.fleet.hub.stop_api_server();
    drift().await?;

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
async fn each_update_strategy_and_delete_option_does_what_it_says() -> Result<()> {
    let world = World::joined(&["a"]).await?;
    let member = world.on(0);
    let names = ["update", "create-only", "read-only", "orphaned"];
    for name in names {
        member.apply(&config_map("default", name, "local")).await?;
    }
    let spec = json!({
        "manifestConfigs": [configured("create-*", json!({"type": "CreateOnly"})), configured("read-only", json!({"type": "ReadOnly"}))],
        "deleteOption": {"propagationPolicy": "SelectivelyOrphan", "selectivelyOrphans": {"orphaningRules": [configured("orphaned", Value::Null)["resourceIdentifier"]]}},
    });
    let values = async || {
        anyhow::Ok(json!(futures::future::try_join_all(names.map(|name| value(&member, name))).await?))
    };
    deliver(&world, "w", &names.map(|name| config_map("default", name, "hub")), spec).await?;
    assert_eq!(values().await?, json!(["hub", "local", "local", "hub"]));
    remove(&world, "w").await?;
    assert_eq!(values().await?, json!([null, null, "local", "hub"]));

    // Unforced server-side apply stops at another manager's field.
    let unforced = json!({"manifestConfigs": [configured("read-only", json!({"type": "ServerSideApply"}))]});
    world.hub.apply(&work("w", &[config_map("default", "read-only", "hub")], unforced)).await?;
    assert_mentions(
        &world.hub.wait_for_condition(WORK, "a/w", "Applied", "False").await?["message"],
        "conflict",
    );
    remove(&world, "w").await?;
    assert_eq!(
        value(&member, "read-only").await?,
        "local",
        "an object that was never applied is not deleted"
    );

    let executor = json!({"executor": {"subject": {"type": "ServiceAccount", "serviceAccount": {"namespace": "n", "name": "s"}}}});
    world.hub.apply(&work("w", &[config_map("default", "guarded", "hub")], executor)).await?;
    assert_mentions(
        &world.hub.wait_for_condition(WORK, "a/w", "Applied", "False").await?["message"],
        "does not support executor",
    );
    assert_eq!(value(&member, "guarded").await?, Value::Null);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_work_is_applied_in_kind_order_reports_feedback_and_is_left_alone_after_a_restart() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    let mut template = pod_template("app:1");
    (template["spec"]["restartPolicy"], template["metadata"]) =
        (json!("Never"), json!({"creationTimestamp": null}));
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"namespace": "app", "name": "once"}, "spec": {"template": template}});
    let manifests =
        [widget("app"), workload("Deployment", "app", "app:1"), job, widget_crd(), namespace("app")];
    let rules = json!([{"type": "WellKnownStatus"}, {"type": "JSONPaths", "jsonPaths": [{"name": "up", "path": r#".status.conditions[?(@.type=="Available")].status"#}]}]);
    let config = json!({"resourceIdentifier": {"group": "apps", "resource": "deployments", "namespace": "app", "name": "web"}, "feedbackRules": rules});
    deliver(&world, "w", &manifests, json!({"manifestConfigs": [config]})).await?;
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
    until("the agent has looked at its work", async || {
        Ok(agent.metric(r#"fleethub_reconciles_total{controller="work"}"#)? > 0.0)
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
    deliver(&world, "one", &[shared.clone(), namespace("app")], json!({})).await?;
    deliver(&world, "two", &[shared, config_map("app", "inside", "1")], json!({})).await?;
    remove(&world, "one").await?;
    assert_eq!(value(&member, "shared").await?, "1");
    assert_eq!(member.get("Namespace", "app").await?["status"]["phase"], "Active");
    remove(&world, "two").await?;
    assert_eq!(value(&member, "shared").await?, Value::Null);

    // A namespace that is dropped together with an object in it that is to stay.
    let precious = json!({"resource": "configmaps", "namespace": "data", "name": "precious"});
    let orphaning = json!({"deleteOption": {"propagationPolicy": "SelectivelyOrphan", "selectivelyOrphans": {"orphaningRules": [precious]}}});
    deliver(&world, "one", &[namespace("data"), config_map("data", "precious", "1")], orphaning.clone())
        .await?;
    deliver(&world, "one", &[config_map("default", "other", "1")], orphaning).await?;
    assert_eq!(member.get("Namespace", "data").await?["status"]["phase"], "Active");
    remove(&world, "one").await?;

    // A slip in a manifest is not an order to delete.
    deliver(&world, "w", &[kept.clone(), dropped.clone()], json!({})).await?;
    let mut misspelt = dropped.clone();
    misspelt["kind"] = json!("ConfigMapp");
    world.hub.apply(&work("w", &[kept.clone(), misspelt], json!({}))).await?;
    world.hub.wait_for_condition(WORK, "a/w", "Applied", "False").await?;
    assert_eq!(value(&member, "dropped").await?, "1");
    deliver(&world, "w", &[kept.clone(), dropped], json!({})).await?;

    // Nor is a record that vanishes.
    let (record, before) = (record_name(&member).await?, member.get("ConfigMap", "default/kept").await?);
    assert!(before["metadata"]["ownerReferences"].is_null());
    member.delete(RECORD, &record).await?;
    member
        .wait_for(RECORD, &record, |record| {
            record["status"]["appliedResources"][1]["uid"] == before["metadata"]["uid"]
        })
        .await?;

    // Nor a work that vanishes, and comes back with less.
    world.members[0].agent = None;
    world.hub.patch(WORK, "a/w", json!({"metadata": {"finalizers": []}})).await?;
    remove(&world, "w").await?;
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
    deliver(&world, "w", &[kept], json!({})).await?;
    assert_eq!(
        (value(&member, "dropped").await?, member.get("ConfigMap", "default/kept").await?),
        (json!("1"), before)
    );

    // What someone else has put in the place of an applied object is theirs.
    world.members[0].agent = None;
    member.delete("ConfigMap", "default/kept").await?;
    member.apply(&config_map("default", "kept", "theirs")).await?;
    world.hub.delete(WORK, "a/w").await?;
    world.start_agent(0).await?;
    world.hub.wait_until_gone(WORK, "a/w").await?;
    assert_eq!(value(&member, "kept").await?, "theirs");
    Ok(())
}
