//! The pages. Each returns its content, and the server puts the frame round it.

mod attention;
pub mod cluster;
pub mod clusters;
pub mod etcd;
mod explanation;
pub mod history;
pub mod overview;
pub mod placement;
pub mod placements;
mod stages;
mod timeline;

use axum::Extension;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};

use crate::look::prose;

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Overview,
    Clusters,
    Placements,
    Etcd,
}

#[derive(Clone)]
pub struct Page {
    pub title: String,
    pub section: Option<Section>,
    pub body: Markup,
    /// Where it hears of changes. None for a page that has to hold still.
    pub events: Option<String>,
    pub status: StatusCode,
}

impl Page {
    pub fn live(section: Section, title: impl ToString, body: Markup) -> Self {
        Self { events: Some("/events".to_owned()), ..Self::still(section, title, body) }
    }

    pub fn still(section: Section, title: impl ToString, body: Markup) -> Self {
        Self { title: title.to_string(), section: Some(section), body, events: None, status: StatusCode::OK }
    }
}

/// Why there is no page.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The viewer has to sign in, and perhaps why.
    Unknown(&'static str),
    Forbidden(String),
    Missing(String),
    /// An action no longer fits what the hub has.
    Outdated(String),
    /// The write was made, and has not had its whole effect.
    Unfinished(String),
    Loading,
    Hub(String),
}

impl Failure {
    /// Only the answer to a read is ever fetched again, or a browser would repeat a write.
    pub fn page(&self, is_read: bool) -> Page {
        let (status, title, text) = match self {
            Self::Unknown(why) => (StatusCode::UNAUTHORIZED, "Sign in", *why),
            Self::Forbidden(why) => (StatusCode::FORBIDDEN, "Not allowed", why.as_str()),
            Self::Missing(what) => (StatusCode::NOT_FOUND, "Not found", what.as_str()),
            Self::Outdated(why) => (StatusCode::CONFLICT, "Nothing was done", why.as_str()),
            Self::Unfinished(why) => (StatusCode::ACCEPTED, "Not finished", why.as_str()),
            Self::Loading => (
                StatusCode::SERVICE_UNAVAILABLE,
                "Loading",
                "The dashboard is reading the fleet. This page follows by itself.",
            ),
            Self::Hub(why) => {
                (StatusCode::BAD_GATEWAY, "The hub has not answered as it should", why.as_str())
            }
        };
        let body = html! { section.panel.narrow { h1 { (title) } p { (prose(text)) } a href="/" { "To the overview" } } };
        // These can end without the viewer's doing.
        let events = (is_read && matches!(self, Self::Loading | Self::Missing(_) | Self::Hub(_)))
            .then(|| "/events".to_owned());
        Page { title: title.to_owned(), section: None, body, events, status }
    }
}

impl From<hub_core::Error> for Failure {
    fn from(error: hub_core::Error) -> Self {
        match error.status().map(|status| status.code) {
            Some(401) => Self::Unknown("The hub does not take these credentials, or no longer does."),
            Some(403) => Self::Forbidden(error.to_string()),
            Some(404 | 409 | 422) => Self::Outdated(error.to_string()),
            _ => Self::Hub(error.to_string()),
        }
    }
}

impl From<hub_core::Refusal> for Failure {
    fn from(refusal: hub_core::Refusal) -> Self {
        Self::Hub(refusal.message)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        error
            .downcast::<hub_core::Error>()
            .map_or_else(|error| Self::Outdated(format!("{error:#}")), Self::from)
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (StatusCode::INTERNAL_SERVER_ERROR, Extension(self)).into_response()
    }
}
