//! A staged run's stages, and the gates between them.

use hub_core::api::placement::{ClusterPhase, TaskStatus, TaskType};
use hub_core::conditions::plural;
use maud::{Markup, html};
use operations::runs::Run;

use super::Failure;
use crate::actions::{self, Action};
use crate::look;
use crate::look::states::{self, Tone};
use crate::server::Visit;

pub async fn panel(visit: &Visit, run: Option<&Run>, may_list: bool) -> Result<Markup, Failure> {
    let Some(run) = run else {
        let absence = if may_list {
            look::note("Only a staged run moves its clusters, and there is none yet.")
        } else {
            look::hidden("its runs")
        };
        return Ok(look::panel("Stages", absence));
    };
    Ok(html! {
        section.panel id="stages" {
            div.title { h2 { "Stages of the run " (run.meta.key.name) } (states::of_word(run.status.standing(run.spec.state))) }
            p.dim { "Revision " (run.status.resource_snapshot_index_used) ": " (look::prose(run.headline())) }
            ol.stages {
                @for (stage, state, detail) in run.stages() {
                    @let done = stage.clusters.iter().filter(|cluster| cluster.phase == ClusterPhase::Done).count();
                    @for task in &stage.before_stage_task_status { (gate(visit, run, task).await?) }
                    li.stage {
                        h3 { (stage.stage_name) }
                        (states::of_word(state))
                        progress max=(stage.clusters.len().max(1)) value=(done) aria-hidden="true" {}
                        span { (done) " of " (plural(stage.clusters.len(), "cluster")) }
                        small { (detail) }
                    }
                    @for task in &stage.after_stage_task_status { (gate(visit, run, task).await?) }
                }
            }
        }
    })
}

async fn gate(visit: &Visit, run: &Run, task: &TaskStatus) -> Result<Markup, Failure> {
    let ((store, viewer), key) = (visit.parts(), run.meta.key.sibling(&task.approval_request_name));
    let has_passed = task.has_passed();
    let request = store.approvals.find(viewer, &key).await?.filter(|_| !has_passed && !run.status.is_final());
    let is_asked =
        request.is_some_and(|request| request.record().is_ok_and(|request| !request.is_approved()));
    Ok(html! {
        li.gate {
            h3 { (if task.type_ == TaskType::Approval { "Approval" } else { "Timed wait" }) }
            (if has_passed { Tone::Good.says("Passed") } else { Tone::Idle.says("Closed") })
            @if is_asked { (actions::button(visit, Action::ApproveStage, &key).await?) }
        }
    })
}
