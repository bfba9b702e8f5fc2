//! Tells the hub that the member is there, and what it has.

mod claims;
mod health;
mod heartbeat;
mod namespaces;
mod nodes;
mod status;
mod usage;

use std::sync::Arc;
use std::time::Duration;

use hub_core::api::cluster::{ManagedCluster, ManagedClusterSpec, ManagedClusterStatus};
use hub_core::api::recovery::{ACCEPTANCE_ANNOTATION, EPOCH_ANNOTATION};
use hub_core::{Cache, Change, Client, Key, Object, Record, Refusal, Runtime, Scope, follow};
use k8s_openapi::api::core::v1;
use parking_lot::Mutex;
use tokio::sync::watch::Receiver;

use claims::Claims;
pub use claims::watch_claims;
use heartbeat::Heartbeat;
use nodes::Node;
use status::Reporter;

use crate::identity::{Credentials, Rotation};
use crate::work::Stamps;
use crate::{Flags, watch_in_background};

/// The member's ManagedCluster.
#[derive(PartialEq)]
pub struct OwnCluster {
    heartbeat_period: Duration,
    pub status: ManagedClusterStatus,
    pub is_accepted: bool,
    pub stamps: Stamps,
}

impl Record for OwnCluster {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (Option<ManagedClusterSpec>, _) = object.spec_and_status()?;
        let (spec, annotation) =
            (spec.unwrap_or_default(), |key| object.annotation(key).unwrap_or_default().to_owned());
        let stamps = Stamps {
            cluster_uid: object.metadata.uid.clone().filter(|_| !object.is_deleting()).unwrap_or_default(),
            epoch: annotation(EPOCH_ANNOTATION),
            accepted: annotation(ACCEPTANCE_ANNOTATION),
        };
        Ok(Self {
            heartbeat_period: spec.heartbeat_period(),
            status,
            is_accepted: spec.hub_accepts_client,
            stamps,
        })
    }
}

pub fn setup(
    runtime: &mut Runtime,
    hub: &Client,
    flags: &Flags,
    credentials: &Credentials,
    claims: Claims,
    rotation: Receiver<Rotation>,
) -> anyhow::Result<Cache<OwnCluster>> {
    let (member, key) = (runtime.client.clone(), Key::named(&flags.cluster_name));
    // Works must go on when a leaving cluster can no longer read this, so start-up does not wait for it.
    let own = watch_in_background(runtime, hub.of::<ManagedCluster>(), Scope::name(&key.name));
    let reporter = Arc::new(Reporter {
        nodes: runtime.watch(member.of::<v1::Node>(), Scope::default())?,
        heartbeat: Arc::new(Heartbeat::new(hub, &key.name)),
        own: own.clone(),
        health: Mutex::default(),
        usage: Mutex::default(),
        free_reported_at: Mutex::default(),
        rotation,
        claims,
        member,
    });
    let queue = runtime.queue("cluster-status");
    own.on_change(queue.on_own_change());
    for source in &reporter.claims.sources {
        let key = key.clone();
        source.on_change(queue.on(move |queue, _| queue.add(key.clone())));
    }
    let for_nodes = key.clone();
    reporter.nodes.on_change(queue.on(move |queue, change: &Change<Node>| {
        if change.affects(|node| node) {
            queue.add(for_nodes.clone());
        }
    }));
    let counter = reporter.clone();
    runtime.spawn(async move {
        follow(&counter.member.of::<v1::Pod>(), &Scope::default(), |event| {
            counter.usage.lock().observe(event)
        })
        .await;
        Ok(())
    });
    runtime.spawn(reporter.heartbeat.clone().keep_beating(own.clone(), key.clone()));
    runtime.control(queue, &own, reporter);
    namespaces::start(runtime, &own, key, &credentials.hub.hash());
    Ok(own)
}
