//! A gateway that misbehaves on request.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, bail};
use bytes::Bytes;
use futures::stream;
use http::{Method, Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hub_core::{SignedDuration, Timestamp};
use hyper::body::Frame;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::ControlPlane;
use crate::gateway::{self, Body, Gateway, Handler, Upstream};

/// How a proxy misbehaves now. The default is not at all.
#[derive(Clone, Debug, Default)]
pub struct Weather {
    /// The share of requests that get a 409, 429 or 500 and are not passed on.
    pub errors: f64,
    /// The share of writes that are carried out and never answered.
    pub lost_replies: f64,
    pub delays_watches: bool,
    pub is_cut: bool,
    /// Added to the time in each Lease that is written. The programs' own clocks stay right.
    pub skew: SignedDuration,
    /// Each change ends every watch as if its resourceVersion had expired.
    pub expiries: u64,
}

pub struct Proxy {
    pub gateway: Gateway,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    weather: watch::Sender<Weather>,
    dice: Mutex<fastrand::Rng>,
    writes: AtomicU64,
}

impl Proxy {
    pub async fn start(plane: &ControlPlane) -> anyhow::Result<Self> {
        let shared = Arc::<Shared>::default();
        Ok(Self { gateway: Gateway::start(plane, shared.clone()).await?, shared })
    }

    pub fn reseed(&self, seed: u64) {
        self.shared.dice.lock().seed(seed);
    }

    pub fn change(&self, edit: impl FnOnce(&mut Weather)) {
        self.shared.weather.send_modify(edit);
    }

    /// How many writes it has been sent, apart from those to Leases.
    pub fn writes(&self) -> u64 {
        self.shared.writes.load(Ordering::Relaxed)
    }
}

impl Handler for Shared {
    async fn handle(
        &self,
        mut request: Request<Vec<u8>>,
        upstream: &Upstream,
    ) -> anyhow::Result<Response<Body>> {
        let (weather, is_watch) = (self.weather.borrow().clone(), gateway::is_watch(&request));
        let (is_write, is_lease) =
            (request.method() != Method::GET, request.uri().path().contains("/leases"));
        self.writes.fetch_add((is_write && !is_lease).into(), Ordering::Relaxed);
        let (roll, loss, choice) = {
            let mut dice = self.dice.lock();
            (dice.f64(), dice.f64(), dice.usize(..2 + usize::from(is_write)))
        };
        if weather.is_cut {
            bail!("cut off");
        }
        if roll < weather.errors {
            let (code, reason) =
                [(429, "TooManyRequests"), (500, "InternalError"), (409, "Conflict")][choice];
            return gateway::json_answer(code, status(code, reason).to_string());
        }
        if is_write && is_lease && !weather.skew.is_zero() {
            let mut lease: Value = serde_json::from_slice(request.body())?;
            lease["spec"]["renewTime"] = json!(MicroTime(Timestamp::now().checked_add(weather.skew)?));
            *request.body_mut() = lease.to_string().into();
        }
        let response = upstream.send(request).await?;
        if is_write && loss < weather.lost_replies {
            bail!("the reply is lost");
        }
        Ok(match is_watch && response.status().is_success() {
            true => response.map(|events| relay(events, self.weather.subscribe(), weather.expiries)),
            false => response,
        })
    }
}

fn status(code: u16, reason: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": "a fault of the proxy"})
}

/// Passes a watch's events on in whole lines, so that an expiry can come between two.
fn relay(events: Body, weather: watch::Receiver<Weather>, expiries: u64) -> Body {
    let lines = stream::try_unfold(Some((events, weather, Vec::new())), move |state| async move {
        let Some((mut events, mut weather, mut pending)) = state else { return Ok(None) };
        loop {
            let now = weather.borrow_and_update().clone();
            if now.is_cut {
                bail!("cut off");
            }
            if now.expiries != expiries {
                let event = json!({"type": "ERROR", "object": status(410, "Expired")});
                return Ok(Some((Frame::data(Bytes::from(format!("{event}\n"))), None)));
            }
            if let Some(end) = pending.iter().rposition(|byte| *byte == b'\n').filter(|_| !now.delays_watches)
            {
                let whole = Bytes::from_iter(pending.drain(..=end));
                return Ok(Some((Frame::data(whole), Some((events, weather, pending)))));
            }
            tokio::select! {
                changed = weather.changed() => changed.context("the proxy has stopped")?,
                frame = events.frame(), if !now.delays_watches => match frame {
                    Some(frame) => pending.extend(frame?.into_data().unwrap_or_default()),
                    None => return Ok(None),
                },
            }
        }
    });
    StreamBody::new(lines).boxed_unsync()
}
