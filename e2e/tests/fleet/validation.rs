use anyhow::Result;
use serde_json::{Value, json};

use crate::manifests::{fleet_object, pick_fixed, placement, replacing, requiring, selector};
use crate::world::{World, assert_mentions, refusal};

fn required(term: Value) -> Value {
    json!({"policy": {"affinity": {"clusterAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"clusterSelectorTerms": [term]}}}}})
}

/// Each demand is an operator and a value.
fn demanding(name: &str, demands: &[(&str, &str)]) -> Value {
    let expressions: Vec<_> = demands
        .iter()
        .map(|(operator, value)| json!({"name": name, "operator": operator, "values": [value]}))
        .collect();
    required(json!({"propertySelector": {"matchExpressions": expressions}}))
}

/// `object` with another value at a path whose parent exists.
fn with(mut object: Value, pointer: &str, value: Value) -> Value {
    if let Some((parent, field)) =
        pointer.rsplit_once('/').and_then(|(parent, field)| Some((object.pointer_mut(parent)?, field)))
    {
        parent[field] = value;
    }
    object
}

#[tokio::test(flavor = "multi_thread")]
async fn the_api_server_refuses_an_invalid_policy_by_its_cause() -> Result<()> {
    let world = World::bare(&[]).await?;
    // The checked-in files install too, and `init` takes them over.
    world.fleet.hub.kubectl(&["apply", "-f", "crds/hub"]).await?.ok()?;
    for _ in 0..2 {
        world.fleet.hubctl(&["init"]).await?.ok()?;
    }
    let both = json!([{"group": "", "version": "v1", "kind": "Namespace", "name": "a", "labelSelector": {}}]);
    let narrow = with(selector("Namespace", "a"), "/selectionScope", json!("NamespaceWithResourceSelectors"));
    let cases = [
        (json!({"policy": {"placementType": "PickN"}}), "PickN needs numberOfClusters"),
        (json!({"policy": {"placementType": "PickSome"}}), "Unsupported value"),
        (json!({"policy": {"clusterNames": ["a"]}}), "only PickFixed takes clusterNames"),
        (json!({"policy": pick_fixed(&["a", "a"])}), "duplicate"),
        (
            json!({"policy": {"placementType": "PickFixed", "affinity": {}}}),
            "neither affinity nor tolerations",
        ),
        (json!({"policy": {"tolerations": [{"operator": "Exists", "value": "x"}]}}), "takes no value"),
        (json!({"strategy": {"rollingUpdate": {"maxUnavailable": "150%"}}}), "percentage from 0% to 100%"),
        (json!({"strategy": {"rollingUpdate": {"maxSurge": -1}}}), "count from 0"),
        (
            json!({"strategy": {"applyStrategy": {"serverSideApplyConfig": {"force": true}}}}),
            "only the type ServerSideApply",
        ),
        (json!({"resourceSelectors": both}), "not both"),
        (json!({"resourceSelectors": []}), "at least 1"),
        (
            json!({"resourceSelectors": [narrow, selector("Namespace", "b")]}),
            "goes with one Namespace selector",
        ),
        (
            json!({"resourceSelectors": [selector("Node", "")], "statusReportingScope": "NamespaceAccessible"}),
            "exactly one Namespace",
        ),
        (
            json!({"policy": {"affinity": requiring(json!({"matchExpressions": [{"key": "env", "operator": "NotIn"}]}))}}),
            "need values",
        ),
        (json!({"policy": {"topologySpreadConstraints": [{"topologyKey": "zone"}]}}), "only PickN takes"),
        (
            json!({"policy": {"tolerations": [{"key": "a"}, {"key": "a", "operator": "Equal"}]}}),
            "listed twice",
        ),
        (json!({"policy": {"tolerations": [{"value": "a"}]}}), "needs the operator Exists"),
        (
            required(json!({"propertySorter": {"name": "n", "sortOrder": "Ascending"}})),
            "takes no propertySorter",
        ),
        (demanding("n", &[("Gt", "many")]), "must be a quantity"),
        (
            demanding("resources.kubernetes-fleet.io/cpu", &[("Gt", "1")]),
            "total-, allocatable- or available-",
        ),
        (demanding("n", &[("Eq", "1"), ("Eq", "2")]), "cannot all hold"),
        (demanding("n", &[("Eq", "1"), ("Ne", "1000m")]), "cannot all hold"),
        (demanding("n", &[("Gt", "5"), ("Lt", "5")]), "cannot all hold"),
        (demanding("n", &[("Eq", "3"), ("Gt", "3")]), "cannot all hold"),
        (json!({"strategy": {"type": "External", "rollingUpdate": {}}}), "takes no rollingUpdate"),
        (json!({"strategy": {"reportBackStrategy": {"type": "Mirror"}}}), "needs a destination"),
        (
            json!({"strategy": {"reportBackStrategy": {"type": "Mirror", "destination": "OriginalResource"}}}),
            "only from one cluster",
        ),
    ];
    for (spec, cause) in cases {
        assert_mentions(refusal(world.hub.apply(&placement("p", spec)).await), cause);
    }
    assert_mentions(refusal(world.hub.apply(&placement(&"p".repeat(64), json!({}))).await), "at most 63");
    world.hub.apply(&placement("p", json!({}))).await?;
    assert_mentions(
        refusal(world.hub.apply(&placement("p", json!({"policy": pick_fixed(&["a"])}))).await),
        "cannot change",
    );
    world
        .hub
        .apply(&placement("sound", demanding("n", &[("Ge", "5"), ("Le", "5"), ("Ne", "4"), ("Gt", "1")])))
        .await?;

    let settled = placement(
        "settled",
        json!({"policy": {"tolerations": [{"key": "a"}]}, "strategy": {"type": "External"}}),
    );
    world.hub.apply(&settled).await?;
    let edits = [
        ("/spec/policy/tolerations", json!([{"key": "b"}]), "can only be added"),
        ("/spec/strategy/type", json!("RollingUpdate"), "cannot be changed back"),
        ("/spec/statusReportingScope", json!("NamespaceAccessible"), "statusReportingScope cannot change"),
    ];
    for (pointer, value, cause) in edits {
        assert_mentions(refusal(world.hub.apply(&with(settled.clone(), pointer, value)).await), cause);
    }
    the_other_kinds_are_checked_too(&world).await
}

async fn the_other_kinds_are_checked_too(world: &World) -> Result<()> {
    let (own, rule) = (replacing("default/o", "settings", "/data/key", "x"), "/spec/policy/overrideRules/0");
    let path = |path| with(own.clone(), &format!("{rule}/jsonPatchOverrides/0/path"), json!(path));
    let stage = |field: &str, value| {
        fleet_object("ClusterStagedUpdateStrategy", "s", json!({"stages": [{"name": "a", field: value}]}))
    };
    let wait = |time| stage("afterStageTasks", json!([{"type": "TimedWait", "waitTime": time}]));
    let run = fleet_object(
        "ClusterStagedUpdateRun",
        "r",
        json!({"placementName": "p", "stagedRolloutStrategyName": "s"}),
    );
    let eviction = fleet_object(
        "ClusterResourcePlacementEviction",
        "e",
        json!({"placementName": "p", "clusterName": "a"}),
    );
    for sound in [&own, &path("/metadata/labels/a"), &wait("1.5h"), &run, &eviction] {
        world.hub.apply(sound).await?;
    }
    let budget = json!({"minAvailable": 1, "maxUnavailable": 1});
    let cases = [
        (path("/metadata/name"), "cannot be overridden"),
        (path("/status"), "cannot be overridden"),
        (path("/data//key"), "no blank segment"),
        (with(own.clone(), &format!("{rule}/overrideType"), json!("Delete")), "Delete takes none"),
        (
            with(own.clone(), &format!("{rule}/clusterSelector/clusterSelectorTerms"), json!([{}])),
            "needs a labelSelector",
        ),
        (with(own.clone(), "/spec/resourceSelectors/0/name", json!("")), "selects by name"),
        (with(own.clone(), "/spec/placement", json!({"name": "p"})), "placement cannot be added"),
        (wait("1h and more"), "a positive time"),
        (wait("0s"), "a positive time"),
        (stage("beforeStageTasks", json!([{"type": "TimedWait", "waitTime": "1s"}])), "only an Approval"),
        (stage("maxConcurrency", json!("0%")), "from 1% to 100%"),
        (with(run.clone(), "/spec/state", json!("Stop")), "from Initialize to Run"),
        (with(run, "/spec/resourceSnapshotIndex", json!("1")), "only a run's state"),
        (with(eviction, "/spec/clusterName", json!("b")), "cannot change"),
        (fleet_object("ClusterResourcePlacementDisruptionBudget", "b", budget), "not both"),
    ];
    for (object, cause) in cases {
        assert_mentions(refusal(world.hub.apply(&object).await), cause);
    }

    // No version prunes a field that only another has in KubeFleet.
    let mut oldest = stage("maxConcurrency", json!(3));
    oldest["apiVersion"] = json!("placement.kubernetes-fleet.io/v1alpha1");
    assert_eq!(world.hub.apply(&oldest).await?["spec"]["stages"][0]["maxConcurrency"], 3);
    Ok(())
}
