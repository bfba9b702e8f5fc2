//! One control plane: etcd, kube-apiserver and kube-controller-manager.

use std::sync::Arc;

use anyhow::Context;
use hub_core::Client;
use serde_json::json;

use crate::pki::Authority;
use crate::programs::tool;
use crate::site::{Servers, Site};
use crate::spares::{Baseline, Spare};
use crate::{Durability, Objects, Output, Process, Request, Sandbox, audit};

pub struct ControlPlane {
    pub name: String,
    /// The path of an administrator's kubeconfig.
    pub kubeconfig: String,
    /// What an administrator sees.
    pub objects: Objects,
    pub controller_manager: Process,
    sandbox: Arc<Sandbox>,
    servers: Servers,
    /// With one, the servers become a spare when this is dropped.
    baseline: Option<Baseline>,
}

impl ControlPlane {
    pub async fn start(
        sandbox: &Arc<Sandbox>,
        name: &str,
        durability: Durability,
        is_audited: bool,
    ) -> anyhow::Result<Self> {
        Self::on(sandbox, Servers::start(sandbox, name, durability, is_audited).await?, None).await
    }

    /// A control plane that holds what `prepare` stores, which must be the same for each use of a name. It is a
    /// spare if there is one, and becomes one afterwards.
    pub(crate) async fn reused(
        sandbox: &Arc<Sandbox>,
        name: &str,
        is_audited: bool,
        prepare: impl AsyncFnOnce(&Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<Self> {
        if let Some(Spare { servers, baseline }) = Spare::take(name).await {
            return Self::on(sandbox, servers, Some(baseline)).await;
        }
        let lasting = Arc::new(Sandbox::new()?);
        let servers = Servers::start(&lasting, name, Durability::Unsynced, is_audited).await?;
        let mut plane = Self::on(sandbox, servers, None).await?;
        prepare(&plane).await?;
        plane.baseline = Some(Baseline::of(&plane).await?);
        Ok(plane)
    }

    async fn on(
        sandbox: &Arc<Sandbox>,
        servers: Servers,
        baseline: Option<Baseline>,
    ) -> anyhow::Result<Self> {
        let Site { name, .. } = &*servers.site;
        let admin = servers.site.kubeconfig("admin", "system:masters")?;
        let kubeconfig = sandbox.write(&format!("{name}.kubeconfig"), admin.to_string())?;
        Ok(Self {
            controller_manager: servers.site.start_controller_manager(&kubeconfig)?,
            objects: Objects::new(servers.site.client("admin", "system:masters").await?).await?,
            name: name.clone(),
            sandbox: sandbox.clone(),
            kubeconfig,
            servers,
            baseline,
        })
    }

    /// Writes a kubeconfig with a new certificate for this user, and returns its path.
    pub fn kubeconfig_for(&self, user: &str, group: &str) -> anyhow::Result<String> {
        let name = format!("{}-{}.kubeconfig", self.name, user.replace(':', "-"));
        self.sandbox.write(&name, self.servers.site.kubeconfig(user, group)?.to_string())
    }

    /// Writes a kubeconfig with a ServiceAccount's token, and returns its path.
    pub(crate) fn kubeconfig_with_token(&self, user: &str, token: &str) -> anyhow::Result<String> {
        let kubeconfig = self.servers.site.kubeconfig_of(user, &json!({"token": token}));
        self.sandbox.write(&format!("{}-{user}.kubeconfig", self.name), kubeconfig.to_string())
    }

    pub(crate) fn sandbox(&self) -> &Arc<Sandbox> {
        &self.sandbox
    }

    /// A client with a new certificate for this user.
    pub async fn client_for(&self, user: &str, group: &str) -> anyhow::Result<Client> {
        self.servers.site.client(user, group).await
    }

    pub fn authority(&self) -> &Authority {
        &self.servers.site.authority
    }

    pub async fn kubectl(&self, arguments: &[&str]) -> anyhow::Result<Output> {
        let cache =
            format!("--cache-dir={}", self.sandbox.path(&format!("{}-kubectl-cache", self.name)).display());
        Output::of(&tool("kubectl")?, &[&["--kubeconfig", &self.kubeconfig, &cache], arguments].concat())
            .await
    }

    /// Every request that the hub's controllers have made, but for leader election.
    pub fn requests(&self) -> anyhow::Result<Vec<Request>> {
        audit::read(self.servers.site.file("audit.log").as_ref())
    }

    pub fn writes(&self) -> anyhow::Result<Vec<Request>> {
        Ok(self.requests()?.into_iter().filter(Request::is_write).collect())
    }

    pub fn api_server(&self) -> anyhow::Result<&Process> {
        self.servers.api_server.as_ref().context("the API server is stopped")
    }

    /// Kills the API server, and keeps its data.
    pub fn stop_api_server(&mut self) {
        self.servers.api_server = None;
    }

    pub(crate) fn metrics_port(&self) -> u16 {
        self.servers.site.metrics_port
    }

    pub(crate) fn url(&self) -> &str {
        &self.servers.site.url
    }

    pub fn etcd_url(&self) -> &str {
        &self.servers.site.etcd_url
    }

    /// Kills the control plane, and starts it again with etcd on this data directory.
    pub async fn replace_etcd(&mut self, data_dir: &std::path::Path) -> anyhow::Result<()> {
        self.baseline = None;
        self.servers.start_on(data_dir).await?;
        self.controller_manager = self.servers.site.start_controller_manager(&self.kubeconfig)?;
        Ok(())
    }

    pub async fn start_api_server(&mut self) -> anyhow::Result<()> {
        self.servers.start_api_server().await
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        self.controller_manager.kill();
        if let Some(baseline) = self.baseline.take() {
            let Servers { api_server, etcd, site } = &mut self.servers;
            let servers = Servers { api_server: api_server.take(), etcd: etcd.take(), site: site.clone() };
            Spare { servers, baseline }.keep();
        }
    }
}
