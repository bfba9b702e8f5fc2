//! What the supervisor and the sidecar tell each other, through the folder for temporary files that they share.

use std::fs::File;
use std::path::PathBuf;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files;
use crate::scratch::Scratch;

#[derive(Default, Serialize, Deserialize)]
pub struct Notes {
    /// Why etcd is not started.
    pub trouble: Option<String>,
    /// The settings that it was started with.
    pub config: Option<Value>,
    /// Whether the data on the volume is damaged or outdated.
    pub rejects_data: bool,
    pub metrics: String,
}

impl Notes {
    /// None before the supervisor has begun.
    pub fn read(scratch: &Scratch) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path(scratch)).ok()?).ok()
    }

    /// A failure is no reason to keep etcd from running.
    pub fn write(&self, scratch: &Scratch) {
        if let Err(error) = files::replace(&path(scratch), serde_json::json!(self).to_string().as_bytes()) {
            tracing::warn!("{}: {error}", scratch.trouble());
        }
    }
}

fn path(scratch: &Scratch) -> PathBuf {
    scratch.0.join("supervisor.json")
}

/// The sidecar holds it while it has changes to store, and the supervisor while it restores. Otherwise a late delta
/// could continue a chain from which the restored etcd has already moved on.
pub fn lock_backups(scratch: &Scratch) -> anyhow::Result<File> {
    let lock = File::create(scratch.0.join("backups.lock")).with_context(|| scratch.trouble())?;
    lock.try_lock().context("the last changes are still being stored")?;
    Ok(lock)
}
