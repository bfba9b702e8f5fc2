//! Stands in for a kubelet, which would change the whole machine.

use std::sync::Arc;
use std::time::Duration;

use hub_core::conditions::Stamp;
use hub_core::{Cache, Object, Record, Refusal, Scope, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::Objects;

const RETRY: Duration = Duration::from_millis(200);

/// Marks each pod ready, unless one of its images is tagged `broken`. No container runs.
pub struct SimulatedNode {
    running: watch::Sender<bool>,
    _task: AbortOnDropHandle<()>,
}

#[derive(PartialEq)]
struct Startable(bool);

impl Record for Startable {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let pod: Value = object.parse()?;
        let mut images = pod["spec"]["containers"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|container| container["image"].as_str());
        Ok(Self(pod["status"]["phase"] == "Pending" && !images.any(|image| image.ends_with(":broken"))))
    }
}

impl SimulatedNode {
    pub async fn start(member: &Objects) -> anyhow::Result<Self> {
        member.apply(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "simulated"}})).await?;
        let status = json!({"capacity": {"cpu": "8", "memory": "32Gi"}, "allocatable": {"cpu": "7500m", "memory": "30Gi"}});
        member.patch("Node", "simulated", json!({"status": status})).await?;
        // Admission taints a new node until a controller that does not run here has seen it ready.
        member.patch("Node", "simulated", json!({"spec": {"taints": null}})).await?;

        let (pods, changed) =
            (Cache::new(member.client.of::<Pod>(), Scope::default()), Arc::new(Notify::new()));
        let notify = changed.clone();
        pods.on_change(move |_| notify.notify_one());
        let (running, mut is_running) = watch::channel(true);
        let task = tokio::spawn(async move {
            let start_pods = async {
                loop {
                    let _ = tokio::time::timeout(RETRY, changed.notified()).await;
                    if is_running.wait_for(|running| *running).await.is_ok() {
                        start_all(&pods).await;
                    }
                }
            };
            tokio::join!(pods.clone().run(), start_pods);
        });
        Ok(Self { running, _task: AbortOnDropHandle::new(task) })
    }

    /// Leaves new pods pending, which holds a rollout in the middle.
    pub fn hold(&self) {
        self.running.send_replace(false);
    }

    pub fn release(&self) {
        self.running.send_replace(true);
    }
}

async fn start_all(pods: &Cache<Startable>) {
    for pod in pods.all().iter().filter(|pod| pod.record().is_ok_and(|startable| startable.0)) {
        let ready =
            json!({"type": "Ready", "status": "True", "lastTransitionTime": Stamp::from(Timestamp::now())});
        // The next round tries again.
        let _ = pods.merge_status(&pod.meta, json!({"phase": "Running", "conditions": [ready]})).await;
    }
}
