//! `hubctl plan` and `hubctl explain`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testbed::eventually;

use crate::manifests::{
    config_map, namespace, pick_fixed, placement, replacing, requiring, secret, selector, within, workload,
};
use crate::shared::trio;
use crate::world::{CLUSTER, PLACEMENT, World, assert_mentions, text};

const CLUSTERS: [&str; 3] = ["a", "b", "c"];

impl World {
    fn manifests(&self, objects: &[Value]) -> Result<String> {
        let text: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
        self.fleet.sandbox.write(&format!("plan-{}.yaml", fastrand::u64(..)), text)
    }

    /// Whether its exit code says that something changes, and the placements that it lists.
    pub async fn plan(&self, flags: &[&str], objects: &[Value]) -> Result<(bool, Value)> {
        let output = self
            .fleet
            .hubctl(&[&["plan", "-o=json", "-f", &self.manifests(objects)?], flags].concat())
            .await?;
        ensure!(matches!(output.code, Some(0 | 1)), "the plan failed: {}", output.stderr);
        Ok((output.code == Some(1), serde_json::from_str::<Value>(&output.stdout)?["placements"].take()))
    }

    pub async fn explain(&self, placement: &str, cluster: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.hubctl(&["explain", placement, cluster, "-o=json"]).await?)?)
    }

    /// Waits until the answer has this state, and says `part`.
    pub async fn explains(&self, placement: &str, cluster: &str, state: &str, part: &str) -> Result<Value> {
        eventually(&format!("{placement} on {cluster} is {state}: {part}"), async || {
            let answer = self.explain(placement, cluster).await?;
            ensure!(answer["state"] == state && answer.to_string().contains(part), "it is {answer}");
            Ok(answer)
        })
        .await
    }
}

#[test]
fn a_plan_shows_grouped_diffs_and_the_order_and_writes_nothing() -> Result<()> {
    trio(async |world| {
        let spec = json!({"strategy": {"rollingUpdate": {"maxUnavailable": 2}}});
        let mut files =
            vec![namespace("planned"), config_map("planned", "settings", "1"), placement("planned", spec)];
        let (changes, plan) = world.plan(&[], &files).await?;
        assert_eq!(
            (changes, &plan[0]["name"], &plan[0]["added"]),
            (true, &json!("planned"), &json!(CLUSTERS))
        );
        assert!(
            world.hub.find("Namespace", "planned").await?.is_none()
                && world.hub.find(PLACEMENT, "planned").await?.is_none()
        );
        files[1]["data"]["obsolete"] = json!("x");
        world.fleet.hub.kubectl(&["apply", "-f", &world.manifests(&files)?]).await?.ok()?;
        world.rolled_out("planned", 3).await?;
        assert_eq!(world.plan(&[], &files).await?, (false, json!([])));

        let mut regional =
            replacing("planned/regional", "settings", "/data/key", "${MEMBER-CLUSTER-LABEL-KEY-region}");
        let edits = [
            config_map("planned", "settings", "2"),
            regional.clone(),
            within("planned", secret("token", "aHVudGVyMg==")),
        ];
        let plan = world.plan(&[], &edits).await?.1[0].take();
        assert_eq!(
            (&plan["changed"], &plan["order"], &plan["held"]),
            (&json!(CLUSTERS), &json!([["a", "b"], ["c"]]), &json!([]))
        );
        assert_eq!(
            (&plan["diffs"][0]["clusters"], &plan["diffs"][1]["clusters"]),
            (&json!(["a", "b"]), &json!(["c"]))
        );
        let shown = world.fleet.hubctl(&["plan", "-f", &world.manifests(&edits)?]).await?.stdout;
        for part in ["on 2 clusters (a, b):", "+  key: eu", "-  obsolete: x", "+ Secret planned/token"] {
            assert_mentions(&shown, part);
        }
        assert!(!shown.contains("aHVudGVy") && !shown.contains("hunter2"), "{shown}");

        let mut pin = within("planned", secret("pin", ""));
        pin["stringData"]["key"] = json!(735_911);
        let refused = world.fleet.hubctl(&["plan", "-f", &world.manifests(&[pin])?]).await?.error()?;
        assert!(refused.contains("refuses Secret planned/pin") && !refused.contains("735911"), "{refused}");

        regional["spec"]["policy"]["overrideRules"][0]["jsonPatchOverrides"][0]["path"] = json!("/no/such");
        let unknown = placement("planned", json!({"resourceSelectors": [selector("Nmespace", "planned")]}));
        let changed_type = placement("planned", json!({"policy": pick_fixed(&["a"])}));
        for (bad, cause) in [
            (&[regional][..], "has no place /no/such"),
            (&[unknown], "Nmespace"),
            (&[changed_type], "placementType cannot change"),
            (&[], "no object"),
        ] {
            let output = world.fleet.hubctl(&["plan", "-f", &world.manifests(bad)?]).await?;
            assert_eq!(output.code, Some(2));
            assert_mentions(output.stderr, cause);
        }
        Ok(())
    })
}

#[test]
fn explain_names_the_filter_the_score_the_budget_and_the_members_error() -> Result<()> {
    trio(async |world| {
        let policy = json!({"affinity": requiring(json!({"matchLabels": {"env": "prod"}}))});
        world
            .place_app(
                "explained",
                json!({"policy": policy, "strategy": {"rollingUpdate": {"maxUnavailable": 1}}}),
                2,
            )
            .await?;
        world.explains("explained", "a", "NotChosen", "affinity").await?;
        world.explains("explained", "nowhere", "NotInFleet", "no such cluster").await?;
        assert!(world.explains("explained", "b", "Ready", "revision").await?["since"].is_string());

        world.hub.apply(&workload("Deployment", "explained", "app:broken")).await?;
        world.explains("explained", "b", "NotReady", "Deployment explained/web").await?;
        world.explains("explained", "c", "Waiting", "the budget is spent on 1 cluster (b)").await?;
        assert_mentions(
            world.hubctl(&["explain", "explained", "c"]).await?,
            "Next:  run `hubctl explain explained b`",
        );

        world
            .place_settings("ranked", json!({"policy": {"placementType": "PickN", "numberOfClusters": 1}}))
            .await?;
        let chosen =
            world.rolled_out("ranked", 1).await?["status"]["placementStatuses"][0]["clusterName"].take();
        world
            .explains("ranked", "b", "NotChosen", &format!("{} scores 0 for spread", text(&chosen)))
            .await
            .map(drop)
    })
}

/// What each cluster that has the placement is given.
async fn delivered(world: &World) -> Result<BTreeMap<&'static str, Value>> {
    let mut all = BTreeMap::new();
    for cluster in CLUSTERS {
        let work = world.hub.find("ManifestWork", &format!("{cluster}/random-work")).await?;
        all.extend(work.map(|mut work| (cluster, work["spec"]["workload"].take())));
    }
    Ok(all)
}

/// An edit, and whether it is a deletion.
fn random_edit(random: &mut fastrand::Rng) -> (Value, bool) {
    let (tier, value) = (["gold", "silver"][random.usize(..2)], random.u8(..3).to_string());
    let tiered = json!({"matchLabels": {"tier": tier}});
    match random.u8(..5) {
        0 => (config_map("random", "settings", &value), false),
        1 => (config_map("random", "extra", &value), random.bool()),
        2 => {
            let metadata = json!({"name": CLUSTERS[random.usize(..3)], "labels": {"tier": tier}});
            (
                json!({"apiVersion": "cluster.open-cluster-management.io/v1", "kind": CLUSTER, "metadata": metadata}),
                false,
            )
        }
        3 => {
            let mut edit = replacing("random/tiered", "settings", "/data/key", &value);
            edit["spec"]["policy"]["overrideRules"][0]["clusterSelector"]["clusterSelectorTerms"] =
                json!([{"labelSelector": tiered}]);
            (edit, random.u8(..3) == 0)
        }
        _ => {
            let affinity = requiring(if random.bool() { tiered } else { json!({}) });
            let policy =
                json!({"placementType": "PickN", "numberOfClusters": random.u8(1..4), "affinity": affinity});
            (
                placement(
                    "random",
                    json!({"policy": policy, "strategy": {"rollingUpdate": {"maxUnavailable": "100%"}}}),
                ),
                false,
            )
        }
    }
}

/// On a fleet whose guard holds the loss of two clusters.
pub async fn random_edits_turn_out_as_planned(world: &World) -> Result<()> {
    let seed = std::env::var("SEED").ok().and_then(|seed| seed.parse().ok()).unwrap_or(8);
    let (mut random, hub) = (fastrand::Rng::with_seed(seed), &world.fleet.hub);
    let spec = json!({"policy": {"placementType": "PickN", "numberOfClusters": 3}, "strategy": {"rollingUpdate": {"maxUnavailable": "100%"}}});
    let start = [namespace("random"), config_map("random", "settings", "1"), placement("random", spec)];
    hub.kubectl(&["apply", "--server-side", "-f", &world.manifests(&start)?]).await?.ok()?;
    world.rolled_out("random", 3).await?;
    for step in 0..12 {
        let ((edit, deletes), before) = (random_edit(&mut random), delivered(world).await?);
        let edit = [edit];
        let plans = world.plan(if deletes { &["--delete"] } else { &[] }, &edit).await?.1;
        let plan = plans
            .as_array()
            .into_iter()
            .flatten()
            .find(|plan| plan["name"] == "random")
            .cloned()
            .unwrap_or_default();
        let listed = |field: &str| plan[field].as_array().cloned().unwrap_or_default();
        let verb = if deletes {
            &["delete", "--ignore-not-found"][..]
        } else {
            &["apply", "--server-side", "--force-conflicts"]
        };
        hub.kubectl(&[verb, &["-f", &world.manifests(&edit)?]].concat()).await?.ok()?;
        if !listed("held").is_empty() {
            eventually("the guard holds it too", async || {
                world.hubctl(&["approve", "removal", "random", "--yes"]).await
            })
            .await?;
        }
        // Twice, with the controllers idle in between, so that a state on the way cannot pass for the end.
        for _ in 0..2 {
            world.fleet.settle().await?;
            eventually(
                &format!("step {step} of seed {seed}, {}, is as planned: {plan}", edit[0]),
                async || {
                    let after = delivered(world).await?;
                    let those = |test: fn(Option<&Value>, Option<&Value>) -> bool| -> Vec<_> {
                        CLUSTERS
                            .iter()
                            .filter(|name| test(before.get(*name), after.get(*name)))
                            .map(|name| json!(name))
                            .collect()
                    };
                    let seen = [
                        those(|old, new| old.is_none() && new.is_some()),
                        those(|old, new| old.is_some() && new.is_none()),
                        those(|old, new| old.is_some() && new.is_some() && old != new),
                    ];
                    ensure!(seen == ["added", "removed", "changed"].map(listed), "it is {}", json!(seen));
                    Ok(())
                },
            )
            .await?;
        }
    }
    Ok(())
}
