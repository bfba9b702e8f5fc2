//! The program on each member. It dials the hub; the hub never dials it.
//!
//! - `identity` gets a certificate by CSR, and renews it.
//! - `report` sends heartbeats and the cluster's status.
//! - `work` applies ManifestWorks, and keeps them applied.

mod identity;
mod quantity;
mod report;
mod work;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use hub_core::api::cluster::ClusterClaim;
use hub_core::api::work::{AppliedManifestWork, ManifestWork};
use hub_core::{Backoff, Client, Key, Program, Runtime, Scope, config_from, membership, parse_duration};

use identity::{Credentials, Identity};

pub const PROGRAM: Program = Program {
    name: "hub-agent",
    about: env!("CARGO_PKG_DESCRIPTION"),
    namespace: "open-cluster-management-agent",
};

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// A kubeconfig for the hub that may ask to join, as `hubctl token` prints it. Once joined, it only says
    /// which hub is meant
    #[arg(long, env = "FLEETHUB_BOOTSTRAP_KUBECONFIG", value_name = "FILE")]
    bootstrap_kubeconfig: PathBuf,
    /// This member's name on the hub
    #[arg(long, env = "FLEETHUB_CLUSTER_NAME", value_name = "NAME", value_parser = parse_cluster_name)]
    cluster_name: String,
    /// The lifetime to ask for in certificates, at least 10m. Without it, the hub's signer decides
    #[arg(long, env = "FLEETHUB_CERTIFICATE_LIFETIME", value_parser = parse_lifetime)]
    certificate_lifetime: Option<Duration>,
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    // Before joining, so that a member that cannot run works says so at once.
    let member = runtime.client.clone();
    let records = runtime.watch(member.of::<AppliedManifestWork>(), Scope::default())?;
    let claims = runtime.watch(member.of::<ClusterClaim>(), Scope::default())?;

    let cluster = flags.cluster_name.clone();
    let identity = Identity::new(runtime, flags).await?;
    let credentials = match identity.saved().await? {
        Some(credentials) => credentials,
        None => identity.join(runtime).await?,
    };
    let hub = runtime.connect(config_from(credentials.kubeconfig()?).await?)?;
    wait_for_rights(&hub, &cluster, &credentials).await?;

    report::setup(runtime, &hub, &cluster, claims)?;
    work::setup(runtime, &hub, &cluster, &credentials, records);
    // Also on a standby, whose watches would freeze when its certificate expired.
    runtime.spawn_now(identity.keep_fresh(hub, credentials));
    Ok(())
}

/// A certificate opens nothing until the cluster is accepted.
async fn wait_for_rights(hub: &Client, cluster: &str, credentials: &Credentials) -> anyhow::Result<()> {
    let mut backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(3));
    let mut said = None;
    // Any name will do: only the right to ask matters.
    while let Err(error) = hub.of::<ManifestWork>().metadata_only().get(&Key::within(cluster, cluster)).await
    {
        credentials.check_unexpired()?;
        let code = error.status().map(|status| status.code);
        match code {
            _ if said == Some(code) => {}
            Some(403) => tracing::info!("waiting to be accepted: run `hubctl accept {cluster}` on the hub"),
            _ => tracing::warn!(%error, "waiting for the hub"),
        }
        said = Some(code);
        backoff.wait().await;
    }
    Ok(())
}

fn parse_cluster_name(name: &str) -> Result<String, String> {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    if !(1..=63).contains(&name.len())
        || !name.bytes().all(allowed)
        || name.starts_with('-')
        || name.ends_with('-')
    {
        return Err("it must be a valid namespace name: up to 63 lowercase letters, digits and inner dashes"
            .to_owned());
    }
    if membership::is_reserved_name(name) {
        return Err("the name is reserved".to_owned());
    }
    Ok(name.to_owned())
}

fn parse_lifetime(text: &str) -> Result<Duration, String> {
    let lifetime = parse_duration(text)?;
    if lifetime.as_secs() < 600 {
        Err("Kubernetes issues no certificate for less than 10m".to_owned())
    } else {
        Ok(lifetime)
    }
}
