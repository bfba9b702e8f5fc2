//! What the hub knows of a cluster's name, apart from its certificate requests.

use hub_core::api::cluster::{ACCEPTED, AUTO_ACCEPTED_ANNOTATION, DENIED_ANNOTATION, JOINED, ManagedCluster};
use hub_core::membership::JOINED_ANNOTATION;
use hub_core::records::Cluster;
use hub_core::{Client, Key, Meta, Record, Result, conditions};
use k8s_openapi::api::core::v1::Namespace;

#[derive(Debug, Default)]
pub struct Name {
    /// Its ManagedCluster, if there is one.
    pub cluster: Option<Meta>,
    pub is_accepted: bool,
    pub is_denied: bool,
    /// Whether the hub has made its one automatic decision.
    pub is_stamped: bool,
    /// Whether an agent has joined under it, perhaps as a cluster that has left since.
    pub has_joined: bool,
    pub has_namespace: bool,
}

impl Name {
    /// Reads it live, since a certificate cannot be taken back.
    pub async fn read(client: &Client, name: &str) -> Result<Self> {
        let key = Key::named(name);
        let (object, namespace) = (
            client.of::<ManagedCluster>().get(&key).await?,
            client.of::<Namespace>().metadata_only().get(&key).await?,
        );
        let mut name = Self {
            has_joined: namespace.as_ref().is_some_and(|home| home.annotation(JOINED_ANNOTATION).is_some()),
            has_namespace: namespace.is_some(),
            ..Self::default()
        };
        if let Some(object) = object {
            let cluster = Cluster::read(&object)?;
            let was_decided = conditions::find(&cluster.conditions, ACCEPTED).is_some()
                || object.annotation(DENIED_ANNOTATION).is_some();
            name.is_accepted = cluster.spec.hub_accepts_client;
            name.is_denied = was_decided && !name.is_accepted;
            name.is_stamped = object.annotation(AUTO_ACCEPTED_ANNOTATION).is_some();
            name.has_joined |= conditions::is_true(&cluster.conditions, JOINED);
            name.cluster = Some(object.to_meta());
        }
        Ok(name)
    }

    /// Why the name is not free for whoever asks first, if it is not.
    pub fn why_taken(&self) -> Option<&'static str> {
        let reasons = [
            (self.has_joined, "a cluster has joined under this name"),
            (self.cluster.as_ref().is_some_and(|meta| meta.deleting), "the cluster is leaving"),
            (self.is_denied, "the cluster was denied"),
            (self.is_stamped, "the hub has accepted this cluster once already"),
            // Accepting it would give a stranger rights in there.
            (self.has_namespace && !self.is_accepted, "the hub has a namespace of this name"),
        ];
        reasons.into_iter().find_map(|(holds, why)| holds.then_some(why))
    }
}
