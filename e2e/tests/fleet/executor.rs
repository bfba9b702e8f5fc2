use anyhow::Result;
use serde_json::{Value, json};

use crate::manifests::{config_map, configuring, secret};
use crate::shared;
use crate::world::{WORK, assert_mentions, grant, manifest_condition};

const ALL_VERBS: &str = "get,create,update,patch,delete";

fn run_as(account: &str, mut spec: Value) -> Value {
    spec["executor"] = json!({"subject": {"type": "ServiceAccount", "serviceAccount": {"namespace": "team", "name": account}}});
    spec
}

fn user(account: &str) -> String {
    format!("system:serviceaccount:team:{account}")
}

#[test]
fn a_work_can_write_and_read_only_what_its_executor_may() -> Result<()> {
    shared::run(async |world| {
        let member = world.on(0);
        member.apply(&secret("private", "hunter2")).await?;
        grant(&member, &user("writer"), &[["", "configmaps", ALL_VERBS, "allowed"]]).await?;
        let feedback =
            json!([{"type": "JSONPaths", "jsonPaths": [{"name": "uid", "path": ".metadata.uid"}]}]);
        let spying = configuring(
            "",
            "secrets",
            json!({"updateStrategy": {"type": "ReadOnly"}, "feedbackRules": feedback}),
        );
        let manifests = [
            config_map("default", "allowed", "1"),
            config_map("default", "guarded", "1"),
            secret("private", ""),
        ];
        let reported = world.offer("limited", &manifests, run_as("writer", spying), "False").await?;
        assert_eq!([world.value("allowed").await?, world.value("guarded").await?], [json!("1"), Value::Null]);
        assert_mentions(
            &manifest_condition(&reported, 1, "Applied")["message"],
            "team:writer may not get, create",
        );
        assert_eq!(manifest_condition(&reported, 2, "Available")["status"], "Unknown");
        assert!(reported["status"]["resourceStatus"]["manifests"][2]["statusFeedback"].is_null());

        grant(&member, &user("writer"), &[["", "configmaps", ALL_VERBS, ""], ["", "secrets", "get", ""]])
            .await?;
        world.hub.wait_for_condition(WORK, "a/limited", "Applied", "True").await.map(drop)
    })
}

#[test]
fn an_executor_that_may_not_delete_cannot_have_its_objects_deleted() -> Result<()> {
    shared::run(async |world| {
        grant(&world.on(0), &user("keeper"), &[["", "configmaps", "get,create,update,patch", ""]]).await?;
        let manifests = [config_map("default", "undeletable", "1")];
        let policy = |policy| run_as("keeper", json!({"deleteOption": {"propagationPolicy": policy}}));
        world.deliver("keeper", &manifests, policy("Orphan")).await?;
        let refused = world.offer("keeper", &manifests, policy("Foreground"), "False").await?;
        assert_mentions(&manifest_condition(&refused, 0, "Applied")["message"], "may not delete");
        world.withdraw("keeper").await?;
        assert_eq!(world.value("undeletable").await?, "1");
        Ok(())
    })
}

#[test]
fn an_executor_cannot_grant_more_than_it_has() -> Result<()> {
    shared::run(async |world| {
        let rights = [["", "pods", "get", ""], ["rbac.authorization.k8s.io", "roles", ALL_VERBS, ""]];
        grant(&world.on(0), &user("granter"), &rights).await?;
        let role = |resource| {
            let (metadata, rule) = (
                json!({"namespace": "default", "name": "reader"}),
                json!({"apiGroups": [""], "resources": [resource], "verbs": ["get"]}),
            );
            [
                json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": metadata, "rules": [rule]}),
            ]
        };
        world.deliver("granter", &role("pods"), run_as("granter", json!({}))).await?;
        let refused = world.offer("granter", &role("secrets"), run_as("granter", json!({})), "False").await?;
        assert_mentions(&manifest_condition(&refused, 0, "Applied")["message"], "not currently held");
        assert_eq!(world.on(0).get("Role", "default/reader").await?["rules"][0]["resources"][0], "pods");
        Ok(())
    })
}
