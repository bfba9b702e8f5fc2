//! Access tokens for one service principal.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use reqwest::header::CONTENT_TYPE;
use serde_json::Value;
use tokio::sync::Mutex;

use super::answer::{Answer, malformed};
use super::{Cloud, below};
use crate::credentials::Credentials;
use crate::failure::{Failure, Result};

const RENEW_WITHIN: Duration = Duration::from_secs(300);

pub struct Session {
    pub credentials: Credentials,
    /// By tenant. The lock is held while one is fetched, so that workers share it.
    tokens: Mutex<HashMap<String, Token>>,
}

struct Token {
    text: String,
    renew_at: Instant,
}

impl Token {
    fn read(body: &Value, now: Instant) -> Option<Self> {
        let seconds = &body["expires_in"];
        let seconds: u32 = seconds.as_str().map_or_else(|| seconds.to_string().parse(), str::parse).ok()?;
        let text = body["access_token"].as_str().filter(|text| !text.is_empty())?.to_owned();
        Some(Self { text, renew_at: now + Duration::from_secs(seconds.into()).saturating_sub(RENEW_WITHIN) })
    }
}

impl Session {
    pub fn new(credentials: Credentials) -> Self {
        Self { credentials, tokens: Mutex::default() }
    }

    /// The primary one, and then the auxiliary one if it takes two.
    pub async fn tokens(&self, cloud: &Cloud) -> Result<Vec<String>> {
        let (mut held, mut texts) = (self.tokens.lock().await, Vec::new());
        for tenant in self.credentials.tenants(cloud.connection.azure_home_tenant.as_deref()) {
            let token = match held.remove(tenant).filter(|token| token.renew_at > Instant::now()) {
                Some(token) => token,
                None => self.log_in(cloud, tenant).await?,
            };
            texts.push(token.text.clone());
            held.insert(tenant.to_owned(), token);
        }
        Ok(texts)
    }

    pub async fn forget_tokens(&self) {
        self.tokens.lock().await.clear();
    }

    async fn log_in(&self, cloud: &Cloud, tenant: &str) -> Result<Token> {
        let (connection, scope) = (&cloud.connection, format!("tenant/{tenant}"));
        cloud.throttle.check(&scope, Instant::now())?;
        let audience =
            connection.azure_token_audience.as_deref().unwrap_or(connection.azure_arm_endpoint.as_str());
        let mut fields = vec![
            ("grant_type", "client_credentials".to_owned()),
            ("client_id", self.credentials.client_id.clone()),
        ];
        let (url, proof) = if let Some(secret) = &self.credentials.client_secret {
            let mut url = below(&connection.azure_login_endpoint, &[tenant, "oauth2", "token"])?;
            url.set_query(Some("api-version=1.0"));
            fields.extend([("client_secret", secret.clone()), ("resource", audience.to_owned())]);
            (url, secret.clone())
        } else {
            let assertion = federated_token(cloud)?;
            fields.extend([
                (
                    "client_assertion_type",
                    "urn:ietf:params:oauth:client-assertion-type:jwt-bearer".to_owned(),
                ),
                ("client_assertion", assertion.clone()),
                ("scope", format!("{}/.default", audience.trim_end_matches('/'))),
            ]);
            (below(&connection.azure_login_endpoint, &[tenant, "oauth2", "v2.0", "token"])?, assertion)
        };
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let request =
            cloud.http.post(url).header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form);
        let answer = cloud.throttle.heed(&scope, Answer::to(request).await?, Instant::now())?;
        if answer.status != 200 {
            let why = answer.failure().to_string().replace(&proof, "***");
            return Err(Failure::azure(
                "LoginFailed",
                format!("with Secret {} in tenant {tenant}: {why}", self.credentials.key),
            ));
        }
        Token::read(&answer.body, Instant::now()).ok_or_else(|| malformed("the login server gave no token"))
    }
}

/// Read for each login, since the kubelet replaces it.
fn federated_token(cloud: &Cloud) -> Result<String> {
    let file = cloud.connection.azure_federated_token_file.clone().unwrap_or_default();
    let unusable =
        |why: String| Failure::azure("LoginFailed", format!("the token in {} {why}", file.display()));
    let token =
        std::fs::read_to_string(&file).map_err(|error| unusable(format!("cannot be read: {error}")))?;
    Some(token.trim().to_owned())
        .filter(|token| !token.is_empty())
        .ok_or_else(|| unusable("is empty".to_owned()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_token_is_renewed_five_minutes_early_whichever_form_its_lifetime_has() {
        let now = Instant::now();
        let kept_for = |lifetime| {
            Token::read(&json!({"access_token": "t", "expires_in": lifetime}), now)
                .map(|token| (token.renew_at - now).as_secs())
        };
        assert_eq!(
            [json!("3599"), json!(3599), json!(60), json!("soon")].map(kept_for),
            [Some(3299), Some(3299), Some(0), None]
        );
    }
}
