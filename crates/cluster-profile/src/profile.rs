//! What a cluster's profile says, as a pure function of the cluster.

use hub_core::api::cluster::{
    AVAILABLE, FREE_CPU_CLAIM, FREE_MEMORY_CLAIM, JOINED, ManagedClusterSpec, ManagedClusterStatus,
    VERSION_CLAIM,
};
use hub_core::api::profile::{AccessProvider, Endpoint, ProfileProperty, ProfileStatus};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::{Object, Record, Refusal};

/// Readers select profiles by this name, so it stays KubeFleet's.
pub const MANAGER: &str = "KubeFleet";

/// The status of a cluster's profile, without times. None if the cluster has not joined.
#[derive(Debug, PartialEq)]
pub struct Wanted(pub Option<ProfileStatus>);

impl Record for Wanted {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (ManagedClusterSpec, ManagedClusterStatus) = object.spec_and_status()?;
        Ok(Self(conditions::is_true(&status.conditions, JOINED).then(|| status_of(&spec, &status))))
    }
}

fn status_of(spec: &ManagedClusterSpec, status: &ManagedClusterStatus) -> ProfileStatus {
    let claim =
        |name| status.cluster_claims.iter().find(|claim| claim.name == name).map(|claim| claim.value.clone());
    let (health, reason, message) = match conditions::status(&status.conditions, AVAILABLE) {
        None => (Truth::Unknown, "MemberAgentReportedNoStatus", "the agent has not reported yet"),
        Some(Truth::Unknown) => (Truth::False, "MemberAgentHeartbeatLost", "the agent sends no heartbeats"),
        Some(Truth::False) => (Truth::False, "MemberClusterAPIServerUnhealthy", "the API server is down"),
        Some(Truth::True) => (Truth::True, "MemberClusterAPIServerHealthy", "the API server answers"),
    };
    let access = spec.managed_cluster_client_configs.first().map(|config| {
        let endpoint = Endpoint {
            server: config.url.clone(),
            certificate_authority_data: config.ca_bundle.clone().unwrap_or_default(),
            ..Endpoint::default()
        };
        AccessProvider { name: MANAGER.to_owned(), cluster: Some(endpoint) }
    });
    // Free resources change all the time, and an inventory should not.
    let steady = status
        .cluster_claims
        .iter()
        .filter(|claim| claim.name != FREE_CPU_CLAIM && claim.name != FREE_MEMORY_CLAIM);
    let properties = steady.filter(|claim| !claim.name.is_empty() && !claim.value.is_empty());
    let mut version = status.version.clone();
    if version.kubernetes.is_empty() {
        version.kubernetes = claim(VERSION_CLAIM).unwrap_or_default();
    }
    ProfileStatus {
        conditions: vec![Condition::new("ControlPlaneHealthy", health, reason, message)],
        version,
        access_providers: access.into_iter().collect(),
        credential_providers: Vec::new(),
        properties: properties
            .map(|claim| ProfileProperty {
                name: claim.name.clone(),
                value: claim.value.clone(),
                last_observed_time: None,
            })
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn health_follows_the_clusters_own() {
        let health = |available: Option<Truth>| {
            let conditions =
                available.map(|status| Condition::new(AVAILABLE, status, "", "")).into_iter().collect();
            let status = ManagedClusterStatus { conditions, ..ManagedClusterStatus::default() };
            let healthy = status_of(&ManagedClusterSpec::default(), &status).conditions.remove(0);
            format!("{:?}/{}", healthy.status, healthy.reason)
        };
        assert_eq!(
            [None, Some(Truth::Unknown), Some(Truth::False), Some(Truth::True)].map(health),
            [
                "Unknown/MemberAgentReportedNoStatus",
                "False/MemberAgentHeartbeatLost",
                "False/MemberClusterAPIServerUnhealthy",
                "True/MemberClusterAPIServerHealthy"
            ]
        );
    }

    #[test]
    fn the_spec_gives_the_address_and_claims_the_version_and_free_resources_are_left_out() {
        let claims = [(VERSION_CLAIM, "v1.34.0"), ("id.k8s.io", "a"), (FREE_CPU_CLAIM, "3")];
        let status =
            json!({"clusterClaims": claims.map(|(name, value)| json!({"name": name, "value": value}))});
        let spec =
            json!({"hubAcceptsClient": true, "managedClusterClientConfigs": [{"url": "https://a.example"}]});
        let profile =
            status_of(&serde_json::from_value(spec).unwrap(), &serde_json::from_value(status).unwrap());
        assert_eq!((profile.version.kubernetes.as_str(), profile.properties.len()), ("v1.34.0", 2));
        assert_eq!(profile.access_providers[0].cluster.as_ref().unwrap().server, "https://a.example");
    }
}
