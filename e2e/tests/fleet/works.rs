//! What the agent does with a work that someone has written by hand.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use testbed::{condition, free_port, until};

use crate::manifests::{config_map, configuring, namespace, pod, secret, work, workload};
use crate::shared;
use crate::world::{RECORD, WORK, World, assert_mentions, decoded, manifest_condition, text};

fn configured(name: &str, strategy: Value) -> Value {
    json!({"resourceIdentifier": {"resource": "configmaps", "namespace": "default", "name": name}, "updateStrategy": strategy})
}

async fn record_of(world: &World, work: &str) -> Result<Value> {
    let mut records = world.on(0).list(RECORD).await?.into_iter();
    records.find(|record| record["spec"]["manifestWorkName"] == work).context("there is no record")
}

#[test]
fn each_update_strategy_and_delete_option_does_what_it_says() -> Result<()> {
    shared::run(async |world| {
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
            anyhow::Ok(json!(futures::future::try_join_all(names.map(|name| world.value(name))).await?))
        };
        world.deliver("strategies", &names.map(|name| config_map("default", name, "hub")), spec).await?;
        assert_eq!(values().await?, json!(["hub", "local", "local", "hub"]));
        world.withdraw("strategies").await?;
        assert_eq!(values().await?, json!([null, null, "local", "hub"]));

        // Unforced server-side apply stops at another manager's field.
        let unforced =
            json!({"manifestConfigs": [configured("read-only", json!({"type": "ServerSideApply"}))]});
        world.hub.apply(&work("strategies", &[config_map("default", "read-only", "hub")], unforced)).await?;
        assert_mentions(
            &world.hub.wait_for_condition(WORK, "a/strategies", "Applied", "False").await?["message"],
            "conflict",
        );
        world.withdraw("strategies").await?;
        assert_eq!(
            world.value("read-only").await?,
            "local",
            "an object that was never applied is not deleted"
        );

        Ok(())
    })
}

#[test]
fn nothing_is_applied_before_the_finalizer_is_stored() -> Result<()> {
    shared::run(async |world| {
        // A policy of the test's own keeps the agent from updating this one work.
        let object = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "hold"}, "spec": spec});
        let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["manifestworks"], "resourceNames": ["held"], "operations": ["CREATE", "UPDATE"]});
        let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "!has(object.metadata.finalizers)", "reason": "Forbidden"}]});
        world.hub.apply(&object("ValidatingAdmissionPolicy", policy)).await?;
        world
            .hub
            .apply(&object(
                "ValidatingAdmissionPolicyBinding",
                json!({"policyName": "hold", "validationActions": ["Deny"]}),
            ))
            .await?;
        let (held, works) =
            (work("held", &[config_map("default", "held", "1")], json!({})), world.hub.of(WORK).await?);
        let mut probe = held.clone();
        probe["metadata"]["finalizers"] = json!(["example.com/probe"]);
        until("the policy is in force", async || Ok(works.try_create(Some("a"), &probe).await.is_err()))
            .await?;

        world.hub.apply(&held).await?;
        world.members[0].agent()?.logs("key=a/held").await?;
        assert_eq!(world.value("held").await?, Value::Null);
        world.hub.delete("ValidatingAdmissionPolicyBinding", "hold").await?;
        world.hub.wait_for_condition(WORK, "a/held", "Applied", "True").await.map(drop)
    })
}

#[test]
fn a_passing_fault_of_the_member_is_reported_only_for_what_was_never_applied() -> Result<()> {
    shared::run(async |world| {
        let (member, mut settings) = (world.on(0), config_map("default", "faulty", "1"));
        settings["metadata"]["labels"] = json!({"faulty": "yes"});
        let applied = world.deliver("faulty", &[settings.clone()], json!({})).await?;

        // A webhook that nothing serves makes the API server answer 500.
        let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]});
        let webhook = json!({"name": "faulty.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule],
            "objectSelector": {"matchLabels": {"faulty": "yes"}}, "clientConfig": {"url": format!("https://127.0.0.1:{}", free_port())}});
        let kind = "ValidatingWebhookConfiguration";
        member.apply(&json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "faulty"}, "webhooks": [webhook]})).await?;
        settings["metadata"]["name"] = json!("faulty-new");
        let maps = member.of("ConfigMap").await?;
        until("the webhook is in force", async || {
            Ok(maps.try_create(Some("default"), &settings).await.is_err())
        })
        .await?;

        member.delete("ConfigMap", "default/faulty").await?;
        world.members[0].agent()?.logs("key=a/faulty error=").await?;
        let new = world.offer("faulty-new", &[settings], json!({}), "False").await?;
        assert_mentions(&manifest_condition(&new, 0, "Applied")["message"], "failed calling webhook");
        assert_eq!(world.hub.get(WORK, "a/faulty").await?["status"], applied["status"]);

        member.delete(kind, "faulty").await?;
        member.wait_for("ConfigMap", "default/faulty", |_| true).await.map(drop)
    })
}

#[test]
fn objects_are_recorded_and_pruned_although_another_manifests_kind_is_unknown() -> Result<()> {
    shared::run(async |world| {
        let unknown =
            json!({"apiVersion": "nowhere.example/v1", "kind": "Gadget", "metadata": {"name": "g"}});
        let offered = world
            .offer("partly", &[unknown.clone(), config_map("default", "first", "1")], json!({}), "False")
            .await?;
        assert_eq!(manifest_condition(&offered, 0, "Available")["reason"], "IncompleteResourceMeta");
        assert_eq!(record_of(world, "partly").await?["status"]["appliedResources"][0]["name"], "first");
        world.offer("partly", &[unknown, config_map("default", "second", "1")], json!({}), "False").await?;
        assert_eq!([world.value("first").await?, world.value("second").await?], [Value::Null, json!("1")]);
        Ok(())
    })
}

#[test]
fn a_wiped_status_is_written_again_and_prunes_nothing() -> Result<()> {
    shared::run(async |world| {
        world.deliver("wiped", &[config_map("default", "wiped", "1")], json!({})).await?;
        let before = world.on(0).get("ConfigMap", "default/wiped").await?;
        world.hub.patch(WORK, "a/wiped", json!({"status": null})).await?;
        world.hub.wait_for_condition(WORK, "a/wiped", "Applied", "True").await?;
        assert_eq!(world.on(0).get("ConfigMap", "default/wiped").await?, before);
        Ok(())
    })
}

#[test]
fn a_foreign_owner_does_not_block_deletion_and_dependents_go_too() -> Result<()> {
    shared::run(async |world| {
        let member = world.on(0);
        let owner = member.apply(&namespace("owned")).await?;
        world.deliver("owned", &[workload("Deployment", "owned", "app:1")], json!({})).await?;
        let owners = json!([{"apiVersion": "v1", "kind": "Namespace", "name": "owned", "uid": owner["metadata"]["uid"]}]);
        member.patch("Deployment", "owned/web", json!({"metadata": {"ownerReferences": owners}})).await?;
        member.wait_for("Deployment", "owned/web", |web| web["status"]["replicas"] == 1).await?;
        world.withdraw("owned").await?;
        testbed::until("its pods are gone", async || {
            Ok(member.list("Pod").await?.iter().all(|pod| pod["metadata"]["namespace"] != "owned"))
        })
        .await
    })
}

#[test]
fn live_finalizers_survive_an_update_and_hold_the_work() -> Result<()> {
    shared::run(async |world| {
        let (member, finalizers) = (world.on(0), |held: Value| json!({"metadata": {"finalizers": held}}));
        world.deliver("final", &[config_map("default", "final", "1")], json!({})).await?;
        member.patch("ConfigMap", "default/final", finalizers(json!(["example.com/hold"]))).await?;
        world.deliver("final", &[config_map("default", "final", "2")], json!({})).await?;
        world.hub.delete(WORK, "a/final").await?;
        assert_eq!(
            world.hub.wait_for_condition(WORK, "a/final", "Deleting", "True").await?["reason"],
            "WorkDeleting"
        );
        assert_eq!(world.value("final").await?, "2");
        member.patch("ConfigMap", "default/final", finalizers(Value::Null)).await?;
        world.hub.wait_until_gone(WORK, "a/final").await
    })
}

#[test]
fn a_change_of_strategy_does_not_conflict_with_the_agents_own_fields() -> Result<()> {
    shared::run(async |world| {
        world.deliver("switch", &[config_map("default", "switch", "1")], json!({})).await?;
        let unforced = configuring("", "configmaps", json!({"updateStrategy": {"type": "ServerSideApply"}}));
        world.deliver("switch", &[config_map("default", "switch", "2")], unforced).await?;
        assert_eq!(world.value("switch").await?, "2");
        Ok(())
    })
}

#[test]
fn a_secret_that_cannot_change_is_replaced_unless_the_new_one_is_invalid() -> Result<()> {
    shared::run(async |world| {
        let sealed = |value, type_| {
            let mut sealed = secret("sealed", value);
            (sealed["immutable"], sealed["type"]) = (json!(true), json!(type_));
            [sealed]
        };
        let live = async || decoded(&world.on(0).get("Secret", "default/sealed").await?["data"]["key"]);
        world.deliver("sealed", &sealed("one", "Opaque"), json!({})).await?;
        world.deliver("sealed", &sealed("two", "Opaque"), json!({})).await?;
        assert_eq!(live().await?, "two");
        world.offer("sealed", &sealed("three", "kubernetes.io/tls"), json!({}), "False").await?;
        assert_eq!(live().await?, "two");
        world.withdraw("sealed").await?;
        assert_eq!(world.on(0).find("Secret", "default/sealed").await?, None);
        Ok(())
    })
}

#[test]
fn a_pod_takes_new_labels_and_refuses_a_new_command() -> Result<()> {
    shared::run(async |world| {
        let mut wanted = pod("relabelled");
        world.deliver("pod", &[wanted.clone()], json!({})).await?;
        wanted["metadata"]["labels"] = json!({"tier": "front"});
        world.deliver("pod", &[wanted.clone()], json!({})).await?;
        assert_eq!(
            world.on(0).get("Pod", "default/relabelled").await?["metadata"]["labels"]["tier"],
            "front"
        );
        wanted["spec"]["containers"][0]["command"] = json!(["true"]);
        let refused = world.offer("pod", &[wanted], json!({}), "False").await?;
        assert_mentions(&condition(&refused, "Applied")["message"], "Forbidden");
        Ok(())
    })
}

#[test]
fn raw_feedback_and_the_works_labels_arrive() -> Result<()> {
    shared::run(async |world| {
        let rules = json!({"feedbackRules": [{"type": "JSONPaths", "jsonPaths": [{"name": "all", "path": ".data"}]}]});
        let mut labelled =
            work("raw", &[config_map("default", "raw", "1")], configuring("", "configmaps", rules));
        labelled["metadata"]["labels"] = json!({"team": "shop"});
        world.hub.apply(&labelled).await?;
        let reported =
            world.hub.wait_for(WORK, "a/raw", |work| condition(work, "Applied")["status"] == "True").await?;
        let value = &reported["status"]["resourceStatus"]["manifests"][0]["statusFeedback"]["values"][0]["fieldValue"];
        assert_eq!(text(&value["jsonRaw"]), r#"{"key":"1"}"#);
        assert_eq!(record_of(world, "raw").await?["metadata"]["labels"]["team"], "shop");
        Ok(())
    })
}
