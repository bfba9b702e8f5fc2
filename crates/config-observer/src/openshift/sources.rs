//! The caches of `config.openshift.io`, and the observers' inputs that follow from them.

use anyhow::Context;
use hub_core::{Cache, Key, Record, Runtime, Scope};
use parking_lot::Mutex;
use serde_json::json;

use super::copies::Copies;
use super::records::*;
use super::{MANAGED, MANAGED_CLOUD_CONFIG, TARGET};
use crate::inputs::{Gates, Input, Inputs, Revision};
use crate::{SINGLETON, Wiring, document};

const GROUP: &str = "config.openshift.io";
const VERSION_NAME: &str = "version";

/// What a development build has for its release.
const PLACEHOLDER: &str = "0.0.1-snapshot";

pub struct Sources {
    infrastructure: Cache<Infrastructure>,
    gates: Cache<FeatureGate>,
    network: Cache<Network>,
    node: Cache<Node>,
    proxy: Cache<ProxyStatus>,
    api_server: Cache<ApiServer>,
    version: Cache<ClusterVersion>,
    release: Option<String>,
    /// They stay in force if their entry vanishes.
    last_gates: Mutex<Option<Gates>>,
}

pub fn watch<R: Record>(
    runtime: &mut Runtime,
    wiring: &Wiring,
    group: &str,
    kind: &str,
    name: &str,
) -> anyhow::Result<Cache<R>> {
    let catalog = runtime.discovery.catalog();
    let served = catalog
        .find(group, "v1", kind)
        .with_context(|| format!("the cluster does not serve OpenShift's {kind} ({group}/v1)"))?;
    Ok(wiring.follow(runtime.watch(runtime.client.collection(served.resource.clone()), Scope::name(name))?))
}

impl Sources {
    pub fn watch(runtime: &mut Runtime, wiring: &Wiring, release: Option<String>) -> anyhow::Result<Self> {
        Ok(Self {
            infrastructure: watch(runtime, wiring, GROUP, "Infrastructure", SINGLETON)?,
            gates: watch(runtime, wiring, GROUP, "FeatureGate", SINGLETON)?,
            network: watch(runtime, wiring, GROUP, "Network", SINGLETON)?,
            node: watch(runtime, wiring, GROUP, "Node", SINGLETON)?,
            proxy: watch(runtime, wiring, GROUP, "Proxy", SINGLETON)?,
            api_server: watch(runtime, wiring, GROUP, "APIServer", SINGLETON)?,
            version: watch(runtime, wiring, GROUP, "ClusterVersion", VERSION_NAME)?,
            release: release.filter(|release| !release.is_empty() && release != PLACEHOLDER),
            last_gates: Mutex::default(),
        })
    }

    /// The inputs, and the reason and note of an Event if the gates are new.
    pub fn inputs(&self, operator: &Operator, copies: &Copies) -> (Inputs, Option<(&'static str, String)>) {
        let key = Key::named(SINGLETON);
        let (infrastructure, network) =
            (Input::cached(&self.infrastructure, &key), Input::cached(&self.network, &key));
        let (gates, news) = remember(&mut self.last_gates.lock(), self.current_gates());
        let revision = |number| {
            let grace_period = match copies.config_map(&Key::within(TARGET, &format!("config-{number}"))) {
                Input::Found(config) | Input::Stale(config, _) => config.grace_period,
                Input::Missing(why) | Input::Broken(why) => Err(why),
                Input::Unused => Ok(None),
            };
            Revision { name: format!("revision {number}"), grace_period }
        };
        let managed_cloud_config = copies.config_map(&Key::within(MANAGED, MANAGED_CLOUD_CONFIG));
        let inputs = Inputs {
            cloud: infrastructure.map(|found| found.cloud.clone()),
            has_managed_cloud_config: !matches!(managed_cloud_config, Input::Missing(_)),
            cluster_name: infrastructure.map(|found| found.name.clone()),
            gates,
            pod_cidrs: network.map(|found| found.pods.clone()),
            service_cidrs: network.map(|found| found.services.clone()),
            latency_profile: Input::cached(&self.node, &key).map(|found| found.0.clone()),
            overrides: operator.overrides.clone(),
            revisions: operator.revisions.iter().map(revision).collect(),
            proxy: Input::cached(&self.proxy, &key).map(|found| found.0.clone()),
            has_service_ca: copies
                .config_map(&Key::within(TARGET, "service-ca"))
                .map(|found| found.has_bundle),
            tls: Input::cached(&self.api_server, &key).map(|found| found.0.clone()),
        };
        (inputs, news)
    }

    fn current_gates(&self) -> Input<Gates> {
        let release = self.release.clone().map(Input::Found).unwrap_or_else(|| {
            Input::cached(&self.version, &Key::named(VERSION_NAME)).and_then(|version| {
                version.0.clone().map_or_else(
                    || Input::Missing("ClusterVersion names no version".to_owned()),
                    Input::Found,
                )
            })
        });
        release.and_then(|release| {
            Input::cached(&self.gates, &Key::named(SINGLETON)).and_then(|releases| {
                match releases.0.get(release) {
                    Some(gates) => Input::Found(gates.clone()),
                    None => Input::Missing(format!("FeatureGate {SINGLETON} has no entry for {release}")),
                }
            })
        })
    }
}

/// The gates to go by, and an Event if they are not those of `last`.
fn remember(
    last: &mut Option<Gates>,
    current: Input<Gates>,
) -> (Input<Gates>, Option<(&'static str, String)>) {
    match (current, last.as_ref()) {
        (Input::Found(gates), known) if known != Some(&gates) => {
            let news = match known {
                Some(known) => ("FeatureGatesModified", document::diff(&json!(known), &json!(gates))),
                None => ("FeatureGatesInitialized", format!("{} gates are known", gates.len())),
            };
            (Input::Found(last.insert(gates).clone()), Some(news))
        }
        (Input::Missing(why), Some(known)) => (Input::Stale(known.clone(), why), None),
        (current, _) => (current, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gates_are_announced_when_they_change_and_outlast_their_entry() {
        let (mut last, gates) = (None, |is_on| Gates::from([("A".to_owned(), is_on)]));
        let mut step = |input| {
            let (input, news) = remember(&mut last, input);
            (input, news.map(|(reason, _)| reason))
        };
        let gone = || Input::Missing("gone".to_owned());
        assert_eq!(step(gone()), (gone(), None));
        let reasons = [true, true, false].map(|is_on| step(Input::Found(gates(is_on))).1);
        assert_eq!(reasons, [Some("FeatureGatesInitialized"), None, Some("FeatureGatesModified")]);
        assert_eq!(step(gone()), (Input::Stale(gates(false), "gone".to_owned()), None));
    }
}
