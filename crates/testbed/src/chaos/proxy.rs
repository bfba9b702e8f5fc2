//! Stands between a program and an API server, and misbehaves on request.
//!
//! It ends TLS itself, so it passes a client certificate's owner on by impersonation.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, bail};
use bytes::Bytes;
use futures::stream;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST};
use http::{Method, Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hub_core::{SignedDuration, Timestamp};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use parking_lot::Mutex;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use crate::ControlPlane;

type Body = UnsyncBoxBody<Bytes, anyhow::Error>;

/// How a proxy misbehaves now. The default is not at all.
#[derive(Clone, Debug, Default)]
pub struct Weather {
    /// The share of requests that get a 409, 429 or 500 and are not passed on.
    pub errors: f64,
    /// The share of writes that are carried out and never answered.
    pub lost_replies: f64,
    pub delays_watches: bool,
    pub is_cut: bool,
    /// Added to the time in each Lease that is written, which is all that others see of a program's clock.
    pub skew: SignedDuration,
    /// Each change ends every watch as if its resourceVersion had expired.
    pub expiries: u64,
}

pub struct Proxy {
    pub url: String,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

struct Shared {
    /// Without credentials, for requests that have a token.
    anonymous: kube::Client,
    administrator: kube::Client,
    weather: watch::Sender<Weather>,
    dice: Mutex<fastrand::Rng>,
    writes: AtomicU64,
}

impl Proxy {
    pub async fn start(plane: &ControlPlane) -> anyhow::Result<Self> {
        let mut config = hub_core::load_config(Some(plane.kubeconfig.as_ref())).await?;
        (config.proxy_url, config.default_retry) = (None, false);
        let administrator = kube::Client::try_from(config.clone())?;
        config.auth_info = Default::default();
        let shared = Arc::new(Shared {
            anonymous: config.try_into()?,
            administrator,
            weather: watch::Sender::default(),
            dice: Mutex::new(fastrand::Rng::with_seed(0)),
            writes: AtomicU64::default(),
        });
        let (acceptor, listener, serving) =
            (acceptor(plane)?, TcpListener::bind("127.0.0.1:0").await?, shared.clone());
        let url = format!("https://{}", listener.local_addr()?);
        let task = tokio::spawn(async move {
            let mut open = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                open.spawn(serving.clone().serve(acceptor.clone(), stream));
                while open.try_join_next().is_some() {}
            }
        });
        Ok(Self { url, shared, _task: AbortOnDropHandle::new(task) })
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

fn acceptor(plane: &ControlPlane) -> anyhow::Result<TlsAcceptor> {
    let (mut roots, own) = (rustls::RootCertStore::empty(), plane.authority().server()?);
    roots.add(CertificateDer::from_pem_slice(plane.authority().own().certificate.as_bytes())?)?;
    let provider = rustls::crypto::CryptoProvider::get_default().context("TLS has no provider")?.clone();
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
        .allow_unauthenticated()
        .build()?;
    let (chain, key) = (
        vec![CertificateDer::from_pem_slice(own.certificate.as_bytes())?],
        PrivateKeyDer::from_pem_slice(own.key.as_bytes())?,
    );
    let config =
        rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(Arc::new(config.with_client_cert_verifier(clients).with_single_cert(chain, key)?).into())
}

/// The headers that say who owns a certificate.
fn impersonation(certificate: &CertificateDer) -> anyhow::Result<Vec<(&'static str, String)>> {
    let parsed = x509_parser::parse_x509_certificate(certificate)?.1;
    let user = parsed.subject().iter_common_name().map(|name| ("impersonate-user", name));
    let groups = parsed.subject().iter_organization().map(|name| ("impersonate-group", name));
    user.chain(groups).map(|(header, name)| Ok((header, name.as_str()?.to_owned()))).collect()
}

impl Shared {
    async fn serve(self: Arc<Self>, acceptor: TlsAcceptor, stream: TcpStream) -> anyhow::Result<()> {
        stream.set_nodelay(true)?;
        let stream = acceptor.accept(stream).await?;
        let owner = stream
            .get_ref()
            .1
            .peer_certificates()
            .and_then(<[_]>::first)
            .map(impersonation)
            .transpose()?
            .unwrap_or_default();
        let service = hyper::service::service_fn(|request| self.pass(&owner, request));
        Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
    }

    /// An error closes the connection without an answer.
    async fn pass(
        &self,
        owner: &[(&'static str, String)],
        request: Request<Incoming>,
    ) -> anyhow::Result<Response<Body>> {
        let (weather, (mut head, body)) = (self.weather.borrow().clone(), request.into_parts());
        let (is_write, is_lease) = (head.method != Method::GET, head.uri.path().contains("/leases"));
        let is_watch = head.uri.query().is_some_and(|query| query.contains("watch=true"));
        self.writes.fetch_add((is_write && !is_lease).into(), Ordering::Relaxed);
        let (roll, loss, choice) = {
            let mut dice = self.dice.lock();
            (dice.f64(), dice.f64(), dice.usize(..2 + usize::from(is_write)))
        };
        if weather.is_cut {
            bail!("cut off");
        }
        let mut body = body.collect().await?.to_bytes().to_vec();
        if roll < weather.errors {
            let (code, reason) =
                [(429, "TooManyRequests"), (500, "InternalError"), (409, "Conflict")][choice];
            let body = Full::from(status(code, reason).to_string()).map_err(Into::into).boxed_unsync();
            return Ok(Response::builder()
                .status(code)
                .header(CONTENT_TYPE, "application/json")
                .body(body)?);
        }
        if is_write && is_lease && !weather.skew.is_zero() {
            let mut lease: Value = serde_json::from_slice(&body)?;
            lease["spec"]["renewTime"] = json!(MicroTime(Timestamp::now().checked_add(weather.skew)?));
            body = lease.to_string().into();
        }
        for name in [HOST, CONTENT_LENGTH] {
            head.headers.remove(name);
        }
        for (name, value) in owner {
            head.headers.append(*name, value.parse()?);
        }
        let server = if owner.is_empty() { &self.anonymous } else { &self.administrator };
        let response = server.send(Request::from_parts(head, body.into())).await?;
        if is_write && loss < weather.lost_replies {
            bail!("the reply is lost");
        }
        Ok(match is_watch && response.status().is_success() {
            true => response.map(|events| relay(events, self.weather.subscribe(), weather.expiries)),
            false => response.map(|body| body.map_err(Into::into).boxed_unsync()),
        })
    }
}

fn status(code: u16, reason: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": "a fault of the proxy"})
}

/// Passes a watch's events on in whole lines, so that an expiry can come between two.
fn relay(events: kube::client::Body, weather: watch::Receiver<Weather>, expiries: u64) -> Body {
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
