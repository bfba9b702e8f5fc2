//! The loop that writes a placement's ledger.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use hub_core::api::placement::{LEDGER_ANNOTATION, Ledger, ObjectRef, REMOVAL_HELD};
use hub_core::conditions::counted;
use hub_core::{Key, Next, Reconciler, Record, Refusal, Result, Timestamp};
use serde_json::{Value, json};

use super::Guarded;
use super::decision::{Facts, Threat, Verdict, judge};
use super::threats::{Holder, Objects, established, removal_token};
use crate::Workgen;
use crate::pack::ObjectId;

/// Bindings are unchosen or deleted one at a time. They are judged together, once none has been for this long.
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
        let last_departure = guard.departures.lock().get(key).copied().filter(|_| !meta.deleting);
        if let Some(rest) = last_departure.and_then(|at| BURST_PAUSE.checked_sub(at.elapsed())) {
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
        let removals: Vec<_> =
            leaving.iter().map(|it| it.threat(removal_token(it.meta, meta.generation))).collect();
        let (drops, remains): (Vec<_>, Vec<_>) = match meta.deleting {
            true => Default::default(),
            false => workgen.drops(key, &holders).await?.into_iter().unzip(),
        };
        let spent = if guarded.ledger.drops.permits.is_empty() {
            Vec::new()
        } else {
            workgen.spent(&bindings, &drops)
        };
        let now = Timestamp::now();
        let facts = Facts {
            removals: &removals,
            drops: &drops,
            spent: &spent,
            clusters: &established(&holders, &leaving, now.as_second()),
            approval: guarded.approval.as_deref(),
            limit: guard.limit,
            now,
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
            if verdict.ledger.hold.is_some() && guarded.ledger.hold.is_none() {
                tracing::warn!(placement = %key, losses, "a removal is held");
                guard.events.warning(
                    workgen.placements.kind_of(key),
                    &meta,
                    &Refusal::new(REMOVAL_HELD, losses),
                );
            }
        }
        Ok(Next::Idle)
    }
}

impl Reviewer {
    /// Overrides can make clusters lose different objects, so one cluster of each sort is looked at.
    async fn describe(
        &self,
        verdict: &Verdict<'_>,
        holders: &[Holder<'_>],
        remains: Vec<(&Threat, &Objects)>,
    ) -> Result<String> {
        let remains: HashMap<_, _> =
            remains.into_iter().map(|(threat, left)| (&threat.token, left)).collect();
        let (mut parts, nothing) = (Vec::new(), Objects::default());
        for (held, what) in
            [(&verdict.held_removals, "the whole placement, with "), (&verdict.held_drops, "")]
        {
            let (mut lost, mut sorts) = (Vec::new(), Vec::<&Objects>::new());
            for threat in held {
                let left = remains.get(&threat.token).copied().unwrap_or(&nothing);
                if !sorts.iter().any(|known| Arc::ptr_eq(known, left)) {
                    sorts.push(left);
                    let holder = holders.iter().find(|holder| *holder.binding.cluster == *threat.cluster);
                    lost.extend(self.lost_objects(holder, left).await?);
                }
            }
            let mut seen = HashSet::new();
            lost.retain(|object| seen.insert(ObjectId::of(object)));
            lost.sort_by_key(|object| !ObjectId::of(object).is_vital);
            let clusters = counted("cluster", held.iter().map(|threat| &threat.cluster));
            parts.extend(
                (!held.is_empty())
                    .then(|| format!("{clusters} would lose {what}{}", counted("object", lost))),
            );
        }
        Ok(parts.join("; "))
    }

    /// The cache has no names.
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
        Ok(lost)
    }
}
