//! On OpenShift: from `config.openshift.io` to the operator's `spec.observedConfig`.

mod conditions;
mod copies;
mod records;
mod sources;

use std::sync::Arc;

use hub_core::{Cache, Catalog, Error, Events, Key, Meta, Next, Reconciler, Result, Runtime, Timestamp};
use parking_lot::Mutex;
use serde_json::json;

use crate::findings::{CloudConfig, listing};
use crate::{Gauges, NEXT_PASS, SINGLETON, Wiring, framework, observers};
use copies::Copies;
use records::Operator;
use sources::Sources;

pub const USER: &str = "openshift-config";
pub const MANAGED: &str = "openshift-config-managed";
const TARGET: &str = "openshift-kube-controller-manager";
const OPERATOR: &str = "openshift-kube-controller-manager-operator";

pub const MANAGED_CLOUD_CONFIG: &str = "kube-cloud-config";

const OPERATOR_GROUP: &str = "operator.openshift.io";
const OPERATOR_KIND: &str = "KubeControllerManager";

struct ConfigObserver {
    operators: Cache<Operator>,
    sources: Sources,
    copies: Copies,
    /// The last decision, which holds while the observer cannot make another.
    cloud_config: Mutex<Option<CloudConfig>>,
    events: Events,
    gauges: Gauges,
}

pub fn is_served(catalog: &Catalog) -> bool {
    catalog.find(OPERATOR_GROUP, "v1", OPERATOR_KIND).is_some()
}

pub fn setup(runtime: &mut Runtime, wiring: Wiring, release: Option<String>) -> anyhow::Result<()> {
    let observer = Arc::new(ConfigObserver {
        operators: sources::watch(runtime, &wiring, OPERATOR_GROUP, OPERATOR_KIND, SINGLETON)?,
        sources: Sources::watch(runtime, &wiring, release)?,
        copies: Copies::watch(runtime, &wiring)?,
        cloud_config: Mutex::default(),
        events: runtime.events.clone(),
        gauges: wiring.gauges,
    });
    runtime.control(wiring.queue, &observer.operators.clone(), observer);
    Ok(())
}

impl Reconciler for ConfigObserver {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.operators.get(key) else {
            self.gauges.show(&[]);
            return Ok(Next::Idle);
        };
        let (operator, kind) = (cached.record()?, self.operators.live().kind());
        // OpenShift's tools look for the Events in the operator's namespace.
        let subject = Meta { key: Key::within(OPERATOR, SINGLETON), ..cached.meta.clone() };
        let (inputs, news) = self.sources.inputs(operator, &self.copies);
        news.into_iter().for_each(|(reason, note)| self.events.normal(kind, &subject, reason, &note));
        let (observed, mut findings) = framework::observe(&observers::ALL, &inputs, &operator.observed);

        let mut fresh = Vec::new();
        let cloud_config = {
            let mut last = self.cloud_config.lock();
            *last = findings.cloud_config.take().or(last.take());
            last.clone()
        };
        if let Some(CloudConfig::CopyOf(source)) = &cloud_config {
            // Only to name it if it is missing.
            let _ = findings.need(&self.copies.config_map(source), None);
        }
        // First, so that a new file is there before the config names it.
        let synced = if operator.is_managed { Some(self.copies.sync(cloud_config).await) } else { None };
        if let Some(Ok(failures)) = &synced {
            fresh.push(listing("ResourceSyncControllerDegraded", "Error", failures));
        }
        let sync_failed = fresh.iter().any(|condition| condition.is_true());

        let stored = findings.note_write(if observed == operator.observed {
            Ok(cached.meta.clone())
        } else {
            self.operators.set_fields(&cached.meta, vec![("/spec/observedConfig".to_owned(), observed)]).await
        })?;
        findings.announce(&self.events, kind, &subject);
        fresh.extend(findings.conditions());
        self.gauges.show(&fresh);
        let merged = conditions::merge(&operator.conditions, &fresh, Timestamp::now());
        if merged != operator.conditions {
            self.operators
                .merge_status(stored.as_ref().unwrap_or(&cached.meta), json!({"conditions": merged}))
                .await?;
        }
        synced.transpose()?;
        // What an observer complains of changes only with an input, and those are watched.
        match stored {
            Some(_) if !sync_failed => Ok(NEXT_PASS),
            _ => Err(Error::Transport(
                "a write failed: see the conditions of KubeControllerManager".to_owned(),
            )),
        }
    }
}
