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
    locked_out: AtomicBool,
}

impl Readiness {
    pub(super) fn set_synced(&self) {
        self.synced.store(true, Ordering::Relaxed);
    }

    /// While only a person can help it on, `/readyz?exclude=approval` passes.
    pub fn set_awaits_approval(&self, awaits: bool) {
        self.awaits_approval.store(awaits, Ordering::Relaxed);
    }

    /// Caches that have synced go stale once the credentials are void, until a person approves new ones.
    pub fn set_locked_out(&self, is_locked_out: bool) {
        self.locked_out.store(is_locked_out, Ordering::Relaxed);
    }

    fn is_synced(&self) -> bool {
        self.synced.load(Ordering::Relaxed)
    }

    fn obstacle(&self, query: Option<&str>) -> Option<&'static str> {
        let is_locked_out = self.locked_out.load(Ordering::Relaxed);
        if is_locked_out || (!self.is_synced() && self.awaits_approval.load(Ordering::Relaxed)) {
            return (query != Some("exclude=approval")).then_some("it waits to be accepted\n");
        }
        (!self.is_synced()).then_some("the caches have not synced\n")
    }
}

/// Binds `address` and serves in the background.
pub(super) async fn serve(
    address: SocketAddr,
    metrics: Arc<Metrics>,
    ready: Arc<Readiness>,
) -> anyhow::Result<()> {
    let synced = ready.clone();
    let render = async move || match metrics.meter.render(synced.is_synced()) {
        Ok(text) => Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text)),
        Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
    };
    let readiness = async move |uri: Uri| match ready.obstacle(uri.query()) {
        None => (StatusCode::OK, "ok\n"),
        Some(obstacle) => (StatusCode::SERVICE_UNAVAILABLE, obstacle),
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
