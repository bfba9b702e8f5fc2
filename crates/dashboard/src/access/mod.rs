//! Who is looking.

mod viewer;

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, COOKIE};
use hub_core::{Client, hash};
use kube::Config;
use kube::config::AuthInfo;
use parking_lot::Mutex;

use crate::pages::Failure;
pub use viewer::Viewer;

const TOKEN_COOKIE: &str = "fleethub-token";
/// A browser drops a cookie of more than 4,096 bytes without a word.
const LONGEST_TOKEN: usize = 4000;
/// Each has connections of its own to the API server.
const VIEWERS_KEPT: usize = 200;

pub enum Door {
    /// One user, whose browsers come in by links that work once.
    Links(Links),
    /// Anyone with a token that the API server takes.
    Tokens(Box<Tokens>),
}

/// Secrets are kept as hashes, so that comparing one takes no time that tells about it.
pub struct Links {
    viewer: Arc<Viewer>,
    address: SocketAddr,
    announce: Box<dyn Fn(&str) + Send + Sync>,
    unused: Mutex<String>,
    sessions: Mutex<HashSet<String>>,
}

pub struct Tokens {
    /// The dashboard's own, without its credentials.
    config: Config,
    /// By the token's hash, with when each was last seen.
    viewers: Mutex<HashMap<String, (Arc<Viewer>, Instant)>>,
}

impl Door {
    pub fn links(
        viewer: Viewer,
        address: SocketAddr,
        announce: impl Fn(&str) + Send + Sync + 'static,
    ) -> anyhow::Result<Self> {
        let links = Links {
            viewer: Arc::new(viewer),
            address,
            announce: Box::new(announce),
            unused: Mutex::default(),
            sessions: Mutex::default(),
        };
        *links.unused.lock() = links.issue()?;
        Ok(Self::Links(links))
    }

    pub fn tokens(mut config: Config) -> Self {
        config.auth_info = AuthInfo::default();
        Self::Tokens(Box::new(Tokens { config, viewers: Mutex::default() }))
    }

    pub async fn viewer(&self, headers: &HeaderMap) -> Result<Arc<Viewer>, Failure> {
        match self {
            Self::Links(links) => {
                let is_known = cookie(headers, &links.cookie_name())
                    .is_some_and(|id| links.sessions.lock().contains(&digest(id)));
                is_known.then(|| links.viewer.clone()).ok_or(Failure::Unknown(""))
            }
            Self::Tokens(tokens) => {
                tokens
                    .viewer(forwarded(headers).or(cookie(headers, TOKEN_COOKIE)).ok_or(Failure::Unknown(""))?)
                    .await
            }
        }
    }

    /// Takes a link's token or a Kubernetes token, and returns the cookie for it as `NAME=VALUE`.
    pub async fn admit(&self, token: &str) -> Result<String, Failure> {
        match self {
            Self::Links(links) => {
                let mut unused = links.unused.lock();
                if digest(token) != *unused {
                    return Err(Failure::Unknown("That link has been used already."));
                }
                *unused = links.issue()?;
                let session = hash::random()?;
                links.sessions.lock().insert(digest(&session));
                Ok(format!("{}={session}", links.cookie_name()))
            }
            Self::Tokens(_) if token.len() > LONGEST_TOKEN => {
                Err(Failure::Unknown("That token is too long for a cookie. An OIDC proxy can pass it on."))
            }
            Self::Tokens(tokens) => tokens.viewer(token).await.map(|_| format!("{TOKEN_COOKIE}={token}")),
        }
    }

    /// The cookie that signing out has to remove, if there is one.
    pub fn revocable(&self, headers: &HeaderMap) -> Option<&'static str> {
        (matches!(self, Self::Tokens(_)) && forwarded(headers).is_none()).then_some(TOKEN_COOKIE)
    }
}

impl Links {
    /// Cookies are shared by all ports of a host.
    fn cookie_name(&self) -> String {
        format!("fleethub-session-{}", self.address.port())
    }

    fn issue(&self) -> anyhow::Result<String> {
        let token = hash::random()?;
        (self.announce)(&format!("http://{}/enter?token={token}", self.address));
        Ok(digest(&token))
    }
}

impl Tokens {
    async fn viewer(&self, token: &str) -> Result<Arc<Viewer>, Failure> {
        if token.is_empty()
            || !token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~+/=:".contains(&byte))
        {
            return Err(Failure::Unknown("That is not a token."));
        }
        if let Some((viewer, seen)) = self.viewers.lock().get_mut(&digest(token)) {
            *seen = Instant::now();
            return Ok(viewer.clone());
        }
        let mut config = self.config.clone();
        config.auth_info.token = Some(token.into());
        let viewer = Arc::new(Viewer::identify(Client::new(config, crate::PROGRAM.name)?).await?);
        let mut viewers = self.viewers.lock();
        let idlest = viewers.iter().min_by_key(|(_, (_, seen))| *seen).map(|(id, _)| id.clone());
        if let Some(idlest) = idlest.filter(|_| viewers.len() >= VIEWERS_KEPT) {
            viewers.remove(&idlest);
        }
        viewers.insert(digest(token), (viewer.clone(), Instant::now()));
        Ok(viewer)
    }
}

/// The token that a program or an OIDC proxy has sent.
fn forwarded(headers: &HeaderMap) -> Option<&str> {
    let text = |name| headers.get(name)?.to_str().ok();
    let bearer = text(AUTHORIZATION.as_str())
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    bearer.map(|(_, token)| token).or(text("x-forwarded-access-token"))
}

fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let all = headers.get_all(COOKIE).iter().filter_map(|value| value.to_str().ok());
    all.flat_map(|line| line.split(';')).find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

fn digest(secret: &str) -> String {
    hash::of_bytes(secret.as_bytes())
}
