//! One etcd on loopback.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use super::Endpoint;
use crate::{Process, Sandbox, eventually, free_port, tool};

pub struct Etcd {
    pub data_dir: PathBuf,
    endpoint: Endpoint,
    arguments: Vec<String>,
    process: Option<Process>,
}

impl Deref for Etcd {
    type Target = Endpoint;

    fn deref(&self) -> &Endpoint {
        &self.endpoint
    }
}

/// The flags of a lone member on loopback.
pub(crate) fn arguments(data_dir: &Path, client_url: &str) -> Vec<String> {
    let peer_url = format!("http://127.0.0.1:{}", free_port());
    vec![
        format!("--data-dir={}", data_dir.display()),
        format!("--listen-client-urls={client_url}"),
        format!("--advertise-client-urls={client_url}"),
        format!("--listen-peer-urls={peer_url}"),
        format!("--initial-advertise-peer-urls={peer_url}"),
        format!("--initial-cluster=default={peer_url}"),
    ]
}

impl Etcd {
    /// `flags` override the usual ones.
    pub async fn start(sandbox: &Sandbox, data_dir: PathBuf, flags: &[&str]) -> anyhow::Result<Self> {
        let url = format!("http://127.0.0.1:{}", free_port());
        let quick = ["--unsafe-no-fsync", "--heartbeat-interval=20", "--election-timeout=200"];
        let mut arguments = arguments(&data_dir, &url);
        arguments.extend(quick.iter().chain(flags).map(|flag| flag.replace("{url}", &url)));
        let mut etcd = Self { endpoint: Endpoint::new(&url)?, data_dir, arguments, process: None };
        etcd.restart(sandbox).await?;
        Ok(etcd)
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub async fn restart(&mut self, sandbox: &Sandbox) -> anyhow::Result<()> {
        self.kill();
        let process = sandbox.spawn("etcd", &tool("etcd")?, &self.arguments)?;
        // The inner result ends the wait at once if it has exited.
        eventually("etcd answers", async || match process.check_running() {
            Ok(()) => self.revision().await.map(|_| Ok(())),
            exited => Ok(exited),
        })
        .await??;
        self.process = Some(process);
        Ok(())
    }
}
