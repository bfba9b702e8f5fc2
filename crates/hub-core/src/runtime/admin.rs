//! /metrics, /healthz and /readyz.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use axum::Router;
use axum::routing::get;
use http::header::CONTENT_TYPE;
use http::{StatusCode, Uri};
use tokio::net::TcpListener;

use super::Metrics;

#[derive(Default)]
pub struct Readiness {
    synced: AtomicBool,
    awaits_approval: AtomicBool,
}

impl Readiness {
    pub(super) fn set_synced(&self) {
        self.synced.store(true, Ordering::Relaxed);
    }

    /// While only a person can help it on, `/readyz?exclude=approval` passes.
    pub fn set_awaits_approval(&self, awaits: bool) {
        self.awaits_approval.store(awaits, Ordering::Relaxed);
    }

    fn passes(&self, query: Option<&str>) -> bool {
        self.synced.load(Ordering::Relaxed)
            || (query == Some("exclude=approval") && self.awaits_approval.load(Ordering::Relaxed))
    }
}

/// Binds `address` and serves in the background.
pub(super) async fn serve(
    address: SocketAddr,
    metrics: Arc<Metrics>,
    ready: Arc<Readiness>,
) -> anyhow::Result<()> {
    let synced = ready.clone();
    let render = async move || match metrics.meter.render(synced.passes(None)) {
        Ok(text) => Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text)),
        Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
    };
    let readiness = async move |uri: Uri| match ready.passes(uri.query()) {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the caches have not synced\n"),
    };
    let routes = Router::new()
        .route("/metrics", get(render))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness));
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    tracing::info!(address = %listener.local_addr()?, "serving metrics and probes");
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}
