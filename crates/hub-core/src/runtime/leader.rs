//! Leader election on a Lease. Every span of time is measured on this process's monotonic clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use parking_lot::RwLock;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::{Collection, Key, Result};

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
    OpenUntil(Arc<RwLock<Instant>>),
}

impl Fence {
    pub fn is_open(&self) -> bool {
        match self {
            Self::Open => true,
            Self::OpenUntil(until) => Instant::now() < *until.read(),
        }
    }
}

pub(super) struct Election {
    leases: Collection,
    key: Key,
    identity: String,
    open_until: Arc<RwLock<Instant>>,
    /// The version of another holder's Lease, and when it was first seen.
    rival: Option<(Box<str>, Instant)>,
}

impl Election {
    /// `leases` must come from a client that is neither fenced nor rate limited.
    pub fn new(leases: Collection, key: Key) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "host".to_owned());
        let identity = format!("{host}_{:016x}", fastrand::u64(..));
        Self { leases, key, identity, open_until: Arc::new(RwLock::new(Instant::now())), rival: None }
    }

    pub fn fence(&self) -> Fence {
        Fence::OpenUntil(self.open_until.clone())
    }

    /// Waits until this process leads.
    pub async fn win(&mut self) {
        tracing::info!(lease = %self.key, "waiting for leadership");
        while self.attempt().await != Some(true) {
            tokio::time::sleep(STANDBY_PERIOD).await;
        }
        tracing::info!(identity = self.identity, "leading");
    }

    /// Renews the Lease, and returns when it is lost.
    pub async fn hold(&mut self) {
        loop {
            tokio::time::sleep(RENEW_PERIOD).await;
            if !self.fence().is_open() || self.attempt().await == Some(false) {
                *self.open_until.write() = Instant::now();
                return;
            }
        }
    }

    /// Stops writing and frees the Lease, so that a standby need not wait for it to lapse.
    pub async fn resign(&mut self) {
        *self.open_until.write() = Instant::now();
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
    async fn attempt(&mut self) -> Option<bool> {
        let began = Instant::now();
        match tokio::time::timeout(ATTEMPT_DEADLINE, self.claim()).await {
            Ok(Ok(held)) => {
                if held {
                    *self.open_until.write() = began + WRITE_WINDOW;
                }
                return Some(held);
            }
            Ok(Err(error)) if error.is_race() => {}
            Ok(Err(error)) => tracing::warn!(lease = %self.key, %error, "leader election failed"),
            Err(_) => tracing::warn!(lease = %self.key, "leader election timed out"),
        }
        None
    }

    async fn claim(&mut self) -> Result<bool> {
        let now = MicroTime(Timestamp::now());
        let mut ours = LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(LEASE_SECONDS),
            renew_time: Some(now.clone()),
            ..LeaseSpec::default()
        };
        let Some(lease) = self.leases.get(&self.key).await? else {
            let mut lease =
                Lease { spec: Some(LeaseSpec { acquire_time: Some(now), ..ours }), ..Lease::default() };
            lease.metadata.name = Some(self.key.name.to_string());
            return self.leases.create(self.key.namespace.as_deref(), &lease).await.map(|_| true);
        };
        let (seen, (theirs, _)) = (lease.to_meta(), lease.spec_and_status::<LeaseSpec, IgnoredAny>()?);
        let holder = theirs.holder_identity.unwrap_or_default();
        if holder != self.identity {
            if !holder.is_empty() && !self.has_lapsed(&seen.resource_version, Instant::now()) {
                return Ok(false);
            }
            ours.acquire_time = Some(now);
            ours.lease_transitions = Some(theirs.lease_transitions.unwrap_or_default().saturating_add(1));
        }
        self.leases.merge(&seen, json!({"spec": ours})).await.map(|_| true)
    }

    fn has_lapsed(&mut self, version: &str, now: Instant) -> bool {
        let since = self.rival.take().filter(|(seen, _)| &**seen == version).map_or(now, |(_, since)| since);
        self.rival = Some((version.into(), since));
        now - since >= Duration::from_secs(LEASE_SECONDS.unsigned_abs().into())
    }
}
