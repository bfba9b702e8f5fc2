//! Who the agent is to the hub: joining by CSR, and renewing the certificate without a restart.

mod credentials;
mod request;

use std::time::Duration;

use anyhow::{Context, ensure};
use hub_core::api::cluster::{ManagedCluster, ManagedClusterSpec};
use hub_core::{Backoff, Client, Collection, Key, Runtime, Timestamp, config_from};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{Namespace, Secret};
use kube::config::Kubeconfig;
use rcgen::KeyPair;
use serde_json::json;

pub use credentials::Credentials;
use credentials::{HubAddress, SecretData};
use request::Request;

use crate::Flags;

const CREDENTIALS_SECRET: &str = "hub-kubeconfig-secret";
/// Holds the key of a request that waits for approval, so that a restart does not file another.
const PENDING_SECRET: &str = "hub-kubeconfig-pending";
const POLL: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(3));
/// Timers stop while a machine is suspended, and certificates age on.
const CLOCK_CHECK: Duration = Duration::from_secs(60);

pub struct Identity {
    secrets: Collection,
    namespace: String,
    flags: Flags,
}

impl Identity {
    pub async fn new(runtime: &Runtime, flags: Flags) -> anyhow::Result<Self> {
        let namespace = runtime.options.namespace.clone();
        let found = runtime.client.of::<Namespace>().metadata_only().get(&Key::named(&namespace)).await;
        ensure!(
            !matches!(found, Ok(None)),
            "the namespace {namespace} does not exist on this member: create it first"
        );
        Ok(Self { secrets: runtime.client.of::<Secret>(), namespace, flags })
    }

    /// The stored credentials, if they are still good for the hub that the bootstrap kubeconfig names.
    pub async fn saved(&self) -> anyhow::Result<Option<Credentials>> {
        let Some(data) = self.read(CREDENTIALS_SECRET).await? else { return Ok(None) };
        let usable = Credentials::from_secret(&data, &self.flags.cluster_name).and_then(|credentials| {
            credentials.check_unexpired()?;
            // A joined agent does not need the bootstrap file, so it may be gone.
            let same_hub = self.bootstrap().ok().is_none_or(|(_, hub)| hub.is_same_hub(&credentials.hub));
            ensure!(same_hub, "they are for another hub than the bootstrap kubeconfig's");
            Ok(credentials)
        });
        Ok(usable
            .inspect_err(|error| tracing::warn!("the stored credentials cannot be used: {error:#}"))
            .ok())
    }

    /// Asks to join, and waits for as long as approval takes.
    pub async fn join(&self, runtime: &mut Runtime) -> anyhow::Result<Credentials> {
        let joined_by_leader = async {
            let mut backoff = POLL;
            while !matches!(self.saved().await, Ok(Some(_))) {
                backoff.wait().await;
            }
        };
        tokio::select! {
            biased;
            () = runtime.lead() => {}
            () = joined_by_leader => {}
        }
        if let Some(credentials) = self.saved().await? {
            return Ok(credentials);
        }
        // A file that is unusable from the start is a mistake to stop for.
        self.bootstrap()?;
        let request = self.pending_request().await?;
        let cluster = &self.flags.cluster_name;
        tracing::info!(request = request.name(), "asking to join: run `hubctl accept {cluster}` on the hub");
        let (mut backoff, mut said) = (POLL, String::new());
        loop {
            match self.ask_to_join(runtime, &request).await {
                Ok(Some(credentials)) => return Ok(credentials),
                Ok(None) => said.clear(),
                Err(error) => warn_once(&mut said, "cannot join yet", &error),
            }
            runtime.check_leading()?;
            backoff.wait().await;
        }
    }

    /// Renews the certificate for ever. Fails if it expires first, since only a person can approve a new one.
    pub async fn keep_fresh(self, hub: Client, mut credentials: Credentials) -> anyhow::Result<()> {
        loop {
            // Spread, so that a fleet that joined together does not renew together.
            let due = credentials.time_with_left(0.2 + fastrand::f64() * 0.05);
            while let Ok(left) = Duration::try_from(due.duration_since(Timestamp::now())) {
                tokio::time::sleep(left.min(CLOCK_CHECK)).await;
            }
            let (mut backoff, mut said) = (POLL, String::new());
            credentials = loop {
                match self.renew(&hub, &credentials).await {
                    Ok(Some(renewed)) => break renewed,
                    Ok(None) => said.clear(),
                    Err(error) => warn_once(&mut said, "cannot renew the certificate yet", &error),
                }
                credentials.check_unexpired()?;
                backoff.wait().await;
            };
            hub.reconfigure(config_from(credentials.kubeconfig()?).await?)?;
            // A signer that issues nearly expired certificates must not be asked in a tight loop.
            tokio::time::sleep(CLOCK_CHECK).await;
        }
    }

    /// The bootstrap file is read each time, so that a fresh token needs no restart.
    async fn ask_to_join(&self, runtime: &Runtime, request: &Request) -> anyhow::Result<Option<Credentials>> {
        let (kubeconfig, address) = self.bootstrap()?;
        let hub = runtime.connect(config_from(kubeconfig).await?)?;
        let issued = request.poll(&hub).await?;
        // After the request, so that whoever sees the cluster can also see who asks for it.
        let (clusters, name) = (hub.of::<ManagedCluster>().metadata_only(), &self.flags.cluster_name);
        if matches!(clusters.get(&Key::named(name)).await, Ok(None)) {
            let spec = ManagedClusterSpec { lease_duration_seconds: 60, ..ManagedClusterSpec::default() };
            if let Err(error) = clusters.create(None, &ManagedCluster::new(name, spec)).await {
                // An administrator may create it instead.
                tracing::warn!(%error, "cannot create the ManagedCluster");
            }
        }
        match issued {
            Some(certificate) => self.store(address, request, certificate).await.map(Some),
            None => Ok(None),
        }
    }

    async fn renew(&self, hub: &Client, current: &Credentials) -> anyhow::Result<Option<Credentials>> {
        // Another replica may have renewed while this one stood by.
        if let Some(saved) = self.saved().await?.filter(|saved| saved.valid_until > current.valid_until) {
            return Ok(Some(saved));
        }
        let request = Request { agent: current.agent.clone(), ..self.pending_request().await? };
        match request.poll(hub).await? {
            Some(certificate) => self.store(current.hub.clone(), &request, certificate).await.map(Some),
            None => Ok(None),
        }
    }

    async fn store(
        &self,
        hub: HubAddress,
        request: &Request,
        certificate: Vec<u8>,
    ) -> anyhow::Result<Credentials> {
        let credentials =
            Credentials::new(hub, &request.cluster, certificate, request.key.serialize_pem().into())?;
        self.write(CREDENTIALS_SECRET, credentials.to_secret()?).await?;
        if let Some(pending) = self.secrets.get(&self.key(PENDING_SECRET)).await? {
            self.secrets.delete(&pending.to_meta()).await?;
        }
        tracing::info!(valid_until = %credentials.valid_until, "certificate stored");
        Ok(credentials)
    }

    /// The request that is under way, or a new one.
    async fn pending_request(&self) -> anyhow::Result<Request> {
        let text =
            |data: &Option<SecretData>, key: &str| String::from_utf8(data.as_ref()?.get(key)?.0.clone()).ok();
        let (saved, pending) = (self.read(CREDENTIALS_SECRET).await?, self.read(PENDING_SECRET).await?);
        let agent = text(&saved, "agent-name")
            .or_else(|| text(&pending, "agent-name"))
            .filter(|name| !name.is_empty());
        let agent = agent.unwrap_or_else(|| std::iter::repeat_with(fastrand::lowercase).take(5).collect());
        let key = match text(&pending, "tls.key").and_then(|pem| KeyPair::from_pem(&pem).ok()) {
            Some(key) => key,
            None => {
                let key = KeyPair::generate()?;
                let fields = [("tls.key", key.serialize_pem()), ("agent-name", agent.clone())];
                self.write(
                    PENDING_SECRET,
                    fields.map(|(key, text)| (key.to_owned(), ByteString(text.into()))).into(),
                )
                .await?;
                key
            }
        };
        Ok(Request {
            cluster: self.flags.cluster_name.clone(),
            agent,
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

    fn key(&self, name: &str) -> Key {
        Key::within(&self.namespace, name)
    }

    async fn read(&self, name: &str) -> anyhow::Result<Option<SecretData>> {
        let key = self.key(name);
        let Some(secret) =
            self.secrets.get(&key).await.with_context(|| format!("cannot read the Secret {key}"))?
        else {
            return Ok(None);
        };
        Ok(secret.parse::<Secret>().ok().and_then(|secret| secret.data))
    }

    async fn write(&self, name: &str, data: SecretData) -> anyhow::Result<()> {
        let key = self.key(name);
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data});
        let written = self.secrets.apply(&key, &secret, true).await;
        written.map(drop).with_context(|| format!("cannot write the Secret {key}"))
    }
}

fn warn_once(said: &mut String, what: &str, error: &anyhow::Error) {
    let message = format!("{what}: {error:#}");
    if *said != message {
        tracing::warn!("{message}");
        *said = message;
    }
}
