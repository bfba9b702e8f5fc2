//! The command line. Data goes to standard output; progress and errors go to standard error.

mod approve;
mod bootstrap;
mod cluster;
mod get;
mod init;
mod migrate;
mod output;
mod policies;
mod rollout;
mod status;
mod token;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use clap::{Args, Parser, Subcommand};
use hub_core::api::placement::ClusterResourcePlacement;
use hub_core::{Backoff, Client, Collection, DEFAULT_NAMESPACE, Discovery, Key, Object, load_config};
use kube::Resource;

use cluster::{Names, accept, cordon, deny, describe, drain, remove};
pub use output::printable;

#[derive(Parser)]
#[command(name = "hubctl", version, about)]
pub struct Cli {
    /// The hub's kubeconfig. Without it: KUBECONFIG, then ~/.kube/config
    #[arg(long, global = true, env = "FLEETHUB_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The namespace of the hub's controllers
    #[arg(long, global = true, env = "FLEETHUB_NAMESPACE", default_value = DEFAULT_NAMESPACE, value_name = "NAME")]
    hub_namespace: String,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make a cluster a hub: install the CRDs, admission policies and bootstrap rights. Safe to run again
    Init(init::Flags),
    /// Print a short-lived kubeconfig with which an agent can ask to join
    Token(token::Flags),
    /// Let clusters join: approve their certificate requests and accept them
    Accept(accept::Flags),
    /// Refuse clusters that ask to join, or suspend members. What they run keeps running
    Deny(Names),
    /// Take clusters out of the fleet. What placements delivered keeps running
    Remove(remove::Flags),
    /// Keep new placements off clusters
    Cordon(Names),
    /// Undo cordon
    Uncordon(Names),
    /// Cordon a cluster, and evict its placements within their disruption budgets
    Drain(drain::Flags),
    /// List clusters, cluster sets or placements
    Get(get::Flags),
    /// Show all that the hub knows of one cluster
    Describe(describe::Flags),
    /// Show how far a placement has come on each cluster
    Status(status::Flags),
    /// Follow, stop, resume or undo a placement's rollout
    #[command(subcommand)]
    Rollout(rollout::Command),
    /// Let a staged run go on
    Approve(approve::Flags),
    /// Print fleethub's objects for KubeFleet's MemberClusters and legacy placements. Changes nothing
    Migrate(migrate::Flags),
}

/// A placement, as the command line names it.
#[derive(Args)]
struct Named {
    placement: String,
    /// The namespace of a ResourcePlacement. Without it, a ClusterResourcePlacement is meant
    #[arg(short, long)]
    namespace: Option<String>,
}

impl Named {
    async fn find(&self, hub: &Hub) -> anyhow::Result<(Collection, Object)> {
        let placements = hub.served::<ClusterResourcePlacement>().await?.with_twin();
        let key = Key::within(self.namespace.as_deref().unwrap_or_default(), &self.placement);
        let found = placements.get(&key).await?;
        Ok((
            placements,
            found.with_context(|| {
                format!("there is no placement {key}; `hubctl get placements` lists them")
            })?,
        ))
    }
}

/// The hub that a command works on.
struct Hub {
    client: Client,
    config: kube::Config,
    namespace: String,
}

impl Cli {
    pub async fn run(self) -> anyhow::Result<()> {
        if let Command::Migrate(flags) = &self.command
            && !flags.files.is_empty()
        {
            return migrate::from_files(flags);
        }
        let config = load_config(self.kubeconfig.as_deref()).await?;
        let hub =
            Hub { client: Client::new(config.clone(), "hubctl")?, config, namespace: self.hub_namespace };
        match self.command {
            Command::Init(flags) => init::run(&hub, flags).await,
            Command::Token(flags) => token::run(&hub, flags).await,
            Command::Accept(flags) => accept::run(&hub, flags).await,
            Command::Deny(names) => deny::run(&hub, names).await,
            Command::Remove(flags) => remove::run(&hub, flags).await,
            Command::Cordon(names) => cordon::run(&hub, names, true).await,
            Command::Uncordon(names) => cordon::run(&hub, names, false).await,
            Command::Describe(flags) => describe::run(&hub, flags).await,
            Command::Get(flags) => get::run(&hub, flags).await,
            Command::Drain(flags) => drain::run(&hub, flags).await,
            Command::Rollout(command) => rollout::run(&hub, command).await,
            Command::Approve(flags) => approve::run(&hub, flags).await,
            Command::Migrate(_) => migrate::from_hub(&hub).await,
            Command::Status(flags) => status::run(&hub, flags).await,
        }
    }
}

impl Hub {
    /// The objects of one of fleethub's kinds. Fails clearly on a cluster that is no hub.
    async fn served<K: Resource<DynamicType = ()>>(&self) -> anyhow::Result<Collection> {
        let catalog = Discovery::new(&self.client).await?.catalog();
        if catalog.find(&K::group(&()), &K::version(&()), &K::kind(&())).is_none() {
            bail!(
                "{} does not serve {}: run `hubctl init` to make it a hub",
                self.config.cluster_url,
                K::plural(&())
            );
        }
        Ok(self.client.of::<K>())
    }
}

/// Tries `attempt` until it gives a value. None means that the time ran out.
async fn poll<T>(
    timeout: Duration,
    mut attempt: impl AsyncFnMut() -> anyhow::Result<Option<T>>,
) -> anyhow::Result<Option<T>> {
    let (began, mut backoff) =
        (Instant::now(), Backoff::new(Duration::from_millis(50), Duration::from_millis(500)));
    loop {
        let result = attempt().await?;
        if result.is_some() || began.elapsed() >= timeout {
            return Ok(result);
        }
        backoff.wait().await;
    }
}
