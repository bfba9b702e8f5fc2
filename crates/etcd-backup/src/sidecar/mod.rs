//! The second container of an etcd's pod. It reports on its member, and takes the backups while that leads.

mod endpoints;
mod gauges;
mod leases;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use hub_core::{Histograms, Meter, parse_duration};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::defragment::Defragmentation;
use crate::etcd::{Connection, Member, Status};
use crate::metrics::DEFRAGMENTATIONS;
use crate::notes::lock_backups;
use crate::owner::OwnerFlags;
use crate::scratch::Scratch;
use crate::snapshotter::{self, Snapshotter};
use crate::store::{OptionalSettings, Store};
use crate::web::Web;

/// Keeps a period of 0s from spinning.
const SHORTEST_PERIOD: Duration = Duration::from_millis(100);

#[derive(Args)]
pub struct Flags {
    /// The Lease of this member
    #[arg(long, requires = "etcd_name", value_name = "NAME")]
    member_name: Option<String>,
    /// Its data, whose revision is reported while it knows no leader
    #[arg(long, default_value = "/var/etcd/data/new.etcd", value_name = "FOLDER")]
    data_dir: PathBuf,
    /// How often to renew that Lease
    #[arg(long, default_value = "10s", value_parser = parse_duration, value_name = "DURATION")]
    k8s_heartbeat_duration: Duration,
    /// How often to ask who leads
    #[arg(long, default_value = "5s", value_parser = parse_duration, value_name = "DURATION")]
    reelection_period: Duration,
    /// Where to serve the HTTP endpoints. It is the same on every member
    #[arg(long, default_value_t = 8080, value_name = "PORT")]
    server_port: u16,
    /// The authority of the leader's --server-cert, for passing requests on
    #[arg(long, requires = "server_cert", value_name = "FILE")]
    server_cacert: Option<PathBuf>,
    #[command(flatten)]
    web: Web,
    #[command(flatten)]
    owner: OwnerFlags,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    settings: snapshotter::Settings,
    #[command(flatten)]
    defragmentation: Defragmentation,
}

/// What a member that knows a leader says of itself.
struct View {
    status: Status,
    /// A learner does not tell.
    members: Vec<Member>,
}

struct Sidecar {
    flags: Flags,
    scratch: Scratch,
    snapshotter: Option<Snapshotter>,
    view: watch::Sender<Option<View>>,
    /// Cancelled while this member does not lead.
    term: watch::Sender<CancellationToken>,
    meter: Meter,
}

pub async fn run(
    flags: Flags,
    store: OptionalSettings,
    scratch: Scratch,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    let (meter, no_term) = (Meter::default(), CancellationToken::new());
    no_term.cancel();
    let snapshotter = |store| {
        Snapshotter::new(
            Store::unchecked(store)?,
            flags.connection.clone(),
            scratch.clone(),
            flags.settings.clone(),
            &meter,
        )
    };
    let snapshotter = store.given().map(snapshotter).transpose()?;
    let (owner, defragmentations) = (flags.owner.connect().await?, meter.histograms(&DEFRAGMENTATIONS)?);
    let sidecar = Arc::new(Sidecar {
        flags,
        scratch,
        snapshotter,
        view: watch::Sender::new(None),
        term: watch::Sender::new(no_term),
        meter,
    });
    gauges::start(&sidecar)?;
    sidecar.flags.web.serve(sidecar.flags.server_port, endpoints::routes(&sidecar)).await?;
    tokio::select! {
        _ = sidecar.serve_terms(&defragmentations, stop) => Ok(()),
        never = sidecar.keep_looking() => never,
        never = sidecar.keep_reporting(owner.as_ref()) => never,
    }
}

impl View {
    fn leads(&self) -> bool {
        self.status.leader == self.status.header.member_id
    }

    fn member(&self, id: u64) -> Option<&Member> {
        self.members.iter().find(|member| member.id == id)
    }
}

impl Sidecar {
    async fn look(&self) -> anyhow::Result<View> {
        let etcd = self.flags.connection.first()?;
        let status = etcd.status().await?;
        ensure!(status.leader != 0, "etcd knows no leader");
        Ok(View { members: if status.is_learner { Vec::new() } else { etcd.members().await? }, status })
    }

    async fn keep_looking<Never>(&self) -> Never {
        loop {
            let view = self.look().await.inspect_err(|error| tracing::debug!("{error:#}"));
            self.view.send_replace(view.ok());
            tokio::time::sleep(self.flags.reelection_period.max(SHORTEST_PERIOD)).await;
        }
    }

    /// Returns after `stop`, once the last changes are stored or cannot be.
    async fn serve_terms(&self, defragmentations: &Histograms, stop: &CancellationToken) -> Option<()> {
        let (mut view, leads) =
            (self.view.subscribe(), |view: &Option<View>| view.as_ref().is_some_and(View::leads));
        loop {
            drop(stop.run_until_cancelled(view.wait_for(leads)).await.filter(|_| !stop.is_cancelled())?);
            tracing::info!("this member leads");
            let term = stop.child_token();
            self.term.send_replace(term.clone());
            let last = async {
                tokio::select! {
                    _ = view.wait_for(|view| !leads(view)) => tracing::info!("this member no longer leads"),
                    () = stop.cancelled() => {}
                    never = self.flags.defragmentation.keep_up(&self.flags.connection, defragmentations) => never,
                }
                term.cancel();
            };
            let back_up = async {
                let Some(snapshotter) = &self.snapshotter else { return };
                let _held = lock_backups(&self.scratch).inspect_err(|error| tracing::warn!("{error:#}"));
                snapshotter.run(&term, stop).await.unwrap_or_else(|error| tracing::warn!("{error:#}"));
            };
            tokio::join!(last, back_up);
        }
    }

    fn leads(&self) -> bool {
        !self.term.borrow().is_cancelled()
    }

    /// Gives up as soon as this member no longer leads, so that no request outlives a term or waits for the next.
    async fn within_term<T>(&self, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        let term = self.term.borrow().clone();
        term.run_until_cancelled(work).await.context("this member does not lead")?
    }
}
