//! Removes the works of a deleted binding, or of a cluster that leaves.

use std::sync::Arc;
use std::time::Instant;

use hub_core::api::placement::{DeletePropagation, PARENT_LABEL, WORK_FINALIZER};
use hub_core::api::work::{BINDING_LABEL, CLEANUP_FINALIZER, DELETE_ORDER_ANNOTATION, PropagationPolicy};
use hub_core::records::{Placement, Standing};
use hub_core::{Cached, Error, Key, Meta, Record, Result, Scope};
use serde_json::json;

use crate::verdict::Verdict;
use crate::work::{self, Work};
use crate::{Workgen, has_our_agent};

#[derive(Debug, PartialEq)]
enum Step {
    /// Tell the agent that the objects are to stay.
    Orphan,
    Wait,
    Delete,
}

/// `keep` says whether the objects must outlive the work.
fn next_step(meta: &Meta, work: &Work, keep: bool, our_agent: bool) -> Step {
    // No agent applies a work before it has put its finalizer on it.
    let untouched = !meta.has_finalizer(CLEANUP_FINALIZER) && !work.was_reported;
    // A stock agent lets go of an object only while applying it, so of none that it fails on.
    let let_go = work.verdict.is_applied() || (our_agent && work.verdict != Verdict::Unseen);
    match (keep, work.orphans) {
        (true, _) if meta.deleting => Step::Wait,
        _ if untouched || work.only_compares => Step::Delete,
        (_, true) if let_go => Step::Delete,
        (_, true) => Step::Wait,
        (true, false) => Step::Orphan,
        (false, false) => Step::Delete,
    }
}

impl Workgen {
    pub async fn retire(&self, binding: &Meta, placement: &Key, cluster: &str) -> Result<()> {
        let mut works = self.works_of(&binding.key);
        if works.is_empty() {
            return self.release(binding, placement, cluster).await;
        }
        // One that someone else is deleting still needs the order, or its objects would stay.
        works.retain(|work| !work.meta.deleting || work.record().is_ok_and(|work| !work.has_delete_order));
        if works.is_empty() {
            return Ok(());
        }
        // Everything that decides between deleting and keeping is read live.
        let member = self.clusters.refresh(&Key::named(cluster)).await?;
        let leaving = Standing::of(member.as_ref()) == Standing::Leaving;
        if member.as_ref().is_some_and(|member| member.meta.deleting) {
            self.outlast_other_works(cluster).await?;
        }
        let our_agent = has_our_agent(member.as_ref());
        let deleted = self.bindings.refresh(&binding.key).await?.is_some_and(|live| live.meta.deleting);
        if !leaving && !deleted {
            return Err(Error::NotYet("the caches are behind".to_owned()));
        }
        let keep = leaving || self.keeps_objects(placement).await?;
        if !keep && !self.may_remove(binding, placement, &works)? {
            return self.hand_over_if_chosen(binding, placement).await;
        }
        if deleted {
            self.released.note(&binding.key, keep, Instant::now());
        }

        works.sort_by_key(|work| work::number(placement, &work.meta.key.name));
        self.remove_works(&works, keep, our_agent).await
    }

    /// Works whose binding has simply vanished stay, unless they hold up a cluster that is being deleted, or
    /// have come after their binding was retired.
    pub async fn retire_strays(&self, binding: &Key) -> Result<()> {
        let mut works = self.works_of(binding);
        works.retain(|work| !work.meta.deleting);
        let Some(cluster) = works.first().and_then(|work| work.meta.key.namespace.as_deref()).map(Key::named)
        else {
            return Ok(());
        };
        if self.clusters.get(&cluster).is_some_and(|cached| cached.meta.deleting)
            && let Some(member) = self.clusters.refresh(&cluster).await?.filter(|live| live.meta.deleting)
        {
            self.outlast_other_works(&cluster.name).await?;
            works.retain(|work| work.meta.key.namespace.as_ref() == Some(&cluster.name));
            self.remove_works(&works, true, member.record()?.has_our_agent).await?;
        } else if let Some(keep) = self.released.keeps_objects(binding, Instant::now())
            && self.bindings.refresh(binding).await?.is_none()
        {
            let our_agent = has_our_agent(self.clusters.get(&cluster).as_deref());
            self.remove_works(&works, keep, our_agent).await?;
        }
        Ok(())
    }

    async fn remove_works(&self, works: &[Arc<Cached<Work>>], keep: bool, our_agent: bool) -> Result<()> {
        // Backwards, so that a Namespace, which comes first, is the last to go.
        for work in works.iter().rev() {
            match next_step(&work.meta, work.record()?, keep, our_agent) {
                Step::Orphan => {
                    let patch =
                        json!({"spec": {"deleteOption": {"propagationPolicy": PropagationPolicy::Orphan}}});
                    self.works.merge(&work.meta, patch).await?;
                }
                Step::Wait => {}
                Step::Delete => {
                    self.delete_work(&work.meta).await?;
                    tracing::info!(work = %work.meta.key, objects_stay = keep, "work deleted");
                }
            }
        }
        Ok(())
    }

    /// Deletes a work, after telling the agent that this deletion is meant.
    pub async fn delete_work(&self, work: &Meta) -> Result<()> {
        let order =
            json!({"metadata": {"annotations": {DELETE_ORDER_ANNOTATION: work.generation.to_string()}}});
        let ordered = self.works.merge(work, order).await?;
        if ordered.deleting { Ok(()) } else { self.works.delete(&ordered).await }
    }

    /// A leaving cluster's hand-written works are deleted with their objects. One of those may be a Namespace
    /// that a placement delivered into, and the agent spares it only while the placement's work is there.
    async fn outlast_other_works(&self, cluster: &str) -> Result<()> {
        let all = self.works.live().clone().metadata_only().list(&Scope::namespace(cluster)).await?;
        match all.iter().find(|work| work.label(PARENT_LABEL).is_none()) {
            Some(other) => Err(Error::NotYet(format!("the work {} has to go first", other.key()))),
            None => Ok(()),
        }
    }

    /// A held binding that is wanted after all makes way for a new one, which takes its works over as they are.
    async fn hand_over_if_chosen(&self, binding: &Meta, placement: &Key) -> Result<()> {
        let is_chosen = self
            .bindings
            .get(&binding.key)
            .is_some_and(|it| it.record().is_ok_and(|it| it.binding.is_chosen_again));
        if !is_chosen || self.guard.placements.get(placement).is_none_or(|placement| placement.meta.deleting)
        {
            return Ok(());
        }
        // No new one could be made there.
        if let Some(namespace) = &placement.namespace
            && self.client.is_terminating(namespace).await?
        {
            return Ok(());
        }
        self.released.forget(&binding.key);
        self.bindings.remove_finalizers(binding, &[WORK_FINALIZER]).await
    }

    /// Whether the placement abandons its objects or only compares, has vanished, or goes with a CRD.
    pub async fn keeps_objects(&self, placement: &Key) -> Result<bool> {
        for kind in [self.placements.kind_of(placement), self.bindings.live().kind_of(placement)] {
            if self.client.is_uninstalling(kind).await? {
                return Ok(true);
            }
        }
        let Some(live) = self.placements.get(placement).await? else { return Ok(true) };
        self.guard.placements.learn(&live);
        let strategy = Placement::read(&live)?.spec.strategy;
        if strategy.applying().only_compares() {
            return Ok(true);
        }
        if strategy.delete_strategy.propagation_policy != DeletePropagation::Abandon {
            return Ok(false);
        }
        // A namespace that is deleted may lose its bindings before its placement.
        match placement.namespace.as_deref().filter(|_| !live.is_deleting()) {
            Some(namespace) => self.client.is_terminating(namespace).await,
            None => Ok(live.is_deleting()),
        }
    }

    async fn release(&self, binding: &Meta, placement: &Key, cluster: &str) -> Result<()> {
        if !binding.deleting || !binding.has_finalizer(WORK_FINALIZER) {
            return Ok(());
        }
        let scope = Scope {
            namespace: Some(cluster.to_owned()),
            ..Scope::label_equals(BINDING_LABEL, &binding.key.name)
        };
        if self.works.live().has_any(&scope).await? {
            return Err(Error::NotYet("a work is not in the cache yet".to_owned()));
        }
        // It had no work, so nothing has said that objects are to go.
        if self.released.keeps_objects(&binding.key, Instant::now()).is_none() {
            self.released.note(&binding.key, true, Instant::now());
        }
        self.contents.forget(placement);
        self.bindings.remove_finalizers(binding, &[WORK_FINALIZER]).await
    }
}

#[cfg(test)]
mod tests {
    use hub_core::Object;

    use super::*;

    fn step(taken: bool, orphans: bool, verdict: Verdict, keep: bool, our_agent: bool) -> Step {
        let finalizers: &[&str] = if taken { &[CLEANUP_FINALIZER] } else { &[] };
        let object: Object = serde_json::from_value(json!({"metadata": {"finalizers": finalizers}})).unwrap();
        let work = Work {
            rendering: None,
            has_delete_order: false,
            orphans,
            was_reported: taken,
            objects: [].into(),
            cluster: "c".into(),
            only_compares: false,
            findings: None,
            verdict,
        };
        next_step(&object.to_meta(), &work, keep, our_agent)
    }

    const READY: Verdict = Verdict::Ready { trackable: true };

    #[test]
    fn objects_that_must_stay_are_orphaned_and_that_is_applied_before_the_work_goes() {
        assert_eq!(step(true, false, READY, true, true), Step::Orphan);
        assert_eq!(step(true, true, Verdict::Unseen, true, true), Step::Wait);
        assert_eq!(step(true, true, READY, true, true), Step::Delete);
    }

    #[test]
    fn a_stock_agent_must_have_applied_every_object() {
        assert_eq!(step(true, true, Verdict::Refused(Vec::new()), true, false), Step::Wait);
        assert_eq!(step(true, true, Verdict::Refused(Vec::new()), true, true), Step::Delete);
    }

    #[test]
    fn a_work_that_no_agent_has_taken_goes_at_once() {
        assert_eq!(step(false, false, Verdict::Unseen, true, false), Step::Delete);
    }
}
