//! A fleet for one test, and the steps that tests share.

use std::sync::Arc;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde_json::{Value, json};
use testbed::{Durability, Fleet, Member, Objects, Sandbox, condition};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::manifests::{config_map, namespace, placement, workload};

pub const PLACEMENT: &str = "ClusterResourcePlacement";
pub const BINDING: &str = "ClusterResourceBinding";
pub const CLUSTER: &str = "ManagedCluster";
pub const WORK: &str = "ManifestWork";
pub const SCHEDULED: &str = "ClusterResourcePlacementScheduled";
pub const AVAILABLE: &str = "ClusterResourcePlacementAvailable";
pub const PLACEMENT_FLAGS: [&str; 1] = ["--resource-changes-collection-duration=0s"];

/// A fleet takes about a gigabyte, however many cores there are to run tests on.
pub static FLEETS: Semaphore = Semaphore::const_new(4);

pub struct World {
    pub hub: Objects,
    pub members: Vec<Member>,
    pub fleet: Fleet,
    _turn: SemaphorePermit<'static>,
}

impl World {
    /// Control planes for a hub and for these members, with nothing of fleethub's running.
    pub async fn bare(members: &[&str]) -> Result<Self> {
        let turn = FLEETS.acquire().await?;
        let sandbox = Arc::new(Sandbox::new()?);
        let members = try_join_all(members.iter().map(|name| Member::start(&sandbox, name)));
        let (fleet, members) = tokio::try_join!(Fleet::bare(&sandbox, Durability::Unsynced), members)?;
        Ok(Self { hub: fleet.hub.objects.clone(), members, fleet, _turn: turn })
    }

    /// A running hub, and members that have not asked to join.
    pub async fn unjoined(members: &[&str]) -> Result<Self> {
        let mut world = Self::bare(members).await?;
        world.fleet.hubctl(&["init"]).await?.ok()?;
        world.fleet.start_controllers(&PLACEMENT_FLAGS)?;
        world.fleet.settle().await?;
        Ok(world)
    }

    pub async fn joined(members: &[&str]) -> Result<Self> {
        let mut world = Self::unjoined(members).await?;
        try_join_all(world.members.iter_mut().map(|member| world.fleet.join(member))).await?;
        Ok(world)
    }

    /// The objects of the member at this position.
    pub fn on(&self, member: usize) -> Objects {
        self.members[member].plane.objects.clone()
    }

    pub async fn start_agent(&mut self, member: usize) -> Result<()> {
        self.fleet.start_agent(&mut self.members[member], &[]).await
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

/// The test runner shows this only for a test that fails.
impl Drop for World {
    fn drop(&mut self) {
        println!("{}", self.fleet.sandbox.log_tails());
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn image_of(workload: &Value) -> String {
    text(&workload["spec"]["template"]["spec"]["containers"][0]["image"]).to_owned()
}

#[track_caller]
pub fn assert_mentions(message: impl ToString, part: &str) {
    let message = message.to_string();
    assert!(message.contains(part), "{part:?} is not in: {message}");
}

/// The error of a request that must have been refused.
pub fn refusal<T>(result: Result<T>) -> String {
    result.map_or_else(|error| format!("{error:#}"), |_| "it was not refused".to_owned())
}
