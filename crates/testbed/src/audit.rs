//! Counts writes as the API server saw them, from its audit log.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

/// One write request, whether or not it succeeded.
#[derive(Clone, Debug)]
pub struct Write {
    pub user: String,
    pub verb: String,
    /// With its subresource, as in `manifestworks/status`.
    pub resource: String,
    pub name: String,
    pub code: u16,
}

/// Logs the writes of these users and no others.
pub fn policy(users: &[String]) -> Value {
    let verbs = ["create", "update", "patch", "delete", "deletecollection"];
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [{"level": "Metadata", "users": users, "verbs": verbs}],
    })
}

pub fn read(log: &Path) -> anyhow::Result<Vec<Write>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry {
        verb: String,
        user: Value,
        object_ref: Value,
        response_status: Value,
    }
    let text = if log.exists() { std::fs::read_to_string(log)? } else { String::new() };
    let complete_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let write = |line| {
        let entry: Entry = serde_json::from_str(line)?;
        let resource = ["resource", "subresource"].iter().filter_map(|part| entry.object_ref[part].as_str());
        Ok(Write {
            user: entry.user["username"].as_str().unwrap_or_default().to_owned(),
            verb: entry.verb,
            resource: resource.collect::<Vec<_>>().join("/"),
            name: entry.object_ref["name"].as_str().unwrap_or_default().to_owned(),
            code: entry.response_status["code"].as_u64().unwrap_or_default().try_into()?,
        })
    };
    complete_lines.map(write).collect()
}
