//! A simulated member: it has its own identity and watch, and reports each work as applied without applying it.

use std::sync::Arc;
use std::time::Duration;

use hub_core::api::cluster::{ACCEPTED, AVAILABLE, JOINED, ManagedCluster};
use hub_core::api::placement::ObjectRef;
use hub_core::api::work::{
    self, FeedbackPath, FeedbackValue, FieldValue, ManifestStatus, ManifestWork, ManifestWorkSpec,
    ManifestWorkStatus, ResourceMeta, ValueType,
};
use hub_core::conditions::{self, Condition};
use hub_core::membership::{self, LEASE_NAME};
use hub_core::{Cache, Client, Key, Object, Record, Refusal, Scope, Timestamp};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::{Fleet, eventually};

const HEARTBEAT: Duration = Duration::from_secs(60);
pub const LONGEST_HEARTBEAT: Duration = Duration::from_secs(75);
const RETRY: Duration = Duration::from_millis(100);
/// Longer than the hub waits before it records that a work is pending.
const READY_AFTER: Duration = Duration::from_secs(8);

/// The reports that a work is owed.
#[derive(Default, PartialEq)]
struct Owed {
    /// None once it has one for its generation.
    now: Option<ManifestWorkStatus>,
    /// For a work with a Deployment, once that has turned ready.
    later: Option<ManifestWorkStatus>,
}

impl Record for Owed {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, stored): (ManifestWorkSpec, ManifestWorkStatus) = object.spec_and_status()?;
        if conditions::current(&stored.conditions, work::APPLIED, object.generation()).is_some() {
            return Ok(Self::default());
        }
        let status = |is_ready| status(&spec, object.generation(), is_ready);
        Ok(Self {
            now: Some(status(false)),
            later: (!spec.manifest_configs.is_empty()).then(|| status(true)),
        })
    }
}

fn status(spec: &ManifestWorkSpec, generation: i64, is_ready: bool) -> ManifestWorkStatus {
    let mut conditions = [work::APPLIED, work::AVAILABLE]
        .map(|type_| Condition::new(type_, true, type_, "").at_generation(generation));
    conditions::keep_times(&mut conditions, &[], Timestamp::now());
    let mut status = ManifestWorkStatus { conditions: conditions.to_vec(), ..Default::default() };
    for (ordinal, manifest) in (0..).zip(&spec.workload.manifests) {
        let ObjectRef { group, version, kind, namespace, name, .. } = ObjectRef::of(manifest);
        let resource = format!("{}s", kind.to_lowercase());
        let configs =
            spec.manifest_configs.iter().filter(|config| config.resource_identifier.resource == resource);
        let asked = configs.flat_map(|config| &config.feedback_rules).flat_map(|rule| &rule.json_paths);
        let mut report = ManifestStatus {
            resource_meta: ResourceMeta {
                ordinal,
                group,
                version,
                resource: resource.clone(),
                kind,
                namespace,
                name,
            },
            conditions: conditions.to_vec(),
            ..Default::default()
        };
        report.status_feedback.values =
            asked.filter_map(|field| feedback(manifest, field, is_ready)).collect();
        status.resource_status.manifests.push(report);
    }
    status
}

/// A field of a Deployment of one replica.
fn feedback(manifest: &Value, field: &FeedbackPath, is_ready: bool) -> Option<FeedbackValue> {
    let mut live = manifest.clone();
    live["metadata"]["generation"] = json!(1);
    live["status"] =
        json!({"observedGeneration": 1, "updatedReplicas": 1, "availableReplicas": u8::from(is_ready)});
    let pointer = field.path.replace('/', "~1").replace('.', "/").replace(r"\/", ".");
    let field_value = match live.pointer(&pointer)? {
        Value::String(text) => {
            FieldValue { string: Some(text.clone()), ..FieldValue::of_type(ValueType::String) }
        }
        number => FieldValue { integer: number.as_i64(), ..FieldValue::of_type(ValueType::Integer) },
    };
    Some(FeedbackValue { name: field.name.clone(), field_value })
}

/// Joins under `name` with a certificate of its own, and adds 1 to `reports` for each report.
pub async fn join(
    fleet: &Fleet,
    name: &str,
    region: &str,
    reports: watch::Sender<usize>,
) -> anyhow::Result<AbortOnDropHandle<()>> {
    let hub = &fleet.hub.objects;
    let metadata = json!({"name": name, "labels": {"region": region}});
    let cluster = json!({"apiVersion": "cluster.open-cluster-management.io/v1", "kind": "ManagedCluster", "metadata": metadata, "spec": {"hubAcceptsClient": true}});
    hub.apply(&cluster).await?;
    hub.wait_for_condition("ManagedCluster", name, ACCEPTED, "True").await?;
    let client = fleet
        .hub
        .client_for(&membership::agent_user(name, "simulated"), &membership::cluster_group(name))
        .await?;
    eventually(&format!("{name} has joined"), async || announce(&client, name).await).await?;

    let (works, changed) =
        (Cache::<Owed>::new(client.of::<ManifestWork>(), Scope::namespace(name)), Arc::new(Notify::new()));
    let (notify, lease, running) = (changed.clone(), Key::within(name, LEASE_NAME), works.clone());
    works.on_change(move |_| notify.notify_one());
    let task = AbortOnDropHandle::new(tokio::spawn(async move {
        tokio::join!(running.clone().run(), report(&running, &changed, &reports), beat(&client, &lease));
    }));
    works.synced().await;
    Ok(task)
}

async fn announce(client: &Client, name: &str) -> anyhow::Result<()> {
    let clusters = client.of::<ManagedCluster>();
    let cluster = clusters.get(&Key::named(name)).await?.ok_or_else(|| anyhow::anyhow!("it has vanished"))?;
    let mut conditions = cluster.parse::<ManagedCluster>()?.status.unwrap_or_default().conditions;
    for type_ in [JOINED, AVAILABLE] {
        conditions::set(&mut conditions, Condition::new(type_, true, "Simulated", ""), Timestamp::now());
    }
    Ok(clusters
        .merge_into(&cluster.to_meta(), "status", json!({"status": {"conditions": conditions}}))
        .await
        .map(drop)?)
}

async fn report(works: &Cache<Owed>, changed: &Notify, reports: &watch::Sender<usize>) {
    let mut turning_ready = JoinSet::new();
    loop {
        changed.notified().await;
        for work in works.all() {
            let Ok(Owed { now: Some(status), later }) = work.record() else { continue };
            match works.live().replace_status(&work.meta, status).await {
                Ok(written) => {
                    works.learn(&written);
                    reports.send_modify(|count| *count += 1);
                    if let Some(status) = later.clone() {
                        turning_ready.spawn(turn_ready(works.clone(), work.meta.key.clone(), status));
                    }
                }
                Err(_) => {
                    tokio::time::sleep(RETRY).await;
                    changed.notify_one();
                }
            }
        }
    }
}

async fn turn_ready(works: Cache<Owed>, key: Key, status: ManifestWorkStatus) {
    tokio::time::sleep(READY_AFTER).await;
    while let Some(work) = works.get(&key)
        && works.live().replace_status(&work.meta, &status).await.is_err()
    {
        tokio::time::sleep(RETRY).await;
    }
}

/// Beats at once, so that the hub's first word on the member's clock is not counted against a placement.
async fn beat(client: &Client, key: &Key) {
    let leases = client.of::<Lease>();
    loop {
        if let Ok(Some(Ok(mut lease))) =
            leases.get(key).await.map(|lease| lease.map(|lease| lease.parse::<Value>()))
        {
            lease["spec"]["renewTime"] = json!(MicroTime(Timestamp::now()));
            // Four more may fail before the hub minds.
            let _ = leases.replace(key, &lease).await;
        }
        tokio::time::sleep(HEARTBEAT + (LONGEST_HEARTBEAT - HEARTBEAT).mul_f64(fastrand::f64())).await;
    }
}
