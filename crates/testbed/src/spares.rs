//! API servers that have served one test, and are set back for the next. Starting one costs more than most tests do.
//!
//! The setting back is done in etcd, so no finalizer, admission policy or garbage collector has a say in it.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hub_core::{Client, Discovery};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::etcd::{Endpoint, delete, number, put};
use crate::site::Servers;
use crate::{ControlPlane, Process, until};

/// The longest unused first.
static SPARES: Mutex<Vec<Spare>> = Mutex::new(Vec::new());
const MOST_SPARES: usize = 12;
/// The API server may answer a change with writes of its own.
const ROUNDS: usize = 3;
/// etcd's limit.
const OPERATIONS_AT_ONCE: usize = 128;
/// The API server follows these late. That a kind is gone shows in discovery, and nothing tells when it has followed the rest.
const KIND_KEYS: [&str; 2] = ["/registry/apiextensions.", "/registry/apiregistration."];
const ADMISSION_KEYS: [&str; 2] = ["/registry/validating", "/registry/mutating"];
/// The API server's own bookkeeping.
const OWN_KEYS: [&str; 2] = ["/registry/leases/kube-system/", "compact_rev_key"];

pub(crate) struct Spare {
    pub servers: Servers,
    pub baseline: Baseline,
}

/// What etcd held before the first test.
pub(crate) struct Baseline {
    /// Each with the last revision at which it is known to have been there.
    values: BTreeMap<String, (Vec<u8>, i64)>,
    kinds: usize,
}

impl Spare {
    pub fn keep(self) {
        // An idle one still takes a fiftieth of a core.
        if self.signal(Process::pause).is_err() {
            return;
        }
        let mut spares = SPARES.lock();
        spares.push(self);
        if spares.len() > MOST_SPARES {
            spares.remove(0);
        }
    }

    /// One of this name, set back. Those that cannot be are killed.
    pub async fn take(name: &str) -> Option<Self> {
        loop {
            let mut spare = {
                let mut spares = SPARES.lock();
                let position = spares.iter().rposition(|spare| spare.servers.site.name == name)?;
                spares.remove(position)
            };
            match spare.set_back().await {
                Ok(()) => return Some(spare),
                Err(error) => eprintln!("a spare control plane of {name} is not used again: {error:#}"),
            }
        }
    }

    async fn set_back(&mut self) -> anyhow::Result<()> {
        self.signal(Process::resume)?;
        let etcd = Endpoint::new(&self.servers.site.etcd_url)?;
        for _ in 0..ROUNDS {
            let all = json!({"key": "AA==", "range_end": "AA==", "keys_only": true});
            let listed = etcd.call("kv/range", all).await?;
            let present =
                entries(&listed["kvs"]).map(|entry| Ok((key_of(entry)?, number(&entry["mod_revision"])?)));
            let steps = self.baseline.steps_from(&present.collect::<anyhow::Result<_>>()?)?;
            if steps.is_empty() {
                return self.catch_up().await;
            }
            for batch in steps.chunks(OPERATIONS_AT_ONCE) {
                let revision =
                    etcd.write(&Vec::from_iter(batch.iter().map(|(_, step)| step.clone()))).await?;
                for (key, _) in batch {
                    self.baseline.values.entry(key.clone()).and_modify(|(_, known)| *known = revision);
                }
            }
        }
        bail!("something still writes to it")
    }

    async fn catch_up(&self) -> anyhow::Result<()> {
        let site = &self.servers.site;
        let client = site.client("admin", "system:masters").await?;
        until("a spare serves only what it did at first", async || {
            client.get_path("/readyz").await?;
            Ok(count_kinds(&client).await? == self.baseline.kinds)
        })
        .await?;
        Ok(std::fs::write(site.file("audit.log"), "")?)
    }

    fn signal(&self, send: fn(&Process) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let both = [&self.servers.etcd, &self.servers.api_server];
        both.into_iter().try_for_each(|server| send(server.as_ref().context("a server is stopped")?))
    }
}

impl Baseline {
    pub async fn of(plane: &ControlPlane) -> anyhow::Result<Self> {
        let (revision, stored) = Endpoint::new(plane.etcd_url())?.state().await?;
        let values = entries(&stored).map(|entry| Ok((key_of(entry)?, (bytes(&entry["value"])?, revision))));
        Ok(Self {
            values: values.collect::<anyhow::Result<_>>()?,
            kinds: count_kinds(&plane.objects.client).await?,
        })
    }

    /// etcd's operations that lead back here from these keys, each given with the revision of its last change.
    fn steps_from(&self, present: &BTreeMap<String, i64>) -> anyhow::Result<Vec<(String, Value)>> {
        let is_among = |key: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| key.starts_with(prefix));
        let added = present.keys().filter(|key| !self.values.contains_key(*key));
        let changed =
            self.values.iter().filter(|(key, (_, known))| present.get(*key).is_none_or(|last| last > known));
        let differing = added.chain(changed.map(|(key, _)| key)).filter(|key| !is_among(key, &OWN_KEYS));
        let step = |key: &String| {
            let old = self.values.get(key);
            let is_slow = is_among(key, &ADMISSION_KEYS) || old.is_some() && is_among(key, &KIND_KEYS);
            ensure!(!is_slow, "{key} has changed");
            Ok((key.clone(), old.map_or_else(|| delete(key, ""), |(value, _)| put(key, value, 0))))
        };
        differing.map(step).collect()
    }
}

async fn count_kinds(client: &Client) -> anyhow::Result<usize> {
    Ok(Discovery::new(client).await?.catalog().preferred().count())
}

fn entries(listed: &Value) -> impl Iterator<Item = &Value> {
    listed.as_array().into_iter().flatten()
}

fn key_of(entry: &Value) -> anyhow::Result<String> {
    Ok(String::from_utf8(bytes(&entry["key"])?)?)
}

fn bytes(encoded: &Value) -> anyhow::Result<Vec<u8>> {
    Ok(STANDARD.decode(encoded.as_str().unwrap_or_default())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(held: &[&str], present: &[(&str, i64)]) -> anyhow::Result<Vec<Value>> {
        let values = held.iter().map(|key| (key.to_string(), (b"old".to_vec(), 5))).collect();
        let present = present.iter().map(|(key, revision)| (key.to_string(), *revision)).collect();
        Ok(Baseline { values, kinds: 0 }.steps_from(&present)?.into_iter().map(|(_, step)| step).collect())
    }

    #[test]
    fn what_was_added_goes_and_what_was_edited_or_deleted_comes_back() {
        let present = [("added", 6), ("edited", 6), ("kept", 5), ("compact_rev_key", 7)];
        assert_eq!(
            steps(&["deleted", "edited", "kept"], &present).unwrap(),
            [delete("added", ""), put("deleted", "old", 0), put("edited", "old", 0)]
        );
    }

    #[test]
    fn a_crd_can_be_taken_away_but_not_put_back() {
        let crd = "/registry/apiextensions.k8s.io/customresourcedefinitions/a.example";
        assert_eq!(steps(&[], &[(crd, 6)]).unwrap(), [delete(crd, "")]);
        assert!(steps(&[crd], &[(crd, 6)]).is_err() && steps(&[crd], &[]).is_err());
    }
}
