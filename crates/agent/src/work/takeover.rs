//! Takes over a record whose list a stock agent has written.
//!
//! That list names every object of the work that exists, also those that it only reads, was refused, or orphans.
//! What a stock agent would delete is told by the objects' owner references alone.

use hub_core::{Error, Meta, Object, Result};
use serde_json::Value;

use super::Applier;
use super::ledger::OpenRecord;
use super::remove::served_kind;
use super::status::Finding;
use super::tracker::key_of;
use crate::PROGRAM;

/// The record's `managedFields`, parted into the entries by which another program wrote its list, and the rest.
pub fn authors(record: &Object) -> (Vec<Value>, Vec<Value>) {
    let mut body: Value = record.parse().unwrap_or_default();
    let entries =
        body.pointer_mut("/metadata/managedFields").and_then(Value::as_array_mut).map(std::mem::take);
    entries.unwrap_or_default().into_iter().partition(|entry| {
        entry["manager"] != PROGRAM.name && entry["fieldsV1"]["f:status"].get("f:appliedResources").is_some()
    })
}

impl Applier {
    /// Strikes from such a record each object that it does not own. This comes before any use of its list.
    pub async fn take_over(&self, work: &Meta, record: &mut OpenRecord) -> Result<()> {
        if !record.is_foreign {
            return Ok(());
        }
        let (catalog, mut owned) = (self.discovery.refresh().await?, Vec::new());
        for entry in &record.entries {
            // Struck unseen, an object would keep its owner reference, and be collected with the record.
            let report = |error: &Error| {
                self.outbox.send(work, Finding::Refused(format!("the takeover waits: {error}")))
            };
            let Some(kind) = served_kind(&catalog, &entry.id).inspect_err(report)? else { continue };
            let live = match self
                .member
                .collection(kind.resource.clone())
                .metadata_only()
                .get(&key_of(&entry.id))
                .await
            {
                Err(error) if error.is_forbidden() => None,
                live => live?,
            };
            let mut owners = live.iter().flat_map(|live| live.metadata.owner_references.iter().flatten());
            owned.extend(owners.any(|owner| *owner.uid == *record.meta.uid).then(|| entry.clone()));
        }
        record.entries = owned;
        self.ledger.save(record).await?;
        self.ledger.sign(record, work).await
    }
}
