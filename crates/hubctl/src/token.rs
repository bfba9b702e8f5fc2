//! `hubctl token`

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::Args;
use hub_core::{Key, parse_duration};
use k8s_openapi::api::core::v1::ServiceAccount;
use serde_json::{Value, json};

use crate::Hub;
use crate::foundation::bootstrap::BOOTSTRAP_ACCOUNT;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Flags {
    /// How long the token is valid, at least 10m. It has to last until the cluster is accepted
    #[arg(long, default_value = "1h", value_parser = parse_duration)]
    ttl: Duration,
    /// The hub's address as members reach it, if that differs from yours
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// A kubeconfig has no table, so that gives YAML too
    #[arg(short, long, default_value = "yaml", value_name = "FORMAT")]
    output: Format,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    ensure!(
        flags.ttl.as_secs() >= 600,
        "--ttl must be at least 10m, which is the shortest that Kubernetes issues"
    );
    ensure!(
        flags.server.as_ref().is_none_or(|server| server.starts_with("https://")),
        "--server must start with https://"
    );
    let (account, request) = (
        Key::within(&hub.namespace, BOOTSTRAP_ACCOUNT),
        json!({"spec": {"expirationSeconds": flags.ttl.as_secs()}}),
    );
    let issued: Value = match hub.client.of::<ServiceAccount>().post_to(&account, "token", &request).await {
        Err(error) if error.is_not_found() => {
            bail!("the ServiceAccount {account} does not exist: run `hubctl init`")
        }
        answer => answer.context("cannot get a token")?.parse()?,
    };
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "hub", "cluster": cluster(hub, flags.server)}],
        "users": [{"name": "bootstrap", "user": {"token": issued["status"]["token"]}}],
        "contexts": [{"name": "bootstrap", "context": {"cluster": "hub", "user": "bootstrap"}}],
        "current-context": "bootstrap",
    });
    output::show(
        if flags.output == Format::Json { Format::Json } else { Format::Yaml },
        &kubeconfig,
        String::new,
    )
}

/// How to reach and recognise the hub. The user's own credentials and proxy stay out.
fn cluster(hub: &Hub, server: Option<String>) -> Value {
    let (config, mut cluster) = (&hub.config, json!({}));
    if let Some(name) = config.tls_server_name.as_ref().filter(|_| server.is_none()) {
        cluster["tls-server-name"] = json!(name);
    }
    cluster["server"] = json!(server.unwrap_or_else(|| hub.address()));
    if config.accept_invalid_certs {
        eprintln!(
            "warning: your kubeconfig does not verify the hub's certificate, so agents will not either"
        );
        cluster["insecure-skip-tls-verify"] = json!(true);
    } else if let Some(roots) = &config.root_cert {
        let roots: Vec<_> = roots.iter().map(|der| pem::Pem::new("CERTIFICATE", der.as_slice())).collect();
        let text =
            pem::encode_many_config(&roots, pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF));
        cluster["certificate-authority-data"] = json!(STANDARD.encode(text));
    }
    cluster
}
