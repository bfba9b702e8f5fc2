//! The agent's credentials, in the Secret and the form that a stock agent uses. This is a stored format.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hub_core::hash;
use hub_core::membership::{self, ALL_AGENTS_GROUP};
use kube::config::{Cluster, Kubeconfig};
use serde_json::{Value, json};

use super::certificate::Certificate;
use super::vault::{SecretData, secret_data};

/// Where the hub is, and how to recognise it.
#[derive(Clone, Debug)]
pub struct HubAddress {
    /// The name of the cluster in the bootstrap kubeconfig.
    name: String,
    cluster: Cluster,
}

impl HubAddress {
    /// The cluster of the current context, with its CA inline.
    pub fn of(kubeconfig: &Kubeconfig) -> anyhow::Result<Self> {
        let context = kubeconfig
            .contexts
            .iter()
            .find(|context| Some(&context.name) == kubeconfig.current_context.as_ref());
        let name =
            &context.and_then(|named| named.context.as_ref()).context("it has no current context")?.cluster;
        let cluster = kubeconfig
            .clusters
            .iter()
            .find(|cluster| cluster.name == *name)
            .and_then(|named| named.cluster.clone());
        let mut cluster = cluster
            .filter(|cluster| cluster.server.is_some())
            .context("its current context has no server")?;
        if let Some(path) =
            cluster.certificate_authority.take().filter(|_| cluster.certificate_authority_data.is_none())
        {
            let pem = std::fs::read(Path::new(&path)).with_context(|| format!("cannot read {path}"))?;
            cluster.certificate_authority_data = Some(STANDARD.encode(pem));
        }
        Ok(Self { name: name.clone(), cluster })
    }

    /// Names this hub in the agent's records: the hash of its address, exactly as written.
    pub fn hash(&self) -> String {
        hash::of_bytes(self.cluster.server.as_deref().unwrap_or_default().as_bytes())
    }

    pub fn is_same_hub(&self, other: &Self) -> bool {
        (&self.cluster.server, self.authorities()) == (&other.cluster.server, other.authorities())
    }

    pub fn has_same_proxy(&self, other: &Self) -> bool {
        self.cluster.proxy_url == other.cluster.proxy_url
    }

    /// As DER, since tools differ in how they write the same bundle.
    fn authorities(&self) -> BTreeSet<Vec<u8>> {
        let bundle = STANDARD
            .decode(self.cluster.certificate_authority_data.as_deref().unwrap_or_default())
            .unwrap_or_default();
        let blocks = pem::parse_many(&bundle).ok().filter(|blocks| !blocks.is_empty());
        blocks.map_or_else(
            || [bundle].into(),
            |blocks| blocks.into_iter().map(pem::Pem::into_contents).collect(),
        )
    }

    /// The hub that the kubeconfig in a Secret names.
    pub fn in_secret(data: &SecretData) -> anyhow::Result<Self> {
        let text = data.get("kubeconfig").context("it has no kubeconfig")?;
        // The parser's own message would quote the text.
        let kubeconfig = Kubeconfig::from_yaml(&String::from_utf8_lossy(&text.0)).ok();
        Self::of(&kubeconfig.context("its kubeconfig cannot be read")?)
    }

    /// The kubeconfig for a Secret that is mounted, with the certificate and key beside it.
    pub fn mounted_kubeconfig(&self) -> anyhow::Result<Vec<u8>> {
        let kubeconfig = self.kubeconfig(json!({"client-certificate": "tls.crt", "client-key": "tls.key"}));
        Ok(serde_saphyr::to_string(&kubeconfig)?.into_bytes())
    }

    fn kubeconfig(&self, user: Value) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": self.name, "cluster": self.cluster}],
            "users": [{"name": "default-auth", "user": user}],
            "contexts": [{"name": "default-context", "context": {"cluster": self.name, "user": "default-auth"}}],
            "current-context": "default-context",
        })
    }
}

/// A certificate for one agent of one cluster, with its key. It has no Debug, so that it cannot be logged.
#[derive(Clone)]
pub struct Credentials {
    pub hub: HubAddress,
    pub agent: String,
    cluster: String,
    pub certificate: Certificate,
    key: Vec<u8>,
}

impl Credentials {
    /// Fails unless the certificate is that of an agent of `cluster`, and no more.
    pub fn new(
        hub: HubAddress,
        cluster: &str,
        certificate: Certificate,
        key: Vec<u8>,
    ) -> anyhow::Result<Self> {
        let (user, groups) = (&certificate.subject.user, &certificate.subject.groups);
        let in_group = groups
            .iter()
            .filter(|group| *group != ALL_AGENTS_GROUP)
            .eq([&membership::cluster_group(cluster)]);
        let Some(agent) = user.strip_prefix(&membership::agent_user(cluster, "")).filter(|_| in_group) else {
            bail!("the certificate is for {user:?} in {groups:?}, not for an agent of {cluster}");
        };
        Ok(Self { hub, agent: agent.to_owned(), cluster: cluster.to_owned(), certificate, key })
    }

    pub fn from_secret(data: &SecretData, cluster: &str) -> anyhow::Result<Self> {
        let field = |key: &str| {
            data.get(key).map(|bytes| bytes.0.clone()).with_context(|| format!("it has no {key}"))
        };
        Self::new(
            HubAddress::in_secret(data)?,
            cluster,
            Certificate::read(field("tls.crt")?)?,
            field("tls.key")?,
        )
    }

    pub fn to_secret(&self) -> anyhow::Result<SecretData> {
        Ok(secret_data([
            ("tls.crt", self.certificate.pem.clone()),
            ("tls.key", self.key.clone()),
            ("kubeconfig", self.hub.mounted_kubeconfig()?),
            ("cluster-name", self.cluster.clone().into_bytes()),
            ("agent-name", self.agent.clone().into_bytes()),
        ]))
    }

    /// A kubeconfig that needs no files.
    pub fn kubeconfig(&self) -> anyhow::Result<Kubeconfig> {
        let (certificate, key) = (STANDARD.encode(&self.certificate.pem), STANDARD.encode(&self.key));
        Ok(serde_json::from_value(
            self.hub.kubeconfig(json!({"client-certificate-data": certificate, "client-key-data": key})),
        )?)
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{CertificateParams, DnType, KeyPair};

    use super::*;

    fn hub(server: &str) -> HubAddress {
        let cluster = Cluster {
            server: Some(server.to_owned()),
            certificate_authority_data: Some("Y2E=".into()),
            ..Cluster::default()
        };
        HubAddress { name: "hub".to_owned(), cluster }
    }

    fn issued_to(user_of: &str, group_of: &str, read_as: &str) -> anyhow::Result<Credentials> {
        let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::default());
        params.distinguished_name.push(DnType::CommonName, membership::agent_user(user_of, "12345"));
        params.distinguished_name.push(DnType::OrganizationName, membership::cluster_group(group_of));
        (params.not_before, params.not_after) =
            (rcgen::date_time_ymd(2020, 1, 1), rcgen::date_time_ymd(2020, 1, 21));
        let certificate = Certificate::read(params.self_signed(&key).unwrap().pem().into())?;
        Credentials::new(hub("https://hub.example:6443"), read_as, certificate, key.serialize_pem().into())
    }

    #[test]
    fn the_secret_has_the_stock_agents_form_and_reads_back() {
        let secret = issued_to("007", "007", "007").unwrap().to_secret().unwrap();
        assert_eq!(
            secret.keys().collect::<Vec<_>>(),
            ["agent-name", "cluster-name", "kubeconfig", "tls.crt", "tls.key"]
        );
        let kubeconfig =
            Kubeconfig::from_yaml(std::str::from_utf8(&secret["kubeconfig"].0).unwrap()).unwrap();
        assert_eq!(kubeconfig.current_context.as_deref(), Some("default-context"));
        assert_eq!(
            kubeconfig.auth_infos[0].auth_info.as_ref().unwrap().client_key.as_deref(),
            Some("tls.key")
        );

        let read = Credentials::from_secret(&secret, "007").unwrap();
        assert_eq!(read.agent, "12345");
        assert_eq!(read.hub.hash(), hash::of_bytes(b"https://hub.example:6443"));
        assert!(
            read.hub.is_same_hub(&hub("https://hub.example:6443"))
                && !read.hub.is_same_hub(&hub("https://other"))
        );
    }

    #[test]
    fn a_certificate_is_judged_by_its_whole_subject() {
        assert!(issued_to("c10", "c1", "c1").is_err() && issued_to("c1", "c10", "c1").is_err());
    }

    #[test]
    fn renewal_and_expiry_follow_the_certificates_own_dates() {
        let certificate = issued_to("c1", "c1", "c1").unwrap().certificate;
        let due = certificate.renewal_time().to_string();
        assert!(("2020-01-16".."2020-01-17T01").contains(&due.as_str()), "{due}");
        assert!(certificate.has_expired());
    }

    #[test]
    fn a_bundle_that_is_only_written_differently_is_the_same_hub() {
        let block = |byte| pem::encode(&pem::Pem::new("CERTIFICATE", [byte]));
        let trusting = |bundle: String| {
            let mut trusting = hub("https://hub.example");
            trusting.cluster.certificate_authority_data = Some(STANDARD.encode(bundle));
            trusting
        };
        let original = trusting(block(1) + &block(2));
        assert!(original.is_same_hub(&trusting(format!("# ours\n{}{}", block(2), block(1).trim()))));
        assert!(!original.is_same_hub(&trusting(block(1))));
    }
}
