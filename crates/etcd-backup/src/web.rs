//! An HTTP server, with or without TLS.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::serve::Listener;
use clap::Args;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::server::TlsStream;

const HANDSHAKE: Duration = Duration::from_secs(10);

#[derive(Args, Clone)]
pub struct Web {
    /// The one address to listen on. Without it, all
    #[arg(long, env = "FLEETHUB_BIND_ADDRESS", value_name = "IP")]
    pub bind_address: Option<IpAddr>,
    /// Serve HTTPS with this certificate. It is read anew for each connection
    #[arg(long, requires = "server_key", value_name = "FILE")]
    server_cert: Option<PathBuf>,
    /// Its key
    #[arg(long, requires = "server_cert", value_name = "FILE")]
    server_key: Option<PathBuf>,
}

struct Handshakes {
    listener: TcpListener,
    web: Web,
    /// Apart, so that a slow client holds up no other.
    under_way: JoinSet<anyhow::Result<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl Web {
    pub fn has_tls(&self) -> bool {
        self.server_cert.is_some()
    }

    /// Binds the port, and serves in the background.
    pub async fn serve(&self, port: u16, routes: Router) -> anyhow::Result<()> {
        let addresses = self
            .bind_address
            .map_or(vec![Ipv6Addr::UNSPECIFIED.into(), Ipv4Addr::UNSPECIFIED.into()], |one| vec![one]);
        let addresses: Vec<_> = addresses.into_iter().map(|address| SocketAddr::new(address, port)).collect();
        let listener = TcpListener::bind(&addresses[..])
            .await
            .with_context(|| format!("cannot listen on port {port}"))?;
        tracing::info!(address = %listener.local_addr()?, "serving");
        if self.has_tls() {
            self.acceptor()?;
            tokio::spawn(
                axum::serve(Handshakes { listener, web: self.clone(), under_way: JoinSet::new() }, routes)
                    .into_future(),
            );
        } else {
            tokio::spawn(axum::serve(listener, routes).into_future());
        }
        Ok(())
    }

    fn acceptor(&self) -> anyhow::Result<TlsAcceptor> {
        let load = || {
            let (cert, key) =
                self.server_cert.as_ref().zip(self.server_key.as_ref()).context("there is none")?;
            let provider = CryptoProvider::get_default().cloned().context("TLS is not set up")?;
            let chain = CertificateDer::pem_file_iter(cert)?.collect::<Result<_, _>>()?;
            anyhow::Ok(
                ServerConfig::builder_with_provider(provider)
                    .with_safe_default_protocol_versions()?
                    .with_no_client_auth()
                    .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?,
            )
        };
        Ok(Arc::new(load().context("--server-cert and --server-key are not a certificate and its key")?)
            .into())
    }
}

impl Listener for Handshakes {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.listener) => {
                    let acceptor = self.web.acceptor().inspect_err(|error| tracing::warn!("{error:#}"));
                    self.under_way.spawn(async move { Ok((tokio::time::timeout(HANDSHAKE, acceptor?.accept(stream)).await??, peer)) });
                }
                Some(ended) = self.under_way.join_next() => {
                    if let Ok(Ok(connection)) = ended {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<Self::Addr> {
        self.listener.local_addr()
    }
}
