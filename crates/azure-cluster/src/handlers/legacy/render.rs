//! The two legacy objects, each as a merge patch that also serves to create it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use hub_core::{Key, Object, Refusal};
use serde_json::{Value, json};

use crate::flags::Legacy;
use crate::subject::{ID, NAME, OPERATOR_VERSION, ORGANIZATION, RELEASE, Subject, label, text};

const DESCRIPTION: &str = "cluster.giantswarm.io/description";

pub struct Machine {
    name: String,
    pub is_master: bool,
    size: String,
    zone: Option<u32>,
    labels: BTreeMap<String, String>,
}

impl Machine {
    pub fn read(object: &Object) -> Result<Self, Refusal> {
        let spec = object.parse::<Value>()?["spec"].take();
        let domain = text(&spec["failureDomain"]);
        let zone = (!domain.is_empty()).then(|| domain.parse()).transpose().map_err(|_| {
            Refusal::new(
                "InvalidZone",
                format!("the failureDomain {domain:?} of AzureMachine {} is no number", object.key()),
            )
        })?;
        Ok(Self {
            name: object.name().to_owned(),
            is_master: object.label("cluster.x-k8s.io/control-plane").is_some(),
            size: text(&spec["vmSize"]).to_owned(),
            zone,
            labels: object.metadata.labels.clone().unwrap_or_default(),
        })
    }
}

pub struct Source<'a> {
    pub subject: &'a Subject,
    pub cluster: &'a Object,
    pub machines: &'a [Machine],
    pub secret: &'a Key,
}

impl Source<'_> {
    pub fn cluster_config(&self, release: &Value) -> Result<Value, Refusal> {
        let components = release["spec"]["components"].as_array().into_iter().flatten();
        let bundles: Vec<_> =
            components.map(|each| json!({"name": each["name"], "version": each["version"]})).collect();
        let version =
            bundles.iter().find(|each| each["name"] == "cluster-operator").map(|each| &each["version"]);
        let version = version.ok_or_else(|| {
            Refusal::new(
                "InvalidRelease",
                format!("Release {} has no component cluster-operator", text(&release["metadata"]["name"])),
            )
        })?;
        Ok(json!({
            "metadata": {"labels": {"cluster-operator.giantswarm.io/version": version}},
            "spec": {
                "versionBundle": {"version": version},
                "guest": {
                    "id": self.subject.name,
                    "name": self.subject.name,
                    "owner": label(self.cluster, ORGANIZATION),
                    "releaseVersion": label(self.cluster, RELEASE),
                    "availabilityZones": zones(self.with_role(true)).len(),
                    "credentialSecret": self.secret(),
                    "versionBundles": bundles,
                    "masters": list(self.with_role(true).map(|each| json!({"id": each.name, "vmSize": each.size}))),
                    "workers": list(self.with_role(false).map(|each| json!({"id": each.name, "vmSize": each.size, "labels": each.labels}))),
                    "dnsZone": guest_zone(self.host()),
                },
            },
        }))
    }

    /// Zones and networks are only in a new one: later the former are fixed, and the latter the allocator's.
    pub fn config(&self, settings: &Legacy, is_new: bool) -> Result<Value, Refusal> {
        let host = self.host();
        let labels: Vec<_> = host.split('.').collect();
        if labels.len() < 4 || labels[..4].contains(&"") {
            return Err(Refusal::new(
                "InvalidHost",
                format!("spec.controlPlaneEndpoint.host {host:?} needs at least four labels"),
            ));
        }
        let zone = json!({"name": labels[3..].join(".")});
        let machines =
            |are_masters| {
                let sizes = self.with_role(are_masters).map(|each| &each.size);
                list(sizes.map(
                    |size| json!({"vmSize": size, "dockerVolumeSizeGB": 50, "kubeletVolumeSizeGB": 100}),
                ))
            };
        let name = &self.subject.name;
        let mut config = json!({
            "metadata": {"labels": {
                ID: name,
                NAME: name,
                ORGANIZATION: label(self.cluster, ORGANIZATION),
                RELEASE: label(self.cluster, RELEASE),
                OPERATOR_VERSION: self.subject.label(OPERATOR_VERSION),
            }},
            "spec": {
                "versionBundle": {"version": ""},
                "cluster": self.cluster_part(&labels[1..].join(".")),
                "azure": {
                    "masters": machines(true),
                    "workers": machines(false),
                    "dnsZones": {"api": zone, "etcd": zone, "ingress": zone},
                    "credentialSecret": self.secret(),
                },
            },
        });
        for (path, given, default) in configured(settings) {
            if !given.is_null() || is_new {
                let place = path.split('.').fold(&mut config["spec"], |parent, key| &mut parent[key]);
                *place = if given.is_null() { default } else { given };
            }
        }
        if is_new {
            let azure = &mut config["spec"]["azure"];
            azure["availabilityZones"] = json!(zones(self.machines.iter()));
            azure["virtualNetwork"] =
                json!({"cidr": "", "masterSubnetCIDR": "", "workerSubnetCIDR": "", "calicoSubnetCIDR": ""});
            if let Some(description) = self.cluster.annotation(DESCRIPTION) {
                config["metadata"]["annotations"][DESCRIPTION] = json!(description);
            }
        }
        Ok(config)
    }

    /// The CRD requires the blank fields.
    fn cluster_part(&self, domain: &str) -> Value {
        let workers = self.with_role(false).count();
        let passed_on = [OPERATOR_VERSION, RELEASE, "giantswarm.io/machine-pool"]
            .map(|key| (key, self.subject.label(key)));
        let passed_on: String = passed_on
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| format!(",{key}={value}"))
            .collect();
        let kubernetes = json!({
            "api": {"domain": format!("api.{domain}")},
            "cloudProvider": "azure",
            "domain": "cluster.local",
            "ssh": {"userList": []},
            "kubelet": {"domain": format!("worker.{domain}"), "labels": format!("giantswarm.io/provider=azure{passed_on}"), "altNames": "", "port": 0},
            "ingressController": {"docker": {"image": ""}, "domain": "", "wildcardDomain": "", "insecurePort": 0, "securePort": 0},
            "networkSetup": {"docker": {"image": ""}, "kubeProxy": {"conntrackMaxPerCore": 0}},
        });
        json!({
            "id": self.subject.name,
            "customer": {"id": label(self.cluster, ORGANIZATION)},
            "version": "",
            "docker": {"daemon": {"cidr": ""}},
            "etcd": {"domain": format!("etcd.{domain}"), "port": 2379, "altNames": ""},
            "kubernetes": kubernetes,
            "masters": [{"id": "master-0"}],
            "workers": list((0..workers).map(|number| json!({"id": format!("node-{number}")}))),
            "scaling": {"min": workers, "max": workers},
        })
    }

    fn with_role(&self, are_masters: bool) -> impl Iterator<Item = &Machine> {
        self.machines.iter().filter(move |machine| machine.is_master == are_masters)
    }

    fn host(&self) -> &str {
        text(&self.subject.body["spec"]["controlPlaneEndpoint"]["host"])
    }

    fn secret(&self) -> Value {
        json!({"name": self.secret.name, "namespace": self.secret.namespace})
    }
}

/// The fields that flags set: each path, the value if its flag is given, and otherwise that of a new object.
fn configured(settings: &Legacy) -> [(&'static str, Value, Value); 10] {
    let (range, group) = (settings.cluster_ip_range, &settings.management_resource_group);
    let dns = range
        .map(|range| range.network().octets())
        .map(|[first, second, third, _]| Ipv4Addr::new(first, second, third, 10));
    [
        (
            "cluster.kubernetes.api.clusterIPRange",
            json!(range.map(|range| range.to_string())),
            json!("172.31.0.0/16"),
        ),
        ("cluster.kubernetes.dns.ip", json!(dns), json!("172.31.0.10")),
        ("cluster.kubernetes.api.securePort", json!(settings.api_secure_port), json!(443)),
        ("cluster.calico.subnet", json!(settings.calico_subnet), json!("")),
        ("cluster.calico.cidr", json!(settings.calico_cidr), json!(16)),
        ("cluster.calico.mtu", json!(settings.calico_mtu), json!(1500)),
        ("cluster.etcd.prefix", json!(settings.etcd_prefix), json!("giantswarm.io")),
        ("azure.dnsZones.api.resourceGroup", json!(group), json!("")),
        ("azure.dnsZones.etcd.resourceGroup", json!(group), json!("")),
        ("azure.dnsZones.ingress.resourceGroup", json!(group), json!("")),
    ]
}

/// Null in place of an empty list.
fn list(items: impl Iterator<Item = Value>) -> Value {
    json!(Some(Vec::from_iter(items)).filter(|items| !items.is_empty()))
}

fn zones<'a>(machines: impl Iterator<Item = &'a Machine>) -> BTreeSet<u32> {
    machines.filter_map(|machine| machine.zone).collect()
}

fn guest_zone(host: &str) -> &str {
    let parts = host
        .split_once('.')
        .filter(|(first, rest)| !first.is_empty() && !rest.is_empty() && !rest.starts_with('.'));
    parts.map_or(host, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flags::{self, Profile};
    use crate::subject::object;

    fn machine(is_master: bool, zone: &str) -> Result<Machine, Refusal> {
        let labels = if is_master { json!({"cluster.x-k8s.io/control-plane": "false"}) } else { json!({}) };
        Machine::read(&object(
            json!({"metadata": {"name": "m", "labels": labels}, "spec": {"vmSize": "D4", "failureDomain": zone}}),
        ))
    }

    fn with_source<T>(host: &str, look: impl Fn(&Source, &Legacy) -> T) -> T {
        let metadata = json!({"labels": {NAME: "c1", ID: "c1", OPERATOR_VERSION: "5.5.0", RELEASE: ""}});
        let body = json!({"metadata": metadata, "spec": {"controlPlaneEndpoint": {"host": host}}});
        let subject = Subject::read(object(body), Profile::Giantswarm).unwrap();
        let cluster = object(
            json!({"metadata": {"labels": {ORGANIZATION: "acme"}, "annotations": {DESCRIPTION: "shop"}}}),
        );
        let machines = [(true, "3"), (false, "1"), (true, ""), (true, "3")]
            .map(|(is_master, zone)| machine(is_master, zone).unwrap());
        let source = Source {
            subject: &subject,
            cluster: &cluster,
            machines: &machines,
            secret: &Key::within("n", "s"),
        };
        look(&source, &flags::parse(&["--cluster-ip-range=10.7.0.9/16"]).unwrap().legacy)
    }

    #[test]
    fn a_new_config_has_domains_zones_and_blank_networks() {
        let config =
            with_source("api.c1.k8s.prod.example.com", |source, settings| source.config(settings, true))
                .unwrap();
        for (path, expected) in [
            ("cluster/etcd/domain", json!("etcd.c1.k8s.prod.example.com")),
            ("cluster/kubernetes/kubelet/domain", json!("worker.c1.k8s.prod.example.com")),
            (
                "cluster/kubernetes/kubelet/labels",
                json!("giantswarm.io/provider=azure,azure-operator.giantswarm.io/version=5.5.0"),
            ),
            ("cluster/kubernetes/dns/ip", json!("10.7.0.10")),
            ("cluster/calico/mtu", json!(1500)),
            ("cluster/customer/id", json!("acme")),
            ("cluster/workers", json!([{"id": "node-0"}])),
            ("cluster/scaling/max", json!(1)),
            ("azure/dnsZones/ingress/name", json!("prod.example.com")),
            ("azure/availabilityZones", json!([1, 3])),
            ("azure/virtualNetwork/cidr", json!("")),
        ] {
            assert_eq!(config.pointer(&format!("/spec/{path}")), Some(&expected), "{path}");
        }
        assert_eq!(config["metadata"]["annotations"][DESCRIPTION], "shop");
    }

    #[test]
    fn an_update_leaves_zones_networks_the_description_and_what_no_flag_sets_alone() {
        let patch = with_source("api.c1.k8s.example", |source, settings| source.config(settings, false))
            .unwrap()
            .to_string();
        assert!(
            ["availabilityZones", "virtualNetwork", DESCRIPTION, "calico", "resourceGroup"]
                .iter()
                .all(|field| !patch.contains(field)),
            "{patch}"
        );
    }

    #[test]
    fn a_short_host_an_odd_zone_and_a_release_without_the_operator_are_refused() {
        for host in ["", "api.example.com", "api..k8s.example", "api.c1.k8s."] {
            assert_eq!(
                with_source(host, |source, settings| source.config(settings, true)).unwrap_err().reason,
                "InvalidHost"
            );
        }
        assert_eq!(machine(true, "west").err().unwrap().reason, "InvalidZone");
        assert_eq!(
            with_source("", |source, _| source.cluster_config(&json!({}))).unwrap_err().reason,
            "InvalidRelease"
        );
    }

    #[test]
    fn a_cluster_config_counts_the_masters_zones_and_lists_the_components() {
        let components = json!([{"name": "kubernetes", "version": "1.19"}, {"name": "cluster-operator", "version": "0.23"}]);
        let release = json!({"spec": {"components": components}});
        let spec =
            with_source("api.c1.example.com", |source, _| source.cluster_config(&release)).unwrap()["spec"]
                .take();
        assert_eq!(
            (&spec["versionBundle"]["version"], &spec["guest"]["versionBundles"]),
            (&json!("0.23"), &components)
        );
        assert_eq!(
            (&spec["guest"]["availabilityZones"], &spec["guest"]["dnsZone"]),
            (&json!(1), &json!("c1.example.com"))
        );
        for whole in ["host", "host.", ".a.b", "a..b"] {
            assert_eq!(guest_zone(whole), whole);
        }
    }
}
