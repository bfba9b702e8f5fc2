//! A client for the few calls that backups and the supervisor need.

mod grpc;
mod membership;
mod wire;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use clap::Args;
use hub_core::parse_duration;
use prost::Message;
use reqwest::{Certificate, Client, Identity, Url};

use crate::mvcc::Event;
use crate::progress::Progress;
pub use wire::{Header, Member, Status};

const KEEP_ALIVE: Duration = Duration::from_secs(30);

#[derive(Args, Clone)]
pub struct Connection {
    /// Members of one cluster, with commas between. The first that answers is used
    #[arg(long, default_value = "127.0.0.1:2379", value_delimiter = ',', value_name = "URLS")]
    endpoints: Vec<String>,
    /// The authority of etcd's certificate
    #[arg(long, value_name = "FILE")]
    cacert: Option<PathBuf>,
    /// A client certificate
    #[arg(long, requires = "key", value_name = "FILE")]
    cert: Option<PathBuf>,
    /// Its key
    #[arg(long, requires = "cert", value_name = "FILE")]
    key: Option<PathBuf>,
    /// How long to wait for an answer
    #[arg(long = "etcd-connection-timeout", default_value = "30s", value_parser = parse_duration, value_name = "DURATION")]
    timeout: Duration,
}

/// One member.
#[derive(Clone)]
pub struct Etcd {
    client: Client,
    endpoint: Url,
    timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
#[error("etcd no longer has the revisions that follow the last backup")]
pub struct HistoryLost;

pub struct Watch(grpc::Answers<wire::WatchResponse>);

impl Connection {
    /// Fails if no connection could ever be made with these settings.
    pub fn members(&self) -> anyhow::Result<Vec<Etcd>> {
        let read = |path: &PathBuf| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let mut client = Client::builder()
            .no_proxy()
            .http2_prior_knowledge()
            .http2_keep_alive_interval(KEEP_ALIVE)
            .connect_timeout(self.timeout);
        if let Some(path) = &self.cacert {
            let authorities = Certificate::from_pem_bundle(&read(path)?).ok().filter(|all| !all.is_empty());
            client = client.tls_certs_only(
                authorities.with_context(|| format!("{} has no certificate", path.display()))?,
            );
        }
        let uses_tls = self.cacert.is_some() || self.cert.is_some();
        if !uses_tls && !self.endpoints.iter().any(|endpoint| endpoint.starts_with("https://")) {
            // Or it would insist on the system's authorities, which an image may lack.
            client = client.tls_certs_only([]);
        }
        if let (Some(cert), Some(key)) = (&self.cert, &self.key) {
            let pair = Identity::from_pem(&[read(cert)?, read(key)?].join(&b'\n'));
            client = client.identity(pair.context("--cert and --key are not a certificate and its key")?);
        }
        let (client, scheme) = (client.build()?, if uses_tls { "https" } else { "http" });
        let member = |text: &String| {
            let url =
                Url::parse(&if text.contains("://") { text.clone() } else { format!("{scheme}://{text}") });
            let endpoint = url
                .ok()
                .filter(|url| ["http", "https"].contains(&url.scheme()))
                .with_context(|| format!("{text:?} is not an endpoint"))?;
            Ok(Etcd { client: client.clone(), endpoint, timeout: self.timeout })
        };
        self.endpoints.iter().map(member).collect()
    }

    /// The same settings, for other members.
    pub fn to(&self, endpoints: Vec<String>) -> Self {
        Self { endpoints, ..self.clone() }
    }

    /// The first member, whether or not it answers.
    pub fn first(&self) -> anyhow::Result<Etcd> {
        self.members()?.into_iter().next().context("there is no endpoint")
    }

    /// Reads the certificates anew.
    pub async fn open(&self) -> anyhow::Result<(Etcd, Header)> {
        let mut failure = anyhow!("there is no endpoint");
        for member in self.members()? {
            match member.header().await {
                Ok(header) => return Ok((member, header)),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }
}

impl Etcd {
    pub fn on_socket(path: &Path) -> anyhow::Result<Self> {
        let client =
            Client::builder().http2_prior_knowledge().tls_certs_only([]).unix_socket(path).build()?;
        Ok(Self { client, endpoint: "http://localhost".parse()?, timeout: KEEP_ALIVE })
    }

    /// Another member, with the same certificates.
    pub fn at(&self, url: &str) -> anyhow::Result<Self> {
        Ok(Self { endpoint: url.parse()?, ..self.clone() })
    }

    async fn within<T>(
        &self,
        limit: Duration,
        what: &str,
        call: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        let outcome = tokio::time::timeout(limit, call)
            .await
            .unwrap_or_else(|_| Err(anyhow!("it took over {limit:?}")));
        outcome.with_context(|| {
            format!("{what} failed on the etcd at {}", self.endpoint.origin().ascii_serialization())
        })
    }

    async fn ask<M: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
        limit: Duration,
    ) -> anyhow::Result<M> {
        let call = async {
            grpc::call(&self.client, &self.endpoint, method, request)
                .await?
                .next()
                .await?
                .context("there was no answer")
        };
        self.within(limit, method, call).await
    }

    /// From a linearizable read, so the member has every revision that was committed before.
    pub async fn header(&self) -> anyhow::Result<Header> {
        let request = wire::RangeRequest { key: vec![0], count_only: true, ..Default::default() };
        Ok(self.ask::<wire::RangeResponse>("KV/Range", &request, self.timeout).await?.header)
    }

    pub async fn count_keys(&self, revision: i64) -> anyhow::Result<u64> {
        let request = wire::RangeRequest { key: vec![0], range_end: vec![0], revision, count_only: true };
        Ok(self.ask::<wire::RangeResponse>("KV/Range", &request, self.timeout).await?.count)
    }

    pub async fn status(&self) -> anyhow::Result<Status> {
        self.ask("Maintenance/Status", &(), self.timeout).await
    }

    pub async fn defragment(&self, limit: Duration) -> anyhow::Result<()> {
        self.ask("Maintenance/Defragment", &(), limit).await
    }

    /// Writes the database and its hash.
    pub async fn snapshot(&self, out: &mut impl Write, limit: Duration) -> anyhow::Result<()> {
        let call = async {
            let (mut parts, mut progress) = (
                grpc::call::<wire::SnapshotPart>(&self.client, &self.endpoint, "Maintenance/Snapshot", &())
                    .await?,
                None,
            );
            while let Some(part) = parts.next().await? {
                out.write_all(&part.blob)?;
                progress
                    .get_or_insert_with(|| Progress::of_bytes("snapshot", part.remaining_bytes))
                    .advance(part.blob.len());
            }
            Ok(())
        };
        self.within(limit, "a snapshot", call).await
    }

    /// Of every key.
    pub async fn watch(&self, start_revision: i64) -> anyhow::Result<Watch> {
        let request = wire::WatchRequest {
            create: wire::WatchCreateRequest { key: vec![0], range_end: vec![0], start_revision },
        };
        self.within(
            self.timeout,
            "a watch",
            grpc::call(&self.client, &self.endpoint, "Watch/Watch", &request),
        )
        .await
        .map(Watch)
    }
}

impl Watch {
    /// Whole revisions, and at least one. Nothing is lost if this is cancelled.
    pub async fn next(&mut self) -> anyhow::Result<Vec<Event>> {
        loop {
            let response = self
                .0
                .next()
                .await
                .context("the watch of etcd broke")?
                .context("etcd has ended the watch")?;
            ensure!(response.compact_revision == 0, HistoryLost);
            if response.canceled {
                bail!("etcd has ended the watch: {}", response.cancel_reason);
            }
            if !response.events.is_empty() {
                return Ok(response.events);
            }
        }
    }
}
