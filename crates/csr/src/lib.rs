//! Approves certificate renewals. A first certificate always needs a person: see `hubctl accept`.

pub mod request;

use std::sync::Arc;
use std::time::Duration;

use hub_core::membership::{CLUSTER_LABEL, REGISTER_GROUP};
use hub_core::{Cache, Collection, Key, Next, NoFlags, Program, Reconciler, Refusal, Result, Runtime, Scope};
use k8s_openapi::api::authorization::v1::SubjectAccessReview;
use k8s_openapi::api::certificates::v1::CertificateSigningRequest;
use serde_json::{Value, json};

use request::{Request, State};

pub const PROGRAM: Program = Program::on_hub("hub-csr", env!("CARGO_PKG_DESCRIPTION"));

/// A denied cluster's renewal stays pending, and is approved if the cluster is accepted again.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(30);

struct Approver {
    requests: Cache<Request>,
    reviews: Collection,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let requests =
        runtime.watch(client.of::<CertificateSigningRequest>(), Scope::with_label(CLUSTER_LABEL))?;
    let queue = runtime.queue("csr");
    requests.on_change(queue.on_own_change());
    let approver = Approver { requests: requests.clone(), reviews: client.of::<SubjectAccessReview>() };
    runtime.control(queue, &requests, Arc::new(approver));
    Ok(())
}

impl Reconciler for Approver {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.requests.get(key) else { return Ok(Next::Idle) };
        let request = cached.record()?;
        if request.state != State::Pending || request.for_addon {
            return Ok(Next::Idle);
        }
        let subject = request.subject.as_ref().map_err(|why| Refusal::new("MalformedRequest", why))?;
        if request.requester.user != *subject {
            return Ok(Next::Idle);
        }
        if !self.may_renew(request).await? {
            return Ok(Next::After(ASK_AGAIN_AFTER));
        }
        let approval =
            request::approval("AutoApprovedByHubCSRApprovingController", "renewal by an accepted cluster");
        self.requests.learn(&self.requests.live().merge_into(&cached.meta, "approval", approval).await?);
        tracing::info!(request = %key, subject, "renewal approved");
        Ok(Next::Idle)
    }
}

impl Approver {
    async fn may_renew(&self, request: &Request) -> Result<bool> {
        let mut spec = json!(request.requester);
        spec["resourceAttributes"] = json!({
            "group": REGISTER_GROUP,
            "resource": "managedclusters",
            "subresource": "clientcertificates",
            "verb": "renew",
        });
        let review: Value = self.reviews.create(None, &json!({"spec": spec})).await?.parse()?;
        Ok(review["status"]["allowed"] == true)
    }
}
