//! The ConfigMap, and the paths in a pod that it names.

use std::collections::BTreeMap;

use hub_core::Refusal;
use hub_core::api::etcd::{CompactionMode, ExistingCluster, Size, Strings, Tls};
use hub_core::etcd::config::{FILE, Security, Template};
use hub_core::etcd::{member_name, pod_name};
use hub_core::parse_duration;

use super::{Blueprint, scheme};

pub const VOLUME: &str = "/var/etcd/data";
pub const DATA_DIR: &str = "/var/etcd/data/new.etcd";
pub const CLIENT_TLS: &str = "/var/etcd/ssl";
pub const PEER_TLS: &str = "/var/etcd/ssl/peer";

/// The authority, and the server's pair, as mounted under `folder`.
pub fn security(tls: &Tls, folder: &str) -> Security {
    Security {
        cert_file: format!("{folder}/server/tls.crt"),
        key_file: format!("{folder}/server/tls.key"),
        trusted_ca_file: format!("{folder}/ca/{}", tls.authority.data_key.as_deref().unwrap_or("ca.crt")),
        client_cert_auth: true,
        ..Security::default()
    }
}

impl Blueprint<'_> {
    /// After a restore, the members are a cluster of their own.
    pub(super) fn existing_cluster(&self) -> Option<&ExistingCluster> {
        self.spec().etcd.bootstrap_with_existing_cluster.as_ref().filter(|_| self.shape.incarnation == 0)
    }

    pub(super) fn config_data(&self) -> Result<Strings, Refusal> {
        let text = serde_saphyr::to_string(&self.template()?)
            .map_err(|error| Refusal::new("InvalidSpec", error.to_string()))?;
        Ok([(FILE.to_owned(), text)].into())
    }

    fn template(&self) -> Result<Template, Refusal> {
        let (etcd, shared) = (&self.spec().etcd, self.spec().shared_config.clone().unwrap_or_default());
        let (mode, retention) =
            (shared.auto_compaction_mode.unwrap_or_default(), shared.auto_compaction_retention);
        if let Some(bad) =
            retention.as_ref().filter(|text| text.parse::<u64>().is_err() && parse_duration(text).is_err())
        {
            return Err(Refusal::new(
                "InvalidSpec",
                format!("autoCompactionRetention {bad:?} is neither a duration nor a count"),
            ));
        }
        if mode == CompactionMode::Revision
            && retention.as_ref().is_none_or(|text| text.parse::<u64>().is_err())
        {
            return Err(Refusal::new(
                "InvalidSpec",
                "in the mode revision, autoCompactionRetention has to be a count",
            ));
        }
        let (client_scheme, peer_scheme) = (scheme(&etcd.client_url_tls), scheme(&etcd.peer_url_tls));
        let mut peer_urls = self.urls(peer_scheme, etcd.peer_port());
        for extra in etcd.additional_advertise_peer_urls.iter().flatten() {
            peer_urls
                .entry(extra.member_name.clone())
                .and_modify(|urls| urls.extend(extra.urls.iter().map(|url| url.0.clone())));
        }
        let own =
            peer_urls.iter().flat_map(|(name, urls)| urls.iter().map(move |url| format!("{name}={url}")));
        let others = self.existing_cluster().into_iter().flat_map(|existing| &existing.members);
        let others =
            others.flat_map(|member| member.peer_urls.iter().map(|url| format!("{}={}", member.name, url.0)));
        Ok(Template {
            name: "etcd-config".to_owned(),
            data_dir: DATA_DIR.to_owned(),
            metrics: etcd.metrics.unwrap_or_default(),
            snapshot_count: etcd.snapshot_count.unwrap_or(10_000),
            enable_grpc_gateway: etcd.enable_grpc_gateway.unwrap_or(false),
            quota_backend_bytes: etcd.quota.clone().unwrap_or(Size::of("8Gi")).bytes("spec.etcd.quota")?,
            backend_bbolt_freelist_type: etcd.backend_bbolt_freelist_type.unwrap_or_default(),
            auto_compaction_mode: mode,
            auto_compaction_retention: retention.unwrap_or_else(|| "30m".to_owned()),
            initial_cluster_token: "etcd-cluster".to_owned(),
            initial_cluster_state: "new".to_owned(),
            initial_cluster: Vec::from_iter(own.chain(others)).join(","),
            listen_peer_urls: format!("{peer_scheme}://0.0.0.0:{}", etcd.peer_port()),
            listen_client_urls: format!("{client_scheme}://0.0.0.0:{}", etcd.client_port()),
            advertise_client_urls: self.urls(client_scheme, etcd.client_port()),
            initial_advertise_peer_urls: peer_urls,
            member_name_prefix: self.spec().member_name_prefix.clone(),
            client_transport_security: etcd.client_url_tls.as_ref().map(|tls| security(tls, CLIENT_TLS)),
            peer_transport_security: etcd.peer_url_tls.as_ref().map(|peers| Security {
                skip_client_san_verification: peers.skip_client_san_verification.unwrap_or(false),
                ..security(&peers.tls, PEER_TLS)
            }),
        })
    }

    /// By member.
    fn urls(&self, scheme: &str, port: u16) -> BTreeMap<String, Vec<String>> {
        let url =
            |pod: &str| format!("{scheme}://{pod}.{}.{}.svc:{port}", self.peer_service(), self.namespace());
        let pods = (0..self.shape.members).map(|ordinal| pod_name(self.name(), ordinal));
        pods.map(|pod| (member_name(self.spec(), &pod), vec![url(&pod)])).collect()
    }
}
