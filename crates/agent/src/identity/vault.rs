//! A Secret on the member that holds a certificate, and its twin for the key of a request under way.

use std::collections::BTreeMap;

use anyhow::Context;
use hub_core::{Client, Collection, Key};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256};
use serde_json::json;

pub type SecretData = BTreeMap<String, ByteString>;

pub fn secret_data(fields: impl IntoIterator<Item = (&'static str, Vec<u8>)>) -> SecretData {
    fields.into_iter().map(|(key, bytes)| (key.to_owned(), ByteString(bytes))).collect()
}

pub fn text(data: &SecretData, key: &str) -> Option<String> {
    String::from_utf8(data.get(key)?.0.clone()).ok().filter(|text| !text.is_empty())
}

pub struct Vault {
    secrets: Collection,
    issued: Key,
    /// So that a restart does not file another request.
    pending: Key,
}

impl Vault {
    pub fn new(member: &Client, issued: Key, pending: &str) -> Self {
        Self { secrets: member.of::<Secret>(), pending: issued.sibling(pending), issued }
    }

    pub async fn issued(&self) -> anyhow::Result<Option<SecretData>> {
        self.read(&self.issued).await
    }

    /// Stores a certificate. Its key is then no longer pending.
    pub async fn store(&self, data: SecretData) -> anyhow::Result<()> {
        self.write(&self.issued, data).await?;
        if let Some(pending) = self.secrets.get(&self.pending).await? {
            self.secrets.delete(&pending.to_meta()).await?;
        }
        Ok(())
    }

    /// The key of the request under way and what was noted beside it, or else a new key with `notes`.
    pub async fn pending_key(&self, mut notes: SecretData) -> anyhow::Result<(KeyPair, SecretData)> {
        if let Some(data) = self.read(&self.pending).await?
            && let Some(key) = text(&data, "tls.key").and_then(|pem| KeyPair::from_pem(&pem).ok())
        {
            return Ok((key, data));
        }
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        notes.extend(secret_data([("tls.key", key.serialize_pem().into())]));
        self.write(&self.pending, notes.clone()).await?;
        Ok((key, notes))
    }

    async fn read(&self, key: &Key) -> anyhow::Result<Option<SecretData>> {
        let secret = self.secrets.get(key).await.with_context(|| format!("cannot read the Secret {key}"))?;
        Ok(secret.and_then(|secret| secret.parse::<Secret>().ok()?.data))
    }

    async fn write(&self, key: &Key, data: SecretData) -> anyhow::Result<()> {
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": key.name}, "data": data});
        let written = self.secrets.apply(key, &secret, true).await;
        written.map(drop).with_context(|| format!("cannot write the Secret {key}"))
    }
}
