//! Which objects a placement's revision has. Each is read only if something asks.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::api::placement::{ClusterResourceSnapshot, ObjectRef, open_envelopes};
use crate::records::{SnapshotPart, load_revision};
use crate::{Cache, Change, Collection, Key, Meta, Result};

pub struct Listing {
    /// As they are on the hub.
    pub selected: Arc<[ObjectRef]>,
    /// As members get them, with envelopes opened.
    pub placed: Vec<ObjectRef>,
    head: Meta,
}

pub struct Contents {
    snapshots: Collection,
    /// By placement: the one that was last asked for.
    listings: Arc<Mutex<HashMap<Key, Arc<Listing>>>>,
}

impl Contents {
    pub fn new(revisions: &Cache<SnapshotPart>) -> Self {
        let listings = Arc::<Mutex<HashMap<Key, Arc<Listing>>>>::default();
        let kept = listings.clone();
        revisions.on_change(move |change: &Change<SnapshotPart>| {
            if change.new.is_none() {
                kept.lock().retain(|_, listing| listing.head.key != change.key);
            }
        });
        Self { snapshots: revisions.live().client().twins::<ClusterResourceSnapshot>(), listings }
    }

    pub async fn of(&self, placement: &Key, head: &Meta) -> Result<Arc<Listing>> {
        if let Some(known) = self.listings.lock().get(placement).filter(|known| known.head.uid == head.uid) {
            return Ok(known.clone());
        }
        let manifests = load_revision(&self.snapshots, &head.key).await?;
        let selected = manifests.iter().map(ObjectRef::of).collect();
        // workgen reports an envelope that cannot be opened. The others still count.
        let opened =
            manifests.into_iter().flat_map(|manifest| open_envelopes(vec![manifest]).unwrap_or_default());
        let listing = Arc::new(Listing {
            selected,
            placed: opened.map(|(object, _)| object).collect(),
            head: head.clone(),
        });
        self.listings.lock().insert(placement.clone(), listing.clone());
        Ok(listing)
    }
}
