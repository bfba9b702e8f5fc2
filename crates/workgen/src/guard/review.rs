//! The loop that writes a placement's ledger.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use hub_core::api::placement::{LEDGER_ANNOTATION, Ledger, ObjectRef, REMOVAL_HELD};
use hub_core::conditions::counted;
use hub_core::{Key, Next, Reconciler, Record, Refusal, Result, Timestamp};
use serde_json::{Value, json};

use super::Guarded;
use super::decision::{Facts, Threat, Verdict, judge};
use super::threats::{Holder, Objects, removal_token};
use crate::Workgen;
use crate::pack::ObjectId;

/// Bindings that are deleted by hand come one at a time. They are judged together, once none has come for this long.
pub const BURST_PAUSE: Duration = Duration::from_secs(3);

pub struct Reviewer(pub Arc<Workgen>);

impl Reconciler for Reviewer {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let (workgen, guard) = (&self.0, &self.0.guard);
        let Some(cached) = guard.placements.get(key) else { return Ok(Next::Idle) };
        if workgen.is_below_guard(key, Some(cached.record()?)) {
            return Ok(Next::Idle);
        }
        // The bindings first, so that the placement that explains their state is no older than they are.
        let bindings = workgen.bindings.children_of(key);
        let Some(live) = workgen.placements.get(key).await? else { return Ok(Next::Idle) };
        let (meta, guarded) = (guard.placements.learn(&live), Guarded::read(&live)?);
        let last_deletion = guard.deletions.lock().get(key).copied().filter(|_| !meta.deleting);
        if let Some(rest) = last_deletion.and_then(|at| BURST_PAUSE.checked_sub(at.elapsed())) {
            return Ok(Next::After(rest));
        }

        let holders = workgen.holders(&bindings)?;
        let mut leaving: Vec<_> = holders
            .iter()
            .filter(|it| meta.deleting || it.meta.deleting || !it.binding.is_chosen())
            .collect();
        if !leaving.is_empty() && workgen.keeps_objects(key).await? {
            leaving.clear();
        }
        let threat = |holder: &&Holder| Threat {
            cluster: holder.binding.cluster.to_string(),
            token: removal_token(holder.meta, meta.generation),
        };
        let removals: Vec<_> = leaving.iter().map(threat).collect();
        let (drops, remains): (Vec<_>, Vec<_>) = match meta.deleting {
            true => Default::default(),
            false => workgen.drops(key, &holders).await?.into_iter().unzip(),
        };
        let facts = Facts {
            removals: &removals,
            is_removal_due: leaving.iter().any(|holder| holder.meta.deleting),
            drops: &drops,
            clusters: &holders.iter().map(|holder| &*holder.binding.cluster).collect(),
            approval: guarded.approval.as_deref(),
            limit: guard.limit,
            now: Timestamp::now(),
        };
        let mut verdict = judge(&guarded.ledger, facts);
        let losses = match (&verdict.ledger.hold, &guarded.ledger.hold) {
            (Some(new), Some(old)) if new.id == old.id => old.losses.clone(),
            _ => self.describe(&verdict, &holders, drops.iter().zip(&remains).collect()).await?,
        };
        verdict.ledger.hold.iter_mut().for_each(|hold| hold.losses.clone_from(&losses));
        if verdict.ledger != guarded.ledger {
            let stored = (verdict.ledger != Ledger::default()).then(|| json!(verdict.ledger).to_string());
            guard
                .placements
                .merge(&meta, json!({"metadata": {"annotations": {LEDGER_ANNOTATION: stored}}}))
                .await?;
            if let (Some(hold), None) = (&verdict.ledger.hold, &guarded.ledger.hold) {
                tracing::warn!(placement = %key, losses, "a removal is held");
                guard.events.warning(
                    workgen.placements.kind_of(key),
                    &meta,
                    &Refusal::new(REMOVAL_HELD, hold.message()),
                );
            }
        }
        Ok(Next::Idle)
    }
}

impl Reviewer {
    /// The objects are those of the first cluster of each account.
    async fn describe(
        &self,
        verdict: &Verdict<'_>,
        holders: &[Holder<'_>],
        remains: Vec<(&Threat, &Objects)>,
    ) -> Result<String> {
        let mut parts = Vec::new();
        for (held, what) in
            [(&verdict.held_removals, "the whole placement, with "), (&verdict.held_drops, "")]
        {
            let Some(first) = held.first() else { continue };
            let left = remains.iter().find(|(threat, _)| threat == first).map(|(_, left)| left.as_ref());
            let holder = holders.iter().find(|holder| *holder.binding.cluster == *first.cluster);
            let objects = self.lost_objects(holder, left.unwrap_or(&HashSet::new())).await?;
            let clusters = counted("cluster", held.iter().map(|threat| &threat.cluster));
            parts.push(format!("{clusters} would lose {what}{}", counted("object", objects)));
        }
        Ok(parts.join("; "))
    }

    /// The cache has no names. The vital ones come first.
    async fn lost_objects(
        &self,
        holder: Option<&Holder<'_>>,
        left: &HashSet<ObjectId>,
    ) -> Result<Vec<ObjectRef>> {
        let mut lost = Vec::new();
        for work in holder.iter().flat_map(|holder| &holder.works) {
            let live: Value = self
                .0
                .works
                .live()
                .get(&work.meta.key)
                .await?
                .map(|live| live.parse())
                .transpose()?
                .unwrap_or_default();
            let objects =
                live["spec"]["workload"]["manifests"].as_array().into_iter().flatten().map(ObjectRef::of);
            lost.extend(objects.filter(|object| !left.contains(&ObjectId::of(object))));
        }
        lost.sort_by_key(|object| !ObjectId::of(object).is_vital);
        Ok(lost)
    }
}
