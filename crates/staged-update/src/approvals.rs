//! A run's approval requests.

use hub_core::api::placement::{
    APPROVAL_ACCEPTED, APPROVED, ApprovalSpec, ApprovalStatus, ClusterApprovalRequest, RUN_LABEL,
};
use hub_core::conditions::{self, Condition};
use hub_core::{Key, Meta, Object, Record, Refusal, Result};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::Runner;

#[derive(PartialEq)]
pub struct Approval {
    /// The UID of the run that asked. What was approved for an earlier run of the same name does not count.
    asked_by: Option<Box<str>>,
    is_approved: bool,
    conditions: Vec<Condition>,
}

impl Record for Approval {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (IgnoredAny, ApprovalStatus { conditions }) = object.spec_and_status()?;
        let holds = |type_| {
            conditions::current(&conditions, type_, object.generation()).is_some_and(Condition::is_true)
        };
        Ok(Self {
            asked_by: object.controller_uid().map(Box::from),
            is_approved: holds(APPROVED) || holds(APPROVAL_ACCEPTED),
            conditions,
        })
    }

    /// Its run.
    fn parent(object: &Object) -> Option<Key> {
        let (spec, IgnoredAny): (ApprovalSpec, _) = object.spec_and_status().ok()?;
        Some(object.key().sibling(&spec.parent_stage_rollout))
    }
}

impl Approval {
    pub fn approves(&self, run: &Meta) -> bool {
        self.is_approved && self.asked_by.as_ref() == Some(&run.uid)
    }
}

impl Runner {
    pub async fn ask(&self, run: &Meta, request: &str, stage: &str, is_before: bool) -> Result<()> {
        if let Some(stored) = self.approvals.get(&run.key.sibling(request)) {
            if stored.record()?.asked_by.as_ref() == Some(&run.uid) {
                return Ok(());
            }
            self.runs.confirm(run).await?;
            self.approvals.delete(&stored.meta).await?;
        }
        let spec =
            ApprovalSpec { parent_stage_rollout: run.key.name.to_string(), target_stage: stage.to_owned() };
        let mut approval = json!(ClusterApprovalRequest::new(request, spec));
        approval["metadata"]["ownerReferences"] = json!([self.runs.live().owner_reference(run)]);
        approval["metadata"]["labels"] = json!({
            RUN_LABEL: run.key.name,
            "kubernetes-fleet.io/targetUpdatingStage": stage,
            "kubernetes-fleet.io/taskType": if is_before { "beforeStage" } else { "afterStage" },
            "kubernetes-fleet.io/isLatestUpdateRunApproval": "true",
        });
        self.approvals.create(run.key.namespace.as_deref(), &approval).await.map(drop)
    }

    pub async fn accept(&self, request: &Key) -> Result<()> {
        let Some(stored) = self.approvals.get(request) else { return Ok(()) };
        let accepted =
            Condition::new(APPROVAL_ACCEPTED, true, "ApprovalRequestApprovalAccepted", "the run goes on");
        let accepted = accepted.at_generation(stored.meta.generation);
        self.approvals.set_condition(&stored.meta, &stored.record()?.conditions, accepted).await.map(drop)
    }

    pub async fn withdraw_all(&self, run: &Meta) -> Result<()> {
        for stored in self.approvals.children_of(&run.key) {
            if stored.record()?.asked_by.as_ref() == Some(&run.uid) {
                self.approvals.delete(&stored.meta).await?;
            }
        }
        Ok(())
    }
}
