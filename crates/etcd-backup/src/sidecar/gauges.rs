//! The gauges that follow from the sidecar's view and its ledger.

use std::sync::Arc;

use hub_core::{Metric, Tally};

use super::{Sidecar, View};
use crate::metrics::*;
use crate::snapshotter::Ledger;
use crate::store::Stored;

type Count = fn(&Tally, &View, Option<&Ledger>);

pub fn start(sidecar: &Arc<Sidecar>) -> anyhow::Result<()> {
    let gauges: [(Metric, Count); 7] = [
        (CLUSTER_SIZE, |tally, view, _| tally.add(&[], view.members.len() as f64)),
        (IS_LEARNER, |tally, view, _| tally.add(&[], view.status.is_learner.into())),
        (LATEST_REVISION, |tally, _, ledger| by_kind(tally, ledger, |newest| newest.name.last)),
        (LATEST_TIMESTAMP, |tally, _, ledger| {
            by_kind(tally, ledger, |newest| newest.name.created.as_second())
        }),
        (REQUIRED, |tally, view, ledger| {
            for (kind, stored) in ledger
                .iter()
                .flat_map(|ledger| [("Full", full_revision(ledger)), ("Incr", ledger.revision())])
            {
                tally.add(&[kind], (view.status.header.revision > stored).into());
            }
        }),
        (DELTAS, |tally, _, ledger| {
            ledger.iter().for_each(|ledger| tally.add(&[], ledger.deltas_after_full as f64))
        }),
        (DELTA_REVISIONS, |tally, _, ledger| {
            ledger
                .iter()
                .for_each(|ledger| tally.add(&[], (ledger.revision() - full_revision(ledger)) as f64));
        }),
    ];
    for (metric, count) in gauges {
        let seen = sidecar.clone();
        sidecar.meter.survey(&metric, move |tally| {
            let ledger =
                seen.snapshotter.as_ref().filter(|_| seen.leads()).map(|own| own.ledger.borrow().clone());
            seen.view.borrow().iter().for_each(|view| count(tally, view, ledger.as_ref()));
        })?;
    }
    Ok(())
}

fn by_kind(tally: &Tally, ledger: Option<&Ledger>, value: fn(&Stored) -> i64) {
    for newest in ledger.iter().flat_map(|ledger| ledger.full.iter().chain(&ledger.delta)) {
        tally.add(&[newest.name.kind.word()], value(newest) as f64);
    }
}

fn full_revision(ledger: &Ledger) -> i64 {
    ledger.full.as_ref().map_or(0, |full| full.name.last)
}
