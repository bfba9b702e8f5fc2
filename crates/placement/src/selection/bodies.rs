//! The content of selected objects. Nothing else on the hub is read in full.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::{StreamExt, stream};
use hub_core::api::placement::ObjectRef;
use hub_core::records::stored_size;
use hub_core::{Client, Key, Meta, Object, Refusal, Result, hash, strip};
use kube::core::ApiResource;
use serde_json::Value;
use serde_json::value::RawValue;

use super::rules;

const MAX_OBJECTS: usize = 10_000;
const MAX_TOTAL_BYTES: usize = 50 * 1024 * 1024;
const MAX_OBJECT_BYTES: usize = 1280 * 1024;
const READS_IN_FLIGHT: usize = 8;

/// An object as it goes into a snapshot.
pub struct Body {
    pub object: ObjectRef,
    pub json: Box<RawValue>,
    pub bytes: usize,
    pub hash: String,
}

impl Body {
    pub fn new(manifest: &Value) -> Result<Arc<Self>, Refusal> {
        let json = serde_json::value::to_raw_value(manifest)
            .map_err(|error| Refusal::new("Unreadable", error.to_string()))?;
        let (object, hash) = (ObjectRef::of(manifest), hash::of_json(manifest));
        Ok(Arc::new(Self { object, bytes: stored_size(json.get()), hash, json }))
    }
}

/// An object that a selector has reached.
#[derive(Clone)]
pub struct Reached {
    pub kind: Arc<ApiResource>,
    pub meta: Meta,
}

type Id = (Arc<ApiResource>, Key);

/// One placement's bodies, each with the resourceVersion that it was read for. None is one that is not placed.
#[derive(Default)]
pub struct Bodies(HashMap<Id, (Box<str>, Option<Arc<Body>>)>);

impl Bodies {
    /// The bodies of `reached`, in order. Only those that changed are read.
    pub async fn load(&mut self, client: &Client, reached: Vec<Reached>) -> Result<Vec<Arc<Body>>> {
        if reached.len() > MAX_OBJECTS {
            return Err(over_limit(format!(
                "{} objects are selected; the limit is {MAX_OBJECTS}",
                reached.len()
            ))
            .into());
        }
        let id = |reached: &Reached| (reached.kind.clone(), reached.meta.key.clone());
        let current: HashSet<_> =
            reached.iter().map(|reached| (id(reached), &*reached.meta.resource_version)).collect();
        self.0.retain(|id, (version, _)| current.contains(&(id.clone(), &**version)));

        let mut total: usize = self.placed().map(|body| body.bytes).sum();
        let missing: Vec<_> = reached
            .iter()
            .filter(|reached| !self.0.contains_key(&id(reached)))
            .map(|reached| read(client, reached))
            .collect();
        let mut reads = stream::iter(missing).buffer_unordered(READS_IN_FLIGHT);
        while total <= MAX_TOTAL_BYTES
            && let Some(read) = reads.next().await
        {
            let (reached, body) = read?;
            total += body.as_ref().map_or(0, |body| body.bytes);
            self.0.insert(id(reached), (reached.meta.resource_version.as_str().into(), body));
        }
        if total > MAX_TOTAL_BYTES {
            return Err(
                over_limit("the selected objects are larger than the limit of 50 MiB".to_owned()).into()
            );
        }
        let mut bodies: Vec<_> = self.placed().cloned().collect();
        bodies.sort_by_cached_key(|body| rules::sort_key(&body.object));
        if let Some(large) = bodies.iter().find(|body| body.bytes > MAX_OBJECT_BYTES) {
            let kib = large.bytes / 1024;
            return Err(over_limit(format!(
                "{} is too large: it has {kib} KiB, and the limit is 1280 KiB",
                large.object
            ))
            .into());
        }
        Ok(bodies)
    }

    fn placed(&self) -> impl Iterator<Item = &Arc<Body>> {
        self.0.values().filter_map(|(_, body)| body.as_ref())
    }
}

async fn read<'a>(client: &Client, reached: &'a Reached) -> Result<(&'a Reached, Option<Arc<Body>>)> {
    let live = client.collection((*reached.kind).clone()).get(&reached.meta.key).await?;
    let live = live.filter(|live| !live.is_deleting());
    Ok((reached, live.map(|live| body_of(&reached.kind, &live)).transpose()?.flatten()))
}

/// None for an object that is not placed.
pub fn body_of(kind: &ApiResource, object: &Object) -> Result<Option<Arc<Body>>, Refusal> {
    let mut manifest: Value = object.parse()?;
    if rules::is_hub_credential(kind, &manifest) {
        return Ok(None);
    }
    strip(&mut manifest);
    Body::new(&manifest).map(Some)
}

fn over_limit(message: String) -> Refusal {
    Refusal::new("LimitExceeded", message)
}
