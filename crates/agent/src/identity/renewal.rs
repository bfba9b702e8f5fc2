//! Keeps a joined agent's certificate good, while everything else goes on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use hub_core::api::cluster::{CERTIFICATE_ROTATED, ManagedCluster};
use hub_core::conditions::Condition;
use hub_core::records::Validity;
use hub_core::{Client, Key, Readiness, StartOver, Timestamp, config_from};
use tokio::sync::watch::Sender;

use super::{Credentials, HubAddress, Identity, POLL, warn_once};
use crate::memo::Memo;

/// How often the clock, the Secret and the bootstrap file are looked at.
const CHECK_PERIOD: Duration = Duration::from_secs(5);
/// A signer that issues nearly expired certificates must not be asked in a tight loop.
const LEAST_GAP: Duration = Duration::from_secs(60);
/// A hub that answers 401 for longer has been rebuilt with another CA for clients.
pub const REJECTION_TOLERATED: Duration = Duration::from_secs(10);

/// What the agent has to tell of its certificate.
#[derive(Clone)]
pub struct Rotation {
    pub validity: Validity,
    /// The cluster's condition, once a renewal has been tried.
    pub outcome: Option<Condition>,
}

pub fn rotated(valid_until: Timestamp) -> Condition {
    let message = format!("the certificate is valid until {valid_until}");
    Condition::new(CERTIFICATE_ROTATED, true, "ClientCertificateUpdated", message)
}

pub fn rotation_failed(error: &anyhow::Error) -> Condition {
    Condition::new(CERTIFICATE_ROTATED, false, "ClientCertificateUpdateFailed", format!("{error:#}"))
}

impl Identity {
    /// Renews the certificate when it is due, and asks to join again once the hub no longer takes it. Ends
    /// only if the bootstrap kubeconfig names another hub or proxy.
    pub async fn keep_fresh(
        self,
        hub: Client,
        mut current: Credentials,
        news: Sender<Rotation>,
        readiness: Arc<Readiness>,
    ) -> anyhow::Result<()> {
        let (mut backoff, mut said, mut renewed_at) = (POLL, String::new(), None::<Instant>);
        let mut is_forgotten = false;
        loop {
            let is_same =
                |named: &HubAddress| named.is_same_hub(&current.hub) && named.has_same_proxy(&current.hub);
            if self.bootstrap().is_ok_and(|(_, named)| !is_same(&named)) {
                return Err(StartOver("the bootstrap kubeconfig names another hub or proxy").into());
            }
            is_forgotten = hub.forbidden_for() >= REJECTION_TOLERATED
                && (is_forgotten
                    || self.is_forgotten(&current).await.unwrap_or_else(|error| {
                        warn_once(&mut said, "the hub gives the agent no rights", &error);
                        false
                    }));
            let is_void = is_forgotten
                || current.certificate.has_expired()
                || hub.rejected_for() >= REJECTION_TOLERATED;
            readiness.set_locked_out(is_void);
            let is_due = is_void || Timestamp::now() >= current.certificate.renewal_time();
            let outcome = match self.match_secret(&current).await {
                Ok(Some(newer)) => Ok(Some(newer)),
                _ if is_due && renewed_at.is_none_or(|at| at.elapsed() >= LEAST_GAP) => {
                    self.ask_again(&hub, &current, is_void).await
                }
                kept => {
                    kept.err().into_iter().for_each(|error| {
                        warn_once(&mut said, "cannot check the stored credentials", &error)
                    });
                    tokio::time::sleep(CHECK_PERIOD).await;
                    continue;
                }
            };
            let asking = "the hub no longer takes the certificate, so the agent is asking to join again";
            match outcome {
                Ok(Some(renewed)) => {
                    hub.reconfigure(config_from(renewed.kubeconfig()?).await?)?;
                    let validity = renewed.certificate.validity();
                    news.send_replace(Rotation { validity, outcome: Some(rotated(validity.until)) });
                    (current, backoff, renewed_at) = (renewed, POLL, Some(Instant::now()));
                    said.clear();
                }
                Ok(None) if is_void => {
                    warn_once(
                        &mut said,
                        asking,
                        &anyhow!("run `hubctl accept {}` on the hub", self.flags.cluster_name),
                    );
                }
                Err(error) if is_void => {
                    let path = self.flags.bootstrap_kubeconfig.display();
                    warn_once(
                        &mut said,
                        asking,
                        &error.context(format!("that takes a valid `hubctl token` in {path}")),
                    );
                }
                Ok(None) => said.clear(),
                Err(error) => {
                    news.send_modify(|news| news.outcome = Some(rotation_failed(&error)));
                    warn_once(&mut said, "cannot renew the certificate yet", &error);
                }
            }
            backoff.wait().await;
        }
    }

    /// Whether the hub has lost a cluster that it was not seen to turn away, as when it is restored from an older backup.
    async fn is_forgotten(&self, current: &Credentials) -> anyhow::Result<bool> {
        let membership = Memo::of_membership(&self.member, &self.namespace, &current.hub.hash());
        if membership.read().await? != Some(true) {
            return Ok(false);
        }
        let look = async {
            let hub = self.member.sibling(config_from(self.bootstrap()?.0).await?)?;
            anyhow::Ok(hub.of::<ManagedCluster>().get(&Key::named(&self.flags.cluster_name)).await?)
        };
        let path = self.flags.bootstrap_kubeconfig.display();
        let found = look.await.with_context(|| {
            format!("if the hub was restored, asking to join again takes a valid `hubctl token` in {path}")
        })?;
        let Some(cluster) = found else { return Ok(true) };
        if cluster.is_deleting() || !cluster.parse::<ManagedCluster>()?.spec.hub_accepts_client {
            membership.write(&false).await?;
        }
        Ok(false)
    }

    /// Returns the stored credentials if another replica has renewed them. Writes those in hand if the Secret is
    /// lost or out of date, or a restart would have to join again.
    async fn match_secret(&self, current: &Credentials) -> anyhow::Result<Option<Credentials>> {
        let data = self.vault.issued().await?.unwrap_or_default();
        let stored = self.judge(&data).ok();
        let is_intact = stored.is_some()
            && HubAddress::in_secret(&data).is_ok_and(|hub| hub.has_same_proxy(&current.hub));
        let newer = stored.filter(|stored| stored.certificate.valid_until > current.certificate.valid_until);
        if !is_intact && newer.is_none() && !current.certificate.has_expired() {
            self.vault.store(current.to_secret()?).await?;
        }
        Ok(newer)
    }

    async fn ask_again(
        &self,
        hub: &Client,
        current: &Credentials,
        is_void: bool,
    ) -> anyhow::Result<Option<Credentials>> {
        let request = self.pending_request(Some(&current.agent)).await?;
        if is_void {
            return self.ask_to_join(&request).await;
        }
        self.store(current.hub.clone(), &request, request.poll(hub).await?).await
    }
}
