//! The steps that tests of placements share.

use anyhow::{Context, Result, ensure};
use hub_core::api::placement::DELETABLE_ANNOTATION;
use serde_json::{Value, json};
use testbed::{condition, eventually};

use crate::manifests::{config_map, namespace, placement, workload};
use crate::world::{AVAILABLE, CLUSTER, PLACEMENT, SCHEDULED, World, text};

impl World {
    /// Applies a file of `examples/`.
    pub async fn example(&self, name: &str) -> Result<()> {
        self.fleet.hub.kubectl(&["apply", "-f", &format!("examples/{name}.yaml")]).await?.ok().map(drop)
    }

    pub async fn hubctl(&self, arguments: &[&str]) -> Result<String> {
        self.fleet.hubctl(arguments).await?.ok()
    }

    /// Deletes a CRD or a member's namespace, which the hub refuses until it is annotated.
    pub async fn delete_on_purpose(&self, kind: &str, name: &str) -> Result<()> {
        self.hub
            .patch(kind, name, json!({"metadata": {"annotations": {DELETABLE_ANNOTATION: "true"}}}))
            .await?;
        self.hub.delete(kind, name).await
    }

    pub async fn label(&self, cluster: &str, labels: Value) -> Result<()> {
        self.hub.patch(CLUSTER, cluster, json!({"metadata": {"labels": labels}})).await
    }

    /// Waits until a placement, named as `name` or `namespace/name`, is Ready, and returns it.
    pub async fn ready(&self, name: &str) -> Result<Value> {
        let kind = if name.contains('/') { "ResourcePlacement" } else { PLACEMENT };
        self.hub.wait_for(kind, name, |placement| condition(placement, "Ready")["status"] == "True").await
    }

    /// Waits until the message of a placement's Ready has `part`, and returns the placement.
    pub async fn says(&self, name: &str, part: &str) -> Result<Value> {
        let kind = if name.contains('/') { "ResourcePlacement" } else { PLACEMENT };
        self.hub
            .wait_for(kind, name, |placement| text(&condition(placement, "Ready")["message"]).contains(part))
            .await
    }

    /// Waits until the ConfigMap `settings` in a namespace has one of these values on each member, where "" is
    /// for none.
    pub async fn spread<const N: usize>(&self, namespace: &str, expected: [&str; N]) -> Result<()> {
        eventually(&format!("{namespace} has {expected:?}"), async || {
            let found = self.settings(namespace).await?;
            ensure!(found == expected, "it has {found:?}");
            Ok(())
        })
        .await
    }

    /// The first value of the ConfigMap `settings` on each member.
    pub async fn settings(&self, namespace: &str) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for member in 0..self.members.len() {
            let settings = self
                .on(member)
                .find("ConfigMap", &format!("{namespace}/settings"))
                .await?
                .unwrap_or_default();
            found.push(
                settings["data"]
                    .as_object()
                    .and_then(|data| data.values().next())
                    .map_or("", text)
                    .to_owned(),
            );
        }
        Ok(found)
    }

    /// Stores a namespace with only a ConfigMap `settings`, and places it.
    pub async fn place_settings(&self, name: &str, spec: Value) -> Result<()> {
        for object in [namespace(name), config_map(name, "settings", "1"), placement(name, spec)] {
            self.hub.apply(&object).await?;
        }
        Ok(())
    }

    /// Stores a namespace with a ConfigMap `settings` and a Deployment `web` of the image `app:1`.
    pub async fn store_app(&self, name: &str) -> Result<()> {
        for object in
            [namespace(name), config_map(name, "settings", "1"), workload("Deployment", name, "app:1")]
        {
            self.hub.apply(&object).await?;
        }
        Ok(())
    }

    /// Stores an application, places it, and waits until it is available on `clusters` clusters.
    pub async fn place_app(&self, name: &str, spec: Value, clusters: i64) -> Result<()> {
        self.store_app(name).await?;
        self.hub.apply(&placement(name, spec)).await?;
        self.counts(name, json!({"resources": 3})).await?;
        self.rolled_out(name, clusters).await.map(drop)
    }

    pub async fn set_image(&self, app: &str, image: &str) -> Result<()> {
        self.hub.apply(&workload("Deployment", app, image)).await.map(drop)
    }

    /// Waits until the placement is available on exactly this many clusters, and on no others.
    pub async fn rolled_out(&self, name: &str, clusters: i64) -> Result<Value> {
        let is_done = |placement: &Value| {
            let counts = &placement["status"]["counts"];
            condition(placement, AVAILABLE)["status"] == "True"
                && counts["available"] == clusters
                && counts["draining"] == 0
        };
        self.hub.wait_for(PLACEMENT, name, is_done).await
    }

    /// Waits until the placement's counts include these.
    pub async fn counts(&self, name: &str, expected: Value) -> Result<Value> {
        let expected = expected.as_object().context("counts are a map")?;
        self.hub
            .wait_for(PLACEMENT, name, |placement| {
                expected.iter().all(|(key, count)| placement["status"]["counts"][key] == *count)
            })
            .await
    }

    /// Waits until the placement is refused with a message that has `cause`, and returns the reason.
    pub async fn refused(&self, name: &str, cause: &str) -> Result<Value> {
        let names_cause = |placement: &Value| {
            let scheduled = condition(placement, SCHEDULED);
            scheduled["status"] == "False" && text(&scheduled["message"]).contains(cause)
        };
        Ok(condition(&self.hub.wait_for(PLACEMENT, name, names_cause).await?, SCHEDULED)["reason"].clone())
    }

    pub async fn image(&self, member: usize, app: &str) -> Result<String> {
        Ok(image_of(&self.on(member).get("Deployment", &format!("{app}/web")).await?))
    }

    pub async fn wait_for_image(&self, member: usize, app: &str, image: &str) -> Result<()> {
        self.on(member)
            .wait_for("Deployment", &format!("{app}/web"), |web| image_of(web) == image)
            .await
            .map(drop)
    }

    /// The identity and version of what [`Self::store_app`] stores, as a member has it. It changes if any of
    /// that is edited, deleted or recreated.
    pub async fn app_state(&self, member: usize, app: &str) -> Result<Value> {
        let objects = self.on(member);
        let (space, settings) = (
            objects.get("Namespace", app).await?,
            objects.get("ConfigMap", &format!("{app}/settings")).await?,
        );
        let web = objects.get("Deployment", &format!("{app}/web")).await?;
        let (space, settings, web) = (&space["metadata"], &settings["metadata"], &web["metadata"]);
        Ok(json!([space["resourceVersion"], settings["resourceVersion"], web["uid"], web["generation"]]))
    }
}

fn image_of(workload: &Value) -> String {
    text(&workload["spec"]["template"]["spec"]["containers"][0]["image"]).to_owned()
}
