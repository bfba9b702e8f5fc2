//! The agent's credentials, in the Secret and the form that a stock agent uses. This is a stored format.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hub_core::{Timestamp, hash, membership};
use k8s_openapi::ByteString;
use kube::config::{Cluster, Kubeconfig};
use serde_json::{Value, json};

pub type SecretData = BTreeMap<String, ByteString>;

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
        let identity =
            |hub: &Self| (hub.cluster.server.clone(), hub.cluster.certificate_authority_data.clone());
        identity(self) == identity(other)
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
    certificate: Vec<u8>,
    key: Vec<u8>,
    valid_from: Timestamp,
    pub valid_until: Timestamp,
}

impl Credentials {
    /// Fails unless the certificate is that of an agent of `cluster`.
    pub fn new(hub: HubAddress, cluster: &str, certificate: Vec<u8>, key: Vec<u8>) -> anyhow::Result<Self> {
        let (_, pem) =
            x509_parser::pem::parse_x509_pem(&certificate).ok().context("the certificate is not PEM")?;
        let parsed = pem.parse_x509().context("the certificate cannot be read")?;
        let user = parsed
            .subject()
            .iter_common_name()
            .next()
            .and_then(|name| name.as_str().ok())
            .unwrap_or_default();
        let group = membership::cluster_group(cluster);
        let in_group = parsed.subject().iter_organization().any(|name| name.as_str() == Ok(&group));
        let Some(agent) = user.strip_prefix(&membership::agent_user(cluster, "")).filter(|_| in_group) else {
            bail!("the certificate is for {user:?}, not for an agent of {cluster}");
        };
        let time = |time: x509_parser::time::ASN1Time| {
            Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
        };
        let (valid_from, valid_until) =
            (time(parsed.validity().not_before), time(parsed.validity().not_after));
        Ok(Self {
            hub,
            agent: agent.to_owned(),
            cluster: cluster.to_owned(),
            certificate,
            key,
            valid_from,
            valid_until,
        })
    }

    pub fn from_secret(data: &SecretData, cluster: &str) -> anyhow::Result<Self> {
        let field = |key: &str| {
            data.get(key).map(|bytes| bytes.0.clone()).with_context(|| format!("it has no {key}"))
        };
        // The parser's own message would quote the text.
        let kubeconfig = Kubeconfig::from_yaml(&String::from_utf8_lossy(&field("kubeconfig")?)).ok();
        let hub = HubAddress::of(&kubeconfig.context("its kubeconfig cannot be read")?)?;
        Self::new(hub, cluster, field("tls.crt")?, field("tls.key")?)
    }

    pub fn to_secret(&self) -> anyhow::Result<SecretData> {
        let kubeconfig =
            self.hub.kubeconfig(json!({"client-certificate": "tls.crt", "client-key": "tls.key"}));
        let fields = [
            ("tls.crt", self.certificate.clone()),
            ("tls.key", self.key.clone()),
            ("kubeconfig", serde_saphyr::to_string(&kubeconfig)?.into_bytes()),
            ("cluster-name", self.cluster.clone().into_bytes()),
            ("agent-name", self.agent.clone().into_bytes()),
        ];
        Ok(fields.map(|(key, bytes)| (key.to_owned(), ByteString(bytes))).into())
    }

    /// A kubeconfig that needs no files.
    pub fn kubeconfig(&self) -> anyhow::Result<Kubeconfig> {
        let (certificate, key) = (STANDARD.encode(&self.certificate), STANDARD.encode(&self.key));
        Ok(serde_json::from_value(
            self.hub.kubeconfig(json!({"client-certificate-data": certificate, "client-key-data": key})),
        )?)
    }

    pub fn check_unexpired(&self) -> anyhow::Result<()> {
        ensure!(
            Timestamp::now() < self.valid_until,
            "the certificate expired at {}; the next start asks to join again",
            self.valid_until
        );
        Ok(())
    }

    /// When `share` of the certificate's life is left.
    pub fn time_with_left(&self, share: f64) -> Timestamp {
        let life = self.valid_until.duration_since(self.valid_from);
        self.valid_until.checked_sub(life.mul_f64(share)).unwrap_or(self.valid_from)
    }
}

#[cfg(test)]
mod tests {
    use rcgen::KeyPair;

    use super::*;
    use crate::identity::request::subject;

    fn hub(server: &str) -> HubAddress {
        let cluster = Cluster {
            server: Some(server.to_owned()),
            certificate_authority_data: Some("Y2E=".into()),
            ..Cluster::default()
        };
        HubAddress { name: "hub".to_owned(), cluster }
    }

    fn issued_to(cluster: &str, read_as: &str) -> anyhow::Result<Credentials> {
        let (key, mut params) = (KeyPair::generate().unwrap(), subject(cluster, "12345"));
        (params.not_before, params.not_after) =
            (rcgen::date_time_ymd(2020, 1, 1), rcgen::date_time_ymd(2020, 1, 11));
        let certificate = params.self_signed(&key).unwrap().pem();
        Credentials::new(
            hub("https://hub.example:6443"),
            read_as,
            certificate.into(),
            key.serialize_pem().into(),
        )
    }

    #[test]
    fn the_secret_has_the_stock_agents_form_and_reads_back() {
        let secret = issued_to("007", "007").unwrap().to_secret().unwrap();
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
    fn a_certificate_of_another_cluster_is_not_ours() {
        assert!(issued_to("c10", "c1").is_err());
    }

    #[test]
    fn renewal_and_expiry_follow_the_certificates_own_dates() {
        let credentials = issued_to("c1", "c1").unwrap();
        assert_eq!(credentials.time_with_left(0.2).to_string(), "2020-01-09T00:00:00Z");
        assert!(credentials.check_unexpired().is_err());
    }
}
