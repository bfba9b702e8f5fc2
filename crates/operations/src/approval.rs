//! Approving a stage, or a removal that the guard holds.

use std::time::Duration;

use hub_core::api::placement::{
    APPROVAL_ANNOTATION, APPROVED, ApprovalSpec, ApprovalStatus, ClusterApprovalRequest,
    ClusterResourcePlacement, DeletePropagation, Hold, Ledger,
};
use hub_core::conditions::{self, Condition};
use hub_core::{Client, Key, Meta, Object, Record, Refusal, Result, Timestamp};
use serde_json::json;

use crate::poll;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

/// A staged run's request for an approval.
#[derive(PartialEq)]
pub struct Request {
    pub meta: Meta,
    pub spec: ApprovalSpec,
    status: ApprovalStatus,
}

impl Record for Request {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status) = object.spec_and_status()?;
        Ok(Self { meta: object.to_meta(), spec, status })
    }
}

impl Request {
    pub fn run(&self) -> Key {
        self.meta.key.sibling(&self.spec.parent_stage_rollout)
    }

    pub fn is_approved(&self) -> bool {
        conditions::current(&self.status.conditions, APPROVED, self.meta.generation)
            .is_some_and(Condition::is_true)
    }

    pub async fn approve(&self, client: &Client, reason: &str) -> Result<()> {
        let (mut status, approved) = (self.status.clone(), Condition::new(APPROVED, true, reason, ""));
        conditions::set(
            &mut status.conditions,
            approved.at_generation(self.meta.generation),
            Timestamp::now(),
        );
        client.twins::<ClusterApprovalRequest>().replace_status(&self.meta, &status).await.map(drop)
    }
}

/// What the guard has made of an approval.
pub enum Answer {
    Taken,
    /// Other losses are held now. Those that were shown may or may not have been let through.
    Overtaken(Hold),
    /// The approval is stored, and may still be taken.
    Silence,
}

/// The hold's ID names what was shown, so a change in between is not approved.
pub async fn approve_removal(client: &Client, placement: &Meta, approved: &Hold) -> anyhow::Result<Answer> {
    let placements = client.twins::<ClusterResourcePlacement>();
    let patch = json!({"metadata": {"annotations": {APPROVAL_ANNOTATION: approved.id}}});
    placements.merge_any_version(placement, patch).await?;
    let (key, id) = (placement.key.clone(), approved.id.clone());
    let answer = poll(ANSWER_TIMEOUT, async move || {
        // The approval is stored, whether or not its answer can be read.
        let Ok(live) = placements.get(&key).await else { return Ok(None) };
        Ok(match live.and_then(|live| Ledger::of(&live).hold) {
            None => Some(Answer::Taken),
            Some(hold) => (hold.id != id).then_some(Answer::Overtaken(hold)),
        })
    });
    Ok(answer.await?.unwrap_or(Answer::Silence))
}

/// Lets a deleted placement go without its objects.
pub async fn abandon(client: &Client, placement: &Meta) -> Result<()> {
    let patch =
        json!({"spec": {"strategy": {"deleteStrategy": {"propagationPolicy": DeletePropagation::Abandon}}}});
    client.twins::<ClusterResourcePlacement>().merge_any_version(placement, patch).await.map(drop)
}
