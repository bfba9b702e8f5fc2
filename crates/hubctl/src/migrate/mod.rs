//! `hubctl migrate`

mod convert;

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use hub_core::api::placement::ClusterResourcePlacement;
use hub_core::{Catalog, Discovery, Object, Scope};
use legacy_placement::translate::{MIGRATED, SOURCE_ANNOTATION};
use serde_json::json;

use crate::Hub;
use crate::files::{self, Found};
use crate::output::{self, printable};

#[derive(Args)]
pub struct Flags {
    /// A YAML or JSON file, or - for standard input. Without any, the cluster of --kubeconfig is read
    #[arg(short = 'f', long = "filename", value_name = "FILE", num_args = 1..)]
    pub files: Vec<PathBuf>,
}

pub fn from_files(flags: &Flags) -> anyhow::Result<()> {
    let found = flags.files.iter().map(|path| files::read(path)).collect::<anyhow::Result<Vec<_>>>()?;
    print(found.into_iter().flatten().collect())
}

pub async fn from_hub(hub: &Hub) -> anyhow::Result<()> {
    let (catalog, mut found) = (Discovery::new(&hub.client).await?.catalog(), Vec::new());
    for kind in convert::KINDS
        .iter()
        .filter_map(|(group, kind)| catalog.find_kind(group, kind))
        .map(|served| &served.resource)
    {
        for listed in hub
            .client
            .collection(kind.clone())
            .list(&Scope::default())
            .await?
            .iter()
            .filter(|listed| !listed.is_deleting())
        {
            if kind.kind == "ClusterResourcePlacement" && is_superseded(hub, &catalog, listed).await? {
                eprintln!(
                    "warning: {} is left out, since a current placement of its name is not steered by it",
                    listed.name()
                );
                continue;
            }
            let mut object = output::document(listed)?;
            (object["apiVersion"], object["kind"]) = (json!(kind.api_version), json!(kind.kind));
            found.push(Found { origin: kind.group.clone(), object });
        }
    }
    print(found)
}

/// Whether applying a legacy placement's conversion would overwrite another placement, or revive a deleted one.
async fn is_superseded(hub: &Hub, catalog: &Catalog, legacy: &Object) -> anyhow::Result<bool> {
    let current = hub.client.of::<ClusterResourcePlacement>();
    let is_served = catalog.find_kind(&current.kind().group, &current.kind().kind).is_some();
    let found = if is_served { current.get(&legacy.key()).await? } else { None };
    let is_another =
        found.is_some_and(|found| found.annotation(SOURCE_ANNOTATION) != legacy.metadata.uid.as_deref());
    Ok(is_another || legacy.annotation(SOURCE_ANNOTATION) == Some(MIGRATED))
}

/// Prints all or nothing, so that half a fleet is never piped into kubectl.
fn print(found: Vec<Found>) -> anyhow::Result<()> {
    let (mut documents, mut warnings, mut converted) = (Vec::new(), Vec::new(), 0);
    for Found { origin, object } in found {
        let subject = format!(
            "{origin}: {} {}",
            object["kind"].as_str().unwrap_or_default(),
            object["metadata"]["name"].as_str().unwrap_or_default()
        );
        let mut notes = Vec::new();
        let result = convert::convert(&object, &mut notes).with_context(|| subject.clone())?;
        converted += usize::from(result.is_some());
        documents.push(serde_saphyr::to_string(&result.unwrap_or(object))?);
        warnings.extend(notes.into_iter().map(|note| printable(&format!("{subject}: {note}"))));
    }
    ensure!(converted > 0, "found no MemberCluster, and no placement of fleet.azure.com");
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    output::print(&documents.join("---\n"))
}
