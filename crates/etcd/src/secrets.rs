//! A Secret has the finalizer exactly while an Etcd beside it names it.

use std::sync::Arc;

use hub_core::api::etcd::FINALIZER;
use hub_core::etcd::Cluster;
use hub_core::{Cache, Change, Key, Next, Reconciler, Result, Runtime, Scope};
use k8s_openapi::api::core::v1::Secret;

struct Keeper {
    etcds: Cache<Cluster>,
    secrets: Cache<()>,
}

pub fn start(runtime: &mut Runtime, etcds: &Cache<Cluster>, workers: u16) -> anyhow::Result<()> {
    let secrets = runtime.watch(runtime.client.of::<Secret>().metadata_only(), Scope::default())?;
    let queue = runtime.queue("etcd-secrets");
    secrets.on_change(queue.on_own_change());
    etcds.on_change(queue.on(|queue, change: &Change<Cluster>| {
        let named =
            change.sides().filter_map(|side| side.record().ok()).flat_map(|cluster| cluster.spec.secrets());
        named
            .filter(|_| change.affects(|cluster| &cluster.spec))
            .for_each(|name| queue.add(change.key.sibling(name)));
    }));
    runtime.control_with(
        workers,
        queue,
        &secrets,
        Arc::new(Keeper { etcds: etcds.clone(), secrets: secrets.clone() }),
    );
    Ok(())
}

impl Reconciler for Keeper {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(secret) = self.secrets.get(key) else { return Ok(Next::Idle) };
        let neighbours = self.etcds.children_of(&Key::named(key.namespace.as_deref().unwrap_or_default()));
        let names_it = |cluster: &Cluster| cluster.spec.secrets().any(|name| name == &*key.name);
        if neighbours.iter().any(|etcd| etcd.record().is_ok_and(names_it)) {
            if !secret.meta.deleting {
                self.secrets.add_finalizers(&secret.meta, &[FINALIZER]).await?;
            }
        } else if neighbours.iter().all(|etcd| etcd.record().is_ok()) {
            self.secrets.remove_finalizers(&secret.meta, &[FINALIZER]).await?;
        }
        Ok(Next::Idle)
    }
}
