//! A client of Azure Resource Manager.

mod answer;
mod group;
mod throttle;
mod tokens;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hub_core::{Key, Refusal};
use parking_lot::Mutex;
use reqwest::header::{CONTENT_TYPE, USER_AGENT};
use reqwest::{Method, Url, redirect};
use serde_json::Value;

use crate::PROGRAM;
use crate::credentials::Credentials;
use crate::failure::{Failure, Result};
use crate::flags::Connection;
use crate::metrics::Calls;
use answer::Answer;
pub use answer::describe;
pub use group::{Group, Resource};
use throttle::Throttle;
use tokens::Session;

const DEADLINE: Duration = Duration::from_secs(30);

/// How long an unused session is kept.
const IDLE_LIMIT: Duration = Duration::from_secs(1800);

pub struct Cloud {
    http: reqwest::Client,
    connection: Connection,
    /// By Secret, with the time of the last use.
    sessions: Mutex<HashMap<Key, (Arc<Session>, Instant)>>,
    throttle: Throttle,
    calls: Calls,
}

impl Cloud {
    pub fn new(connection: &Connection, calls: Calls) -> anyhow::Result<Self> {
        Ok(Self {
            // A redirect would take a secret or the auxiliary token elsewhere.
            http: reqwest::Client::builder().timeout(DEADLINE).redirect(redirect::Policy::none()).build()?,
            connection: connection.clone(),
            sessions: Mutex::default(),
            throttle: Throttle::default(),
            calls,
        })
    }

    /// A Secret keeps its tokens for as long as its content stays the same.
    pub fn group(&self, credentials: Credentials, name: String) -> Group<'_> {
        let mut sessions = self.sessions.lock();
        sessions.retain(|_, (_, used)| used.elapsed() < IDLE_LIMIT);
        let kept =
            sessions.remove(&credentials.key).filter(|(session, _)| session.credentials == credentials);
        let session = kept.map_or_else(|| Arc::new(Session::new(credentials)), |(session, _)| session);
        sessions.insert(session.credentials.key.clone(), (session.clone(), Instant::now()));
        Group::new(self, session, name)
    }

    /// Any answer but a 429. A token that ARM turns down is replaced once.
    async fn call(
        &self,
        session: &Session,
        service: &str,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Answer> {
        if url.origin() != self.connection.azure_arm_endpoint.origin() {
            let why = format!("ARM named {}, which is not its endpoint", url.origin().ascii_serialization());
            return Err(Failure::azure("ForeignLink", why));
        }
        let answer = self.call_once(session, service, method.clone(), url, body).await?;
        if answer.status != 401 {
            return Ok(answer);
        }
        session.forget_tokens().await;
        self.call_once(session, service, method, url, body).await
    }

    async fn call_once(
        &self,
        session: &Session,
        service: &str,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Answer> {
        let Credentials { subscription, partner, .. } = &session.credentials;
        self.throttle.check(subscription, Instant::now())?;
        let mut request = self.http.request(method, url.clone());
        for (position, token) in session.tokens(self).await?.into_iter().enumerate() {
            let header = if position == 0 { "authorization" } else { "x-ms-authorization-auxiliary" };
            request = request.header(header, format!("Bearer {token}"));
        }
        request = request.header(USER_AGENT, format!("{}/{} {partner}", PROGRAM.name, hub_core::VERSION));
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json; charset=utf-8").body(body.to_string());
        }
        let began = Instant::now();
        let answer = Answer::to(request).await;
        self.calls.count(
            &[subscription, service],
            answer.as_ref().ok().map(|answer| answer.status),
            began.elapsed(),
        );
        self.throttle.heed(subscription, answer?, Instant::now())
    }
}

/// `base` with these segments. Each comes from a user, and must not steer the request elsewhere.
fn below(base: &Url, segments: &[&str]) -> Result<Url, Refusal> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.()".contains(c);
    if let Some(bad) =
        segments.iter().find(|name| name.chars().all(|c| c == '.') || !name.chars().all(is_plain))
    {
        return Err(Refusal::new("InvalidName", format!("{bad:?} is not a valid name in Azure")));
    }
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_place_in_the_path() {
        let base = "https://arm.example/".parse().unwrap();
        assert_eq!(below(&base, &["a", "b.c"]).unwrap().as_str(), "https://arm.example/a/b.c");
        for bad in ["", "..", "a/b", "a?b", "%2e%2e", "a\\b"] {
            assert!(below(&base, &["a", bad]).is_err(), "{bad}");
        }
    }
}
