//! Tokens: who gets one, and which are good.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Fields, Reply};

#[derive(Default)]
pub struct Login {
    /// By client, its secret or its federated token.
    pub proofs: BTreeMap<String, String>,
    /// `CLIENT@TENANT` for each token that was given. The token is its position.
    pub granted: Vec<String>,
    /// The tokens before this position have expired.
    first_valid: usize,
    audience: String,
}

impl Login {
    pub(super) fn for_audience(url: &str) -> Self {
        Self { audience: format!("{url}/"), ..Self::default() }
    }

    pub fn expire_tokens(&mut self) {
        self.first_valid = self.granted.len();
    }

    pub(super) fn grant(&mut self, tenant: &str, is_v2: bool, form: &Fields) -> Reply {
        let field = |name: &str| form.get(name).map_or("", String::as_str);
        let refuse = |status, code: &str, why: &str| {
            Reply::new(status, json!({"error": code, "error_description": why}))
        };
        let audience = if is_v2 { field("scope").strip_suffix(".default") } else { Some(field("resource")) };
        let is_assertion =
            field("client_assertion_type") == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
        let proof = field(if is_assertion { "client_assertion" } else { "client_secret" });
        match self.proofs.get(field("client_id")) {
            _ if field("grant_type") != "client_credentials" => {
                refuse(400, "unsupported_grant_type", "AADSTS70003")
            }
            _ if audience != Some(&self.audience) => refuse(400, "invalid_resource", "AADSTS500011"),
            None => refuse(400, "unauthorized_client", "AADSTS700016: no such application"),
            Some(known) if known != proof => refuse(401, "invalid_client", "AADSTS7000215: wrong secret"),
            Some(_) => {
                let token = format!("token-{}", self.granted.len());
                self.granted.push(format!("{}@{tenant}", field("client_id")));
                // Only the older endpoint has its numbers as text.
                let lifetime = if is_v2 { json!(3599) } else { json!("3599") };
                Reply::new(
                    200,
                    json!({"token_type": "Bearer", "access_token": token, "expires_in": lifetime}),
                )
            }
        }
    }

    pub(super) fn check(&self, primary: &str, auxiliary: &str) -> Result<Vec<String>, Reply> {
        let caller = |header: &str| {
            let position =
                header.strip_prefix("Bearer token-").and_then(|number| number.parse::<usize>().ok());
            match position.and_then(|position| Some((position, self.granted.get(position)?))) {
                Some((position, caller)) if position >= self.first_valid => Ok(caller.clone()),
                Some(_) => Err(Reply::error(401, "ExpiredAuthenticationToken", "The token has expired.")),
                None => Err(Reply::error(401, "InvalidAuthenticationToken", "The token is not valid.")),
            }
        };
        [primary].into_iter().chain(auxiliary.split_terminator(", ")).map(caller).collect()
    }
}
