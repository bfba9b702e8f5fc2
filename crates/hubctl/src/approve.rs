//! `hubctl approve`

use anyhow::{Context, bail, ensure};
use clap::Args;
use hub_core::api::placement::{ClusterApprovalRequest, Ledger};
use hub_core::{Record, Scope};
use operations::approval::{self, Answer, Request};

use crate::consent::Consent;
use crate::{Hub, Named, output};

#[derive(Args)]
pub struct Flags {
    /// An approval request, or the run that waits for one. Or the word `removal`
    name: String,
    /// After `removal`: the placement whose removal is held
    placement: Option<String>,
    /// For a deleted placement: let it go, and leave its objects running
    #[arg(long, requires = "placement")]
    abandon: bool,
    #[command(flatten)]
    consent: Consent,
}

pub async fn run(hub: &Hub, Flags { name, placement, abandon, consent }: Flags) -> anyhow::Result<()> {
    match placement {
        Some(placement) if name == "removal" => removal(hub, &Named { placement }, abandon, &consent).await,
        Some(_) => bail!("name one request or run, or say `approve removal PLACEMENT`"),
        None => stage(hub, name).await,
    }
}

async fn removal(hub: &Hub, named: &Named, abandons: bool, consent: &Consent) -> anyhow::Result<()> {
    let (_, placement) = named.find(hub).await?;
    let (key, seen) = (placement.key(), placement.to_meta());
    let hold = Ledger::of(&placement).hold.with_context(|| format!("no removal of {key} is held"))?;
    if abandons {
        ensure!(placement.is_deleting(), "{key} is not being deleted; to keep its objects, undo the edit");
        consent.ask(hub, &format!("delete {key} and leave its objects running"))?;
        approval::abandon(&hub.client, &seen).await?;
        return output::print(&format!("{key}: its objects stay"));
    }
    consent.ask(hub, &format!("let {key} go on, so that {}", hold.losses))?;
    match approval::approve_removal(&hub.client, &seen, &hold).await? {
        Answer::Taken => output::print(&format!("{key}: the removal is approved")),
        Answer::Overtaken(hold) => {
            bail!("{key} changed meanwhile, and needs a new approval: {}", hold.losses)
        }
        Answer::Silence => {
            output::print(&format!("{key}: the approval is stored, but hub-workgen has not taken it yet"))
        }
    }
}

async fn stage(hub: &Hub, name: String) -> anyhow::Result<()> {
    let requests = hub.served::<ClusterApprovalRequest>().await?.with_twin();
    let stored =
        requests.list(&Scope { namespace: hub.chosen_namespace.clone(), ..Scope::default() }).await?;
    let mut open = stored.iter().map(Request::read).collect::<Result<Vec<_>, _>>()?;
    let is_named = |request: &&Request| *request.meta.key.name == name;
    if open.iter().find(is_named).is_some_and(Request::is_approved) {
        return output::print(&format!("{name}: was approved already"));
    }
    open.retain(|request| !request.is_approved());
    let Some(request) = open
        .iter()
        .find(is_named)
        .or_else(|| open.iter().find(|request| request.spec.parent_stage_rollout == name))
    else {
        let names: Vec<_> = open.iter().map(|request| &*request.meta.key.name).collect();
        bail!(
            "nothing named {name} waits for an approval; open requests: {}",
            if names.is_empty() { "none".to_owned() } else { names.join(", ") }
        );
    };
    request.approve(&hub.client, "ApprovedWithHubctl").await?;
    let Request { meta, spec, .. } = request;
    output::print(&format!(
        "{}: approved, for the stage {} of the run {}",
        meta.key.name, spec.target_stage, spec.parent_stage_rollout
    ))
}
