//! The first process of an etcd's container: it makes sure of the data, and then runs etcd.
//!
//! A member with sound data needs nobody's leave to start. One without founds a cluster only under a
//! [`hub_core::etcd::Charter`], and otherwise joins one or waits.

mod founding;
mod joining;
mod seat;
mod volume;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use axum::Router;
use axum::routing::any;
use clap::Args;
use http::StatusCode;
use hub_core::etcd::Origin;
use hub_core::{Backoff, Histograms, Meter};
use serde_json::Value;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use crate::etcd::Connection;
use crate::metrics::{self, timed};
use crate::notes::Notes;
use crate::owner::OwnerFlags;
use crate::scratch::Scratch;
use crate::server::{self, Damage, Programs, Server};
use crate::store::{OptionalSettings, Store};
use crate::web::Web;
use joining::Standing;
use seat::{Entry, Seat};
pub use volume::revision_on_disk;
use volume::{Data, Volume};

/// How often in a row etcd has to blame its data before that is believed.
const STRIKES: u32 = 3;
const REPLAY_DEADLINE: Duration = Duration::from_secs(600);
const GLANCE: Duration = Duration::from_secs(3);
const TIDYING_PERIOD: Duration = Duration::from_secs(3600);

#[derive(Args)]
pub struct Flags {
    /// The template that all members share
    #[arg(long, default_value = "/var/etcd/config/etcd.conf.yaml", value_name = "FILE")]
    config: PathBuf,
    /// This member. Without it, the template's only one
    #[arg(long, value_name = "NAME")]
    member_name: Option<String>,
    /// Data from a lower incarnation is from before the last restore, and is set aside
    #[arg(long, default_value_t = 0, value_name = "NUMBER")]
    incarnation: i64,
    /// Where to ask to join, after the template's other members
    #[arg(long, value_delimiter = ',', value_name = "URLS")]
    join_endpoints: Vec<String>,
    /// Where to serve /readyz
    #[arg(long, default_value_t = 9095, value_name = "PORT")]
    server_port: u16,
    #[command(flatten)]
    web: Web,
    #[command(flatten)]
    owner: OwnerFlags,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    programs: Programs,
}

struct Supervisor {
    flags: Flags,
    store: Option<Store>,
    scratch: Scratch,
    /// Whether etcd runs as a voter, at its proper addresses.
    is_settled: AtomicBool,
    rejects_data: AtomicBool,
    meter: Meter,
    validations: Histograms,
    restorations: Histograms,
}

pub async fn run(
    flags: Flags,
    store: OptionalSettings,
    scratch: Scratch,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    let help = flags.programs.etcd()?.arg("--help").output().await.context("cannot run etcd")?;
    let help = String::from_utf8_lossy(&[help.stdout, help.stderr].concat()).into_owned();
    let meter = Meter::default();
    let supervisor = Arc::new(Supervisor {
        store: store.given().map(Store::unchecked).transpose()?,
        validations: meter.histograms(&metrics::VALIDATIONS)?,
        restorations: meter.histograms(&metrics::RESTORATIONS)?,
        is_settled: AtomicBool::new(false),
        rejects_data: AtomicBool::new(false),
        flags,
        scratch,
        meter,
    });
    let probed = supervisor.clone();
    let routes = Router::new().route("/readyz", any(async move || probed.readiness().await));
    supervisor.flags.web.serve(supervisor.flags.server_port, routes).await?;
    supervisor.keep_running(&help, stop).await
}

impl Supervisor {
    async fn keep_running(&self, help: &str, stop: &CancellationToken) -> anyhow::Result<()> {
        let mut strikes = 0;
        while let Some((seat, volume, entry)) =
            stop.run_until_cancelled(self.keep_preparing(&mut strikes)).await
        {
            let config = seat.config(&entry, self.flags.web.bind_address);
            let mut server = Server::start(self.flags.programs.etcd()?.args(seat::flags(&config, help)))?;
            self.rejects_data.store(false, Ordering::Relaxed);
            self.note(None, Some(config));
            let ended = tokio::select! {
                failure = server.failure() => Err(failure),
                standing = self.attend(&seat, &volume) => Ok(standing == Standing::Stranger),
                () = stop.cancelled() => Ok(false),
            };
            if self.is_settled.swap(false, Ordering::Relaxed) {
                strikes = 0;
            }
            server.stop().await?;
            match ended {
                Ok(is_stranger) => strikes = if is_stranger { STRIKES } else { 0 },
                Err(failure) if failure.is::<Damage>() => {
                    tracing::warn!("{failure}");
                    strikes += 1;
                }
                // The kubelet starts the container again, and shows that it had to.
                Err(failure) => {
                    volume.tidy(is_disk_full(&failure, &self.scratch));
                    self.note(Some(failure.to_string()), None);
                    return Err(failure);
                }
            }
        }
        Ok(())
    }

    /// Returns only if etcd has to be started again.
    async fn attend(&self, seat: &Seat, volume: &Volume) -> Standing {
        let standing = self.settle(seat).await;
        if standing != Standing::Voter {
            return standing;
        }
        self.is_settled.store(true, Ordering::Relaxed);
        tracing::info!(member = seat.name, "ready");
        loop {
            block_in_place(|| volume.tidy(false));
            tokio::time::sleep(TIDYING_PERIOD).await;
        }
    }

    async fn keep_preparing(&self, strikes: &mut u32) -> (Seat, Volume, Entry) {
        let (mut backoff, mut told) =
            (Backoff::new(Duration::from_millis(250), Duration::from_secs(2)), String::new());
        self.note(None, None);
        loop {
            let began = Instant::now();
            let error = match self.prepare(*strikes >= STRIKES).await {
                Ok(prepared) => {
                    *strikes %= STRIKES;
                    return prepared;
                }
                Err(error) => error,
            };
            *strikes += u32::from(error.is::<Damage>());
            if std::mem::replace(&mut told, error.to_string()) != told {
                tracing::warn!("etcd is not started yet: {error:#}");
                self.note(Some(told.clone()), None);
            }
            // An attempt can read every backup.
            tokio::time::sleep(backoff.next_delay().max(began.elapsed())).await;
        }
    }

    async fn prepare(&self, is_condemned: bool) -> anyhow::Result<(Seat, Volume, Entry)> {
        let seat = Seat::read(&self.flags.config, self.flags.member_name.as_deref())?;
        let volume = Volume::claim(seat.template.data_dir.as_ref(), &self.flags.owner.namespace)?;
        let data = timed(&self.validations, &[], async { block_in_place(|| volume.inspect()) }).await?;
        let (own, lack) = match data {
            Data::Missing => (None, "there is no data".to_owned()),
            Data::Damaged(how) => (None, how),
            Data::Sound(_) if is_condemned => (None, "etcd or its cluster rejects the data".to_owned()),
            Data::Sound(own) if volume.incarnation()? < self.flags.incarnation => {
                (own, "the data is from before the last restore".to_owned())
            }
            Data::Sound(own) if self.trails_backups(&seat, &volume, own).await? => {
                (None, "the data is older than the backups".to_owned())
            }
            Data::Sound(_) => return Ok((seat, volume, Entry::Resuming)),
        };
        self.rejects_data.store(true, Ordering::Relaxed);
        let entry = match self.origin(&seat).await? {
            Some(origin) => self.found(&seat, &volume, &origin, own).await,
            None => self.join(&seat, &volume).await,
        };
        let entry = entry.map_err(|error| {
            block_in_place(|| volume.tidy(is_disk_full(&error, &self.scratch)));
            let summary = format!("{lack}, and {error}");
            error.context(summary)
        })?;
        tracing::info!("the data directory is new, since {lack}");
        Ok((seat, volume, entry))
    }

    /// Some if this member may found a cluster.
    async fn origin(&self, seat: &Seat) -> anyhow::Result<Option<Origin>> {
        let Some(owner) = self.flags.owner.connect().await? else {
            return Ok(seat.is_alone().then_some(Origin::Any));
        };
        let charter = owner.charter().await?;
        let own = charter
            .filter(|charter| charter.member == seat.name && charter.incarnation == self.flags.incarnation);
        Ok(own.map(|charter| charter.origin))
    }

    /// Only a lone member has nobody to catch up from.
    async fn trails_backups(&self, seat: &Seat, volume: &Volume, own: Option<i64>) -> anyhow::Result<bool> {
        if self.store.is_none() {
            return Ok(false);
        }
        // One that is about to be joined has the others in its template already. Without an answer, it starts.
        if !seat.is_alone()
            && !matches!(tokio::time::timeout(GLANCE, self.origin(seat)).await, Ok(Ok(Some(_))))
        {
            return Ok(false);
        }
        let Some(stored) = self.newest_backup().await?.filter(|stored| own < Some(*stored)) else {
            return Ok(false);
        };
        tracing::info!(
            database = own,
            stored,
            "replaying the log in private, since the database trails the backups"
        );
        let flags = [
            format!("--name={}", seat.name),
            format!("--quota-backend-bytes={}", seat.template.quota_backend_bytes),
        ];
        let replay = server::privately(
            &self.flags.programs,
            &volume.data_dir,
            &flags,
            &self.scratch,
            async |_, header| Ok(header.revision < stored),
        );
        tokio::time::timeout(REPLAY_DEADLINE, replay)
            .await
            .context("etcd did not get through its log in time")?
    }

    async fn readiness(&self) -> (StatusCode, String) {
        let read = async {
            anyhow::ensure!(self.is_settled.load(Ordering::Relaxed), "etcd is not a voter yet");
            self.flags.connection.open().await
        };
        match read.await {
            Ok(_) => (StatusCode::OK, "ok\n".to_owned()),
            Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}\n")),
        }
    }

    fn note(&self, trouble: Option<String>, config: Option<Value>) {
        let rejects_data = self.rejects_data.load(Ordering::Relaxed);
        Notes { trouble, config, rejects_data, metrics: self.meter.render(true).unwrap_or_default() }
            .write(&self.scratch);
    }
}

/// Only the volume's. The folder for temporary files is on another disk.
fn is_disk_full(error: &anyhow::Error, scratch: &Scratch) -> bool {
    let text = format!("{error:#}");
    text.to_lowercase().contains(server::DISK_FULL)
        && !text.contains("temporary file")
        && !text.contains(&format!("cannot write {}", scratch.0.display()))
}
