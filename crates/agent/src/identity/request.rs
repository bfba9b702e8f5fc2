//! One request for a certificate.

use std::time::Duration;

use anyhow::ensure;
use hub_core::api::addon;
use hub_core::membership::{self, USAGES};
use hub_core::{Client, Key, hash};
use k8s_openapi::ByteString;
use k8s_openapi::api::certificates::v1::{CertificateSigningRequest, CertificateSigningRequestSpec};
use rcgen::{KeyPair, PublicKeyData};

use super::certificate::{self, Certificate, Subject};

pub struct Request<'a> {
    pub cluster: &'a str,
    /// The add-on that it is for, unless it is the agent's own.
    pub addon: Option<&'a str>,
    pub signer: &'a str,
    pub subject: Subject,
    pub key: KeyPair,
    pub lifetime: Option<Duration>,
}

impl Request<'_> {
    /// It follows from the key, so however often the agent restarts, the hub sees one request.
    pub fn name(&self) -> String {
        let (cluster, key) = (self.cluster, self.key.der_bytes());
        let short = |digest: String| digest.chars().take(10).collect::<String>();
        match self.addon {
            None => format!("{cluster}-{}", short(hash::of_bytes(key))),
            // Its manager may change the subject while a request waits.
            Some(addon) => format!("addon-{cluster}-{addon}-{}", short(hash::of_json(&(key, &self.subject)))),
        }
    }

    /// Files the request unless the hub has it, and returns the certificate once there is one.
    pub async fn poll(&self, hub: &Client) -> anyhow::Result<Option<Certificate>> {
        let (requests, name) = (hub.of::<CertificateSigningRequest>(), self.name());
        let Some(filed) = requests.get(&Key::named(&name)).await? else {
            requests.create(None, &self.object()?).await?;
            tracing::info!(request = name, "certificate requested");
            return Ok(None);
        };
        let status = filed.parse::<CertificateSigningRequest>()?.status.unwrap_or_default();
        let mut conditions = status.conditions.iter().flatten();
        let closed = conditions.any(|condition| ["Denied", "Failed"].contains(&&*condition.type_));
        ensure!(!closed, "the request {name} was denied; delete it on the hub to have it filed again");
        let Some(ByteString(pem)) = status.certificate else { return Ok(None) };
        let issued = Certificate::read(pem)?;
        ensure!(
            issued.public_key == self.key.der_bytes(),
            "the request {name} is for another key; delete it on the hub"
        );
        ensure!(
            issued.subject == self.subject,
            "the request {name} is for another subject; delete it on the hub"
        );
        ensure!(
            !issued.has_expired(),
            "the certificate of the request {name} has expired; delete it on the hub"
        );
        Ok(Some(issued))
    }

    fn object(&self) -> anyhow::Result<CertificateSigningRequest> {
        let dns_name = self.addon.map(|addon| format!("{addon}.addon.open-cluster-management.io"));
        let spec = CertificateSigningRequestSpec {
            request: ByteString(certificate::request(&self.subject, dns_name.as_deref(), &self.key)?.into()),
            signer_name: self.signer.to_owned(),
            usages: Some(USAGES.map(str::to_owned).to_vec()),
            expiration_seconds: self
                .lifetime
                .map(|lifetime| lifetime.as_secs().try_into().unwrap_or(i32::MAX)),
            ..Default::default()
        };
        let mut metadata = membership::labelled(self.cluster, None, &self.name());
        let addon_label = self.addon.map(|name| (addon::NAME_LABEL.to_owned(), name.to_owned()));
        metadata.labels.get_or_insert_default().extend(addon_label);
        Ok(CertificateSigningRequest { metadata, spec, status: None })
    }
}
