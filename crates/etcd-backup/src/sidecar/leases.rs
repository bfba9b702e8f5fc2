//! What the sidecar writes to the Etcd's Leases, and the requests that it finds there.

use std::collections::HashMap;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use hub_core::etcd::lease::{
    Answer, Identity, Outcome, PEER_TLS_ANNOTATION, Report, Request, STRANDED_ANNOTATION, TROUBLE_ANNOTATION,
};
use hub_core::etcd::{delta_lease, full_lease};
use hub_core::{Cache, Key, Meta, Scope, Timestamp, conditions};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::{SHORTEST_PERIOD, Sidecar, View};
use crate::notes::Notes;
use crate::owner::{Owner, advance, advance_full};
use crate::snapshotter::{Ledger, Snapshotter};
use crate::supervisor::revision_on_disk;

const RETRY: Duration = Duration::from_secs(5);
const SNAPSHOT_ATTEMPTS: usize = 3;

impl Sidecar {
    pub(super) async fn keep_reporting<Never>(&self, owner: Option<&Owner>) -> Never {
        let Some(owner) = owner else { return pending().await };
        let of_backups = async {
            let Some(snapshotter) = &self.snapshotter else { return pending().await };
            tokio::select! {
                never = keep_posting(owner, snapshotter) => never,
                never = self.keep_answering(owner, snapshotter) => never,
            }
        };
        tokio::select! {
            never = self.keep_beating(owner) => never,
            never = of_backups => never,
        }
    }

    async fn keep_beating<Never>(&self, owner: &Owner) -> Never {
        let Some(key) = self.flags.member_name.as_ref().map(|name| owner.key.sibling(name)) else {
            return pending().await;
        };
        let mut written: Option<(Meta, Value)> = None;
        loop {
            let patch = self.look().await.map_or_else(|_| self.distress(), |view| heartbeat(&view));
            if written.as_ref().is_none_or(|(_, last)| *last != patch) {
                let sent = send(owner, &key, written.take().map(|(meta, _)| meta), patch.clone()).await;
                let sent =
                    sent.inspect_err(|error| tracing::warn!("cannot update the Lease {key}: {error:#}"));
                written = sent.ok().map(|meta| (meta, patch));
            }
            tokio::time::sleep(self.flags.k8s_heartbeat_duration.max(SHORTEST_PERIOD)).await;
        }
    }

    /// The Lease is not renewed, but tells what a recovery and a person need to know.
    fn distress(&self) -> Value {
        let Notes { trouble, rejects_data, .. } = Notes::read(&self.scratch).unwrap_or_default();
        let revision = revision_on_disk(&self.flags.data_dir)
            .filter(|_| !rejects_data)
            .map(|revision| revision.to_string());
        let trouble = trouble.map(conditions::shorten);
        json!({"metadata": {"annotations": {TROUBLE_ANNOTATION: trouble, STRANDED_ANNOTATION: revision}}})
    }

    async fn keep_answering<Never>(&self, owner: &Owner, snapshotter: &Snapshotter) -> Never {
        let (key, changed) = (full_lease(&owner.key), Arc::new(Notify::new()));
        let scope =
            Scope { namespace: key.namespace.as_deref().map(str::to_owned), ..Scope::name(&key.name) };
        let (lease, tell) = (Cache::<Report>::new(owner.leases(), scope), changed.clone());
        lease.on_change(move |_| tell.notify_one());
        tokio::spawn(lease.clone().run());
        // By asker. Or a new full would be taken each time that the answer cannot be written.
        let mut given = HashMap::new();
        loop {
            let _ = tokio::time::timeout(RETRY, changed.notified()).await;
            if let Err(error) = self.answer_requests(&lease, &key, snapshotter, &mut given).await {
                tracing::warn!("a request for a snapshot is not answered yet: {error:#}");
            }
        }
    }

    async fn answer_requests(
        &self,
        lease: &Cache<Report>,
        key: &Key,
        snapshotter: &Snapshotter,
        given: &mut HashMap<String, Answer>,
    ) -> anyhow::Result<()> {
        let Some(seen) = lease.get(key).filter(|_| self.leads()) else { return Ok(()) };
        for (asker, request) in
            seen.record()?.open_requests().filter(|(_, request)| !request.has_lapsed(Timestamp::now()))
        {
            let answer = match given.get(asker).filter(|earlier| earlier.id == request.id) {
                Some(earlier) => earlier.clone(),
                // If the term ends first, the next leader answers.
                None => self.within_term(async { Ok(carry_out(snapshotter, request).await) }).await?,
            };
            given.insert(asker.to_owned(), answer.clone());
            lease.learn(&lease.live().merge_any_version(&seen.meta, answer.patch(asker)).await?);
        }
        Ok(())
    }
}

async fn carry_out(snapshotter: &Snapshotter, request: Request) -> Answer {
    let mut outcome = Outcome::Failed(String::new());
    for _ in 0..SNAPSHOT_ATTEMPTS {
        match snapshotter.once(request.is_final).await {
            Ok(stored) => return Answer { id: request.id, outcome: Outcome::Stored(stored.file) },
            Err(error) => {
                tracing::warn!("a snapshot that was asked for has failed: {error:#}");
                outcome = Outcome::Failed(error.to_string());
            }
        }
    }
    Answer { id: request.id, outcome }
}

async fn send(owner: &Owner, key: &Key, known: Option<Meta>, patch: Value) -> anyhow::Result<Meta> {
    let meta = match known {
        Some(meta) => meta,
        None => owner.leases().get(key).await?.context("it does not exist")?.to_meta(),
    };
    Ok(owner.leases().merge_any_version(&meta, patch).await?.to_meta())
}

fn heartbeat(view: &View) -> Value {
    let header = view.status.header;
    let identity =
        Identity { member: header.member_id, cluster: Some(header.cluster_id), leads: view.leads() };
    let mut annotations = json!({TROUBLE_ANNOTATION: null, STRANDED_ANNOTATION: null});
    if let Some(own) = view.member(header.member_id) {
        annotations[PEER_TLS_ANNOTATION] =
            json!(own.peer_urls.iter().all(|url| url.starts_with("https:")).to_string());
    }
    let spec = json!({"holderIdentity": identity.to_string(), "renewTime": MicroTime(Timestamp::now())});
    json!({"metadata": {"annotations": annotations}, "spec": spec})
}

/// Brings the two snapshot Leases up to the ledger, and tries again until they are.
async fn keep_posting<Never>(owner: &Owner, snapshotter: &Snapshotter) -> Never {
    let (mut ledger, mut posted) = (snapshotter.ledger.subscribe(), Ledger::default());
    loop {
        let now = ledger.borrow_and_update().clone();
        match post(owner, &posted, &now).await {
            Ok(()) => {
                posted = now;
                // The sender lives as long as the snapshotter.
                let _ = ledger.changed().await;
            }
            Err(error) => {
                tracing::warn!("{error:#}");
                tokio::time::sleep(RETRY).await;
            }
        }
    }
}

/// The full comes first, or the revisions between the two would pass for deltas to compact.
async fn post(owner: &Owner, posted: &Ledger, now: &Ledger) -> anyhow::Result<()> {
    let of_full = |ledger: &Ledger| ledger.full.as_ref().map(|full| (full.name.last, full.name.created));
    if let Some((revision, taken)) = of_full(now).filter(|full| Some(*full) != of_full(posted)) {
        owner.edit_lease(&full_lease(&owner.key), |seen| advance_full(seen, revision, taken)).await?;
    }
    let of_delta = |ledger: &Ledger| {
        (
            ledger.delta.as_ref().map_or(0, |delta| delta.name.last),
            ledger.complete_at,
            ledger.trouble().cloned(),
        )
    };
    if of_delta(now) == of_delta(posted) {
        return Ok(());
    }
    let (revision, complete_at, trouble) = of_delta(now);
    let patch = |seen: &Report| {
        let mut patch = advance(seen, revision, complete_at);
        patch["metadata"]["annotations"][TROUBLE_ANNOTATION] =
            json!(trouble.clone().map(conditions::shorten));
        patch
    };
    owner.edit_lease(&delta_lease(&owner.key), patch).await
}
