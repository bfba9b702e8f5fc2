//! A fake of Azure on loopback: its login server, and the parts of ARM that `hub-azure-cluster` uses. It also takes
//! Sentry's reports.

mod login;
mod resources;
mod template;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub use login::Login;
pub use resources::Resources;

pub struct FakeArm {
    pub url: String,
    azure: Arc<Mutex<Azure>>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Default)]
pub struct Azure {
    pub login: Login,
    pub resources: Resources,
    /// Each is the answer to the next call whose [`Call::line`] has its text.
    pub faults: VecDeque<(&'static str, Reply)>,
    pub calls: Vec<Call>,
    /// Sentry's envelopes.
    pub reports: Vec<String>,
}

/// One request to ARM.
#[derive(Clone, Debug)]
pub struct Call {
    /// The method and the last two segments of the path, as in `PUT deployments/subnet-a`.
    pub line: String,
    pub status: u16,
    /// `CLIENT@TENANT` for each valid token, the primary one first.
    pub callers: Vec<String>,
    pub user_agent: String,
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Value,
}

impl Reply {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body }
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::new(status, json!({"error": {"code": code, "message": message}}))
    }

    pub fn with(mut self, header: &'static str, value: impl ToString) -> Self {
        self.headers.push((header, value.to_string()));
        self
    }
}

/// The pairs of a query or a form.
type Fields = BTreeMap<String, String>;

fn fields(text: &str) -> Fields {
    form_urlencoded::parse(text.as_bytes()).into_owned().collect()
}

impl FakeArm {
    pub async fn start() -> anyhow::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let azure =
            Azure { resources: Resources::at(&url), login: Login::for_audience(&url), ..Azure::default() };
        let azure = Arc::new(Mutex::new(azure));
        let router = Router::new().fallback(serve).with_state(azure.clone());
        let server = tokio::spawn(async move { drop(axum::serve(listener, router).await) });
        Ok(Self { url, azure, _server: AbortOnDropHandle::new(server) })
    }

    /// Requests wait while this is held.
    pub fn lock(&self) -> MutexGuard<'_, Azure> {
        self.azure.lock()
    }

    /// The lines of the calls so far that start with `start`.
    pub fn lines(&self, start: &str) -> Vec<String> {
        self.lock()
            .calls
            .iter()
            .map(|call| call.line.clone())
            .filter(|line| line.starts_with(start))
            .collect()
    }

    pub fn writes(&self) -> Vec<String> {
        self.lines("").into_iter().filter(|line| !line.starts_with("GET")).collect()
    }
}

async fn serve(
    State(azure): State<Arc<Mutex<Azure>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let Reply { status, headers, body } = azure.lock().answer(&method, &uri, &headers, body);
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let body = if body.is_null() { String::new() } else { body.to_string() };
    (status, [("content-type", "application/json")], axum::response::AppendHeaders(headers), body)
        .into_response()
}

impl Azure {
    fn answer(&mut self, method: &Method, uri: &Uri, headers: &HeaderMap, body: String) -> Reply {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let (segments, query) =
            (Vec::from_iter(uri.path().split('/').skip(1)), fields(uri.query().unwrap_or_default()));
        match (method.as_str(), segments.as_slice()) {
            ("POST", [tenant, "oauth2", "token"]) => return self.login.grant(tenant, false, &fields(&body)),
            ("POST", [tenant, "oauth2", "v2.0", "token"]) => {
                return self.login.grant(tenant, true, &fields(&body));
            }
            ("POST", ["api", _, "envelope", ""]) if header("x-sentry-auth").contains("sentry_key=") => {
                self.reports.push(body);
                return Reply::new(200, json!({}));
            }
            _ => {}
        }
        let line = format!("{method} {}", segments[segments.len().saturating_sub(2)..].join("/"));
        let callers = self.login.check(header("authorization"), header("x-ms-authorization-auxiliary"));
        let fault = self.faults.iter().position(|(part, _)| line.contains(part));
        let reply = match &callers {
            Err(refusal) => refusal.clone(),
            Ok(_) if !body.is_empty() && !header("content-type").starts_with("application/json") => {
                Reply::error(415, "UnsupportedMediaType", "The body must be JSON.")
            }
            Ok(_) => match fault.and_then(|position| self.faults.remove(position)) {
                Some((_, reply)) => reply,
                None => self.resources.answer(
                    method.as_str(),
                    uri.path(),
                    &query,
                    &serde_json::from_str(&body).unwrap_or_default(),
                ),
            },
        };
        let (callers, user_agent) = (callers.unwrap_or_default(), header("user-agent").to_owned());
        self.calls.push(Call { line, status: reply.status, callers, user_agent });
        reply
    }
}
