//! The routes, and what every request has to pass.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::header::{CONTENT_TYPE, HOST, ORIGIN, SET_COOKIE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use tokio::net::TcpListener;

use crate::access::{Door, Viewer};
use crate::look::frame;
use crate::pages::{self, Failure, Page};
use crate::params::Params;
use crate::store::Store;
use crate::{actions, live};

const LARGEST_FORM: usize = 64 * 1024;
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; \
         base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    // With no-referrer, a browser would not name the origin of our own forms.
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
    // Or nginx would hold the events back.
    ("x-accel-buffering", "no"),
];
const ASSETS: [(&str, &str, &str); 3] = [
    ("/assets/style.css", "text/css", include_str!("../assets/style.css")),
    ("/assets/live.js", "text/javascript", include_str!("../assets/live.js")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

pub struct App {
    pub store: Store,
    pub door: Door,
    /// Beside loopback.
    pub hosts: Vec<String>,
    pub is_read_only: bool,
}

/// A request whose viewer is known.
#[derive(Clone)]
pub struct Visit {
    pub app: Arc<App>,
    pub viewer: Arc<Viewer>,
}

impl Visit {
    pub fn parts(&self) -> (&Store, &Viewer) {
        (&self.app.store, &self.viewer)
    }
}

pub async fn serve(listener: TcpListener, app: Arc<App>) -> anyhow::Result<()> {
    let mut routes = Router::new()
        .route("/", get(pages::overview::page))
        .route("/clusters", get(pages::clusters::page))
        .route("/cluster", get(pages::cluster::page))
        .route("/placements", get(pages::placements::page))
        .route("/placement", get(pages::placement::page))
        .route("/history", get(pages::history::page))
        .route("/etcds", get(pages::etcd::list))
        .route("/etcd", get(pages::etcd::page))
        .route("/act/{action}", get(actions::confirm).post(actions::perform))
        .route("/events", get(live::events))
        .fallback(async || Failure::Missing("There is no such page.".to_owned()))
        .layer(from_fn_with_state(app.clone(), identify))
        .route("/enter", get(enter_by_link).post(enter_by_form))
        .route("/leave", post(leave));
    for (path, type_, content) in ASSETS {
        routes = routes.route(path, get(([(CONTENT_TYPE, type_)], content)));
    }
    let routes =
        routes.layer(DefaultBodyLimit::max(LARGEST_FORM)).layer(from_fn_with_state(app.clone(), guard));
    Ok(axum::serve(listener, routes.with_state(app)).await?)
}

async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = match objection(&app.hosts, request.method(), request.headers()) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// The Host keeps out a site whose name was pointed at us, and the Origin a form on another site.
fn objection(hosts: &[String], method: &Method, headers: &HeaderMap) -> Option<&'static str> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_ours = |host: Authority| {
        let name = host.host().trim_matches(['[', ']']);
        name == "localhost"
            || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
            || hosts.iter().any(|own| own.eq_ignore_ascii_case(name))
    };
    let Some(host) = text(HOST).filter(|host| !host.contains('@') && host.parse().is_ok_and(is_ours)) else {
        return Some(
            "The dashboard does not go by this name. The chart's value dashboard.hosts lists those that it does.\n",
        );
    };
    let is_own = match text(ORIGIN) {
        Some(origin) => {
            ["http://", "https://"].iter().any(|scheme| origin.strip_prefix(scheme) == Some(host))
        }
        None => [Method::GET, Method::HEAD].contains(method),
    };
    (!is_own).then_some("This request does not come from one of the dashboard's own pages.\n")
}

/// Also puts the frame round a page, or round the failure that takes its place.
async fn identify(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let is_read = request.method() == Method::GET;
    let can_leave = app.door.revocable(request.headers()).is_some();
    let wanted = request.uri().path_and_query().map_or("/", |path| path.as_str()).to_owned();
    let viewer = match app.door.viewer(request.headers()).await {
        Ok(viewer) => viewer,
        Err(failure) => return frame::outside(&app, failure, &wanted, is_read),
    };
    let visit = Visit { app, viewer };
    request.extensions_mut().insert(visit.clone());
    let mut response = next.run(request).await;
    match (response.extensions_mut().remove::<Page>(), response.extensions_mut().remove::<Failure>()) {
        (_, Some(failure @ Failure::Unknown(_))) => frame::outside(&visit.app, failure, &wanted, is_read),
        (_, Some(failure)) => frame::inside(&visit, &failure.page(is_read), can_leave),
        (Some(page), _) => frame::inside(&visit, &page, can_leave),
        (None, None) => response,
    }
}

/// A Kubernetes token does not belong in a URL, so this is only for a link that works once.
async fn enter_by_link(State(app): State<Arc<App>>, headers: HeaderMap, params: Params) -> Response {
    if matches!(app.door, Door::Tokens(_)) || app.door.viewer(&headers).await.is_ok() {
        return Redirect::to("/").into_response();
    }
    enter(&app, &headers, &params).await
}

async fn enter_by_form(State(app): State<Arc<App>>, headers: HeaderMap, form: Bytes) -> Response {
    enter(&app, &headers, &Params::parse(&form)).await
}

async fn enter(app: &App, headers: &HeaderMap, params: &Params) -> Response {
    let next = own_path(params.get("next"));
    match app.door.admit(params.get("token").trim()).await {
        Ok(cookie) => {
            let is_tls = headers.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
            let cookie =
                format!("{cookie}; Path=/; HttpOnly; SameSite=Lax{}", if is_tls { "; Secure" } else { "" });
            ([(SET_COOKIE, cookie)], Redirect::to(next)).into_response()
        }
        Err(failure) => frame::outside(app, failure, next, false),
    }
}

async fn leave(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    let removal =
        app.door.revocable(&headers).map(|name| [(SET_COOKIE, format!("{name}=; Path=/; Max-Age=0"))]);
    (removal, Redirect::to("/")).into_response()
}

/// The path, unless a browser could take it for another site.
fn own_path(path: &str) -> &str {
    let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(method: Method, host: &'static str, origin: Option<&'static str>) -> bool {
        let headers = [(HOST, Some(host)), (ORIGIN, origin)].into_iter();
        let headers = headers.filter_map(|(name, value)| Some((name, HeaderValue::from_static(value?))));
        objection(&["fleet.example".to_owned()], &method, &headers.collect()).is_none()
    }

    #[test]
    fn only_loopback_and_the_listed_names_are_served() {
        for host in ["localhost:80", "127.0.0.1:9", "[::1]:9", "Fleet.example"] {
            assert!(passes(Method::GET, host, None), "{host}");
        }
        for host in [
            "",
            "other.example",
            "localhost.other.example",
            "fleet.example.other.example",
            "x@localhost",
            "192.0.2.1",
        ] {
            assert!(!passes(Method::GET, host, None), "{host}");
        }
    }

    #[test]
    fn a_write_has_to_name_the_same_origin() {
        assert!(passes(Method::POST, "fleet.example", Some("https://fleet.example")));
        for origin in
            [None, Some("null"), Some("http://localhost:81"), Some("http://localhost:80.other.example")]
        {
            assert!(!passes(Method::POST, "localhost:80", origin), "{origin:?}");
        }
        assert!(!passes(Method::GET, "localhost", Some("https://other.example")));
    }

    #[test]
    fn signing_in_leads_to_no_other_site() {
        assert_eq!(own_path("/cluster?name=a"), "/cluster?name=a");
        assert_eq!(
            ["", "//other.example", "/\\other.example", "/\t/other.example", "https://other.example"]
                .map(own_path),
            ["/"; 5]
        );
    }
}
