//! The certificate requests that carry a cluster's label.

use csr::request::{Request, State};
use hub_core::membership::CLUSTER_LABEL;
use hub_core::{Object, Record, Scope};
use k8s_openapi::api::certificates::v1::CertificateSigningRequest;
use serde_json::Value;

use crate::{Hub, output};

pub struct Filed {
    pub object: Object,
    pub request: Request,
}

/// Those of the cluster's own agents, without its add-ons'.
pub async fn filed_for(hub: &Hub, cluster: &str) -> anyhow::Result<Vec<Filed>> {
    let (requests, mut filed) = (hub.client.of::<CertificateSigningRequest>(), Vec::new());
    for object in requests.list(&Scope::label_equals(CLUSTER_LABEL, cluster)).await? {
        filed.push(Filed { request: Request::read(&object)?, object });
    }
    filed.retain(|filed| !filed.request.for_addon);
    Ok(filed)
}

impl Filed {
    /// Whether it waits for a person. Renewals are for the csr controller.
    pub fn awaits_person(&self) -> bool {
        self.request.state == State::Pending && !self.request.is_renewal()
    }

    pub fn who_asked(&self) -> String {
        let (name, age, user) = (self.object.name(), output::age(&self.object), &self.request.requester.user);
        let wanted =
            self.request.subject.as_ref().map(|subject| format!(", to act as {subject}")).unwrap_or_default();
        output::printable(&format!("the request {name} was filed {age} ago by {user}{wanted}"))
    }

    /// Sends a patch to the `approval` subresource.
    pub async fn decide(&self, hub: &Hub, verdict: Value) -> hub_core::Result<()> {
        let requests = hub.client.of::<CertificateSigningRequest>();
        requests.merge_into(&self.object.to_meta(), "approval", verdict).await.map(drop)
    }
}
