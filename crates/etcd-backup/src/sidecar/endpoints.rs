//! etcd-backup-restore's HTTP endpoints. As there, any method will do, and no client is authenticated.

use std::sync::Arc;

use anyhow::Context;
use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode, Uri};
use reqwest::{Certificate, Client, Url};
use serde_json::{Value, json};

use super::Sidecar;
use crate::chain;
use crate::notes::Notes;
use crate::store::{Store, Stored};

/// Marks a request that a follower has passed on, so that two cannot pass it back and forth.
const PASSED_ON: &str = "x-fleethub-passed-on";

type Shared = State<Arc<Sidecar>>;
type Answer = Result<Response, (StatusCode, String)>;

pub fn routes(sidecar: &Arc<Sidecar>) -> Router {
    Router::new()
        .route("/snapshot/full", any(snapshot))
        .route("/snapshot/delta", any(snapshot))
        .route("/snapshot/latest", any(latest))
        .route("/initialization/start", any(initialization))
        .route("/initialization/status", any(initialization))
        .route("/config", any(config))
        .route("/healthz", any(health))
        .route("/metrics", any(metrics))
        .with_state(sidecar.clone())
}

async fn snapshot(State(sidecar): Shared, uri: Uri, headers: HeaderMap) -> Answer {
    let snapshotter = sidecar.snapshotter.as_ref().ok_or_else(no_store)?;
    let is_final =
        is_final(&uri).ok_or((StatusCode::BAD_REQUEST, "final is neither true nor false\n".to_owned()))?;
    if !sidecar.leads() {
        let leader = sidecar.leader_host().filter(|_| !headers.contains_key(PASSED_ON));
        let leader =
            leader.ok_or((StatusCode::METHOD_NOT_ALLOWED, "no healthy leader is known\n".to_owned()))?;
        return sidecar.pass_on(&leader, &uri).await.map_err(failed);
    }
    let take = async {
        match uri.path().ends_with("full") {
            true => snapshotter.once(is_final).await.map(Some),
            false => snapshotter.flush().await,
        }
    };
    let taken = sidecar.within_term(take).await.map_err(failed)?;
    Ok(as_json(StatusCode::OK, &json!(taken.map(|stored| record(&snapshotter.store, &stored)))))
}

async fn latest(State(sidecar): Shared) -> Answer {
    let store = &sidecar.snapshotter.as_ref().ok_or_else(no_store)?.store;
    let all = store.backups().await.map_err(failed)?;
    let newest = chain::groups(&all).next_back().unwrap_or_default();
    let records = |of_fulls| {
        Vec::from_iter(
            newest
                .iter()
                .filter(|stored| stored.name.is_full() == of_fulls)
                .map(|stored| record(store, stored)),
        )
    };
    let deltas = Some(records(false)).filter(|deltas| !deltas.is_empty());
    Ok(as_json(StatusCode::OK, &json!({"fullSnapshot": records(true).pop(), "deltaSnapshots": deltas})))
}

/// The supervisor starts by itself, so both paths only tell how far it is.
async fn initialization(State(sidecar): Shared) -> &'static str {
    match Notes::read(&sidecar.scratch) {
        None => "New",
        Some(Notes { config: Some(_), .. }) => "Successful",
        Some(Notes { trouble: Some(_), .. }) => "Failed",
        Some(_) => "Progress",
    }
}

async fn config(State(sidecar): Shared) -> Answer {
    let config = Notes::read(&sidecar.scratch).and_then(|notes| notes.config);
    let config = config.ok_or((StatusCode::SERVICE_UNAVAILABLE, "etcd is not started\n".to_owned()))?;
    Ok(serde_saphyr::to_string(&config).map_err(|error| failed(error.into()))?.into_response())
}

async fn health(State(sidecar): Shared) -> Response {
    let is_well = sidecar.leads()
        && sidecar.snapshotter.as_ref().is_none_or(|own| own.ledger.borrow().trouble().is_none());
    as_json(
        if is_well { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE },
        &json!({"health": is_well}),
    )
}

async fn metrics(State(sidecar): Shared) -> Answer {
    let page = sidecar.meter.render(true).map_err(failed)?
        + &Notes::read(&sidecar.scratch).unwrap_or_default().metrics;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4")], page).into_response())
}

impl Sidecar {
    fn leader_host(&self) -> Option<String> {
        let view = self.view.borrow();
        let leader = view.as_ref().and_then(|view| view.member(view.status.leader))?;
        Some(Url::parse(leader.client_urls.first()?).ok()?.host_str()?.to_owned())
    }

    async fn pass_on(&self, host: &str, uri: &Uri) -> anyhow::Result<Response> {
        let authorities = self.flags.server_cacert.as_ref().map(std::fs::read).transpose()?;
        let authorities = Certificate::from_pem_bundle(&authorities.unwrap_or_default())?;
        let client = Client::builder().no_proxy().http1_only().tls_certs_only(authorities).build()?;
        let scheme = if self.flags.web.has_tls() { "https" } else { "http" };
        let url = format!(
            "{scheme}://{host}:{}{}?{}",
            self.flags.server_port,
            uri.path(),
            uri.query().unwrap_or_default()
        );
        let answer =
            client.get(url).header(PASSED_ON, "true").send().await.context("the leader does not answer")?;
        let type_ = answer.headers().get(CONTENT_TYPE).cloned().map(|type_| [(CONTENT_TYPE, type_)]);
        Ok((answer.status(), type_, answer.bytes().await?).into_response())
    }
}

/// None if it is not a boolean as Go reads one.
fn is_final(uri: &Uri) -> Option<bool> {
    match uri.query().unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("final=")) {
        None | Some("" | "0" | "f" | "F" | "false" | "False" | "FALSE") => Some(false),
        Some("1" | "t" | "T" | "true" | "True" | "TRUE") => Some(true),
        _ => None,
    }
}

fn record(store: &Store, stored: &Stored) -> Value {
    let (mut record, layout) = (stored.record(), stored.folder.split('/').next().unwrap_or_default());
    record["prefix"] = json!(format!("{}/{layout}", store.prefix()).trim_start_matches('/'));
    (record["isChunk"], record["versionID"]) = (json!(false), Value::Null);
    // Misspelt, and with Go's zero time, as clients expect it.
    record["immutabilityExpriyTime"] = json!("0001-01-01T00:00:00Z");
    record
}

fn as_json(status: StatusCode, body: &Value) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

fn no_store() -> (StatusCode, String) {
    (StatusCode::METHOD_NOT_ALLOWED, "there is no store\n".to_owned())
}

/// The caller gets only the outermost cause, since a store's own answer can quote a key.
fn failed(error: anyhow::Error) -> (StatusCode, String) {
    tracing::warn!("a request failed: {error:#}");
    (StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n"))
}
