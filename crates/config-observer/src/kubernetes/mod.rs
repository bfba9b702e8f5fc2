//! On plain Kubernetes: from a ControllerManagerConfig and the cluster's own facts to a ConfigMap.

mod decision;
mod facts;
mod gates;
mod render;
mod running;

use std::collections::BTreeMap;
use std::sync::Arc;

use hub_core::api::controller_manager::{ConfigSpec, ConfigStatus, ControllerManagerConfig};
use hub_core::{
    Cache, Client, Error, Events, Key, Next, Object, Reconciler, Record, Refusal, Result, Runtime, Scope,
    Timestamp, conditions, installation,
};
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use serde_json::{Value, json};

use crate::inputs::Input;
use crate::{Gauges, NEXT_PASS, Wiring, document, observers};
use facts::{Facts, Kubeadm, ServiceCidr};
use running::Running;

const PUBLISHED: &str = "kube-controller-manager-config";
const SYSTEM: &str = "kube-system";
const KUBEADM_CONFIG: &str = "kubeadm-config";

/// The one that mirrors the API server's flag. kube-controller-manager takes no further ranges.
const SERVICE_CIDR: &str = "kubernetes";

#[derive(PartialEq)]
struct Config {
    spec: ConfigSpec,
    status: ConfigStatus,
    generation: i64,
}

impl Record for Config {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status) = object.spec_and_status()?;
        Ok(Self { spec, status, generation: object.generation() })
    }
}

/// The data of the ConfigMap.
#[derive(PartialEq)]
struct Published(BTreeMap<String, String>);

impl Record for Published {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self(object.parse::<ConfigMap>()?.data.unwrap_or_default()))
    }
}

struct ConfigObserver {
    client: Client,
    configs: Cache<Config>,
    kubeadm: Cache<Kubeadm>,
    /// Older versions do not serve the kind.
    service_cidrs: Option<Cache<ServiceCidr>>,
    pods: Cache<Running>,
    published: Cache<Published>,
    published_key: Key,
    events: Events,
    gauges: Gauges,
}

pub fn setup(runtime: &mut Runtime, wiring: Wiring) -> anyhow::Result<()> {
    let (client, namespace) = (runtime.client.clone(), runtime.options.namespace.clone());
    let one =
        |namespace: &str, name: &str| Scope { name: Some(name.to_owned()), ..Scope::namespace(namespace) };
    let pods =
        Scope { namespace: Some(SYSTEM.to_owned()), ..Scope::label_equals("component", running::CONTAINER) };
    let catalog = runtime.discovery.catalog();
    let service_cidrs = catalog
        .find("networking.k8s.io", "v1", "ServiceCIDR")
        .map(|served| runtime.watch(client.collection(served.resource.clone()), Scope::name(SERVICE_CIDR)));
    let observer = Arc::new(ConfigObserver {
        service_cidrs: service_cidrs.transpose()?.map(|cache| wiring.follow(cache)),
        configs: wiring.follow(runtime.watch(client.of::<ControllerManagerConfig>(), Scope::default())?),
        kubeadm: wiring.follow(runtime.watch(client.of::<ConfigMap>(), one(SYSTEM, KUBEADM_CONFIG))?),
        pods: wiring.follow(runtime.watch(client.of::<Pod>(), pods)?),
        published: wiring.follow(runtime.watch(client.of::<ConfigMap>(), one(&namespace, PUBLISHED))?),
        published_key: Key::within(&namespace, PUBLISHED),
        events: runtime.events.clone(),
        gauges: wiring.gauges,
        client,
    });
    runtime.control(wiring.queue, &observer.configs.clone(), observer);
    Ok(())
}

impl Reconciler for ConfigObserver {
    /// Without the object, what was published stays.
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.configs.get(key) else {
            self.gauges.show(&[]);
            return Ok(Next::Idle);
        };
        let (config, published) = (cached.record()?, self.published.get(&self.published_key));
        let stored = published.as_ref().map(|published| published.record()).transpose()?;
        let previous = stored.and_then(|stored| render::observed_in(&stored.0));
        let mut decision = decision::decide(&config.spec, &self.facts().await?, previous);

        if let (None, Some(why)) =
            (document::get(&decision.observed, observers::GATES), decision.findings.errors.first())
        {
            // Flags without the gates could turn a safeguard off.
            return Err(Refusal::new("ConfigMissing", why).into());
        }
        let data = decision.rendered.files(&decision.observed);
        let written = match &published {
            _ if stored.is_some_and(|stored| stored.0 == data) => Ok(()),
            Some(published) => self
                .published
                .set_fields(&published.meta, vec![("/data".to_owned(), json!(data))])
                .await
                .map(drop),
            None => {
                let metadata = json!({"name": PUBLISHED, "labels": {installation::PART_OF_LABEL: installation::PROJECT}});
                let namespace = self.published_key.namespace.as_deref();
                self.published.create(namespace, &json!({"metadata": metadata, "data": data})).await.map(drop)
            }
        };
        let written = decision.findings.note_write(written)?;
        decision.findings.announce(&self.events, self.configs.live().kind(), &cached.meta);

        let mut status = decision.status(config.generation);
        if written.is_none() {
            status.flags.clone_from(&config.status.flags);
        }
        conditions::keep_times(&mut status.conditions, &config.status.conditions, Timestamp::now());
        self.gauges.show(&status.conditions);
        self.configs.update_status(&cached.meta, &config.status, &status).await?;
        written
            .map(|()| NEXT_PASS)
            .ok_or_else(|| Error::Transport(format!("ConfigMap {} cannot be written", self.published_key)))
    }
}

impl ConfigObserver {
    async fn facts(&self) -> Result<Facts> {
        let version = match self.client.get_path("/version").await {
            Ok(page) => {
                let page: Value = serde_json::from_str(&page).unwrap_or_default();
                let version = page["gitVersion"].as_str().and_then(gates::version_of);
                version.map_or_else(
                    || Input::Broken("the API server tells no version of Kubernetes 1".to_owned()),
                    Input::Found,
                )
            }
            Err(error) => Input::Broken(format!("the API server's version cannot be read: {error}")),
        };
        let mut pods =
            self.pods.all().iter().map(|pod| pod.record().cloned()).collect::<Result<Vec<_>, _>>()?;
        pods.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(Facts {
            version,
            kubeadm: Input::cached(&self.kubeadm, &Key::within(SYSTEM, KUBEADM_CONFIG)),
            service_cidr: self
                .service_cidrs
                .as_ref()
                .map_or(Input::Unused, |cache| Input::cached(cache, &Key::named(SERVICE_CIDR))),
            pods,
        })
    }
}
