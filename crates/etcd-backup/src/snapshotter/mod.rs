//! Takes fulls and deltas of a running etcd, and tidies up.

mod chores;
mod deltas;
mod ledger;
mod resume;
mod settings;

use std::fs::File;
use std::io;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use hub_core::{Backoff, Counters, Histograms, Meter, Timestamp};
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, watch};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use crate::chain;
use crate::etcd::{Connection, Etcd, Header};
use crate::files::buffered;
use crate::format::{Codec, Kind, Name};
use crate::metrics::{self, timed};
use crate::payload::{self, Full};
use crate::scratch::Scratch;
use crate::store::{Store, Stored};
pub use ledger::Ledger;
use resume::Likeness;
pub use settings::Settings;

const RETRY: Backoff = Backoff::new(Duration::from_secs(1), LONGEST_RETRY);
const LONGEST_RETRY: Duration = Duration::from_secs(128);
/// How long a stop waits for backups that are not running to get going.
const LAST_ATTEMPT: Duration = Duration::from_secs(10);
/// How many deltas wait on disk for the store, before the watch has to.
const OUTBOX: usize = 64;

/// With its hash, and not yet compressed.
type Payload = (Name, File);

/// What waits for the store.
enum Parcel {
    Object(Payload),
    /// The objects before it have every change that had come by this time.
    Mark(Timestamp),
}

pub struct Snapshotter {
    pub store: Store,
    pub ledger: watch::Sender<Ledger>,
    /// A revision that someone wants stored without waiting for the period.
    wanted: watch::Sender<i64>,
    /// One full at a time, since each takes the database's size on disk.
    turn: tokio::sync::Mutex<()>,
    uploads: Histograms,
    collected: Counters,
    failures: Counters,
    connection: Connection,
    scratch: Scratch,
    settings: Settings,
    /// The cluster and revision of the last full that this process took.
    own_full: Mutex<Option<(u64, i64)>>,
    /// Told once the store has turned out not to be ahead of etcd, as another cluster's would be.
    store_fits: Notify,
}

/// Where deltas carry on from.
struct Start {
    etcd: Etcd,
    revision: i64,
    last_full: Timestamp,
    /// Has to be stored before any of them.
    new_full: Option<Payload>,
}

impl Snapshotter {
    pub fn new(
        store: Store,
        connection: Connection,
        scratch: Scratch,
        settings: Settings,
        meter: &Meter,
    ) -> anyhow::Result<Self> {
        connection.members()?;
        scratch.file()?;
        Ok(Self {
            store,
            connection,
            scratch,
            settings,
            ledger: watch::Sender::default(),
            wanted: watch::Sender::default(),
            turn: tokio::sync::Mutex::default(),
            uploads: meter.histograms(&metrics::UPLOADS)?,
            collected: meter.counters(&metrics::COLLECTED)?,
            failures: meter.counters(&metrics::FAILURES)?,
            own_full: Mutex::default(),
            store_fits: Notify::new(),
        })
    }

    /// Takes one full. A final one is taken only once for a revision.
    pub async fn once(&self, is_final: bool) -> anyhow::Result<Stored> {
        let _turn = self.turn.lock().await;
        let (etcd, header, all) = self.look().await?;
        if let Some(existing) =
            all.last().filter(|last| is_final && last.name.is_final && last.name.last == header.revision)
        {
            return Ok(existing.clone());
        }
        let (name, file) = self.capture(&etcd, header).await?;
        self.upload((Name { is_final, ..name }, file)).await
    }

    /// Has [`Self::run`] store all changes so far, and waits for that. None means that there were none.
    pub async fn flush(&self) -> anyhow::Result<Option<Stored>> {
        ensure!(self.settings.has_deltas(), "deltas are off");
        let before = self.ledger.borrow().revision();
        let revision = self.connection.open().await?.1.revision;
        self.wanted.send_modify(|wanted| *wanted = revision.max(*wanted));
        let mut ledger = self.ledger.subscribe();
        let ledger =
            ledger.wait_for(|ledger| ledger.revision() >= revision || ledger.delta_trouble.is_some()).await?;
        ensure!(ledger.revision() >= revision, "{}", ledger.delta_trouble.as_deref().unwrap_or_default());
        Ok(ledger.delta.clone().filter(|delta| delta.name.last > before))
    }

    async fn upload(&self, (name, file): Payload) -> anyhow::Result<Stored> {
        let upload = payload::upload(&self.store, name, file, &self.scratch);
        let stored = timed(&self.uploads, &[name.kind.word()], upload).await?;
        self.ledger.send_modify(|ledger| ledger.stored(&stored));
        Ok(stored)
    }

    fn complain(&self, about: Kind, what: &str, error: &anyhow::Error) {
        tracing::warn!("{what}: {error:#}");
        self.failures.add(&[], 1);
        self.ledger.send_modify(|ledger| match about {
            Kind::Full => ledger.full_trouble = Some(error.to_string()),
            Kind::Delta => ledger.delta_trouble = Some(error.to_string()),
        });
    }

    /// Goes on until `stop`, through any outage of etcd or of the store. What has been recorded by then is still
    /// stored, until `give_up`. Fails if the last changes are not.
    pub async fn run(&self, stop: &CancellationToken, give_up: &CancellationToken) -> anyhow::Result<()> {
        let keep_backing_up = async {
            let mut backoff = RETRY;
            loop {
                let began = Instant::now();
                match self.back_up(stop, give_up).await {
                    Err(error) if !stop.is_cancelled() => {
                        self.complain(Kind::Delta, "backups have stopped, and are tried again", &error)
                    }
                    ended => return ended.context("the last changes are not stored"),
                }
                if began.elapsed() > LONGEST_RETRY {
                    backoff = RETRY;
                }
                stop.run_until_cancelled(backoff.wait()).await;
            }
        };
        tokio::select! {
            ended = keep_backing_up => ended,
            Some(never) = stop.run_until_cancelled(self.keep_collecting()) => never,
        }
    }

    async fn look(&self) -> anyhow::Result<(Etcd, Header, Vec<Stored>)> {
        let all = self.store.backups().await?;
        let (etcd, header) = self.connection.open().await?;
        if let Some(last) = all.last() {
            // Its backups would sort as old ones: never restored, and the first to be deleted.
            ensure!(
                header.revision >= last.name.last,
                "etcd is at revision {}, and {} has {last}: use another prefix, or restore with --bump-revision",
                header.revision,
                self.store
            );
        }
        self.ledger.send_modify(|ledger| ledger.listed(&all));
        self.store_fits.notify_one();
        Ok((etcd, header, all))
    }

    async fn back_up(&self, stop: &CancellationToken, give_up: &CancellationToken) -> anyhow::Result<()> {
        let too_late = async {
            stop.cancelled().await;
            tokio::time::sleep(LAST_ATTEMPT).await;
        };
        let Start { etcd, revision, last_full, new_full } = tokio::select! {
            start = self.start() => start?,
            () = too_late => bail!("backups did not get going in time"),
        };
        // The watch runs while the full is uploaded, since etcd may drop its history sooner than that takes.
        let (outbox, waiting) = mpsc::channel(OUTBOX);
        let first = new_full.map(Parcel::Object).into_iter().chain([Parcel::Mark(Timestamp::now())]);
        for parcel in first {
            outbox.send(parcel).await?;
        }
        let record = async {
            if !self.settings.has_deltas() {
                stop.cancelled().await;
                drop(outbox);
                return Ok(());
            }
            deltas::record(self, &etcd, revision, outbox, stop).await
        };
        tokio::select! {
            (recorded, sent) = async { tokio::join!(record, self.send(waiting, give_up)) } => sent.and(recorded),
            Some(never) = stop.run_until_cancelled(self.keep_taking_fulls(last_full)) => never,
        }
    }

    /// Stores each in turn. Only `give_up` ends the attempts, since etcd may be gone and these the only copy.
    async fn send(
        &self,
        mut waiting: mpsc::Receiver<Parcel>,
        give_up: &CancellationToken,
    ) -> anyhow::Result<()> {
        while let Some(parcel) = waiting.recv().await {
            let (name, file) = match parcel {
                Parcel::Object(payload) => payload,
                Parcel::Mark(time) => {
                    self.ledger.send_modify(|ledger| {
                        (ledger.complete_at, ledger.delta_trouble) = (Some(time), None)
                    });
                    continue;
                }
            };
            let mut backoff = RETRY;
            while let Err(error) = self.upload((name, file.try_clone()?)).await {
                if give_up.is_cancelled() {
                    return Err(error);
                }
                self.complain(Kind::Delta, "an upload failed, and is tried again", &error);
                give_up.run_until_cancelled(backoff.wait()).await;
            }
        }
        Ok(())
    }

    async fn start(&self) -> anyhow::Result<Start> {
        let (etcd, header, all) = self.look().await?;
        let revision = all.last().map_or(0, |last| last.name.last);
        let likeness = match all.iter().rfind(|stored| !stored.name.is_full() && stored.name.last == revision)
        {
            _ if *self.own_full.lock() == Some((header.cluster_id, revision))
                && header.revision == revision =>
            {
                Likeness::Same
            }
            Some(delta) => resume::compare_end(&self.store, &etcd, delta).await?,
            None => Likeness::Unknown,
        };
        // Its deltas would adjoin those of the other history.
        ensure!(
            likeness != Likeness::Different || header.revision > revision,
            "etcd and {} have different changes as revision {revision}",
            self.store
        );
        let full = all.iter().rfind(|stored| stored.name.is_full()).map(|full| full.name);
        match full.filter(|full| {
            likeness == Likeness::Same && !full.is_final && chain::deltas(&all, full.last, revision).is_ok()
        }) {
            Some(full) => Ok(Start { etcd, revision, last_full: full.created, new_full: None }),
            None => {
                let (name, file) = self.capture(&etcd, header).await?;
                Ok(Start { etcd, revision: name.last, last_full: name.created, new_full: Some((name, file)) })
            }
        }
    }

    /// A checked full, named after the revision that it really has.
    async fn capture(&self, etcd: &Etcd, header: Header) -> anyhow::Result<Payload> {
        let mut spool = self.scratch.writer()?;
        etcd.snapshot(&mut spool, self.settings.snapshot_timeout).await?;
        let (file, created) = (spool.into_file()?, Timestamp::now());
        let check = move || {
            payload::unpack(Codec::Plain, buffered(&file), io::sink())?;
            anyhow::Ok((Full::check(file.try_clone()?)?.history.newest, file))
        };
        let (last, file) =
            spawn_blocking(check).await?.context("the snapshot that etcd sent is not stored")?;
        *self.own_full.lock() = Some((header.cluster_id, last));
        Ok((
            Name { kind: Kind::Full, start: 0, last, created, codec: self.settings.codec(), is_final: false },
            file,
        ))
    }
}
