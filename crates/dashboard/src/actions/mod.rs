//! What a viewer can do. Each action first shows what it will touch, and is then done only if that still holds.
//!
//! The writes carry the viewer's credentials, so the API server decides, and its audit log names the person.

mod proposals;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use futures::future::BoxFuture;
use hub_core::{Key, hash};
use maud::{Markup, html};

use crate::look::prose;
use crate::pages::{Failure, Page, Section};
use crate::params::Params;
use crate::server::Visit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Accept,
    ApproveStage,
    ApproveRemoval,
    Stop,
    Resume,
}

impl Action {
    const ALL: [Self; 5] = [Self::Accept, Self::ApproveStage, Self::ApproveRemoval, Self::Stop, Self::Resume];

    /// Its name in a path, and on a button.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Accept => ("accept", "Accept…"),
            Self::ApproveStage => ("approve-stage", "Approve…"),
            Self::ApproveRemoval => ("approve-removal", "Review…"),
            Self::Stop => ("stop", "Stop…"),
            Self::Resume => ("resume", "Resume…"),
        }
    }

    fn path(self) -> String {
        format!("/act/{}", self.names().0)
    }
}

/// What an action would do to the hub as it is now.
struct Proposal<'a> {
    title: String,
    lines: Vec<String>,
    /// What else sets it apart from the same action on a later state.
    identity: String,
    /// The ways to go on. The first is the usual one.
    choices: Vec<Choice<'a>>,
    /// The page that shows the outcome.
    back: String,
}

struct Choice<'a> {
    label: String,
    /// It runs only if it is awaited.
    write: BoxFuture<'a, Result<(), Failure>>,
}

impl Proposal<'_> {
    fn seal(&self, choice: &Choice) -> String {
        hash::of_json(&(&self.title, &self.identity, &choice.label))
    }
}

/// Nothing for a viewer who could not do it.
pub async fn button(visit: &Visit, action: Action, key: &Key) -> Result<Markup, Failure> {
    let ((store, viewer), namespace) = (visit.parts(), key.namespace.as_deref());
    let may = !visit.app.is_read_only
        && match action {
            Action::Accept => viewer.may("patch", store.clusters.kind(None), None).await?,
            Action::ApproveStage => {
                viewer.may("patch/status", store.approvals.kind(namespace), namespace).await?
            }
            Action::ApproveRemoval => {
                viewer.may("patch", store.placements.kind(namespace), namespace).await?
            }
            Action::Stop | Action::Resume => {
                viewer.may("patch", store.placements.kind(namespace), namespace).await?
                    || viewer.may("patch", store.runs.kind(namespace), namespace).await?
            }
        };
    Ok(html! { @if may { a.button href=(Params::naming(key).link(&action.path())) { (action.names().1) } } })
}

async fn propose<'a>(visit: &'a Visit, name: &str, key: &Key) -> Result<(Action, Proposal<'a>), Failure> {
    let action = Action::ALL.into_iter().find(|action| action.names().0 == name);
    let action = action.ok_or_else(|| Failure::Missing("There is no such action.".to_owned()))?;
    if visit.app.is_read_only {
        return Err(Failure::Forbidden("This dashboard is read-only.".to_owned()));
    }
    Ok((action, proposals::of(&visit.viewer.client, action, key).await?))
}

pub async fn confirm(
    Extension(visit): Extension<Visit>,
    Path(name): Path<String>,
    params: Params,
) -> Result<Page, Failure> {
    let (action, proposal) = propose(&visit, &name, &params.key()).await?;
    let body = html! {
        section.panel.narrow {
            h1 { (proposal.title) }
            ul { @for line in &proposal.lines { li { (prose(line)) } } }
            p.dim { "This is done as " (visit.viewer.name) "." }
            form.choices method="post" action=(Params::naming(&params.key()).link(&action.path())) {
                @for (position, choice) in proposal.choices.iter().enumerate() {
                    button.primary[position == 0] name="seal" value=(proposal.seal(choice)) { (choice.label) }
                }
                a.button href=(proposal.back) { "Cancel" }
            }
        }
    };
    Ok(Page::still(
        if action == Action::Accept { Section::Clusters } else { Section::Placements },
        &proposal.title,
        body,
    ))
}

pub async fn perform(
    Extension(visit): Extension<Visit>,
    Path(name): Path<String>,
    params: Params,
    form: Bytes,
) -> Result<Response, Failure> {
    let (action, mut proposal) = propose(&visit, &name, &params.key()).await?;
    let seal = Params::parse(&form);
    let chosen = proposal.choices.iter().position(|choice| proposal.seal(choice) == seal.get("seal"));
    let chosen = chosen.ok_or_else(|| {
        Failure::Outdated("It has changed since you were shown it. Look at it again.".to_owned())
    })?;
    proposal.choices.swap_remove(chosen).write.await?;
    tracing::info!(viewer = visit.viewer.name, ?action, subject = %params.key(), "done");
    Ok(Redirect::to(&proposal.back).into_response())
}
