//! The command line. Data goes to standard output; progress and errors go to standard error.

pub mod foundation;

mod approve;
mod check;
mod cluster;
mod consent;
mod dashboard;
mod etcd;
mod explain;
mod files;
mod get;
mod init;
mod migrate;
mod output;
mod plan;
mod recover;
mod report;
mod rollout;

mod status;
mod token;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
use hub_core::api::placement::ClusterResourcePlacement;
use hub_core::installation::{PART_OF_LABEL, PROJECT};
use hub_core::{Client, Collection, DEFAULT_NAMESPACE, Discovery, Key, Object, Scope, load_context};
use kube::Resource;
use operations::poll;

use cluster::{Names, accept, cordon, deny, describe, drain, remove};
pub use output::printable;

/// Runs the command line. `name` is what the user has typed to start it.
pub fn main(name: &'static str) -> ExitCode {
    let cli = Cli::from_arg_matches(&Cli::command().bin_name(name).get_matches())
        .unwrap_or_else(|error| error.exit());
    // As with `kubectl diff`, 1 is for a change.
    let failure = ExitCode::from(if matches!(cli.command, Command::Plan(_)) { 2 } else { 1 });
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match executor.map_err(anyhow::Error::from).and_then(|executor| executor.block_on(cli.run())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<plan::Changes>() => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {}", printable(&format!("{error:#}")));
            failure
        }
    }
}

#[derive(Parser)]
#[command(name = "hubctl", version, about)]
pub struct Cli {
    /// The hub's kubeconfig. Without it: KUBECONFIG, then ~/.kube/config
    #[arg(long, global = true, env = "FLEETHUB_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use, in place of its current one
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The namespace of placements, runs, approvals and Etcds. Without it: the cluster-scoped kind, and for an Etcd the context's
    #[arg(short, long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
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
    Deny(deny::Flags),
    /// Take clusters out of the fleet. What placements delivered keeps running
    Remove(remove::Flags),
    /// Keep new placements off clusters
    Cordon(Names),
    /// Undo cordon
    Uncordon(Names),
    /// Cordon a cluster, and evict its placements within their disruption budgets
    Drain(drain::Flags),
    /// List clusters, cluster sets, placements or staged runs
    Get(get::Flags),
    /// Show all that the hub knows of one cluster
    Describe(describe::Flags),
    /// Show the fleet in a browser, on loopback and with your own rights
    Dashboard(dashboard::Flags),
    /// Show how far a placement has come on each cluster
    Status(status::Flags),
    /// Say why a placement is not on a cluster, or not ready there, and what to do
    Explain(explain::Flags),
    /// Show what applying or deleting files would do to the fleet. Changes nothing. Exits 0 for no change, 1 for a change, and 2 for an error
    Plan(plan::Flags),
    /// Follow, stop, resume, retry or undo a placement's rollout
    #[command(subcommand)]
    Rollout(rollout::Command),
    /// Let a staged run go on, or with `approve removal PLACEMENT` a change that the removal guard holds
    Approve(approve::Flags),
    /// After the hub was restored from a backup: list where members differ from it, and accept that
    Recover(recover::Flags),
    /// See how an etcd cluster is doing, back it up now, or recover it from lost quorum
    #[command(subcommand)]
    Etcd(etcd::Command),
    /// Print fleethub's objects for KubeFleet's MemberClusters and legacy placements. Changes nothing
    Migrate(migrate::Flags),
    /// See whether the hub is installed and running well, and what to do if not
    Check(check::Flags),
    /// Write the hub's state and logs to an archive for a bug report, without what it places
    Report(report::Flags),
    /// Print the completion script for a shell
    #[command(alias = "completion")]
    Completions { shell: Shell },
}

/// A placement, as the command line names it.
#[derive(Args)]
struct Named {
    /// The placement's name
    placement: String,
}

impl Named {
    async fn find(&self, hub: &Hub) -> anyhow::Result<(Collection, Object)> {
        let placements = hub.served::<ClusterResourcePlacement>().await?.with_twin();
        let key = Key::within(hub.chosen_namespace.as_deref().unwrap_or_default(), &self.placement);
        let found = placements.get(&key).await?;
        Ok((
            placements,
            found.with_context(|| {
                format!("there is no placement {key}; `hubctl get placements -A` lists them, and -n chooses a namespace")
            })?,
        ))
    }
}

/// The hub that a command works on.
struct Hub {
    client: Client,
    config: kube::Config,
    /// That of its controllers.
    namespace: String,
    /// The one given with `-n`.
    chosen_namespace: Option<String>,
}

impl Cli {
    pub async fn run(self) -> anyhow::Result<()> {
        match &self.command {
            Command::Migrate(flags) if !flags.files.is_empty() => return migrate::from_files(flags),
            Command::Completions { shell } => return print_completions(*shell),
            _ => {}
        }
        let config = load_context(self.kubeconfig.as_deref(), self.context.as_deref()).await?;
        let client = Client::new(config.clone(), "hubctl")?;
        let hub = Hub { client, config, namespace: self.hub_namespace, chosen_namespace: self.namespace };
        match self.command {
            Command::Init(flags) => init::run(&hub, flags).await,
            Command::Token(flags) => token::run(&hub, flags).await,
            Command::Accept(flags) => accept::run(&hub, flags).await,
            Command::Deny(flags) => deny::run(&hub, flags).await,
            Command::Remove(flags) => remove::run(&hub, flags).await,
            Command::Cordon(names) => cordon::run(&hub, names, true).await,
            Command::Uncordon(names) => cordon::run(&hub, names, false).await,
            Command::Describe(flags) => describe::run(&hub, flags).await,
            Command::Dashboard(flags) => dashboard::run(&hub, flags).await,
            Command::Get(flags) => get::run(&hub, flags).await,
            Command::Drain(flags) => drain::run(&hub, flags).await,
            Command::Rollout(command) => rollout::run(&hub, command).await,
            Command::Etcd(command) => etcd::run(&hub, command).await,
            Command::Approve(flags) => approve::run(&hub, flags).await,
            Command::Recover(flags) => recover::run(&hub, flags).await,
            Command::Migrate(_) => migrate::from_hub(&hub).await,
            Command::Status(flags) => status::run(&hub, flags).await,
            Command::Explain(flags) => explain::run(&hub, flags).await,
            Command::Plan(flags) => plan::run(&hub, flags).await,
            Command::Check(flags) => check::run(&hub, flags).await,
            Command::Report(flags) => report::run(&hub, flags).await,
            Command::Completions { shell } => print_completions(shell),
        }
    }
}

fn print_completions(shell: Shell) -> anyhow::Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "hubctl", &mut script);
    output::print(&String::from_utf8_lossy(&script))
}

impl Hub {
    /// The controllers' own objects.
    fn installation(&self) -> Scope {
        Scope { namespace: Some(self.namespace.clone()), ..Scope::label_equals(PART_OF_LABEL, PROJECT) }
    }

    fn address(&self) -> String {
        self.config.cluster_url.to_string().trim_end_matches('/').to_owned()
    }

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
