//! What the supervisor leaves for the sidecar to report, in the folder for temporary files that they share.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files;
use crate::payload::Scratch;

#[derive(Default, Serialize, Deserialize)]
pub struct Notes {
    /// Why etcd is not started.
    pub trouble: Option<String>,
    /// The settings that it was started with.
    pub config: Option<Value>,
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
