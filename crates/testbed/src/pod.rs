//! Runs a Deployment's container as a process, with the arguments, variables and token that a kubelet would give it.

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, ensure};
use hub_core::Key;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Container, ServiceAccount};
use serde_json::{Value, json};

use crate::{ControlPlane, Process, Sandbox, binary, variables};

const TOKEN_SECONDS: u32 = 30 * 86_400;

/// One replica. It keeps its name and address when it is started again, as a restarted container does.
#[derive(Clone)]
pub struct Pod {
    container: Container,
    sandbox: Arc<Sandbox>,
    /// Stands in for the mounted token and the API server's Service.
    kubeconfig: String,
    name: String,
    uid: String,
    address: Ipv4Addr,
}

impl Pod {
    /// The pod of a Deployment that is stored on `plane`. Its log is `NAME.log`.
    pub async fn of(
        plane: &ControlPlane,
        namespace: &str,
        deployment: &str,
        name: &str,
    ) -> anyhow::Result<Self> {
        let stored = plane.objects.get("Deployment", &format!("{namespace}/{deployment}")).await?;
        let spec = serde_json::from_value::<Deployment>(stored)?.spec.and_then(|spec| spec.template.spec);
        let mut spec = spec.context("the Deployment has no pod")?;
        ensure!(spec.containers.len() == 1, "{deployment} has several containers");
        let account = Key::within(namespace, spec.service_account_name.as_deref().unwrap_or("default"));
        let request = json!({"spec": {"expirationSeconds": TOKEN_SECONDS}});
        let accounts = plane.objects.client.of::<ServiceAccount>();
        let answer: Value = accounts.post_to(&account, "token", &request).await?.parse()?;
        let token = answer["status"]["token"].as_str().context("the API server gave no token")?;
        let pod = Self {
            container: spec.containers.remove(0),
            sandbox: plane.sandbox().clone(),
            kubeconfig: plane.kubeconfig_with_token(deployment, token)?,
            name: String::new(),
            uid: String::new(),
            address: Ipv4Addr::LOCALHOST,
        };
        Ok(pod.replica(name))
    }

    /// Another pod of the same Deployment.
    pub fn replica(&self, name: &str) -> Self {
        // All of 127/8 is loopback, so the pods can share their port.
        let address = Ipv4Addr::new(127, fastrand::u8(1..255), fastrand::u8(..), fastrand::u8(1..255));
        Self { name: name.to_owned(), uid: format!("{:016x}", fastrand::u64(..)), address, ..self.clone() }
    }

    /// The same pod, reaching its API server through this kubeconfig.
    pub fn connected_by(self, kubeconfig: String) -> Self {
        Self { kubeconfig, ..self }
    }

    pub fn kubeconfig(&self) -> &str {
        &self.kubeconfig
    }

    /// The folder that stands in for the volume of this name.
    pub fn volume(&self, name: &str) -> anyhow::Result<std::path::PathBuf> {
        let folder = self.sandbox.path(&format!("{}-{name}", self.name));
        std::fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// `flags` follow the Deployment's own, as the value `extraArgs` would.
    pub fn start(&self, flags: &[&str]) -> anyhow::Result<Process> {
        let address = self.address.to_string();
        let fields =
            [("metadata.name", &*self.name), ("metadata.uid", &self.uid), ("status.podIP", &address)];
        let variables = variables::of(
            &self.container,
            vec![("KUBECONFIG".to_owned(), self.kubeconfig.clone())],
            &fields,
        )?;
        let mut swaps = Vec::new();
        for mount in self.container.volume_mounts.iter().flatten() {
            swaps.push((
                format!("={}/", mount.mount_path),
                format!("={}/", self.volume(&mount.name)?.display()),
            ));
        }
        let expand = |argument: &String| {
            swaps
                .iter()
                .fold(variables::expand(argument, &variables), |text, (from, to)| text.replace(from, to))
        };
        let own = self.container.args.iter().flatten().map(expand);
        let arguments: Vec<_> = own.chain(flags.iter().map(ToString::to_string)).collect();
        self.sandbox.spawn_with(&self.name, &binary(self.program()?)?, &arguments, &variables)
    }

    /// An image is named after its entry point.
    fn program(&self) -> anyhow::Result<&str> {
        let image = self
            .container
            .image
            .as_deref()
            .and_then(|image| image.rsplit('/').next()?.split([':', '@']).next());
        image.context("the container has no image")
    }
}
