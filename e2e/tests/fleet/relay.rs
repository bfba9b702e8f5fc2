//! Small servers on loopback that stand between a program and an API server.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use serde_json::json;
use testbed::{Process, Sandbox, eventually, tool};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

async fn serve<Served: Future<Output = Result<()>> + Send + 'static>(
    connection: impl Fn(TcpStream) -> Served + Send + 'static,
) -> Result<(SocketAddr, AbortOnDropHandle<()>)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let task = tokio::spawn(async move {
        let mut open = JoinSet::new();
        while let Ok((client, _)) = listener.accept().await {
            open.spawn(connection(client));
        }
    });
    Ok((address, AbortOnDropHandle::new(task)))
}

/// An HTTP proxy that only knows CONNECT.
pub struct Tunnel {
    address: SocketAddr,
    destinations: Arc<Mutex<Vec<String>>>,
    _task: AbortOnDropHandle<()>,
}

impl Tunnel {
    pub async fn start() -> Result<Self> {
        let destinations = Arc::<Mutex<Vec<String>>>::default();
        let seen = destinations.clone();
        let (address, _task) = serve(move |client| Self::connect(client, seen.clone())).await?;
        Ok(Self { address, destinations, _task })
    }

    async fn connect(client: TcpStream, seen: Arc<Mutex<Vec<String>>>) -> Result<()> {
        let (mut client, mut head) = (BufReader::new(client), String::new());
        while client.read_line(&mut head).await? > "\r\n".len() {}
        let destination: SocketAddr = head.split(' ').nth(1).context("no destination")?.parse()?;
        ensure!(destination.ip().is_loopback());
        seen.lock().push(destination.to_string());
        let mut server = TcpStream::connect(destination).await?;
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        Ok(copy_bidirectional(&mut client, &mut server).await.map(drop)?)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn destinations(&self) -> Vec<String> {
        self.destinations.lock().clone()
    }
}

#[derive(Default)]
struct Trap {
    /// How the request to catch starts.
    start: Option<&'static str>,
    caught: Vec<u8>,
}

/// Passes requests on, but can keep one back, as a slow network might. `kubectl proxy` adds TLS and the token.
pub struct Delay {
    pub kubeconfig: String,
    server: String,
    trap: Arc<Mutex<Trap>>,
    _parts: (Process, AbortOnDropHandle<()>),
}

impl Delay {
    pub async fn start(sandbox: &Sandbox, kubeconfig: &str) -> Result<Self> {
        let arguments = ["proxy", "--address=127.0.0.1", "--port=0", "--kubeconfig", kubeconfig];
        let proxy = sandbox.spawn("kubectl-proxy", &tool("kubectl")?, &arguments)?;
        let server =
            eventually("kubectl proxy listens", async || proxy.logged_between("serve on ", "\n")).await?;
        let trap = Arc::<Mutex<Trap>>::default();
        let (to, set) = (server.clone(), trap.clone());
        let (address, task) = serve(move |client| Self::pass(client, to.clone(), set.clone())).await?;
        let kubeconfig = json!({
            "clusters": [{"name": "slow", "cluster": {"server": format!("http://{address}")}}],
            "contexts": [{"name": "slow", "context": {"cluster": "slow"}}],
            "current-context": "slow",
        });
        Ok(Self {
            kubeconfig: sandbox.write("slow.kubeconfig", kubeconfig.to_string())?,
            server,
            trap,
            _parts: (proxy, task),
        })
    }

    async fn pass(mut client: TcpStream, server: String, trap: Arc<Mutex<Trap>>) -> Result<()> {
        let mut server = TcpStream::connect(server).await?;
        let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
            (client.split(), server.split());
        let requests = async {
            let (mut chunk, mut is_caught) = (Vec::with_capacity(1 << 16), false);
            while from_client.read_buf(&mut chunk).await? > 0 {
                is_caught = is_caught
                    || trap.lock().start.take_if(|start| chunk.starts_with(start.as_bytes())).is_some();
                match is_caught {
                    true => trap.lock().caught.extend(&chunk),
                    false => to_server.write_all(&chunk).await?,
                }
                chunk.clear();
            }
            to_server.shutdown().await
        };
        Ok(tokio::try_join!(requests, copy(&mut from_server, &mut to_client)).map(drop)?)
    }

    /// Keeps back the next request that starts like this.
    pub fn catch(&self, start: &'static str) {
        self.trap.lock().start = Some(start);
    }

    /// The request, once its JSON body has arrived.
    pub async fn caught(&self) -> Result<String> {
        eventually("a request is caught", async || {
            let request = String::from_utf8(self.trap.lock().caught.clone())?;
            serde_json::from_str::<serde_json::Value>(
                request.split_once("\r\n\r\n").context("none has come")?.1,
            )?;
            Ok(request)
        })
        .await
    }

    /// Lets the request arrive, and returns the first line of the answer.
    pub async fn deliver(&self) -> Result<String> {
        let (mut server, mut status) =
            (BufReader::new(TcpStream::connect(&self.server).await?), String::new());
        server.write_all(self.caught().await?.as_bytes()).await?;
        server.read_line(&mut status).await?;
        Ok(status)
    }
}
