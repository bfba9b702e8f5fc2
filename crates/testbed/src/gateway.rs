//! Stands between programs and an API server, and lets a [`Handler`] answer.
//!
//! It ends TLS itself, so it passes a client certificate's owner on by impersonation.

use std::sync::Arc;

use anyhow::Context;
use bytes::Bytes;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST};
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use crate::{ControlPlane, Pod};

pub type Body = UnsyncBoxBody<Bytes, anyhow::Error>;

pub trait Handler: Send + Sync + 'static {
    /// An error closes the connection without an answer.
    fn handle(
        &self,
        request: Request<Vec<u8>>,
        upstream: &Upstream,
    ) -> impl Future<Output = anyhow::Result<Response<Body>>> + Send;
}

pub struct Gateway {
    pub url: String,
    _task: AbortOnDropHandle<()>,
}

/// The API server, as one caller reaches it.
#[derive(Clone)]
pub struct Upstream {
    /// Without credentials, for requests that have a token.
    anonymous: kube::Client,
    administrator: kube::Client,
    /// The headers that say who owns the caller's certificate, if it has one.
    owner: Vec<(&'static str, String)>,
}

impl Gateway {
    pub async fn start(plane: &ControlPlane, handler: Arc<impl Handler>) -> anyhow::Result<Self> {
        let mut config = hub_core::load_config(Some(plane.kubeconfig.as_ref())).await?;
        (config.proxy_url, config.default_retry) = (None, false);
        let administrator = kube::Client::try_from(config.clone())?;
        config.auth_info = Default::default();
        let upstream = Upstream { anonymous: config.try_into()?, administrator, owner: Vec::new() };
        let (acceptor, listener) = (acceptor(plane)?, TcpListener::bind("127.0.0.1:0").await?);
        let url = format!("https://{}", listener.local_addr()?);
        let task = tokio::spawn(async move {
            let mut open = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                open.spawn(serve(acceptor.clone(), stream, handler.clone(), upstream.clone()));
                while open.try_join_next().is_some() {}
            }
        });
        Ok(Self { url, _task: AbortOnDropHandle::new(task) })
    }

    /// From its next start, the pod reaches `plane` through this gateway.
    pub fn divert(&self, pod: &Pod, plane: &ControlPlane) -> anyhow::Result<()> {
        let direct = std::fs::read_to_string(pod.kubeconfig())?;
        Ok(std::fs::write(pod.kubeconfig(), direct.replace(plane.url(), &self.url))?)
    }
}

impl Upstream {
    pub async fn send(&self, request: Request<Vec<u8>>) -> anyhow::Result<Response<Body>> {
        let (mut head, body) = request.into_parts();
        for name in [HOST, CONTENT_LENGTH] {
            head.headers.remove(name);
        }
        for (name, value) in &self.owner {
            head.headers.append(*name, value.parse()?);
        }
        let server = if self.owner.is_empty() { &self.anonymous } else { &self.administrator };
        let response = server.send(Request::from_parts(head, body.into())).await?;
        Ok(response.map(|body| body.map_err(Into::into).boxed_unsync()))
    }
}

pub fn is_watch<B>(request: &Request<B>) -> bool {
    request.uri().query().is_some_and(|query| query.contains("watch=true"))
}

pub fn json_answer(code: u16, json: String) -> anyhow::Result<Response<Body>> {
    let body = Full::from(json).map_err(Into::into).boxed_unsync();
    Ok(Response::builder().status(code).header(CONTENT_TYPE, "application/json").body(body)?)
}

async fn serve(
    acceptor: TlsAcceptor,
    stream: TcpStream,
    handler: Arc<impl Handler>,
    mut upstream: Upstream,
) -> anyhow::Result<()> {
    stream.set_nodelay(true)?;
    let stream = acceptor.accept(stream).await?;
    if let Some([certificate, ..]) = stream.get_ref().1.peer_certificates() {
        upstream.owner = impersonation(certificate)?;
    }
    let (handler, upstream) = (&handler, &upstream);
    let service = hyper::service::service_fn(move |request: Request<Incoming>| async move {
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes().to_vec();
        handler.handle(Request::from_parts(head, body), upstream).await
    });
    Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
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

fn impersonation(certificate: &CertificateDer) -> anyhow::Result<Vec<(&'static str, String)>> {
    let parsed = x509_parser::parse_x509_certificate(certificate)?.1;
    let user = parsed.subject().iter_common_name().map(|name| ("impersonate-user", name));
    let groups = parsed.subject().iter_organization().map(|name| ("impersonate-group", name));
    user.chain(groups).map(|(header, name)| Ok((header, name.as_str()?.to_owned()))).collect()
}
