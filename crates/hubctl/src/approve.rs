//! `hubctl approve`

use anyhow::{Context, bail, ensure};
use clap::Args;
use hub_core::api::placement::{
    APPROVAL_ANNOTATION, APPROVED, ApprovalSpec, ApprovalStatus, ClusterApprovalRequest, DeletePropagation,
    Ledger,
};
use hub_core::conditions::{self, Condition};
use hub_core::{Scope, Timestamp};
use serde_json::json;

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
    let (placements, placement) = named.find(hub).await?;
    let key = placement.key();
    let hold = Ledger::of(&placement).hold.with_context(|| format!("no removal of {key} is held"))?;
    let (patch, done) = if abandons {
        ensure!(placement.is_deleting(), "{key} is not being deleted; to keep its objects, undo the edit");
        consent.ask(hub, &format!("delete {key} and leave its objects running"))?;
        (
            json!({"spec": {"strategy": {"deleteStrategy": {"propagationPolicy": DeletePropagation::Abandon}}}}),
            "its objects stay",
        )
    } else {
        consent.ask(hub, &format!("let {key} go on, so that {}", hold.losses))?;
        (json!({"metadata": {"annotations": {APPROVAL_ANNOTATION: hold.id}}}), "the removal is approved")
    };
    // The ID names what was shown, so a change in between is not approved.
    placements.merge_any_version(&placement.to_meta(), patch).await?;
    output::print(&format!("{key}: {done}"))
}

async fn stage(hub: &Hub, name: String) -> anyhow::Result<()> {
    let requests = hub.served::<ClusterApprovalRequest>().await?.with_twin();
    let mut open = Vec::new();
    for request in
        requests.list(&Scope { namespace: hub.chosen_namespace.clone(), ..Scope::default() }).await?
    {
        let (spec, status): (ApprovalSpec, ApprovalStatus) = request.spec_and_status()?;
        match conditions::current(&status.conditions, APPROVED, request.generation())
            .is_some_and(Condition::is_true)
        {
            true if request.name() == name => return output::print(&format!("{name}: was approved already")),
            true => {}
            false => open.push((request, spec, status)),
        }
    }
    let by_name = open.iter().find(|(request, ..)| request.name() == name);
    let Some((request, spec, status)) =
        by_name.or_else(|| open.iter().find(|(_, spec, _)| spec.parent_stage_rollout == name))
    else {
        let names: Vec<_> = open.iter().map(|(request, ..)| request.name()).collect();
        bail!(
            "nothing named {name} waits for an approval; open requests: {}",
            if names.is_empty() { "none".to_owned() } else { names.join(", ") }
        );
    };
    let mut status = status.clone();
    let approved =
        Condition::new(APPROVED, true, "ApprovedWithHubctl", "").at_generation(request.generation());
    conditions::set(&mut status.conditions, approved, Timestamp::now());
    requests.replace_status(&request.to_meta(), &status).await?;
    output::print(&format!(
        "{}: approved, for the stage {} of the run {}",
        request.name(),
        spec.target_stage,
        spec.parent_stage_rollout
    ))
}
