//! Leader election on a Lease. Every span of time is measured on this process's monotonic clock.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::api::coordination::v1::LeaseSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use parking_lot::RwLock;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::installation::{PART_OF_LABEL, PROJECT, VERSION_ANNOTATION};
use crate::{Collection, Key, Meta, Result, VERSION};

/// How long a standby waits after the last renewal that it saw.
const LEASE_SECONDS: i32 = 15;
/// How long a leader writes after it began its last good renewal. The rest of the lease is the margin.
const WRITE_WINDOW: Duration = Duration::from_secs(10);
const RENEW_PERIOD: Duration = Duration::from_secs(2);
const STANDBY_PERIOD: Duration = Duration::from_secs(1);
const ATTEMPT_DEADLINE: Duration = Duration::from_secs(4);

/// Says whether this process may write. It closes by itself, so it also holds for a process that was paused.
#[derive(Clone)]
pub(crate) enum Fence {
    Open,
    During(Arc<RwLock<Range<Instant>>>),
}

impl Fence {
    pub fn is_open(&self) -> bool {
        match self {
            Self::Open => true,
            Self::During(term) => Instant::now() < term.read().end,
        }
    }

    pub fn opened_at(&self) -> Option<Instant> {
        match self {
            Self::Open => None,
            Self::During(term) => Some(term.read().start),
        }
    }
}

pub(super) struct Election {
    leases: Collection,
    key: Key,
    identity: String,
    /// The latest unbroken time in which this process may write.
    term: Arc<RwLock<Range<Instant>>>,
    /// The version of another holder's Lease, and when it was first seen.
    rival: Option<(Box<str>, Instant)>,
    /// The Lease as our last attempt wrote it, if that succeeded.
    renewed: Option<Meta>,
}

impl Election {
    /// `leases` must come from a client that is neither fenced nor rate limited.
    pub fn new(leases: Collection, key: Key, identity: Option<String>) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "host".to_owned());
        let identity = identity.unwrap_or_else(|| format!("{host}_{:016x}", fastrand::u64(..)));
        let now = Instant::now();
        Self { leases, key, identity, term: Arc::new(RwLock::new(now..now)), rival: None, renewed: None }
    }

    pub fn fence(&self) -> Fence {
        Fence::During(self.term.clone())
    }

    /// Waits until this process leads.
    pub async fn win(&mut self) {
        tracing::info!(lease = %self.key, "waiting for leadership");
        while self.attempt(true).await != Some(true) {
            tokio::time::sleep(STANDBY_PERIOD).await;
        }
        tracing::info!(identity = self.identity, "leading");
    }

    /// Renews the Lease, and returns once another process has had it.
    ///
    /// An outage of the API server only closes the fence. If the Lease is still ours afterwards, nobody else has
    /// written, and going on with warm caches is quicker than a restart with a kubelet's backoff.
    pub async fn hold(&mut self, tell_may_write: impl Fn(bool)) {
        loop {
            tokio::time::sleep(RENEW_PERIOD).await;
            let may_acquire = self.fence().is_open();
            if self.attempt(may_acquire).await == Some(false) {
                self.term.write().end = Instant::now();
                return;
            }
            tell_may_write(self.fence().is_open());
        }
    }

    /// Stops writing and frees the Lease, so that a standby need not wait for it to lapse.
    pub async fn resign(&mut self) {
        self.term.write().end = Instant::now();
        let release = async {
            let Some(lease) = self.leases.get(&self.key).await? else { return Ok(()) };
            let (spec, _) = lease.spec_and_status::<LeaseSpec, IgnoredAny>()?;
            if spec.holder_identity.as_ref() == Some(&self.identity) {
                self.leases.merge(&lease.to_meta(), json!({"spec": {"holderIdentity": null}})).await?;
            }
            Result::<()>::Ok(())
        };
        if !matches!(tokio::time::timeout(ATTEMPT_DEADLINE, release).await, Ok(Ok(()))) {
            tracing::warn!("the leader Lease could not be released, and will lapse");
        }
    }

    /// Whether we hold the Lease now, or None if that could not be learnt.
    async fn attempt(&mut self, may_acquire: bool) -> Option<bool> {
        let began = Instant::now();
        match tokio::time::timeout(ATTEMPT_DEADLINE, self.claim(may_acquire)).await {
            Ok(Ok(held)) => {
                if held {
                    let (mut term, now) = (self.term.write(), Instant::now());
                    *term = if now < term.end { term.start } else { now }..began + WRITE_WINDOW;
                }
                return Some(held);
            }
            Ok(Err(error)) if error.is_race() => return None,
            Ok(Err(error)) => tracing::warn!(lease = %self.key, %error, "leader election failed"),
            Err(_) => tracing::warn!(lease = %self.key, "leader election timed out"),
        }
        // The holder may have had no way to renew either.
        self.rival = None;
        None
    }

    async fn claim(&mut self, may_acquire: bool) -> Result<bool> {
        let now = MicroTime(Timestamp::now());
        let mut ours = LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(LEASE_SECONDS),
            renew_time: Some(now.clone()),
            ..LeaseSpec::default()
        };
        let metadata = json!({"name": self.key.name, "labels": {PART_OF_LABEL: PROJECT}, "annotations": {VERSION_ANNOTATION: VERSION}});
        // This write is refused if anyone has changed the Lease, so only then is there a need to read it.
        if let Some(renewed) = self.renewed.take()
            && self.write(&renewed, &metadata, &ours).await.is_ok()
        {
            return Ok(true);
        }
        let Some(lease) = self.leases.get(&self.key).await? else {
            if !may_acquire {
                return Ok(false);
            }
            let lease = json!({"metadata": metadata, "spec": LeaseSpec { acquire_time: Some(now), ..ours }});
            return self.leases.create(self.key.namespace.as_deref(), &lease).await.map(|_| true);
        };
        let (seen, (theirs, _)) = (lease.to_meta(), lease.spec_and_status::<LeaseSpec, IgnoredAny>()?);
        let holder = theirs.holder_identity.unwrap_or_default();
        if holder != self.identity {
            if !may_acquire || !holder.is_empty() && !self.has_lapsed(&seen.resource_version, Instant::now())
            {
                return Ok(false);
            }
            ours.acquire_time = Some(now);
            ours.lease_transitions = Some(theirs.lease_transitions.unwrap_or_default().saturating_add(1));
        }
        self.write(&seen, &metadata, &ours).await.map(|()| true)
    }

    async fn write(&mut self, seen: &Meta, metadata: &Value, spec: &LeaseSpec) -> Result<()> {
        let lease = self.leases.merge(seen, json!({"metadata": metadata, "spec": spec})).await?;
        self.renewed = Some(lease.to_meta());
        Ok(())
    }

    fn has_lapsed(&mut self, version: &str, now: Instant) -> bool {
        let since = self.rival.take().filter(|(seen, _)| &**seen == version).map_or(now, |(_, since)| since);
        self.rival = Some((version.into(), since));
        now - since >= Duration::from_secs(LEASE_SECONDS.unsigned_abs().into())
    }
}
