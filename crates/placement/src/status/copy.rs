//! The copy of a status that NamespaceAccessible asks for.

use std::sync::Arc;

use hub_core::api::placement::{
    PlacementSpec, PlacementStatus, STATUS_SYNCED, StatusCopy, StatusReportingScope,
};
use hub_core::conditions::Condition;
use hub_core::{Cached, Key, Meta, Object, Record, Refusal, Result, Timestamp};
use serde_json::json;

use crate::Caches;
use crate::selection::invalid;

#[derive(PartialEq)]
pub struct StoredCopy {
    owner: Option<Box<str>>,
    status: Option<PlacementStatus>,
}

impl Record for StoredCopy {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let status = object.parse::<StatusCopy>().ok().map(|copy| copy.source_status);
        Ok(Self { owner: object.controller_uid().map(Box::from), status })
    }

    fn parent(object: &Object) -> Option<Key> {
        Some(Key::named(object.name()))
    }
}

fn wanted_namespace<'a>(placement: &Key, spec: &'a PlacementSpec) -> Option<&'a str> {
    let is_wanted = placement.namespace.is_none()
        && spec.status_reporting_scope == StatusReportingScope::NamespaceAccessible;
    let selector = spec.resource_selectors.iter().find(|selector| is_wanted && selector.is_namespace());
    selector.map(|selector| selector.name.as_str())
}

impl Caches {
    fn copy_of(&self, placement: &Meta) -> Option<Arc<Cached<StoredCopy>>> {
        let is_owned = |copy: &StoredCopy| copy.owner.as_ref() == Some(&placement.uid);
        self.copies.children_of(&placement.key).into_iter().find(|cached| cached.record().is_ok_and(is_owned))
    }

    /// Fails if the selector has moved away from the namespace that has the copy.
    pub fn check_status_copy(&self, placement: &Meta, spec: &PlacementSpec) -> Result<()> {
        let held_in = self.copy_of(placement).and_then(|copy| copy.meta.key.namespace.clone());
        match held_in.zip(wanted_namespace(&placement.key, spec)) {
            Some((held_in, wanted)) if *held_in != *wanted => Err(invalid(format!(
                "with NamespaceAccessible the namespace cannot change from {held_in} to {wanted}"
            ))),
            _ => Ok(()),
        }
    }

    /// Brings the copy up to date if one is wanted, and says how that went.
    pub async fn copy_status(
        &self,
        placement: &Meta,
        spec: &PlacementSpec,
        status: &PlacementStatus,
    ) -> Result<Option<Condition>> {
        let Some(namespace) = wanted_namespace(&placement.key, spec).filter(|_| !placement.deleting) else {
            return Ok(None);
        };
        let condition = match self.write_copy(placement, namespace, status).await {
            Ok(()) => Condition::new(STATUS_SYNCED, true, "StatusSyncSucceeded", "the status is copied"),
            Err(error) if error.is_race() => return Err(error),
            Err(error) => Condition::new(STATUS_SYNCED, false, "StatusSyncFailed", error.to_string()),
        };
        Ok(Some(condition.at_generation(placement.generation)))
    }

    async fn write_copy(&self, placement: &Meta, namespace: &str, status: &PlacementStatus) -> Result<()> {
        let owners = json!([self.placements.live().owner_reference(placement)]);
        let mut copy =
            json!(StatusCopy { source_status: status.clone(), last_updated_time: Timestamp::now().into() });
        let wanted = StoredCopy { owner: Some(placement.uid.clone()), status: Some(status.clone()) };
        match self
            .copy_of(placement)
            .or_else(|| self.copies.get(&Key::within(namespace, &placement.key.name)))
        {
            Some(stored) if *stored.record()? == wanted => Ok(()),
            Some(stored) => {
                let fields = ["sourceStatus", "lastUpdatedTime"]
                    .map(|field| (format!("/{field}"), copy[field].take()));
                let fields = fields.into_iter().chain([("/metadata/ownerReferences".to_owned(), owners)]);
                self.copies.set_fields(&stored.meta, fields.collect()).await.map(drop)
            }
            None => {
                let kind = self.copies.live().kind();
                (copy["apiVersion"], copy["kind"]) = (json!(kind.api_version), json!(kind.kind));
                copy["metadata"] = json!({"name": placement.key.name, "ownerReferences": owners});
                self.copies.create(Some(namespace), &copy).await.map(drop)
            }
        }
    }
}
