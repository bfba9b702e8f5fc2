//! The removal guard. No work is deleted, or loses objects that matter, without a permit in its placement's ledger.
//!
//! A binding's reconcile only looks for its permit. A review, one at a time for each placement, sees all that is about
//! to be lost, and writes either permits or a hold.

mod decision;
mod review;
mod threats;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use hub_core::api::placement::{APPROVAL_ANNOTATION, ClusterResourcePlacement, Ledger, REMOVAL_HELD};
use hub_core::{
    Cache, Cached, Change, Error, Events, Key, Meta, Object, Queue, Record, Refusal, Result, Runtime, Scope,
};
use parking_lot::Mutex;

pub use crate::pack::ObjectId;
pub use decision::{Facts, Threat, Verdict, is_grave, judge};

use crate::Workgen;
use crate::item::Item;
use crate::order::Order;
use crate::report::ReportedBinding;
use crate::work::Work;

pub const DEFAULT_LIMIT: usize = 10;

/// What the guard reads of a placement's metadata.
#[derive(PartialEq)]
pub(crate) struct Guarded {
    ledger: Ledger,
    approval: Option<String>,
    generation: i64,
}

impl Record for Guarded {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let approval = object.annotation(APPROVAL_ANNOTATION).map(str::to_owned);
        Ok(Self { ledger: Ledger::of(object), approval, generation: object.generation() })
    }
}

pub(crate) struct Guard {
    pub placements: Cache<Guarded>,
    limit: usize,
    reviews: Queue,
    events: Events,
    /// By placement: when a cluster was last unchosen, or its binding deleted although it is chosen.
    departures: Arc<Mutex<HashMap<Key, Instant>>>,
}

impl Guard {
    pub fn new(runtime: &mut Runtime, limit: usize) -> anyhow::Result<Self> {
        let placements = runtime.client.twins::<ClusterResourcePlacement>().metadata_only();
        Ok(Self {
            placements: runtime.watch(placements, Scope::default())?,
            limit,
            reviews: runtime.queue("removal-guard"),
            events: runtime.events.clone(),
            departures: Arc::default(),
        })
    }
}

/// `bindings` is the queue of the bindings' own reconciles.
pub(crate) fn start(runtime: &mut Runtime, workgen: &Arc<Workgen>, bindings: &Queue) {
    let guard = &workgen.guard;
    let has_ledger =
        |placement: &Cached<Guarded>| placement.record().is_ok_and(|it| it.ledger != Ledger::default());
    let (stored, waker) = (workgen.bindings.clone(), bindings.clone());
    guard.placements.on_change(guard.reviews.on(move |reviews, change: &Change<Guarded>| {
        if !change.affects(|guarded| guarded) || !change.sides().any(has_ledger) {
            return;
        }
        reviews.add(change.key.clone());
        if change.affects(|it| {
            (it.ledger.hold.is_some(), &it.ledger.removals.recent, &it.ledger.drops.recent, it.generation)
        }) {
            stored.children_of(&change.key).iter().for_each(|binding| waker.add(binding.meta.key.clone()));
        }
    }));
    let (placements, departures) = (guard.placements.clone(), guard.departures.clone());
    workgen.bindings.on_change(guard.reviews.on(move |reviews, change: &Change<ReportedBinding>| {
        let Some(key) = change.sides().find_map(|binding| binding.parent.as_deref()) else { return };
        let stays = |side: &Option<Arc<Cached<ReportedBinding>>>| {
            side.as_ref().map(|it| !it.meta.deleting && it.record().is_ok_and(|it| it.binding.is_chosen()))
        };
        let is_departure = (stays(&change.old), stays(&change.new)) == (Some(true), Some(false));
        if is_departure {
            let mut departures = departures.lock();
            departures.retain(|_, at| at.elapsed() < review::BURST_PAUSE);
            departures.insert(key.clone(), Instant::now());
        }
        let is_open = |it: &Guarded| it.ledger.hold.is_some() || !it.ledger.drops.permits.is_empty();
        if is_departure || placements.get(key).is_some_and(|it| it.record().is_ok_and(is_open)) {
            reviews.add(key.clone());
        }
    }));
    runtime.control(guard.reviews.clone(), &guard.placements, Arc::new(review::Reviewer(workgen.clone())));
}

impl Workgen {
    /// Whether a deleted binding's works may take their objects with them. False means that this is held.
    pub(crate) fn may_remove(
        &self,
        binding: &Meta,
        placement: &Key,
        works: &[Arc<Cached<Work>>],
    ) -> Result<bool> {
        if !threats::would_lose(works) {
            return Ok(true);
        }
        self.look_up(placement, |Guarded { ledger, generation, .. }| {
            let is_permitted =
                ledger.removals.permits.contains(&threats::removal_token(binding, *generation));
            (is_permitted, ledger.hold.as_ref().is_some_and(|hold| hold.removals > 0))
        })
    }

    /// Fails unless the binding's works may shrink to these items.
    pub(crate) fn check_drop(
        &self,
        order: &Order,
        items: &[Arc<Item>],
        works: &[Arc<Cached<Work>>],
    ) -> Result<()> {
        if order.policy.report_diff
            || works.is_empty()
            || !is_grave(&threats::held_by_all(works), &items.iter().map(|item| item.id).collect())
        {
            return Ok(());
        }
        let token = threats::drop_token(
            order.binding,
            order.snapshot,
            &threats::deleters(&order.overrides, order.cluster_labels),
        );
        let may_drop = self.look_up(order.placement, |Guarded { ledger, .. }| {
            (ledger.drops.permits.contains(&token), ledger.hold.as_ref().is_some_and(|hold| hold.drops > 0))
        })?;
        if !may_drop {
            return Err(Refusal::new(
                REMOVAL_HELD,
                "the removal guard holds this revision: see the placement's condition RemovalHeld",
            )
            .into());
        }
        Ok(())
    }

    /// `find` says whether a loss is permitted, and whether losses of its kind are held. If neither, it has to wait.
    fn look_up(&self, key: &Key, find: impl Fn(&Guarded) -> (bool, bool)) -> Result<bool> {
        let placement = self.guard.placements.get(key);
        let guarded = placement.as_ref().map(|placement| placement.record()).transpose()?;
        let (is_permitted, is_held) = guarded.map(find).unwrap_or_default();
        if is_permitted || self.is_below_guard(key, guarded) {
            return Ok(true);
        }
        self.guard.reviews.add(key.clone());
        if is_held { Ok(false) } else { Err(Error::NotYet("the removal guard has not decided".to_owned())) }
    }

    /// A small placement cannot pass the limit, and so costs no review and no write.
    fn is_below_guard(&self, key: &Key, guarded: Option<&Guarded>) -> bool {
        guarded.is_none_or(|guarded| guarded.ledger == Ledger::default())
            && self.bindings.count_children(key) <= self.guard.limit
    }
}
