//! One control plane: etcd, kube-apiserver and kube-controller-manager.

use std::net::TcpListener;
use std::sync::{Arc, OnceLock};

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hub_core::{Client, config_from};
use serde_json::{Value, json};

use crate::pki::{Authority, new_key};
use crate::programs::{THRIFTY_GO, tool};
use crate::{Objects, Output, Process, Request, Sandbox, audit, etcd, eventually};

const KUBERNETES_CONTROLLERS: &str = "csrsigning,garbagecollector,namespace,serviceaccount,root-ca-cert-publisher,\
    deployment,replicaset,statefulset,daemonset,disruption,endpoint,endpointslice,clusterrole-aggregation";
/// Another program may take a port between our choosing and our using it.
const START_ATTEMPTS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// etcd syncs each write to disk, as in production.
    Synced,
    Unsynced,
}

pub struct ControlPlane {
    pub name: String,
    /// The path of an administrator's kubeconfig.
    pub kubeconfig: String,
    /// What an administrator sees.
    pub objects: Objects,
    pub controller_manager: Process,
    pub(crate) metrics_port: OnceLock<u16>,
    servers: Servers,
}

/// The API server and its store, with what it takes to reach them.
struct Servers {
    name: String,
    sandbox: Arc<Sandbox>,
    authority: Authority,
    url: String,
    etcd_url: String,
    api_arguments: Vec<String>,
    /// The environment of all three programs.
    variables: Vec<(String, String)>,
    api_server: Option<Process>,
    etcd: Option<Process>,
}

impl ControlPlane {
    pub async fn start(
        sandbox: &Arc<Sandbox>,
        name: &str,
        durability: Durability,
        is_audited: bool,
    ) -> anyhow::Result<Self> {
        let mut started = Servers::start(sandbox, name, durability, is_audited).await;
        for _ in 1..START_ATTEMPTS {
            if started.as_ref().is_err_and(|error| error.to_string().contains("address already in use")) {
                started = Servers::start(sandbox, name, durability, is_audited).await;
            }
        }
        let servers = started?;
        let kubeconfig = sandbox.write(
            &format!("{name}.kubeconfig"),
            servers.kubeconfig("admin", "system:masters")?.to_string(),
        )?;
        Ok(Self {
            metrics_port: OnceLock::new(),
            controller_manager: servers.start_controller_manager(&kubeconfig)?,
            objects: Objects::new(servers.client("admin", "system:masters").await?).await?,
            name: name.to_owned(),
            kubeconfig,
            servers,
        })
    }

    /// Writes a kubeconfig with a new certificate for this user, and returns its path.
    pub fn kubeconfig_for(&self, user: &str, group: &str) -> anyhow::Result<String> {
        let name = format!("{}-{}.kubeconfig", self.name, user.replace(':', "-"));
        self.servers.sandbox.write(&name, self.servers.kubeconfig(user, group)?.to_string())
    }

    /// Writes a kubeconfig with a ServiceAccount's token, and returns its path.
    pub(crate) fn kubeconfig_with_token(&self, user: &str, token: &str) -> anyhow::Result<String> {
        let kubeconfig = self.servers.kubeconfig_of(user, &json!({"token": token}));
        self.servers.sandbox.write(&format!("{}-{user}.kubeconfig", self.name), kubeconfig.to_string())
    }

    pub(crate) fn sandbox(&self) -> &Arc<Sandbox> {
        &self.servers.sandbox
    }

    /// A client with a new certificate for this user.
    pub async fn client_for(&self, user: &str, group: &str) -> anyhow::Result<Client> {
        self.servers.client(user, group).await
    }

    pub fn authority(&self) -> &Authority {
        &self.servers.authority
    }

    pub async fn kubectl(&self, arguments: &[&str]) -> anyhow::Result<Output> {
        let cache = format!("--cache-dir={}", self.servers.file("kubectl-cache"));
        Output::of(&tool("kubectl")?, &[&["--kubeconfig", &self.kubeconfig, &cache], arguments].concat())
            .await
    }

    /// Every request that the hub's controllers have made, but for leader election.
    pub fn requests(&self) -> anyhow::Result<Vec<Request>> {
        audit::read(self.servers.file("audit.log").as_ref())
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

    pub(crate) fn url(&self) -> &str {
        &self.servers.url
    }

    pub fn etcd_url(&self) -> &str {
        &self.servers.etcd_url
    }

    /// Kills the control plane, and starts it again with etcd on this data directory.
    pub async fn replace_etcd(&mut self, data_dir: &std::path::Path) -> anyhow::Result<()> {
        let servers = &mut self.servers;
        (servers.api_server, servers.etcd) = (None, None);
        servers.etcd = Some(servers.sandbox.spawn_with(
            "etcd-replaced",
            &tool("etcd")?,
            &etcd::arguments(data_dir, &servers.etcd_url),
            &servers.variables,
        )?);
        servers.start_api_server().await?;
        self.controller_manager = servers.start_controller_manager(&self.kubeconfig)?;
        Ok(())
    }

    pub async fn start_api_server(&mut self) -> anyhow::Result<()> {
        self.servers.start_api_server().await
    }
}

impl Servers {
    async fn start(
        sandbox: &Arc<Sandbox>,
        name: &str,
        durability: Durability,
        is_audited: bool,
    ) -> anyhow::Result<Self> {
        let (authority, signing_key) = (Authority::new(name)?, new_key()?);
        let (ca, serving) = (authority.own(), authority.server()?);
        let file = |suffix: &str, content: &str| sandbox.write(&format!("{name}-{suffix}"), content);
        file("ca.key", &ca.key)?;
        let (client_url, port) = (format!("http://127.0.0.1:{}", free_port()), free_port());

        let mut etcd_arguments = etcd::arguments(&sandbox.path(&format!("{name}-etcd-{port}")), &client_url);
        etcd_arguments.extend((durability == Durability::Unsynced).then(|| "--unsafe-no-fsync".to_owned()));
        let mut api_arguments = vec![
            format!("--etcd-servers={client_url}"),
            format!("--secure-port={port}"),
            format!("--client-ca-file={}", file("ca.crt", &ca.certificate)?),
            format!("--tls-cert-file={}", file("serving.crt", &serving.certificate)?),
            format!("--tls-private-key-file={}", file("serving.key", &serving.key)?),
            format!("--service-account-key-file={}", file("accounts.pub", &signing_key.public_key_pem())?),
            format!(
                "--service-account-signing-key-file={}",
                file("accounts.key", &signing_key.serialize_pem())?
            ),
            "--service-account-issuer=https://kubernetes.default.svc".to_owned(),
            "--service-cluster-ip-range=10.96.0.0/16".to_owned(),
            "--authorization-mode=RBAC".to_owned(),
            "--bind-address=127.0.0.1".to_owned(),
            "--advertise-address=127.0.0.1".to_owned(),
            // The default refuses to advertise a loopback address.
            "--endpoint-reconciler-type=none".to_owned(),
        ];
        // The control planes take most of the tests' time. A benchmark's has the defaults.
        let mut variables = Vec::new();
        if durability == Durability::Unsynced {
            api_arguments.push("--enable-priority-and-fairness=false".to_owned());
            variables.extend(THRIFTY_GO.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        if is_audited {
            api_arguments
                .push(format!("--audit-policy-file={}", file("audit.json", &audit::policy().to_string())?));
            api_arguments.push(format!("--audit-log-path={}", file("audit.log", "")?));
            // In MiB. A rotation would lose count.
            api_arguments.push("--audit-log-maxsize=100000".to_owned());
        }
        let mut servers = Self {
            etcd: Some(sandbox.spawn_with(
                &format!("etcd-{name}"),
                &tool("etcd")?,
                &etcd_arguments,
                &variables,
            )?),
            name: name.to_owned(),
            sandbox: sandbox.clone(),
            url: format!("https://127.0.0.1:{port}"),
            etcd_url: client_url,
            api_server: None,
            authority,
            api_arguments,
            variables,
        };
        servers.start_api_server().await?;
        Ok(servers)
    }

    async fn start_api_server(&mut self) -> anyhow::Result<()> {
        let name = format!("kube-apiserver-{}", self.name);
        self.api_server = Some(self.sandbox.spawn_with(
            &name,
            &tool("kube-apiserver")?,
            &self.api_arguments,
            &self.variables,
        )?);
        let client = self.client("admin", "system:masters").await?;
        // The inner result ends the wait at once if a server has exited.
        eventually(&format!("{name} is ready"), async || {
            match [&self.etcd, &self.api_server].into_iter().flatten().try_for_each(Process::check_running) {
                Ok(()) => Ok(client.get_path("/readyz").await.map(|_| Ok(()))?),
                exited => Ok(exited),
            }
        })
        .await?
    }

    fn start_controller_manager(&self, kubeconfig: &str) -> anyhow::Result<Process> {
        let file = |suffix: &str| self.file(suffix);
        let arguments = [
            format!("--kubeconfig={kubeconfig}"),
            format!("--controllers={KUBERNETES_CONTROLLERS}"),
            format!("--cluster-signing-cert-file={}", file("ca.crt")),
            format!("--cluster-signing-key-file={}", file("ca.key")),
            format!("--root-ca-file={}", file("ca.crt")),
            "--secure-port=0".to_owned(),
            "--leader-elect=false".to_owned(),
            "--kube-api-qps=200".to_owned(),
        ];
        self.sandbox.spawn_with(
            &format!("kube-controller-manager-{}", self.name),
            &tool("kube-controller-manager")?,
            &arguments,
            &self.variables,
        )
    }

    fn file(&self, suffix: &str) -> String {
        self.sandbox.path(&format!("{}-{suffix}", self.name)).display().to_string()
    }

    fn kubeconfig(&self, user: &str, group: &str) -> anyhow::Result<Value> {
        let pair = self.authority.client(user, group)?;
        let credentials = json!({"client-certificate-data": STANDARD.encode(pair.certificate), "client-key-data": STANDARD.encode(pair.key)});
        Ok(self.kubeconfig_of(user, &credentials))
    }

    fn kubeconfig_of(&self, user: &str, credentials: &Value) -> Value {
        let ca = self.authority.own().certificate;
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": self.name, "cluster": {"server": self.url, "certificate-authority-data": STANDARD.encode(ca)}}],
            "users": [{"name": user, "user": credentials}],
            "contexts": [{"name": self.name, "context": {"cluster": self.name, "user": user}}],
            "current-context": self.name,
        })
    }

    async fn client(&self, user: &str, group: &str) -> anyhow::Result<Client> {
        let mut config = config_from(serde_json::from_value(self.kubeconfig(user, group)?)?).await?;
        config.proxy_url = None;
        Client::new(config, "testbed")
    }
}

/// A port below those that the kernel hands to outgoing connections, so that none of them can take it.
pub fn free_port() -> u16 {
    loop {
        let port = fastrand::u16(12_000..32_000);
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}
