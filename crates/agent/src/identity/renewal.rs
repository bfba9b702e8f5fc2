//! Keeps a joined agent's certificate good, while everything else goes on.

use std::time::{Duration, Instant};

use hub_core::api::cluster::CERTIFICATE_ROTATED;
use hub_core::conditions::Condition;
use hub_core::{Client, StartOver, Timestamp, config_from};
use tokio::sync::watch::Sender;

use super::{Credentials, Identity, POLL, warn_once};

/// How often the clock, the Secret and the bootstrap file are looked at.
const CHECK_PERIOD: Duration = Duration::from_secs(5);
/// A signer that issues nearly expired certificates must not be asked in a tight loop.
const LEAST_GAP: Duration = Duration::from_secs(60);

pub fn rotated(valid_until: Timestamp) -> Condition {
    let message = format!("the certificate is valid until {valid_until}");
    Condition::new(CERTIFICATE_ROTATED, true, "ClientCertificateUpdated", message)
}

pub fn rotation_failed(error: &anyhow::Error) -> Condition {
    Condition::new(CERTIFICATE_ROTATED, false, "ClientCertificateUpdateFailed", format!("{error:#}"))
}

impl Identity {
    /// Renews the certificate when it is due or its Secret is lost, and asks to join again once it has
    /// expired. Ends only if the bootstrap kubeconfig names another hub. `news` gets the cluster's condition.
    pub async fn keep_fresh(
        self,
        hub: Client,
        mut current: Credentials,
        news: Sender<Option<Condition>>,
    ) -> anyhow::Result<()> {
        let (mut backoff, mut said, mut renewed_at) = (POLL, String::new(), None::<Instant>);
        loop {
            if self.bootstrap().is_ok_and(|(_, named)| !named.is_same_hub(&current.hub)) {
                return Err(StartOver("the bootstrap kubeconfig names another hub").into());
            }
            let stored = self.usable().await;
            let is_due = Timestamp::now() >= current.certificate.renewal_time()
                || stored.as_ref().is_ok_and(Option::is_none);
            let outcome = match stored {
                // Another replica has renewed while this one stood by.
                Ok(Some(newer)) if newer.certificate.valid_until > current.certificate.valid_until => {
                    Ok(Some(newer))
                }
                _ if is_due && renewed_at.is_none_or(|at| at.elapsed() >= LEAST_GAP) => {
                    self.ask_again(&hub, &current).await
                }
                _ => {
                    tokio::time::sleep(CHECK_PERIOD).await;
                    continue;
                }
            };
            match outcome {
                Ok(Some(renewed)) => {
                    hub.reconfigure(config_from(renewed.kubeconfig()?).await?)?;
                    news.send_replace(Some(rotated(renewed.certificate.valid_until)));
                    (current, backoff, renewed_at) = (renewed, POLL, Some(Instant::now()));
                    said.clear();
                }
                Ok(None) if current.certificate.has_expired() => {
                    let advice = anyhow::anyhow!(
                        "see `hubctl accept {} --dry-run` on the hub",
                        self.flags.cluster_name
                    );
                    warn_once(
                        &mut said,
                        "the certificate has expired, so the agent is asking to join again",
                        &advice,
                    );
                }
                Ok(None) => said.clear(),
                Err(error) => {
                    news.send_replace(Some(rotation_failed(&error)));
                    warn_once(&mut said, "cannot renew the certificate yet", &error);
                }
            }
            backoff.wait().await;
        }
    }

    async fn ask_again(&self, hub: &Client, current: &Credentials) -> anyhow::Result<Option<Credentials>> {
        let request = self.pending_request(Some(&current.agent)).await?;
        if current.certificate.has_expired() {
            return self.ask_to_join(&request).await;
        }
        self.store(current.hub.clone(), &request, request.poll(hub).await?).await
    }
}
