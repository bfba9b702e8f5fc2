//! One request for a certificate.

use std::time::Duration;

use anyhow::{Context, ensure};
use hub_core::membership::{self, ALL_AGENTS_GROUP, SIGNER, USAGES};
use hub_core::{Client, Key, hash};
use k8s_openapi::ByteString;
use k8s_openapi::api::certificates::v1::{CertificateSigningRequest, CertificateSigningRequestSpec};
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair, PublicKeyData};

/// The attribute O once more. rcgen keeps one value for each way of naming an attribute.
const ORGANIZATION_OID: [u64; 4] = [2, 5, 4, 10];

/// The parameters of an agent's certificate.
pub fn subject(cluster: &str, agent: &str) -> CertificateParams {
    let mut name = DistinguishedName::new();
    name.push(DnType::OrganizationName, membership::cluster_group(cluster));
    name.push(DnType::CustomDnType(ORGANIZATION_OID.to_vec()), ALL_AGENTS_GROUP);
    name.push(DnType::CommonName, membership::agent_user(cluster, agent));
    let mut params = CertificateParams::default();
    params.distinguished_name = name;
    params
}

pub struct Request {
    pub cluster: String,
    pub agent: String,
    pub key: KeyPair,
    pub lifetime: Option<Duration>,
}

impl Request {
    /// It follows from the key, so however often the agent restarts, the hub sees one request.
    pub fn name(&self) -> String {
        let digest: String = hash::of_bytes(self.key.der_bytes()).chars().take(10).collect();
        format!("{}-{digest}", self.cluster)
    }

    /// Files the request unless the hub has it, and returns the certificate once there is one.
    pub async fn poll(&self, hub: &Client) -> anyhow::Result<Option<Vec<u8>>> {
        let (requests, name) = (hub.of::<CertificateSigningRequest>(), self.name());
        let Some(filed) = requests.get(&Key::named(&name)).await? else {
            requests.create(None, &self.object()?).await?;
            tracing::info!(request = name, "certificate requested");
            return Ok(None);
        };
        let status = filed.parse::<CertificateSigningRequest>()?.status.unwrap_or_default();
        let closed = status
            .conditions
            .iter()
            .flatten()
            .any(|condition| ["Denied", "Failed"].contains(&&*condition.type_));
        ensure!(!closed, "the request {name} was denied; delete it on the hub to have it filed again");
        let Some(ByteString(certificate)) = status.certificate else { return Ok(None) };
        let (_, pem) = x509_parser::pem::parse_x509_pem(&certificate)
            .ok()
            .context("the issued certificate is not PEM")?;
        let for_our_key = pem.parse_x509()?.public_key().subject_public_key.data == self.key.der_bytes();
        ensure!(for_our_key, "the request {name} is for another key; delete it on the hub");
        Ok(Some(certificate))
    }

    fn object(&self) -> anyhow::Result<CertificateSigningRequest> {
        let pem = subject(&self.cluster, &self.agent).serialize_request(&self.key)?.pem()?;
        let spec = CertificateSigningRequestSpec {
            request: ByteString(pem.into_bytes()),
            signer_name: SIGNER.to_owned(),
            usages: Some(USAGES.map(str::to_owned).to_vec()),
            expiration_seconds: self
                .lifetime
                .map(|lifetime| lifetime.as_secs().try_into().unwrap_or(i32::MAX)),
            ..Default::default()
        };
        Ok(CertificateSigningRequest {
            metadata: membership::labelled(&self.cluster, None, &self.name()),
            spec,
            status: None,
        })
    }
}
