//! Judges each eviction once, and deletes the binding if the disruption budget allows it.
//!
//! Evictions are rare, so each is judged alone and on live reads. Two that arrive together cannot both spend
//! the same budget.

mod verdict;

use std::sync::Arc;

use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourcePlacement, ClusterResourcePlacementDisruptionBudget,
    ClusterResourcePlacementEviction, EVICTION_EXECUTED, EVICTION_VALID, EvictionSpec, EvictionStatus,
};
use hub_core::conditions::{self, Condition};
use hub_core::records::{Binding, Placement, Site, Standing};
use hub_core::{
    Cache, Cached, Client, Key, Meta, Next, NoFlags, Object, Program, Reconciler, Record, Refusal, Result,
    Runtime, Scope, Timestamp,
};
use serde::de::IgnoredAny;

use verdict::{Pair, Verdict};

pub const PROGRAM: Program = Program::on_hub("hub-eviction", env!("CARGO_PKG_DESCRIPTION"));

#[derive(PartialEq)]
struct Eviction {
    spec: EvictionSpec,
    status: EvictionStatus,
}

impl Record for Eviction {
    fn read(object: &Object) -> Result<Self, Refusal> {
        object.spec_and_status().map(|(spec, status)| Self { spec, status })
    }
}

struct Evictor {
    client: Client,
    evictions: Cache<Eviction>,
    clusters: Cache<Site>,
    turn: tokio::sync::Mutex<()>,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let evictor = Evictor {
        evictions: runtime.watch(client.of::<ClusterResourcePlacementEviction>(), Scope::default())?,
        clusters: runtime.watch(client.of::<ManagedCluster>(), Scope::default())?,
        turn: tokio::sync::Mutex::default(),
        client,
    };
    let queue = runtime.queue("eviction");
    evictor.evictions.on_change(queue.on_own_change());
    runtime.control(queue, &evictor.evictions.clone(), Arc::new(evictor));
    Ok(())
}

impl Reconciler for Evictor {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.evictions.get(key).filter(|cached| !cached.meta.deleting) else {
            return Ok(Next::Idle);
        };
        let eviction = cached.record()?;
        if eviction.status.outcome().is_none() {
            let _turn = self.turn.lock().await;
            self.carry_out(&cached.meta, eviction).await?;
        }
        Ok(Next::Idle)
    }
}

impl Evictor {
    async fn carry_out(&self, meta: &Meta, Eviction { spec, status }: &Eviction) -> Result<()> {
        let (key, live) = (Key::named(&spec.placement_name), self.client.of::<ClusterResourceBinding>());
        // Any other name is no placement's, and could not stand in a path or a label selector.
        let is_name =
            key.name.len() <= 63 && key.name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
        let placement = match is_name && key.name.starts_with(char::is_alphanumeric) {
            true => self
                .client
                .of::<ClusterResourcePlacement>()
                .get(&key)
                .await?
                .filter(|live| !live.is_deleting()),
            false => None,
        };
        let (mut bindings, mut budget) = (Vec::new(), None);
        if placement.is_some() {
            bindings.extend(live.list(&Scope::derived_from(&key)).await?.iter().map(Cached::<Binding>::read));
            let stored = self.client.of::<ClusterResourcePlacementDisruptionBudget>().get(&key).await?;
            budget = stored
                .map(|budget| budget.spec_and_status::<_, IgnoredAny>())
                .transpose()?
                .map(|(spec, _)| spec);
        }
        let stays =
            |binding: &Cached<Binding>| *binding.meta.uid == status.binding_uid && !binding.meta.deleting;
        if !status.binding_uid.is_empty() && !bindings.iter().any(stays) {
            return self
                .record(meta, status, &status.binding_uid, executed(true, "the binding is deleted"))
                .await
                .map(drop);
        }
        let pairs = bindings.iter().map(|cached| {
            let binding = cached.record()?;
            let online = Standing::in_cache(&self.clusters, &binding.cluster) == Standing::Online;
            Ok(Pair { binding, deleting: cached.meta.deleting, online })
        });
        let placement = placement.as_ref().map(Placement::read).transpose()?;
        let policy = placement.as_ref().map(|placement| &placement.spec.policy);
        match verdict::judge(&spec.cluster_name, policy, budget.as_ref(), &pairs.collect::<Result<Vec<_>>>()?)
        {
            Verdict::Invalid(why) => {
                self.record(meta, status, "", vec![condition(EVICTION_VALID, false, "Invalid", &why)]).await
            }
            Verdict::Blocked(why) => self.record(meta, status, "", executed(false, &why)).await,
            Verdict::Evict(position, why) => {
                // Noted first, so that after a crash the cluster's next binding is not deleted too.
                let binding = &bindings[position].meta;
                let meta = self.record(meta, status, &binding.uid, vec![valid()]).await?;
                live.delete(binding).await?;
                tracing::info!(placement = %key, cluster = spec.cluster_name, why, "evicted");
                self.record(&meta, status, &binding.uid, executed(true, why)).await
            }
        }
        .map(drop)
    }

    async fn record(
        &self,
        meta: &Meta,
        stored: &EvictionStatus,
        binding_uid: &str,
        mut fresh: Vec<Condition>,
    ) -> Result<Meta> {
        fresh.iter_mut().for_each(|condition| condition.observed_generation = Some(meta.generation));
        conditions::keep_times(&mut fresh, &stored.conditions, Timestamp::now());
        self.evictions
            .update_status(
                meta,
                stored,
                &EvictionStatus { conditions: fresh, binding_uid: binding_uid.to_owned() },
            )
            .await
    }
}

fn condition(type_: &str, holds: bool, reason: &str, message: &str) -> Condition {
    Condition::new(type_, holds, &format!("ClusterResourcePlacementEviction{reason}"), message)
}

fn valid() -> Condition {
    condition(EVICTION_VALID, true, "Valid", "the placement is on the cluster")
}

fn executed(holds: bool, why: &str) -> Vec<Condition> {
    vec![valid(), condition(EVICTION_EXECUTED, holds, if holds { "Executed" } else { "NotExecuted" }, why)]
}
