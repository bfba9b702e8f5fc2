//! The kinds of other projects that this controller works on, at the versions that are served.

use std::time::Duration;

use hub_core::{Catalog, Client, Collection, Runtime};
use k8s_openapi::api::core::v1::Secret;

use crate::flags::{Flags, Profile};

const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

pub struct Kinds {
    pub azure_clusters: Collection,
    pub secrets: Collection,
    /// None under the profile `subnets`.
    pub giant_swarm: Option<GiantSwarm>,
}

pub struct GiantSwarm {
    pub machines: Collection,
    pub identities: Collection,
    pub clusters: Collection,
    pub releases: Collection,
    pub cluster_configs: Collection,
    pub configs: Collection,
}

impl Kinds {
    /// Their CRDs may well be installed after this program. It is not ready until then.
    pub async fn wait_for(runtime: &Runtime, flags: &Flags) -> anyhow::Result<Self> {
        let (mut catalog, mut reported) = (runtime.discovery.catalog(), String::new());
        loop {
            match Self::find(&runtime.client, &catalog, flags) {
                Ok(kinds) => return Ok(kinds),
                Err(missing) if missing != reported => {
                    tracing::warn!("waiting until the cluster serves {missing}");
                    reported = missing;
                }
                Err(_) => {}
            }
            tokio::time::sleep(Duration::from_secs(2)).await;
            catalog = runtime.discovery.refresh().await?;
        }
    }

    fn find(client: &Client, catalog: &Catalog, flags: &Flags) -> Result<Self, String> {
        let find = |group: &str, versions: &[&str], kind: &str| {
            let served = versions.iter().find_map(|version| catalog.find(group, version, kind));
            let missing = || format!("{kind} of {group} at {}", versions.join(" or "));
            served.map(|served| client.collection(served.resource.clone())).ok_or_else(missing)
        };
        let versions =
            flags.api_version.as_deref().map_or(vec!["v1beta1", "v1alpha3"], |version| vec![version]);
        let giant_swarm = || {
            Ok::<_, String>(GiantSwarm {
                machines: find(INFRASTRUCTURE, &versions, "AzureMachine")?,
                identities: find(INFRASTRUCTURE, &versions, "AzureClusterIdentity")?,
                clusters: find("cluster.x-k8s.io", &versions, "Cluster")?,
                releases: find("release.giantswarm.io", &["v1alpha1"], "Release")?,
                cluster_configs: find("core.giantswarm.io", &["v1alpha1"], "AzureClusterConfig")?,
                configs: find("provider.giantswarm.io", &["v1alpha1"], "AzureConfig")?,
            })
        };
        Ok(Self {
            azure_clusters: find(INFRASTRUCTURE, &versions, "AzureCluster")?,
            secrets: client.of::<Secret>(),
            giant_swarm: (flags.profile == Profile::Giantswarm).then(giant_swarm).transpose()?,
        })
    }
}
