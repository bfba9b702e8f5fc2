//! A hub that is installed from its chart, with its controllers and its members' agents as the real binaries.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Context;
use futures::future::try_join_all;
use hub_core::api::cluster::AVAILABLE;
use hub_core::api::crds;
use hub_core::installation::{CORE_CONTROLLERS, PROJECT};
use hub_core::{DEFAULT_NAMESPACE, Object, Scope};
use serde_json::{Value, json};

use crate::{ControlPlane, Durability, Member, Output, Pod, Process, Sandbox, binary, until};

pub struct Fleet {
    /// The controllers that are running. Removing one kills it.
    pub controllers: BTreeMap<String, Process>,
    /// The controllers that the release has a Deployment for.
    pub pods: BTreeMap<String, Pod>,
    pub hub: ControlPlane,
    pub sandbox: Arc<Sandbox>,
}

/// The chart's values for a hub that takes each edit at once, and does not wait for further ones.
pub fn without_delay() -> Value {
    json!({"placement": {"extraArgs": ["--resource-changes-collection-duration=0s"]}})
}

impl Fleet {
    /// A control plane that is not a hub yet.
    pub async fn bare(sandbox: &Arc<Sandbox>, durability: Durability) -> anyhow::Result<Self> {
        Ok(Self::on(ControlPlane::start(sandbox, "hub", durability, true).await?))
    }

    /// A hub that is installed [`without_delay`], on the API server of an earlier one if that is spare.
    pub async fn reused(sandbox: &Arc<Sandbox>) -> anyhow::Result<Self> {
        let prepare = async |hub: &ControlPlane| install(hub, without_delay()).await;
        let mut fleet = Self::on(ControlPlane::reused(sandbox, "hub", true, prepare).await?);
        fleet.find_pods().await?;
        Ok(fleet)
    }

    fn on(hub: ControlPlane) -> Self {
        Self { controllers: BTreeMap::new(), pods: BTreeMap::new(), sandbox: hub.sandbox().clone(), hub }
    }

    /// Installs the chart, or upgrades to these values. As in a rolling update, the running controllers stop
    /// cleanly and come back as their new pods. No other is started.
    pub async fn install(&mut self, values: Value) -> anyhow::Result<()> {
        install(&self.hub, values).await?;
        self.find_pods().await?;
        for (name, old) in std::mem::take(&mut self.controllers) {
            old.stop().await?;
            if self.pods.contains_key(&name) {
                self.start_controller(&name, &[])?;
            }
        }
        Ok(())
    }

    /// Reads [`Self::pods`] from the Deployments in the hub's namespace.
    pub async fn find_pods(&mut self) -> anyhow::Result<()> {
        let stored =
            self.hub.objects.of("Deployment").await?.list(&Scope::namespace(DEFAULT_NAMESPACE)).await?;
        self.pods.clear();
        for name in stored.iter().map(Object::name) {
            let pod = Pod::of(&self.hub, DEFAULT_NAMESPACE, name, name).await?;
            self.pods.insert(name.trim_start_matches("hub-").to_owned(), pod);
        }
        Ok(())
    }

    pub async fn hubctl(&self, arguments: &[&str]) -> anyhow::Result<Output> {
        Output::of(&binary("hubctl")?, &[&["--kubeconfig", &self.hub.kubeconfig], arguments].concat()).await
    }

    /// Starts a controller, after killing it if it runs.
    pub fn start_controller(&mut self, name: &str, flags: &[&str]) -> anyhow::Result<()> {
        self.controllers.remove(name);
        let pod = self.pods.get(name).with_context(|| format!("the release has no Deployment of {name}"))?;
        self.controllers.insert(name.to_owned(), pod.start(flags)?);
        Ok(())
    }

    /// Kills every controller, and starts those that each hub needs.
    pub fn start_controllers(&mut self) -> anyhow::Result<()> {
        self.controllers.clear();
        CORE_CONTROLLERS.iter().try_for_each(|name| self.start_controller(name, &[]))
    }

    /// Starts the release's controllers that do not run yet.
    pub fn start_remaining_controllers(&mut self) -> anyhow::Result<()> {
        let stopped: Vec<_> =
            self.pods.keys().filter(|name| !self.controllers.contains_key(*name)).cloned().collect();
        stopped.iter().try_for_each(|name| self.start_controller(name, &[]))
    }

    /// Starts another replica of each running controller, and waits until their caches have synced.
    pub async fn start_standbys(&self, suffix: &str) -> anyhow::Result<BTreeMap<String, Process>> {
        let mut standbys = BTreeMap::new();
        for (name, pod) in self.pods.iter().filter(|(name, _)| self.controllers.contains_key(*name)) {
            standbys.insert(name.clone(), pod.replica(&format!("hub-{name}-{suffix}")).start(&[])?);
        }
        try_join_all(standbys.values().map(Process::ready)).await?;
        Ok(standbys)
    }

    /// Waits until every controller leads and has nothing left in its queues.
    pub async fn settle(&self) -> anyhow::Result<()> {
        try_join_all(self.controllers.values().map(Process::leads)).await?;
        let sum = |metric| {
            self.controllers.values().map(|controller| controller.metric(metric)).sum::<anyhow::Result<f64>>()
        };
        let mut requests_before = None;
        until("the controllers are idle", async || {
            let requests = Some(sum("fleethub_api_requests_total")?);
            Ok(std::mem::replace(&mut requests_before, requests) == requests
                && sum("fleethub_queue_depth")? == 0.0)
        })
        .await
    }

    /// Gives a member a bootstrap kubeconfig with a new token.
    pub async fn write_bootstrap(&self, member: &Member) -> anyhow::Result<()> {
        Ok(std::fs::write(member.bootstrap_file()?, self.hubctl(&["token"]).await?.ok()?)?)
    }

    /// Starts a member's agent with a new bootstrap token. It asks to join unless it has.
    pub async fn start_agent(&self, member: &mut Member, flags: &[&str]) -> anyhow::Result<()> {
        member.agent = None;
        self.write_bootstrap(member).await?;
        member.agent = Some(member.pod.start(flags)?);
        Ok(())
    }

    /// Takes a member all the way into the fleet.
    pub async fn join(&self, member: &mut Member) -> anyhow::Result<()> {
        self.start_agent(member, &[]).await?;
        self.accept(&member.plane.name).await
    }

    /// Accepts a member that is asking to join, and waits until it has.
    pub async fn accept(&self, cluster: &str) -> anyhow::Result<()> {
        self.hubctl(&["accept", cluster, "--timeout=2m"]).await?.ok()?;
        self.wait_until_available(cluster).await
    }

    pub async fn wait_until_available(&self, cluster: &str) -> anyhow::Result<()> {
        self.hub.objects.wait_for_condition("ManagedCluster", cluster, AVAILABLE, "True").await.map(drop)
    }
}

async fn install(hub: &ControlPlane, values: Value) -> anyhow::Result<()> {
    let mut wanted = crds::hub();
    wanted.retain(|crd| match crd.spec.names.kind.as_str() {
        "Etcd" | "EtcdCopyBackupsTask" => values["crds"]["etcd"] == true,
        "ControllerManagerConfig" => values["crds"]["controllerManagerConfig"] == true,
        _ => true,
    });
    hub.install(PROJECT, DEFAULT_NAMESPACE, values).await?;
    hub.objects.wait_until_served(&wanted).await
}
