//! Who the agent is to the hub: joining by CSR, and renewing the certificate without a restart.

mod certificate;
mod credentials;
mod renewal;
mod request;
mod vault;

use std::time::Duration;

use anyhow::{Context, ensure};
use hub_core::api::cluster::{ClientConfig, ManagedCluster, ManagedClusterSpec};
use hub_core::membership::{self, ALL_AGENTS_GROUP, SIGNER};
use hub_core::{Backoff, Client, Key, Runtime, config_from};
use k8s_openapi::api::core::v1::Namespace;
use kube::config::Kubeconfig;

pub use certificate::{Certificate, Subject};
pub use credentials::{Credentials, HubAddress};
pub use renewal::{REJECTION_TOLERATED, Rotation, rotated, rotation_failed};
pub use request::Request;
pub use vault::{Vault, secret_data};

use crate::Flags;

const CREDENTIALS_SECRET: &str = "hub-kubeconfig-secret";
const PENDING_SECRET: &str = "hub-kubeconfig-pending";
const AGENT_NAME: &str = "agent-name";
const POLL: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(3));

pub struct Identity {
    member: Client,
    namespace: String,
    vault: Vault,
    flags: Flags,
}

impl Identity {
    pub async fn new(runtime: &Runtime, flags: Flags) -> anyhow::Result<Self> {
        let (member, namespace) = (runtime.client.clone(), &runtime.options.namespace);
        let found = member.of::<Namespace>().metadata_only().get(&Key::named(namespace)).await;
        ensure!(
            !matches!(found, Ok(None)),
            "the namespace {namespace} does not exist on this member: create it first"
        );
        let vault = Vault::new(&member, Key::within(namespace, CREDENTIALS_SECRET), PENDING_SECRET);
        Ok(Self { member, namespace: namespace.clone(), vault, flags })
    }

    /// Like [`Self::usable`], but says why stored credentials are not.
    pub async fn saved(&self) -> anyhow::Result<Option<Credentials>> {
        let judged = self.vault.issued().await?.map(|data| self.judge(&data)).transpose();
        Ok(judged
            .inspect_err(|error| tracing::warn!("the stored credentials cannot be used: {error:#}"))
            .ok()
            .flatten())
    }

    /// The stored credentials, if they are still good for the hub that the bootstrap kubeconfig names.
    async fn usable(&self) -> anyhow::Result<Option<Credentials>> {
        Ok(self.vault.issued().await?.and_then(|data| self.judge(&data).ok()))
    }

    fn judge(&self, data: &vault::SecretData) -> anyhow::Result<Credentials> {
        let mut credentials = Credentials::from_secret(data, &self.flags.cluster_name)?;
        let Credentials { agent, certificate, .. } = &credentials;
        ensure!(!certificate.has_expired(), "the certificate expired at {}", certificate.valid_until);
        ensure!(
            self.flags.agent_id.as_ref().is_none_or(|id| id == agent),
            "they are those of the agent {agent}"
        );
        // A joined agent does not need the bootstrap file, so it may be gone.
        if let Ok((_, hub)) = self.bootstrap() {
            ensure!(
                hub.is_same_hub(&credentials.hub),
                "they are for another hub than the bootstrap kubeconfig's"
            );
            // It may name another proxy.
            credentials.hub = hub;
        }
        Ok(credentials)
    }

    /// Asks to join, and waits for as long as approval takes.
    pub async fn join(&self, runtime: &mut Runtime) -> anyhow::Result<Credentials> {
        let joined_by_leader = async {
            let mut backoff = POLL;
            while !matches!(self.usable().await, Ok(Some(_))) {
                backoff.wait().await;
            }
        };
        tokio::select! {
            biased;
            () = runtime.lead() => {}
            () = joined_by_leader => {}
        }
        if let Some(credentials) = self.usable().await? {
            return Ok(credentials);
        }
        ensure!(
            !membership::is_reserved_name(&self.flags.cluster_name),
            "the name {} is reserved",
            self.flags.cluster_name
        );
        // A file that is unusable from the start is a mistake to stop for.
        self.bootstrap()?;
        let request = self.pending_request(None).await?;
        let cluster = &self.flags.cluster_name;
        tracing::info!(request = request.name(), "asking to join: run `hubctl accept {cluster}` on the hub");
        let (mut backoff, mut said) = (POLL, String::new());
        loop {
            match self.ask_to_join(&request).await {
                Ok(Some(credentials)) => return Ok(credentials),
                Ok(None) => said.clear(),
                Err(error) => warn_once(&mut said, "cannot join yet", &error),
            }
            runtime.check_leading()?;
            backoff.wait().await;
            // The bootstrap file may have been set back to the hub that the agent knows.
            if let Ok(Some(credentials)) = self.usable().await {
                return Ok(credentials);
            }
        }
    }

    /// The bootstrap file is read each time, so that a fresh token needs no restart.
    async fn ask_to_join(&self, request: &Request<'_>) -> anyhow::Result<Option<Credentials>> {
        let (kubeconfig, address) = self.bootstrap()?;
        let hub = self.member.sibling(config_from(kubeconfig).await?)?;
        let issued = request.poll(&hub).await?;
        // After the request, so that whoever sees the cluster can also see who asks for it.
        let clusters = hub.of::<ManagedCluster>().metadata_only();
        if matches!(clusters.get(&Key::named(request.cluster)).await, Ok(None))
            && let Err(error) = clusters.create(None, &self.new_cluster()).await
        {
            // An administrator may create it instead.
            tracing::warn!(%error, "cannot create the ManagedCluster");
        }
        self.store(address, request, issued).await
    }

    fn new_cluster(&self) -> ManagedCluster {
        let urls = self.flags.spoke_external_server_urls.iter().cloned();
        let spec = ManagedClusterSpec {
            lease_duration_seconds: 60,
            managed_cluster_client_configs: urls.map(|url| ClientConfig { url, ca_bundle: None }).collect(),
            ..ManagedClusterSpec::default()
        };
        let mut cluster = ManagedCluster::new(&self.flags.cluster_name, spec);
        cluster.metadata.annotations = Some(self.flags.cluster_annotations.iter().cloned().collect());
        cluster
    }

    /// A certificate is saved before it is used or reported.
    async fn store(
        &self,
        hub: HubAddress,
        request: &Request<'_>,
        issued: Option<Certificate>,
    ) -> anyhow::Result<Option<Credentials>> {
        let Some(certificate) = issued else { return Ok(None) };
        let credentials =
            Credentials::new(hub, request.cluster, certificate, request.key.serialize_pem().into())?;
        self.vault.store(credentials.to_secret()?).await?;
        tracing::info!(valid_until = %credentials.certificate.valid_until, "certificate stored");
        Ok(Some(credentials))
    }

    /// The request that is under way, or a new one. `current` is the name that the agent has, if any.
    async fn pending_request(&self, current: Option<&str>) -> anyhow::Result<Request<'_>> {
        let saved = self.vault.issued().await?.and_then(|data| vault::text(&data, AGENT_NAME));
        let known = current.map(str::to_owned).or_else(|| self.flags.agent_id.clone()).or(saved);
        let fresh =
            known.clone().unwrap_or_else(|| std::iter::repeat_with(fastrand::lowercase).take(5).collect());
        let (key, notes) = self.vault.pending_key(secret_data([(AGENT_NAME, fresh.clone().into())])).await?;
        let (cluster, agent) =
            (&self.flags.cluster_name, known.or(vault::text(&notes, AGENT_NAME)).unwrap_or(fresh));
        let subject = Subject {
            user: membership::agent_user(cluster, &agent),
            groups: [membership::cluster_group(cluster), ALL_AGENTS_GROUP.to_owned()].into(),
            ..Subject::default()
        };
        Ok(Request {
            cluster,
            addon: None,
            signer: SIGNER,
            subject,
            key,
            lifetime: self.flags.certificate_lifetime,
        })
    }

    fn bootstrap(&self) -> anyhow::Result<(Kubeconfig, HubAddress)> {
        let path = &self.flags.bootstrap_kubeconfig;
        let read = hub_core::read_kubeconfig(path)?;
        let hub =
            HubAddress::of(&read).with_context(|| format!("cannot use the kubeconfig {}", path.display()))?;
        Ok((read, hub))
    }
}

fn warn_once(said: &mut String, what: &str, error: &anyhow::Error) {
    let message = format!("{what}: {error:#}");
    if *said != message {
        tracing::warn!("{message}");
        *said = message;
    }
}
