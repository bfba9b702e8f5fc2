//! What surrounds every page.

use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::{note, prose};
use crate::access::Door;
use crate::pages::{Failure, Page, Section};
use crate::server::{App, Visit};

pub fn inside(Visit { app, viewer }: &Visit, page: &Page, can_leave: bool) -> Response {
    let sections = [
        (Section::Overview, "/", "Overview"),
        (Section::Clusters, "/clusters", "Clusters"),
        (Section::Placements, "/placements", "Placements"),
    ];
    let etcd = app.store.has_etcd().then_some((Section::Etcd, "/etcds", "etcd"));
    let header = html! {
        nav id="sections" aria-label="Sections" {
            @for (section, path, title) in sections.into_iter().chain(etcd) {
                a href=(path) aria-current=[(Some(section) == page.section).then_some("page")] { (title) }
            }
        }
        span.who { (viewer.name) @if app.is_read_only { " · read-only" } }
        @if can_leave { form method="post" action="/leave" { button { "Sign out" } } }
    };
    let body = html! {
        @if app.store.is_cut_off() {
            p.banner id="cut-off" role="alert" { "The hub does not answer, or refuses the dashboard. This is what was last known." }
        }
        (page.body)
    };
    document(page, header, body)
}

/// For a browser that is not let in, or not yet. `next` is where it wants to go.
pub fn outside(app: &App, failure: Failure, next: &str, is_read: bool) -> Response {
    let mut page = failure.page(is_read);
    if let Failure::Unknown(why) = failure {
        page.body = html! {
            section.panel.narrow {
                h1 { "Sign in" }
                @if !why.is_empty() { p.banner role="alert" { (why) } }
                @match app.door {
                    Door::Links(_) => p { (prose("Open the newest link that `hubctl dashboard` has printed. Each works once.")) },
                    Door::Tokens(_) => form method="post" action="/enter" {
                        input type="hidden" name="next" value=(next);
                        label for="token" { "A Kubernetes token for the hub" }
                        input id="token" type="password" name="token" required autofocus autocomplete="off";
                        (note(prose("You see and do what its RBAC allows. `kubectl create token NAME` makes one for a ServiceAccount.")))
                        button.primary { "Sign in" }
                    },
                }
            }
        };
    }
    document(&page, html! {}, page.body.clone())
}

fn document(page: &Page, header: Markup, body: Markup) -> Response {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (page.title) " · fleethub" }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href="/assets/style.css";
                script src="/assets/live.js" {}
            }
            body data-events=[&page.events] {
                a.skip href="#main" { "Skip to the content" }
                header {
                    a.brand href="/" { img src="/assets/icon.svg" alt="" width="20" height="20"; "fleethub" }
                    (header)
                    button id="theme" type="button" aria-label="Switch between light and dark" title="Light or dark" { "◐" }
                }
                p.banner id="disconnected" role="alert" hidden {
                    "The dashboard does not answer, so this page is out of date. It keeps trying."
                }
                main id="main" { (body) }
            }
        }
    };
    (page.status, Html(document.into_string())).into_response()
}
