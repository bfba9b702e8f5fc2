//! Keeps a hub that was restored from a backup from taking the member back with it.
//!
//! Nothing new is applied and nothing is deleted without a live look at the hub's epoch, and at whether any work is
//! behind its record.

mod history;
mod report;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use hub_core::api::placement::PARENT_LABEL;
use hub_core::api::work::NAMESPACE_LABEL;
use hub_core::{Cache, Cached, Error, Key, Meta, Queue, Result, Timestamp};
use parking_lot::Mutex;

use super::ledger::StoredRecord;
use super::{Applier, StoredWork};
use crate::memo::Memo;
use crate::report::OwnCluster;
use history::Sighting;
pub use history::{History, Mark, Stamps};
pub use report::start;

/// The agent's side of a recovery.
pub struct Lookout {
    pub own: Cache<OwnCluster>,
    pub memo: Memo,
    /// That of the works.
    pub works: Queue,
    /// That of the report.
    pub reports: Queue,
    /// The works that may be behind their records: each that has changed, or whose record has, since it was not.
    pub suspects: Arc<Mutex<HashSet<Key>>>,
    /// The memo's value, once it has been read.
    pub known: Mutex<Option<Arc<History>>>,
    /// Held while the history is decided and stored. A hub that hangs must not hold up those who only read it.
    pub turn: tokio::sync::Mutex<()>,
}

/// What a work is accepted by: its placement, or else its own name.
pub fn placement_of(labels: Option<&BTreeMap<String, String>>, work: &str) -> String {
    match [NAMESPACE_LABEL, PARENT_LABEL].map(|label| labels?.get(label)) {
        [Some(namespace), Some(name)] => format!("{namespace}/{name}"),
        [None, Some(name)] => name.clone(),
        [_, None] => work.to_owned(),
    }
}

fn mark(history: &History, meta: &Meta, work: &StoredWork) -> Mark {
    Mark {
        era: history.era.clone(),
        digest: history.digest(&work.content),
        uid: meta.uid.to_string(),
        generation: meta.generation,
        version: meta.resource_version.parse().ok(),
        created: work.created,
    }
}

fn no_epoch() -> Error {
    Error::NotYet("the hub does not show this cluster, so its epoch is not known".to_owned())
}

fn random_name(length: usize) -> Result<String> {
    Ok(hub_core::hash::random()?.chars().take(length).collect())
}

impl Applier {
    /// The mark under which the work may be carried out. None while it is held.
    pub(super) async fn admit(&self, meta: &Meta, work: &StoredWork) -> Result<Option<Mark>> {
        let applied = self.applied(&meta.key);
        // Keeping up what is applied needs no hub.
        if let (Some(history), Some(applied)) = (self.history().await?, &applied)
            && !meta.deleting
            && (Mark { version: applied.version, ..mark(&history, meta, work) }) == *applied
        {
            return Ok(Some(applied.clone()));
        }
        // A cache shows a change a moment before its listeners hear of it.
        self.lookout.suspects.lock().insert(meta.key.clone());
        let history = match self.look_out().await? {
            Some(history) => history,
            // A cluster that is leaving cannot read its epoch, and still has works to let go of.
            None if meta.deleting => self.history().await?.unwrap_or_default(),
            None if work.orphans_everything() => return Ok(None),
            None => return Err(no_epoch()),
        };
        let fresh = mark(&history, meta, work);
        // The cache may still have what the hub had before it was restored.
        if applied.as_ref().is_some_and(|applied| applied.era != fresh.era || fresh.is_behind(applied)) {
            let live = self.live_mark(&history, &meta.key).await?;
            if live.is_none_or(|live| Mark { version: fresh.version, ..live } != fresh) {
                return Err(Error::NotYet(format!("the work {} has changed", meta.key)));
            }
        }
        let is_in_step = !meta.deleting && applied.is_some_and(|applied| applied.digest == fresh.digest);
        Ok((is_in_step || !history.holds(&work.placement)).then_some(fresh))
    }

    /// Whether the objects of a work that has vanished have to stay.
    pub(super) async fn holds_orphan(&self, record: &StoredRecord) -> Result<bool> {
        Ok(self.look_out().await?.ok_or_else(no_epoch)?.holds(&record.placement))
    }

    /// Whether nobody can accept anything any more.
    pub(super) async fn is_leaving(&self) -> Result<bool> {
        Ok(self.live_stamps().await?.is_none_or(|stamps| stamps.cluster_uid.is_empty()))
    }

    /// None if the cluster is gone, or the agent may not read it.
    async fn live_stamps(&self) -> Result<Option<Stamps>> {
        match self.lookout.own.refresh(&Key::named(&self.cluster)).await {
            Err(error) if error.is_forbidden() => Ok(None),
            live => live?.map(|live| Ok(live.record()?.stamps.clone())).transpose(),
        }
    }

    /// So that joining again is not taken for a restore.
    async fn note_departure(&self) -> Result<()> {
        let _turn = self.lookout.turn.lock().await;
        let Some(known) = self.history().await? else { return Ok(()) };
        self.remember(Some(&known), History { cluster_uid: String::new(), ..History::clone(&known) })
            .await
            .map(drop)
    }

    fn applied(&self, work: &Key) -> Option<Mark> {
        self.ledger.find(work)?.record().ok()?.mark.clone()
    }

    async fn live_mark(&self, history: &History, work: &Key) -> Result<Option<Mark>> {
        let Some(live) = self.works.refresh(work).await? else { return Ok(None) };
        Ok(Some(mark(history, &live.meta, live.record()?)))
    }

    async fn history(&self) -> Result<Option<Arc<History>>> {
        if let Some(known) = self.lookout.known.lock().clone() {
            return Ok(Some(known));
        }
        let Some(stored) = self.lookout.memo.read().await? else { return Ok(None) };
        Ok(Some(self.lookout.known.lock().get_or_insert_with(|| Arc::new(stored)).clone()))
    }

    /// Brings the history up to date with the hub as it is now. None if that does not show the cluster.
    async fn look_out(&self) -> Result<Option<Arc<History>>> {
        let _turn = self.lookout.turn.lock().await;
        let known = self.history().await?;
        let Some(stamps) = self.live_stamps().await? else { return Ok(None) };
        let rewound = match &known {
            Some(history) => self.rewound(history).await?,
            None => None,
        };
        // A hub that is new to the agent may be its old one, restored at another address.
        let counts = |record: &Arc<Cached<StoredRecord>>| {
            record.record().is_ok_and(|record| {
                self.ledger.work_of(record).is_some() || (known.is_none() && self.ledger.is_ours(record))
            })
        };
        let seen = Sighting {
            stamps: &stamps,
            rewound: rewound.as_ref().map(|work| &*work.name),
            has_records: self.ledger.records.all().iter().any(counts),
            fresh: &random_name(12)?,
            now: Timestamp::now(),
        };
        let next = match &known {
            Some(history) => history.after(&seen),
            None => History::first(&seen, random_name(32)?).after(&seen),
        };
        self.remember(known.as_deref(), next).await.map(Some)
    }

    async fn rewound(&self, history: &History) -> Result<Option<Key>> {
        let mut behind = Vec::new();
        // Under the lock, so that a change meanwhile makes its work a suspect again.
        self.lookout.suspects.lock().retain(|key| {
            let Some(applied) = self.applied_if_ahead(history, key) else { return false };
            behind.push((key.clone(), applied));
            true
        });
        for (key, applied) in behind {
            // A cache that is out of date looks just the same.
            if self.live_mark(history, &key).await?.is_some_and(|live| live.is_behind(&applied)) {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    /// The mark in a work's record, if the cached work is behind it.
    fn applied_if_ahead(&self, history: &History, work: &Key) -> Option<Mark> {
        let (cached, applied) = (self.works.get(work)?, self.applied(work)?);
        mark(history, &cached.meta, cached.record().ok()?).is_behind(&applied).then_some(applied)
    }

    /// The caller has the turn.
    async fn remember(&self, known: Option<&History>, next: History) -> Result<Arc<History>> {
        let next = Arc::new(next);
        if known == Some(&next) {
            return Ok(next);
        }
        self.lookout.memo.write(&*next).await?;
        *self.lookout.known.lock() = Some(next.clone());
        match (known.and_then(|known| known.recovery.as_ref()), &next.recovery) {
            (None, None) => return Ok(next),
            (Some(_), None) => tracing::info!("the recovery is over"),
            (old, Some(new)) if old != Some(new) => {
                tracing::warn!(
                    cause = new.cause,
                    "the hub was restored, so its works are held: run `hubctl recover` there"
                );
            }
            _ => {}
        }
        let records = self.ledger.records.all();
        let recorded = records.iter().filter_map(|record| self.ledger.work_of(record.record().ok()?));
        recorded.for_each(|work| self.lookout.works.add_afresh(Key::within(&self.cluster, work)));
        self.works.all().iter().for_each(|work| self.lookout.works.add_afresh(work.meta.key.clone()));
        self.lookout.reports.add_afresh(Key::named(&self.cluster));
        Ok(next)
    }
}
