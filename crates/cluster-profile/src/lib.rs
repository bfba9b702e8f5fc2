//! Keeps a ClusterProfile for each joined cluster, for tools that read that inventory.

mod profile;

use std::sync::Arc;

use clap::Args;
use hub_core::api::cluster::ManagedCluster;
use hub_core::api::profile::{ClusterManager, ClusterProfile, ProfileSpec, ProfileStatus};
use hub_core::{
    Cache, Cached, Change, Collection, Error, Key, Meta, Next, Object, Program, Reconciler, Record, Refusal,
    Result, Runtime, Scope, Timestamp, conditions,
};
use k8s_openapi::api::core::v1::Namespace;
use serde_json::json;

use profile::{MANAGER, Wanted};

pub const PROGRAM: Program = Program::on_hub("hub-cluster-profile", env!("CARGO_PKG_DESCRIPTION"));

const MANAGER_LABEL: &str = "x-k8s.io/cluster-manager";

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// Where to keep the profiles. It is created if need be
    #[arg(long, env = "FLEETHUB_PROFILE_NAMESPACE", default_value = "fleet-system", value_name = "NAME")]
    profile_namespace: String,
}

#[derive(PartialEq)]
struct Profile {
    spec: ProfileSpec,
    status: ProfileStatus,
    is_labelled: bool,
    owner: Option<Box<str>>,
}

impl Record for Profile {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status) = object.spec_and_status()?;
        let is_labelled = object.label(MANAGER_LABEL) == Some(MANAGER);
        Ok(Self { spec, status, is_labelled, owner: object.controller_uid().map(Box::from) })
    }
}

impl Profile {
    /// Whether this is not another manager's.
    fn is_ours(&self, cluster: Option<&Meta>) -> bool {
        self.spec.cluster_manager.name == MANAGER
            || cluster.is_some_and(|cluster| self.owner.as_ref() == Some(&cluster.uid))
    }
}

struct Inventory {
    namespace: String,
    namespaces: Collection,
    clusters: Cache<Wanted>,
    profiles: Cache<Profile>,
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let inventory = Inventory {
        namespaces: client.of::<Namespace>(),
        clusters: runtime.watch(client.of::<ManagedCluster>(), Scope::default())?,
        profiles: runtime.watch(client.of::<ClusterProfile>(), Scope::namespace(&flags.profile_namespace))?,
        namespace: flags.profile_namespace,
    };
    let queue = runtime.queue("cluster-profile");
    inventory.clusters.on_change(queue.on_own_change());
    inventory
        .profiles
        .on_change(queue.on(|queue, change: &Change<Profile>| queue.add(Key::named(&change.key.name))));
    runtime.control(queue, &inventory.clusters.clone(), Arc::new(inventory));
    Ok(())
}

impl Reconciler for Inventory {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let stored = self.profiles.get(&Key::within(&self.namespace, &key.name));
        match (self.clusters.get(key).filter(|cluster| !cluster.meta.deleting), stored) {
            (Some(cluster), stored) => {
                if let Wanted(Some(status)) = cluster.record()? {
                    self.keep(&cluster.meta, status, stored.as_deref()).await?;
                }
            }
            (None, Some(stored)) if stored.record()?.is_ours(None) && stored.record()?.owner.is_some() => {
                if self.clusters.refresh(key).await?.is_some_and(|live| !live.meta.deleting) {
                    return Err(Error::NotYet("the cluster is not in the cache yet".to_owned()));
                }
                self.profiles.delete(&stored.meta).await?;
            }
            (None, _) => {}
        }
        Ok(Next::Idle)
    }
}

impl Inventory {
    async fn keep(
        &self,
        cluster: &Meta,
        status: &ProfileStatus,
        stored: Option<&Cached<Profile>>,
    ) -> Result<()> {
        let spec = ProfileSpec {
            display_name: cluster.key.name.to_string(),
            cluster_manager: ClusterManager { name: MANAGER.to_owned() },
        };
        let mut wanted = json!(ClusterProfile::new(&cluster.key.name, spec.clone()));
        wanted["metadata"]["labels"] = json!({MANAGER_LABEL: MANAGER});
        wanted["metadata"]["ownerReferences"] = json!([self.clusters.live().owner_reference(cluster)]);
        // Each write brings another pass, which takes the next step.
        let Some(cached) = stored else {
            return match self.profiles.create(Some(&self.namespace), &wanted).await {
                Err(error) if error.is_not_found() => {
                    self.namespaces.create(None, &json!({"metadata": {"name": self.namespace}})).await?;
                    Err(Error::NotYet("the namespace was missing".to_owned()))
                }
                created => created.map(drop),
            };
        };
        let profile = cached.record()?;
        if !profile.is_ours(Some(cluster)) {
            let message = format!(
                "the ClusterProfile {} belongs to {}",
                cached.meta.key, profile.spec.cluster_manager.name
            );
            return Err(Refusal::new("ForeignProfile", message).into());
        }
        if profile.spec != spec || !profile.is_labelled || profile.owner.as_ref() != Some(&cluster.uid) {
            return self.profiles.merge(&cached.meta, wanted).await.map(drop);
        }
        let mut status = status.clone();
        status
            .conditions
            .iter_mut()
            .for_each(|condition| condition.observed_generation = Some(cached.meta.generation));
        conditions::keep_times(&mut status.conditions, &profile.status.conditions, Timestamp::now());
        self.profiles.update_status(&cached.meta, &profile.status, &status).await.map(drop)
    }
}
