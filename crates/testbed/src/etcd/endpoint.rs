//! Speaks to etcd through its JSON gateway and etcdctl, so that tests share no code with the backup program's client.

use anyhow::{Context, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::{Output, tool};

pub struct Endpoint {
    pub url: String,
    client: reqwest::Client,
}

pub(crate) fn http_client() -> reqwest::ClientBuilder {
    hub_core::install_tls_provider();
    reqwest::Client::builder().no_proxy()
}

impl Endpoint {
    pub(crate) fn new(url: &str) -> anyhow::Result<Self> {
        Ok(Self { url: url.to_owned(), client: http_client().build()? })
    }

    pub async fn call(&self, path: &str, request: Value) -> anyhow::Result<Value> {
        let answer =
            self.client.post(format!("{}/v3/{path}", self.url)).body(request.to_string()).send().await?;
        let (status, body) = (answer.status(), answer.bytes().await?);
        ensure!(status.is_success(), "etcd says: {}", String::from_utf8_lossy(&body));
        Ok(serde_json::from_slice(&body)?)
    }

    /// One transaction. Returns the revision after it.
    pub async fn write(&self, operations: &[Value]) -> anyhow::Result<i64> {
        number(&self.call("kv/txn", json!({"success": operations})).await?["header"]["revision"])
    }

    pub async fn revision(&self) -> anyhow::Result<i64> {
        number(&self.call("kv/range", json!({"key": "AA=="})).await?["header"]["revision"])
    }

    /// The revision, and every key with its value, revisions, version and lease.
    pub async fn state(&self) -> anyhow::Result<(i64, Value)> {
        // The gateway passes on no more than 4 MiB.
        let printed = Output::of(
            &tool("etcdctl")?,
            &["get", "", "--prefix", "--write-out=json", "--endpoints", &self.url],
        )
        .await?
        .ok()?;
        let mut all: Value = serde_json::from_str(&printed)?;
        Ok((all["header"]["revision"].as_i64().context("there is no revision")?, all["kvs"].take()))
    }

    pub async fn grant(&self, lease: i64, seconds: i64) -> anyhow::Result<()> {
        self.call("lease/grant", json!({"ID": lease.to_string(), "TTL": seconds})).await.map(drop)
    }

    pub async fn compact(&self, revision: i64) -> anyhow::Result<()> {
        self.call("kv/compaction", json!({"revision": revision, "physical": true})).await.map(drop)
    }
}

/// The gateway writes 64-bit numbers as text.
pub(crate) fn number(value: &Value) -> anyhow::Result<i64> {
    Ok(value.as_str().context("etcd's answer lacks a number")?.parse()?)
}

/// A lease of 0 is none.
pub fn put(key: impl AsRef<[u8]>, value: impl AsRef<[u8]>, lease: i64) -> Value {
    json!({"request_put": {"key": STANDARD.encode(key), "value": STANDARD.encode(value), "lease": lease.to_string()}})
}

/// An empty `end` deletes the one key.
pub fn delete(key: impl AsRef<[u8]>, end: impl AsRef<[u8]>) -> Value {
    json!({"request_delete_range": {"key": STANDARD.encode(key), "range_end": STANDARD.encode(end)}})
}
