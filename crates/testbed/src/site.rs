//! Where a control plane's programs listen and keep their files, and how each is started.

use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hub_core::{Client, config_from};
use serde_json::{Value, json};

use crate::pki::{Authority, new_key};
use crate::programs::{THRIFTY_GO, tool};
use crate::{Process, Sandbox, audit, etcd, eventually};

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

pub(crate) struct Site {
    pub name: String,
    pub authority: Authority,
    pub url: String,
    pub etcd_url: String,
    /// For the charts: something on this machine may hold the usual port on every address.
    pub metrics_port: u16,
    sandbox: Arc<Sandbox>,
    durability: Durability,
    api_arguments: Vec<String>,
}

/// The API server and its store.
pub(crate) struct Servers {
    pub api_server: Option<Process>,
    pub etcd: Option<Process>,
    pub site: Arc<Site>,
}

impl Servers {
    pub async fn start(
        sandbox: &Arc<Sandbox>,
        name: &str,
        durability: Durability,
        is_audited: bool,
    ) -> anyhow::Result<Self> {
        let attempt = async || {
            let site = Arc::new(Site::new(sandbox, name, durability, is_audited)?);
            let mut servers = Self { api_server: None, etcd: None, site };
            let data_dir = sandbox.path(&format!("{name}-etcd-{}", fastrand::u32(..)));
            servers.start_on(&data_dir).await.map(|()| servers)
        };
        let mut started = attempt().await;
        for _ in 1..START_ATTEMPTS {
            if started.as_ref().is_err_and(|error| error.to_string().contains("address already in use")) {
                started = attempt().await;
            }
        }
        started
    }

    /// Kills both, and starts them with etcd on this data directory.
    pub async fn start_on(&mut self, data_dir: &Path) -> anyhow::Result<()> {
        (self.api_server, self.etcd) = (None, None);
        let mut arguments = etcd::arguments(data_dir, &self.site.etcd_url);
        arguments
            .extend((self.site.durability == Durability::Unsynced).then(|| "--unsafe-no-fsync".to_owned()));
        self.etcd = Some(self.site.spawn("etcd", &arguments)?);
        self.start_api_server().await
    }

    pub async fn start_api_server(&mut self) -> anyhow::Result<()> {
        self.api_server = Some(self.site.spawn("kube-apiserver", &self.site.api_arguments)?);
        let client = self.site.client("admin", "system:masters").await?;
        // The inner result ends the wait at once if a server has exited.
        eventually(&format!("the API server of {} is ready", self.site.name), async || {
            match [&self.etcd, &self.api_server].into_iter().flatten().try_for_each(Process::check_running) {
                Ok(()) => Ok(client.get_path("/readyz").await.map(|_| Ok(()))?),
                exited => Ok(exited),
            }
        })
        .await?
    }
}

impl Site {
    fn new(
        sandbox: &Arc<Sandbox>,
        name: &str,
        durability: Durability,
        is_audited: bool,
    ) -> anyhow::Result<Self> {
        let (authority, signing_key) = (Authority::new(name)?, new_key()?);
        let (ca, serving) = (authority.own(), authority.server()?);
        let file = |suffix: &str, content: &str| sandbox.write(&format!("{name}-{suffix}"), content);
        file("ca.key", &ca.key)?;
        let (etcd_url, port) = (format!("http://127.0.0.1:{}", free_port()), free_port());
        let mut api_arguments = vec![
            format!("--etcd-servers={etcd_url}"),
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
        // A benchmark's has the default.
        if durability == Durability::Unsynced {
            api_arguments.push("--enable-priority-and-fairness=false".to_owned());
        }
        if is_audited {
            api_arguments
                .push(format!("--audit-policy-file={}", file("audit.json", &audit::policy().to_string())?));
            api_arguments.push(format!("--audit-log-path={}", file("audit.log", "")?));
            // In MiB. A rotation would lose count.
            api_arguments.push("--audit-log-maxsize=100000".to_owned());
        }
        Ok(Self {
            name: name.to_owned(),
            sandbox: sandbox.clone(),
            url: format!("https://127.0.0.1:{port}"),
            metrics_port: free_port(),
            etcd_url,
            authority,
            durability,
            api_arguments,
        })
    }

    fn spawn(&self, program: &str, arguments: &[String]) -> anyhow::Result<Process> {
        // The control planes take most of the tests' time. A benchmark's has the defaults.
        let thrift = THRIFTY_GO.iter().filter(|_| self.durability == Durability::Unsynced);
        let variables: Vec<_> = thrift.map(|(name, value)| (name.to_string(), value.to_string())).collect();
        self.sandbox.spawn_with(&format!("{program}-{}", self.name), &tool(program)?, arguments, &variables)
    }

    pub fn start_controller_manager(&self, kubeconfig: &str) -> anyhow::Result<Process> {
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
        self.spawn("kube-controller-manager", &arguments)
    }

    pub fn file(&self, suffix: &str) -> String {
        self.sandbox.path(&format!("{}-{suffix}", self.name)).display().to_string()
    }

    pub fn kubeconfig(&self, user: &str, group: &str) -> anyhow::Result<Value> {
        let pair = self.authority.client(user, group)?;
        let credentials = json!({"client-certificate-data": STANDARD.encode(pair.certificate), "client-key-data": STANDARD.encode(pair.key)});
        Ok(self.kubeconfig_of(user, &credentials))
    }

    pub fn kubeconfig_of(&self, user: &str, credentials: &Value) -> Value {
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

    pub async fn client(&self, user: &str, group: &str) -> anyhow::Result<Client> {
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
