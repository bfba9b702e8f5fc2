//! Resource snapshots, made ready for works. Each is read once, and kept only while a rollout uses it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::api::placement::open_envelopes;
use hub_core::records::{Revision, load_revision};
use hub_core::{Collection, Discovery, Key, Result};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::item::{self, Item};

const KEEP_FOR: Duration = Duration::from_secs(30);

pub type Items = Arc<[Arc<Item>]>;
type Slot = Arc<OnceCell<Items>>;

pub struct Contents {
    snapshots: Collection,
    discovery: Arc<Discovery>,
    /// By the head's key, with the time of the last use.
    loaded: Mutex<HashMap<Key, (Slot, Instant)>>,
}

impl Contents {
    pub fn new(snapshots: Collection, discovery: Arc<Discovery>) -> Self {
        Self { snapshots, discovery, loaded: Mutex::default() }
    }

    pub async fn get(&self, head: &Key) -> Result<Items> {
        let slot = {
            let mut loaded = self.loaded.lock();
            let (slot, used) =
                loaded.entry(head.clone()).or_insert_with(|| (Slot::default(), Instant::now()));
            *used = Instant::now();
            slot.clone()
        };
        slot.get_or_try_init(|| self.load(head)).await.cloned()
    }

    /// A later placement of the same name uses the same snapshot names for other content.
    pub fn forget(&self, placement: &Key) {
        self.loaded
            .lock()
            .retain(|head, _| Revision::parse(&head.name).is_none_or(|of| of.placement != &*placement.name));
    }

    pub async fn expire_unused(self: Arc<Self>) -> anyhow::Result<()> {
        loop {
            tokio::time::sleep(KEEP_FOR).await;
            self.loaded.lock().retain(|_, (_, used)| used.elapsed() < KEEP_FOR);
        }
    }

    async fn load(&self, head: &Key) -> Result<Items> {
        let opened = open_envelopes(load_revision(&self.snapshots, head).await?)?;
        let mut catalog = self.discovery.catalog();
        if opened.iter().any(|(object, _)| catalog.find_kind(&object.group, &object.kind).is_none()) {
            catalog = self.discovery.refresh().await?;
        }
        Ok(item::prepare(opened, head.namespace.as_deref(), &catalog)?.into())
    }
}
