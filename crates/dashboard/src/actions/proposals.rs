//! What each action would do. It is read live, and as the viewer.

use std::sync::Arc;

use futures::FutureExt;
use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::{
    ClusterApprovalRequest, ClusterResourcePlacement, ClusterStagedUpdateRun, RunState, StageStatus,
    StrategyType,
};
use hub_core::conditions::counted;
use hub_core::{Client, Collection, Key, Object, Record};
use operations::approval::{self, Answer, Request};
use operations::join::{Application, Doubt};
use operations::runs::{self, Run, Runs};

use super::{Action, Choice, Proposal};
use crate::look;
use crate::pages::{Failure, placement};
use crate::store::Placed;

const REASON: &str = "ApprovedInDashboard";

pub(super) async fn of<'a>(client: &'a Client, action: Action, key: &Key) -> Result<Proposal<'a>, Failure> {
    match action {
        Action::Accept => {
            accept(client, read(client.of::<ManagedCluster>(), &Key::named(&key.name)).await?).await
        }
        Action::ApproveStage => approve_stage(client, key).await,
        Action::ApproveRemoval => {
            approve_removal(client, &read(client.twins::<ClusterResourcePlacement>(), key).await?)
        }
        Action::Stop | Action::Resume => {
            switch(client, action, &read(client.twins::<ClusterResourcePlacement>(), key).await?).await
        }
    }
}

async fn read(objects: Collection, key: &Key) -> Result<Object, Failure> {
    objects
        .get(key)
        .await?
        .ok_or_else(|| Failure::Outdated(format!("The hub has no {} {key}.", objects.kind_of(key).kind)))
}

fn choice<'a, T, E: Into<Failure>>(
    label: impl Into<String>,
    write: impl Future<Output = Result<T, E>> + Send + 'a,
) -> Choice<'a> {
    Choice { label: label.into(), write: write.map(|written| written.map(drop).map_err(Into::into)).boxed() }
}

async fn accept(client: &Client, cluster: Object) -> Result<Proposal<'_>, Failure> {
    let (name, identity) = (cluster.name().to_owned(), cluster.to_meta().uid);
    let application = Arc::new(Application::read(client, cluster).await?);
    let cautions = application.cautions();
    let (mut lines, requests) = match application.choose(None) {
        Ok(chosen) => (Vec::new(), vec![chosen]),
        // As with `hubctl accept --request`, a person has to say which.
        Err(why) => {
            let cause = why.downcast::<Doubt>()?.cause;
            let open = application
                .filed
                .iter()
                .filter(|filed| filed.awaits_person() && filed.request.subject.is_ok());
            let doubt = "Anyone with a bootstrap token can ask under any name. Approve only the request that your agent's log names.";
            (vec![cause.to_owned(), doubt.to_owned()], open.map(Some).collect())
        }
    };
    lines.extend(requests.iter().flatten().map(|filed| filed.who_asked()).chain(cautions.iter().cloned()));
    lines.push("its agent gets its rights on the hub, and placements that match it deliver there".to_owned());
    let choices = requests.into_iter().map(|filed| {
        let (application, request) = (application.clone(), filed.map(|filed| filed.object.name().to_owned()));
        let label =
            request.as_ref().map_or("Accept".to_owned(), |request| format!("Accept, and approve {request}"));
        choice(label, async move {
            application
                .grant(client, application.choose(request.as_deref())?, (REASON, "approved in the dashboard"))
                .await
        })
    });
    let filed: Vec<_> = application.filed.iter().map(|filed| &filed.object.metadata.uid).collect();
    Ok(Proposal {
        title: format!("Accept the cluster {name}?"),
        identity: format!("{identity} {filed:?} {cautions:?}"),
        choices: choices.collect(),
        lines,
        back: look::cluster_link(&name),
    })
}

async fn approve_stage<'a>(client: &'a Client, key: &Key) -> Result<Proposal<'a>, Failure> {
    let request = Request::read(&read(client.twins::<ClusterApprovalRequest>(), key).await?)?;
    if request.is_approved() {
        return Err(Failure::Outdated(format!("{key} is approved already.")));
    }
    let Run { meta, spec, status, .. } =
        Run::read(&read(client.twins::<ClusterStagedUpdateRun>(), &request.run()).await?)?;
    let (stage, placement) = (request.spec.target_stage.clone(), key.sibling(&spec.placement_name));
    let opens = |stage: &StageStatus| {
        stage.before_stage_task_status.iter().any(|task| task.approval_request_name == *key.name)
    };
    let rest = status
        .stages_status
        .iter()
        .skip_while(|it| it.stage_name != stage)
        .filter(|it| it.stage_name != stage || opens(it));
    let clusters =
        |stage: &StageStatus| counted("cluster", stage.clusters.iter().map(|cluster| &cluster.cluster_name));
    let mut lines = vec![format!(
        "the run {} goes on with revision {} of {placement}, as far as its next gate",
        meta.key.name, status.resource_snapshot_index_used
    )];
    lines.extend(rest.map(|stage| format!("the stage {} has {}", stage.stage_name, clusters(stage))));
    let removal = status.deletion_stage_status.iter().filter(|stage| !stage.clusters.is_empty());
    lines.extend(
        removal.map(|stage| format!("at its end, the placement is removed from {}", clusters(stage))),
    );
    lines.push("the approval cannot be withdrawn once the run has taken it".to_owned());
    Ok(Proposal {
        title: format!("Approve the stage {stage}?"),
        identity: format!("{} {}", request.meta.uid, meta.uid),
        choices: vec![choice("Approve", async move { request.approve(client, REASON).await })],
        back: look::placement_link(&placement),
        lines,
    })
}

fn approve_removal<'a>(client: &'a Client, placement: &Object) -> Result<Proposal<'a>, Failure> {
    let (key, seen) = (placement.key(), placement.to_meta());
    let hold = Placed::read(placement)?
        .hold
        .ok_or_else(|| Failure::Outdated(format!("No removal of {key} is held.")))?;
    let other_way = if seen.deleting {
        "the placement is being deleted, and can also leave its objects running"
    } else {
        "to keep them, undo the edit"
    };
    let (lines, identity, back) = (
        vec![hold.losses.clone(), other_way.to_owned()],
        format!("{} {}", seen.uid, hold.id),
        if seen.deleting { "/placements".to_owned() } else { look::placement_link(&key) },
    );
    let kept = seen.clone();
    let abandon = seen
        .deleting
        .then(|| choice("Leave them running", async move { approval::abandon(client, &kept).await }));
    let approve = choice("Delete them", async move {
        match approval::approve_removal(client, &seen, &hold).await? {
            Answer::Taken => Ok(()),
            Answer::Silence => Err(Failure::Unfinished(
                "The approval is stored, but hub-workgen has not taken it yet.".to_owned(),
            )),
            Answer::Overtaken(hold) => Err(Failure::Unfinished(format!(
                "{} changed meanwhile, and needs a new approval: {}",
                seen.key, hold.losses
            ))),
        }
    });
    Ok(Proposal {
        title: format!("Let {key} delete these objects?"),
        choices: abandon.into_iter().chain([approve]).collect(),
        lines,
        identity,
        back,
    })
}

async fn switch<'a>(client: &'a Client, action: Action, object: &Object) -> Result<Proposal<'a>, Failure> {
    let (key, seen, placed) = (object.key(), object.to_meta(), Placed::read(object)?);
    let runs = match placed.asked.spec.strategy.type_ {
        StrategyType::External => Runs::of(client, &key).await?.all,
        StrategyType::RollingUpdate => Vec::new(),
    };
    let (verb, state, effect) = match action {
        Action::Stop => (
            "Stop",
            RunState::Stop,
            "clusters that are under way finish, and no other moves until it is resumed",
        ),
        _ => ("Resume", RunState::Run, "its clusters move again, as its strategy allows"),
    };
    if placement::switch(&placed, runs::foremost(&runs)) != Some(action) {
        return Err(Failure::Outdated(format!("{key} has no rollout to {}.", verb.to_lowercase())));
    }
    let touched: Vec<_> = match state {
        RunState::Stop => runs.iter().filter(|run| run.is_under_way()).collect(),
        _ => runs.last().into_iter().collect(),
    };
    let named = touched.iter().map(|run| format!("this sets the state of the run {}", run.meta.key.name));
    let lines = [placed.rollout.headline(), effect.to_owned()].into_iter().chain(named).collect();
    // Resuming releases whatever is newest by then.
    let released =
        (state == RunState::Run).then_some((seen.generation, &placed.rollout.status.observed_resource_index));
    let identity =
        format!("{} {released:?} {:?}", seen.uid, Vec::from_iter(touched.iter().map(|run| &run.meta.uid)));
    let write = choice(verb, async move { runs::switch(client, &seen, &placed.asked, state).await });
    Ok(Proposal {
        title: format!("{verb} the rollout of {key}?"),
        choices: vec![write],
        back: look::placement_link(&key),
        lines,
        identity,
    })
}
