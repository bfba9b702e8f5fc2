//! The loop that reports whether a RolloutPolicy takes effect.

use hub_core::api::placement::{POLICY_VALID, RolloutPolicyStatus};
use hub_core::conditions::{self, Condition};
use hub_core::records::Placement;
use hub_core::rollout_policy::Terms;
use hub_core::{Cache, Key, Next, Reconciler, Result, Timestamp};
use serde::de::IgnoredAny;

pub struct Reporter {
    pub terms: Cache<Terms>,
    pub placements: Cache<Placement>,
}

impl Reconciler for Reporter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.terms.get(key) else { return Ok(Next::Idle) };
        let terms = cached.record()?;
        let Some(live) = self.terms.live().get(key).await? else { return Ok(Next::Idle) };
        let (IgnoredAny, stored): (_, RolloutPolicyStatus) = live.spec_and_status()?;
        let placements = self.placements.all();
        let governed =
            placements.iter().filter(|it| it.record().is_ok_and(|it| terms.applies_to(&it.labels)));
        let mut status = RolloutPolicyStatus { placements: governed.map(|_| 1).sum(), ..stored.clone() };
        let valid = match &terms.flaw {
            None => Condition::new(POLICY_VALID, true, "PolicyValid", "it is in force"),
            Some(flaw) => Condition::new(
                POLICY_VALID,
                false,
                "PolicyInvalid",
                format!("{flaw}; its placements change no cluster"),
            ),
        };
        conditions::set(
            &mut status.conditions,
            valid.at_generation(cached.meta.generation),
            Timestamp::now(),
        );
        self.terms.update_status(&cached.meta, &stored, &status).await?;
        Ok(Next::Idle)
    }
}
