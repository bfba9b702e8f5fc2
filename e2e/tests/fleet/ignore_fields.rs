use anyhow::Result;
use serde_json::{Value, json};

use crate::manifests::{config_map, configuring, namespace, work, workload};
use crate::shared;
use crate::world::{World, assert_mentions, manifest_condition};

fn ignoring(group: &str, resource: &str, fields: Value) -> Value {
    let strategy =
        json!({"type": "ServerSideApply", "serverSideApply": {"force": true, "ignoreFields": [fields]}});
    configuring(group, resource, json!({"updateStrategy": strategy}))
}

#[test]
fn a_field_is_sent_on_creation_then_left_alone_while_other_drift_is_repaired() -> Result<()> {
    shared::run(async |world| {
        let member = world.on(0);
        let deliver = async |image, replicas| {
            let mut web = workload("Deployment", "scaled", image);
            web["spec"]["replicas"] = json!(replicas);
            let spec = ignoring("apps", "deployments", json!({"jsonPaths": [".spec.replicas"]}));
            world.deliver("scaled", &[namespace("scaled"), web], spec).await?;
            anyhow::Ok(member.get("Deployment", "scaled/web").await?["spec"]["replicas"].take())
        };
        assert_eq!(deliver("app:1", 2).await?, 2);
        assert_eq!(deliver("app:2", 3).await?, 2, "it must neither follow the hub nor fall back to 1");

        let containers = json!([{"name": "web", "image": "drifted"}]);
        let drift = json!({"spec": {"replicas": 0, "template": {"spec": {"containers": containers}}}});
        member.patch("Deployment", "scaled/web", drift).await?;
        world.wait_for_image(0, "scaled", "app:2").await?;
        assert_eq!(deliver("app:3", 3).await?, 0);
        Ok(())
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_field_changed_on_the_member_stays_until_its_own_manifest_changes() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    let spec =
        ignoring("", "configmaps", json!({"condition": "OnSpokeChange", "jsonPointers": ["/data/key"]}));
    let both =
        |first, second| [config_map("default", "first", first), config_map("default", "second", second)];
    world.deliver("w", &both("1", "1"), spec.clone()).await?;
    world.on(0).patch("ConfigMap", "default/first", json!({"data": {"key": "local"}})).await?;

    // Nor does a restart, together with a change of another manifest, make it new.
    world.members[0].agent = None;
    world.hub.replace_spec(&work("w", &both("1", "2"), spec.clone())).await?;
    world.start_agent(0).await?;
    world.deliver("w", &both("1", "2"), spec.clone()).await?;
    assert_eq!([world.value("first").await?, world.value("second").await?], ["local", "2"]);
    world.deliver("w", &both("3", "2"), spec).await?;
    assert_eq!(world.value("first").await?, "3");
    Ok(())
}

#[test]
fn a_jq_path_selects_fields_and_a_bad_or_endless_one_fails_its_own_manifest() -> Result<()> {
    shared::run(async |world| {
        let spec = |jq: &str| ignoring("", "configmaps", json!({"jqPathExpressions": [jq]}));
        let manifests = |value| [config_map("default", "jq", value), namespace("beside-jq")];
        for value in ["1", "2"] {
            world.deliver("jq", &manifests(value), spec(r#".data | select(has("key")) | .key"#)).await?;
            assert_eq!(world.value("jq").await?, "1");
        }
        for (jq, cause) in [(".data[", "does not compile"), ("until(false; .)", "was stopped at its limit")] {
            let refused = world.offer("jq", &manifests("3"), spec(jq), "False").await?;
            let applied = manifest_condition(&refused, 0, "Applied");
            assert_eq!(applied["reason"], "AppliedManifestSSAIgnoreFieldError");
            assert_mentions(&applied["message"], cause);
            assert_eq!(manifest_condition(&refused, 1, "Applied")["status"], "True");
        }
        assert_eq!(world.value("jq").await?, "1");
        Ok(())
    })
}
