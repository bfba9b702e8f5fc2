use anyhow::Result;
use serde_json::{Value, json};
use testbed::condition;

use crate::manifests::{config_map, configuring, namespace, pod, secret, within, work, workload};
use crate::shared;
use crate::world::{WORK, assert_mentions, manifest_condition};

fn cel(name: &str, expression: &str) -> Value {
    json!({"condition": name, "type": "CEL", "celExpressions": [expression]})
}

fn completing() -> Value {
    configuring(
        "",
        "pods",
        json!({"conditionRules": [{"condition": "Complete", "type": "WellKnownConditions"}]}),
    )
}

#[test]
fn a_rule_follows_the_live_object_and_goes_with_its_generation() -> Result<()> {
    shared::run(async |world| {
        let mut ready = cel("Ready", "object.?status.?availableReplicas.orValue(0) == object.spec.replicas");
        ready["messageExpression"] = json!("object.metadata.name + (result ? ' is up' : ' is down')");
        let spec = configuring("apps", "deployments", json!({"conditionRules": [ready]}));
        let manifests = |image| [workload("Deployment", "ruled", image), namespace("ruled")];
        world.deliver("ruled", &manifests("app:broken"), spec.clone()).await?;
        world.hub.wait_for_condition(WORK, "a/ruled", "Ready", "False").await?;

        world.deliver("ruled", &manifests("app:1"), spec).await?;
        let reported =
            world.hub.wait_for(WORK, "a/ruled", |work| condition(work, "Ready")["status"] == "True").await?;
        assert_eq!(condition(&reported, "Ready")["reason"], "ConditionRulesAggregated");
        assert_eq!(manifest_condition(&reported, 0, "Ready")["message"], "web is up");

        let plain = world.deliver("ruled", &manifests("app:1"), json!({})).await?;
        assert!(!plain["status"].to_string().contains("ConditionRule"));
        Ok(())
    })
}

#[test]
fn a_runaway_expression_costs_only_its_own_condition() -> Result<()> {
    shared::run(async |world| {
        let ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
        let endless = format!("{}true{}", format!("{ten}.all(x, ").repeat(12), ")".repeat(12));
        let greedy = format!("['{}']{}.size() == 1", "x".repeat(1000), ".map(s, s + s + s + s)".repeat(20));
        let deep = format!("{}true{}", "(".repeat(50_000), ")".repeat(50_000));
        let rules = [
            cel("Endless", &endless),
            cel("Greedy", &greedy),
            cel("Deep", &deep),
            cel("Broken", "1 +"),
            cel("Fine", "true"),
        ];
        let spec = configuring("", "configmaps", json!({"conditionRules": rules}));
        let reported = world.deliver("runaway", &[config_map("default", "runaway", "1")], spec).await?;
        for name in ["Endless", "Greedy", "Deep", "Broken"] {
            let ruled = manifest_condition(&reported, 0, name);
            assert_eq!(
                [&ruled["status"], &ruled["reason"]],
                ["False", "ConditionRuleExpressionError"],
                "{name}"
            );
        }
        for name in ["Endless", "Greedy"] {
            assert_mentions(&manifest_condition(&reported, 0, name)["message"], "was stopped at its limit");
        }
        assert_eq!(manifest_condition(&reported, 0, "Fine")["message"], "Manifest is Fine");
        world.on(0).delete("ConfigMap", "default/runaway").await?;
        world.on(0).wait_for("ConfigMap", "default/runaway", |_| true).await?;
        world.withdraw("runaway").await
    })
}

#[test]
fn a_rule_sees_a_secrets_keys_but_not_its_values() -> Result<()> {
    shared::run(async |world| {
        let mut rule = cel("HasKey", "has(object.data.key)");
        rule["messageExpression"] = json!("object.data.key");
        let spec = configuring("", "secrets", json!({"conditionRules": [rule]}));
        let reported = world.deliver("peek", &[secret("peek", "hunter2")], spec).await?;
        let ruled = manifest_condition(&reported, 0, "HasKey");
        assert_eq!([&ruled["status"], &ruled["message"]], ["True", "(hidden)"]);
        Ok(())
    })
}

#[test]
fn what_is_complete_is_never_run_again_and_its_work_goes_after_its_time_to_live() -> Result<()> {
    shared::run(async |world| {
        let member = world.on(0);
        let finish = async |name: &str| {
            member.wait_for("Pod", name, |pod| pod["status"]["phase"] == "Running").await?;
            member.patch("Pod", name, json!({"status": {"phase": "Succeeded"}})).await
        };
        let mut manifests = vec![pod("quick"), pod("slow"), config_map("default", "batch", "1")];
        world.deliver("batch", &manifests, completing()).await?;
        finish("default/quick").await?;
        let is_complete = |work: &Value| manifest_condition(work, 0, "Complete")["status"] == "True";
        world.hub.wait_for(WORK, "a/batch", is_complete).await?;
        member.delete("Pod", "default/quick").await?;
        let is_missed = |work: &Value| manifest_condition(work, 0, "Available")["status"] == "False";
        let reported = world.hub.wait_for(WORK, "a/batch", is_missed).await?;
        assert!(is_complete(&reported) && condition(&reported, "Complete")["status"] == "False");

        finish("default/slow").await?;
        world.hub.wait_for_condition(WORK, "a/batch", "Complete", "True").await?;
        assert_eq!(member.find("Pod", "default/quick").await?, None);
        // A complete work takes no new manifest. Were this one applied, it would outlive the work.
        manifests.push(config_map("default", "too-late", "1"));
        let mut spec = completing();
        let kept = json!({"orphaningRules": [{"resource": "configmaps", "namespace": "default", "name": "too-late"}]});
        spec["deleteOption"] = json!({"ttlSecondsAfterFinished": 2, "propagationPolicy": "SelectivelyOrphan", "selectivelyOrphans": kept});
        world.hub.replace_spec(&work("batch", &manifests, spec)).await?;
        world.hub.wait_until_gone(WORK, "a/batch").await?;
        assert_eq!([world.value("batch").await?, world.value("too-late").await?], [Value::Null, Value::Null]);
        Ok(())
    })
}

#[test]
fn an_absurd_time_of_completion_costs_only_its_own_work() -> Result<()> {
    shared::run(async |world| {
        world.admit("batch").await?;
        for (name, time) in [("absurd", "9999-12-31T23:59:59Z"), ("sane", "2020-01-01T00:00:00Z")] {
            let spec = json!({"deleteOption": {"ttlSecondsAfterFinished": 0}});
            world.hub.apply(&within("batch", work(name, &[pod("p")], spec))).await?;
            let complete = json!({"type": "Complete", "status": "True", "reason": "Done", "message": "", "lastTransitionTime": time});
            world
                .hub
                .patch(WORK, &format!("batch/{name}"), json!({"status": {"conditions": [complete]}}))
                .await?;
        }
        world.hub.wait_until_gone(WORK, "batch/sane").await?;
        let refused = world.hub.wait_for_condition(WORK, "batch/absurd", "CleanUpScheduled", "False").await?;
        assert_mentions(&refused["message"], "clock");
        Ok(())
    })
}
