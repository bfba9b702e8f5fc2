//! An Etcd's children, as pure functions of its spec.

mod config;
mod pods;
#[cfg(test)]
mod tests;

use hub_core::api::etcd::{EtcdSpec, Strings, TEMPLATES_ONLY_ANNOTATION, UNHEALTHY_EVICTION_ANNOTATION};
use hub_core::etcd::pods::Site;
use hub_core::etcd::{self, Cluster};
use hub_core::{Key, Refusal};
use serde_json::{Value, json};

use crate::children::{Child, Kind, member_selector};
use crate::flags::PodFlags;
use crate::formation::Shape;
pub use pods::{PEER_AUTHORITY_VOLUME, PROGRAMS_VOLUME, WRAPPER_IMAGE};

pub struct Blueprint<'a> {
    pub key: &'a Key,
    pub cluster: &'a Cluster,
    pub shape: &'a Shape,
    pub site: Option<&'a Site>,
    pub flags: &'a PodFlags,
}

pub fn claim_template<'a>(name: &'a str, spec: &'a EtcdSpec) -> &'a str {
    spec.volume_claim_template.as_deref().filter(|stated| !stated.is_empty()).unwrap_or(name)
}

pub fn client_service(name: &str) -> String {
    format!("{name}-client")
}

pub fn is_templates_only(cluster: &Cluster) -> bool {
    cluster.annotations.contains_key(TEMPLATES_ONLY_ANNOTATION)
}

impl Blueprint<'_> {
    /// In the order in which they are applied. One without a body must not exist.
    pub fn children(&self) -> Result<Vec<Child>, Refusal> {
        let (name, spec, config) = (self.name(), self.spec(), self.config_data()?);
        let (role, members) = (format!("druid.gardener.cloud:etcd:{name}"), member_selector(name));
        let account =
            json!({"automountServiceAccountToken": !self.flags.disable_etcd_serviceaccount_automount});
        let subjects = json!([{"kind": "ServiceAccount", "name": name, "namespace": self.namespace()}]);
        let binding = json!({"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": role}, "subjects": subjects});

        let mut all = vec![
            self.child(Kind::ServiceAccount, name, Some(account)),
            self.child(Kind::Role, &role, Some(json!({"rules": self.rules()}))),
            self.child(Kind::RoleBinding, &role, Some(binding)),
        ];
        let leases = etcd::member_leases(self.key, spec, self.shape.members);
        all.extend(leases.iter().map(|lease| self.child(Kind::MemberLease, &lease.name, Some(json!({})))));
        let leases = [etcd::full_lease(self.key), etcd::delta_lease(self.key)];
        all.extend(
            leases.map(|lease| self.child(Kind::SnapshotLease, &lease.name, self.site.map(|_| json!({})))),
        );
        all.extend([
            self.child(Kind::Budget, name, Some(self.budget(&members))),
            self.child(Kind::ClientService, &client_service(name), Some(self.client_service(&members))),
            self.child(Kind::PeerService, &self.peer_service(), Some(self.headless_service(&members))),
            self.child(Kind::ConfigMap, &self.config_map(), Some(json!({"data": config}))),
            self.child(Kind::StatefulSet, name, Some(self.stateful_set(&config)?)),
            self.child(Kind::Verifier, &self.verifier_name(), self.verifier()?),
        ]);
        for child in all.iter_mut().filter(|_| is_templates_only(self.cluster)) {
            child.body =
                child.body.take().filter(|_| matches!(child.kind, Kind::ConfigMap | Kind::StatefulSet));
        }
        Ok(all)
    }

    fn child(&self, kind: Kind, name: &str, mut body: Option<Value>) -> Child {
        for (label, value) in etcd::labels(self.name(), kind.component(), name) {
            body.iter_mut().for_each(|body| body["metadata"]["labels"][&label] = json!(value));
        }
        Child { kind, key: self.key.sibling(name), body }
    }

    /// Our pods need less, but those of etcd-druid use this role until they are replaced.
    fn rules(&self) -> Value {
        let verbs = ["get", "list", "patch", "update", "watch"];
        json!([
            {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": verbs},
            {"apiGroups": ["apps"], "resources": ["statefulsets"], "resourceNames": [self.name()], "verbs": verbs},
            {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list", "watch"]},
        ])
    }

    fn budget(&self, members: &Strings) -> Value {
        let replicas = self.spec().replicas;
        let policy =
            self.cluster.annotations.contains_key(UNHEALTHY_EVICTION_ANNOTATION).then_some("AlwaysAllow");
        json!({"spec": {
            "minAvailable": if replicas > 1 { replicas / 2 + 1 } else { 0 },
            "selector": {"matchLabels": members},
            "unhealthyPodEvictionPolicy": policy,
        }})
    }

    fn client_service(&self, members: &Strings) -> Value {
        let EtcdSpec { etcd, backup, .. } = self.spec();
        let own = etcd.client_service.clone().unwrap_or_default();
        let ports = [
            port("client", etcd.client_port()),
            port("server", etcd.peer_port()),
            port("backuprestore", backup.port()),
        ];
        json!({
            "metadata": {"labels": own.labels, "annotations": own.annotations},
            "spec": {"type": "ClusterIP", "selector": members, "ports": ports, "trafficDistribution": own.traffic_distribution},
        })
    }

    fn headless_service(&self, members: &Strings) -> Value {
        let ports = [port("peer", self.spec().etcd.peer_port())];
        json!({"spec": {"clusterIP": "None", "publishNotReadyAddresses": true, "selector": members, "ports": ports}})
    }

    fn name(&self) -> &str {
        &self.key.name
    }

    fn namespace(&self) -> &str {
        self.key.namespace.as_deref().unwrap_or_default()
    }

    fn spec(&self) -> &EtcdSpec {
        &self.cluster.spec
    }

    fn peer_service(&self) -> String {
        format!("{}-peer", self.name())
    }

    fn config_map(&self) -> String {
        format!("{}-config", self.name())
    }

    fn verifier_name(&self) -> String {
        format!("{}-verifier", self.name())
    }
}

fn port(name: &str, number: u16) -> Value {
    json!({"name": name, "protocol": "TCP", "port": number, "targetPort": number})
}

fn scheme<T>(tls: &Option<T>) -> &'static str {
    if tls.is_some() { "https" } else { "http" }
}
