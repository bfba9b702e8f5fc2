//! `hubctl plan`: the controllers' decisions, on the hub as it is and as the files would leave it.

mod edits;
mod forecast;
mod order;
mod policies;
mod report;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use clap::Args;
use futures::{StreamExt, TryStreamExt, stream};
use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterResourceOverride, ClusterResourcePlacement, Ledger, RolloutPolicy, open_envelopes,
};
use hub_core::overrides::Override;
use hub_core::records::Placement;
use hub_core::rollout_policy::Terms;
use hub_core::{Collection, Discovery, Key, Object, Record, Scope, Timestamp};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Namespace;
use operations::situation::{self, Members, Situation};
use placement::{Edits, Filter, Preview};
use serde_json::Value;

use crate::Hub;
use crate::output::Format;
use forecast::{Forecast, Side};

const PLACEMENTS_AT_ONCE: usize = 4;

#[derive(Args)]
pub struct Flags {
    /// A file or a folder of placements, overrides, clusters and objects to place, or - for standard input
    #[arg(short = 'f', long = "filename", required = true, num_args = 1.., value_name = "FILE")]
    files: Vec<PathBuf>,
    /// As if these objects were deleted, not applied
    #[arg(long)]
    delete: bool,
    /// The field manager that would apply them, if they are applied on the server
    #[arg(long, default_value = "kubectl", value_name = "NAME")]
    field_manager: String,
    /// The removal guard's limit. Without it, that in hub-workgen's Deployment, or else 10
    #[arg(long, value_name = "COUNT")]
    removal_guard_clusters: Option<usize>,
    /// How to print it
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    output: Format,
    #[command(flatten, next_help_heading = "As given to hub-placement")]
    filter: Filter,
}

/// The way out of a plan that has found changes.
#[derive(Debug)]
pub struct Changes;

impl std::fmt::Display for Changes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the files would change the fleet")
    }
}

impl std::error::Error for Changes {}

/// The hub at one of the two moments.
struct State<'a> {
    edits: &'a Edits,
    placements: BTreeMap<Key, Object>,
    overrides: BTreeMap<Key, Object>,
    members: Members,
    policies: Vec<Terms>,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let placements = hub.served::<ClusterResourcePlacement>().await?.with_twin();
    let (client, discovery) = (&hub.client, Arc::new(Discovery::new(&hub.client).await?));
    let (edits, none) = (edits::read(hub, &discovery.catalog(), &flags).await?, Edits::default());
    let (overrides, clusters) =
        (client.twins::<ClusterResourceOverride>(), client.of::<ManagedCluster>().lagging());
    let policies = client.of::<RolloutPolicy>();
    let stored = tokio::try_join!(list(&placements), list(&overrides), list(&clusters), list(&policies))?;
    let namespaces = client.of::<Namespace>();
    let state = |edits| {
        let edited = |kind: &Collection, stored| edited(kind, stored, edits, &namespaces);
        let members = situation::members(edited(&clusters, &stored.2).values())?;
        anyhow::Ok(State {
            edits,
            placements: edited(&placements, &stored.0),
            overrides: edited(&overrides, &stored.1),
            policies: edited(&policies, &stored.3).values().map(Terms::read).collect::<Result<_, _>>()?,
            members,
        })
    };
    let limit = match flags.removal_guard_clusters {
        Some(limit) => limit,
        None => installed_limit(hub).await.unwrap_or(workgen::guard::DEFAULT_LIMIT),
    };
    let preview = Preview::new(client.clone(), discovery, &hub.namespace, flags.filter);
    let planner = Planner { hub, preview, before: state(&none)?, after: state(&edits)?, limit };

    let keys: BTreeSet<_> = planner.before.placements.keys().chain(planner.after.placements.keys()).collect();
    let forecast =
        async |key: &Key| planner.forecast(key).await.with_context(|| format!("the placement {key}"));
    let forecasts: Vec<_> =
        stream::iter(keys).map(forecast).buffered(PLACEMENTS_AT_ONCE).try_collect().await?;
    let forecasts: Vec<_> = forecasts.into_iter().flatten().collect();
    report::print(flags.output, &forecasts)?;
    if forecasts.is_empty() { Ok(()) } else { Err(Changes.into()) }
}

struct Planner<'a> {
    hub: &'a Hub,
    preview: Preview,
    before: State<'a>,
    after: State<'a>,
    limit: usize,
}

impl Planner<'_> {
    /// None if nothing changes for it.
    async fn forecast(&self, key: &Key) -> anyhow::Result<Option<Forecast>> {
        let (mut before, mut after) = (self.before.side(key)?, self.after.side(key)?);
        let is_same = (&before.placement, &before.overrides, before.members)
            == (&after.placement, &after.overrides, after.members);
        if let Some(placement) = after.placement.as_ref().filter(|_| is_same && before.flaw == after.flaw)
            && !self.preview.is_touched(key, &placement.spec, self.after.edits).await?
        {
            return Ok(None);
        }
        if let Some(flaw) = after.flaw.take().filter(|_| after.placement.is_some()) {
            return Err(flaw.into());
        }
        let (situation, old, new) = tokio::join!(
            Situation::read(&self.hub.client, key),
            self.select(key, &mut before, self.before.edits),
            self.select(key, &mut after, self.after.edits),
        );
        let mut notes = match (old, new) {
            // It is stuck now, and the files are not why.
            (Err(old), Err(new))
                if old.refusal().is_some()
                    && old.refusal() == new.refusal()
                    && before.placement == after.placement =>
            {
                return Ok(None);
            }
            (Err(old), Ok(_)) if old.refusal().is_some() => {
                vec![format!("it is refused now, so every object shows as new: {old}")]
            }
            (old, new) => old.and(new)?,
        };
        let ledger = self.before.placements.get(key).map(Ledger::of).unwrap_or_default();
        let mut forecast =
            forecast::forecast(key, [&before, &after], &situation?, &ledger, self.limit, Timestamp::now())?;
        forecast.iter_mut().for_each(|forecast| forecast.notes.append(&mut notes));
        Ok(forecast)
    }

    /// Fills in the side's objects, and returns what was passed over.
    async fn select(&self, key: &Key, side: &mut Side<'_>, edits: &Edits) -> hub_core::Result<Vec<String>> {
        let Some(placement) = &side.placement else { return Ok(Vec::new()) };
        let (manifests, hash, notes) = self.preview.select(key, &placement.spec, edits).await?;
        (side.objects, side.hash) = (open_envelopes(manifests)?, hash);
        Ok(notes)
    }
}

impl State<'_> {
    fn side(&self, placement: &Key) -> anyhow::Result<Side<'_>> {
        let (mut overrides, mut flaw) = (Vec::new(), None);
        for (key, object) in &self.overrides {
            match Override::read(object) {
                Ok(content) if content.is_for(placement) => overrides.push((key.clone(), content)),
                Err(refusal)
                    if key.namespace.is_none()
                        || placement.namespace.is_none()
                        || key.namespace == placement.namespace =>
                {
                    flaw = Some(refusal);
                }
                _ => {}
            }
        }
        // They apply in the order of their snapshots' names.
        overrides.sort_by_cached_key(|(key, _)| key.sibling(&format!("{}-0", key.name)));
        let placement = self.placements.get(placement).map(Placement::read).transpose()?;
        Ok(Side {
            placement,
            overrides,
            flaw,
            members: &self.members,
            objects: Vec::new(),
            hash: String::new(),
            policies: &self.policies,
        })
    }
}

async fn list(kind: &Collection) -> hub_core::Result<Vec<Object>> {
    let mut all = Vec::new();
    for side in kind.sides() {
        all.extend(side.list(&Scope::default()).await?);
    }
    Ok(all)
}

/// The objects that are not going, after the edits. A namespace takes its content with it.
fn edited(
    kind: &Collection,
    stored: &[Object],
    edits: &Edits,
    namespaces: &Collection,
) -> BTreeMap<Key, Object> {
    let mut objects: BTreeMap<_, _> = stored.iter().map(|object| (object.key(), object.clone())).collect();
    for side in kind.sides() {
        for (key, object) in edits.of(side.kind()) {
            objects.remove(key);
            objects.extend(object.map(|object| (key.clone(), object.clone())));
        }
    }
    let gone: Vec<_> = edits
        .of(namespaces.kind())
        .filter(|(_, object)| object.is_none())
        .map(|(key, _)| &key.name)
        .collect();
    objects.retain(|key, object| {
        !object.is_deleting() && key.namespace.as_ref().is_none_or(|namespace| !gone.contains(&namespace))
    });
    objects
}

async fn installed_limit(hub: &Hub) -> Option<usize> {
    let deployment = hub
        .client
        .of::<Deployment>()
        .get(&Key::within(&hub.namespace, workgen::PROGRAM.name))
        .await
        .ok()??;
    let deployment: Value = deployment.parse().ok()?;
    let mut arguments =
        deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array()?.iter().rev();
    arguments.find_map(|argument| argument.as_str()?.strip_prefix("--removal-guard-clusters=")?.parse().ok())
}
