//! The chart's roles for people.

use anyhow::Result;
use serde_json::{Value, json};
use testbed::{Objects, Output, binary, until};

use crate::installing::keeps_pods_out;
use crate::manifests::{
    cluster, config_map, fleet_object, namespace, pick_fixed, placement, replacing, request, selector,
    within, work,
};
use crate::shared;
use crate::world::{CLUSTER, PLACEMENT, WORK, World, assert_mentions, refusal};

impl World {
    /// Binds a user to ClusterRoles, within a namespace unless that is empty, and waits until they may list `probe`.
    pub async fn bind(&self, user: &str, namespace: &str, roles: &[&str], probe: &str) -> Result<Objects> {
        for role in roles {
            let binding = json!({
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": if namespace.is_empty() { "ClusterRoleBinding" } else { "RoleBinding" },
                "metadata": {"namespace": namespace, "name": format!("{user}:{role}")},
                "roleRef": {"kind": "ClusterRole", "name": role},
                "subjects": [{"kind": "User", "name": user}],
            });
            self.hub.apply(&binding).await?;
        }
        let action = json!({"group": "placement.kubernetes-fleet.io", "resource": probe, "verb": "list", "namespace": namespace});
        until("the roles are in force", async || {
            Ok(self.hub.client.allows(&json!({"user": user}), action.clone()).await?)
        })
        .await?;
        self.as_user(user, "people").await
    }

    async fn hubctl_as(&self, user: &str, arguments: &[&str]) -> Result<Output> {
        let kubeconfig = self.fleet.hub.kubeconfig_for(user, "people")?;
        Output::of(&binary("hubctl")?, &[&["--kubeconfig", &kubeconfig], arguments].concat()).await
    }
}

fn from_namespace(name: &str, selectors: Value) -> Value {
    fleet_object(
        "ResourcePlacement",
        name,
        json!({"resourceSelectors": selectors, "policy": pick_fixed(&["a"])}),
    )
}

#[test]
fn a_team_can_place_from_its_namespace_and_cannot_reach_beyond_it() -> Result<()> {
    shared::trio(async |world| {
        for objects in [&world.hub, &world.on(0)] {
            objects.apply(&namespace("squad")).await?;
        }
        let team = world.bind("member", "squad", &["edit", "fleethub:team"], "resourceplacements").await?;
        team.apply(&config_map("squad", "settings", "1")).await?;
        team.apply(&from_namespace("squad/p", json!([selector("ConfigMap", "settings")]))).await?;
        world.hubctl_as("member", &["status", "p", "-n", "squad", "--wait", "--timeout=2m"]).await?.ok()?;
        assert_mentions(
            world.hubctl_as("member", &["get", "placements", "-n", "squad"]).await?.ok()?,
            "squad/p",
        );
        assert_mentions(
            world.hubctl_as("member", &["rollout", "history", "p", "-n", "squad"]).await?.ok()?,
            "REVISION",
        );

        let forged = json!({"state": "Bound", "targetCluster": "a"});
        let mut wrapped = config_map("squad", "wrapped", &config_map("kube-system", "c", "1").to_string());
        wrapped["metadata"]["annotations"] = json!({"kubernetes-fleet.io/envelope-configmap": "true"});
        for object in [
            placement("squad", json!({})),
            from_namespace("default/p", json!([selector("ConfigMap", "settings")])),
            fleet_object("ResourceBinding", "squad/forged", forged),
            fleet_object("ResourceSnapshot", "squad/forged", json!({"selectedResources": []})),
            within("squad", work("forged", &[namespace("forged")], json!({}))),
            wrapped,
        ] {
            assert_mentions(refusal(team.apply(&object).await), "forbidden");
        }
        assert_mentions(
            refusal(
                team.apply(&replacing("squad/o", "settings", "/metadata/namespace", "kube-system")).await,
            ),
            "metadata",
        );
        Ok(())
    })
}

#[test]
fn nothing_is_placed_from_the_hubs_own_namespace() -> Result<()> {
    shared::trio(async |world| {
        world.hub.apply(&from_namespace("fleethub-system/p", json!([selector("Secret", "")]))).await?;
        world.says("fleethub-system/p", "reserved").await?;
        world.hub.apply(&placement("fleethub-system", json!({}))).await?;
        world.refused("fleethub-system", "reserved").await?;
        assert_eq!(world.on(0).find("Namespace", "fleethub-system").await?, None);
        Ok(())
    })
}

#[test]
fn a_viewer_sees_the_fleet_but_no_placed_content_and_changes_nothing() -> Result<()> {
    shared::trio(async |world| {
        world.place_settings("viewed", json!({"policy": pick_fixed(&["a"])})).await?;
        world.ready("viewed").await?;
        let viewer = world.bind("viewer", "", &["fleethub:viewer"], "clusterresourceplacements").await?;
        for (command, part) in [
            ("get clusters", "Available"),
            ("get placements -A", "viewed"),
            ("describe cluster a", "Available"),
            ("status viewed", "every object is ready"),
            ("rollout status viewed", "every object is ready"),
            ("check", "hub-rollout"),
        ] {
            assert_mentions(
                world.hubctl_as("viewer", &Vec::from_iter(command.split(' '))).await?.ok()?,
                part,
            );
        }
        for kind in [WORK, "ClusterResourceSnapshot", "ResourceEnvelope", "ResourceOverride", "Secret"] {
            assert_mentions(refusal(viewer.list(kind).await), "forbidden");
        }
        assert_mentions(refusal(viewer.delete(PLACEMENT, "viewed").await), "forbidden");
        assert_mentions(world.hubctl_as("viewer", &["cordon", "a"]).await?.error()?, "forbidden");
        Ok(())
    })
}

#[test]
fn an_admin_takes_a_cluster_from_its_request_to_its_removal() -> Result<()> {
    shared::run(async |world| {
        let admin = world.bind("operator", "", &["fleethub:admin"], "clusterresourcesnapshots").await?;
        let asking = world.as_user("token", "system:bootstrappers:managedcluster").await?;
        asking.create(&cluster("run", json!({}))).await?;
        asking.create(&request("run-1", "run", "run")?).await?;
        for command in [
            "token",
            "accept run",
            "describe cluster run",
            "drain run --yes",
            "uncordon run",
            "deny run --yes",
            "remove run --yes --force",
        ] {
            world.hubctl_as("operator", &Vec::from_iter(command.split(' '))).await?.ok()?;
        }
        let path = world.fleet.sandbox.path("operator.tar.gz").display().to_string();
        let report = world.hubctl_as("operator", &["report", "-f", &path]).await?;
        assert!(report.succeeded && !report.stderr.contains("could not be read"), "{}", report.stderr);
        assert_eq!(admin.find(CLUSTER, "run").await?, None);
        Ok(())
    })
}

#[test]
fn a_label_keeps_pods_out_of_a_namespace_on_the_hub_and_not_on_members() -> Result<()> {
    shared::trio(async |world| {
        world.place_app("stored", json!({"policy": pick_fixed(&["a"])}), 1).await?;
        let labels = json!({"fleethub.dev/no-pods": "true"});
        world.hub.patch("Namespace", "stored", json!({"metadata": {"labels": labels}})).await?;
        keeps_pods_out(world, "stored").await?;
        world.set_image("stored", "app:2").await?;
        world.wait_for_image(0, "stored", "app:2").await?;
        world.rolled_out("stored", 1).await.map(drop)
    })
}
