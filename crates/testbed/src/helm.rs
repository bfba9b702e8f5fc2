//! The real helm.

use serde_json::{Value, json};

use crate::programs::{THRIFTY_GO, chart, tool};
use crate::{ControlPlane, Output, Sandbox};

impl Sandbox {
    /// Runs helm with no cluster, and none of the user's settings. Each of `values` is given as a file.
    pub async fn helm(&self, arguments: &[&str], values: &[Value]) -> anyhow::Result<Output> {
        let write = |values: &Value| {
            let file = self.write(&format!("values-{}.json", fastrand::u64(..)), values.to_string())?;
            Ok(format!("--values={file}"))
        };
        let files = values.iter().map(write).collect::<anyhow::Result<Vec<_>>>()?;
        let arguments: Vec<_> = arguments.iter().copied().chain(files.iter().map(String::as_str)).collect();
        let home = self.path("helm").display().to_string();
        Output::with(&tool("helm")?, &arguments, &[&THRIFTY_GO[..], &[("HOME", &home)]].concat()).await
    }
}

impl ControlPlane {
    pub async fn helm(&self, arguments: &[&str], values: &[Value]) -> anyhow::Result<Output> {
        self.sandbox().helm(&[arguments, &["--kubeconfig", &self.kubeconfig]].concat(), values).await
    }

    /// Installs or upgrades one of fleethub's charts, as the release of the same name.
    pub async fn install(&self, name: &str, namespace: &str, values: Value) -> anyhow::Result<()> {
        let port = json!({"global": {"metricsPort": self.metrics_port()}});
        let arguments =
            ["upgrade", "--install", name, &chart(name), "--namespace", namespace, "--create-namespace"];
        self.helm(&arguments, &[port, values]).await?.ok().map(drop)
    }
}
