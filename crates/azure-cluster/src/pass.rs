//! One pass over one AzureCluster: what its handlers share, and the writes that a dry run leaves out.

use hub_core::{Collection, Error, Key, Object, Refusal};
use serde_json::{Value, json};

use crate::Operator;
use crate::azure::Group;
use crate::credentials::Credentials;
use crate::failure::Result;
use crate::subject::{self, Subject};

pub struct Pass<'a> {
    pub operator: &'a Operator,
    /// As the last write returned it, so that no handler conflicts with an earlier one.
    pub subject: Subject,
    /// Once its handler has run.
    pub release: Value,
    credentials: Option<Credentials>,
}

impl<'a> Pass<'a> {
    pub fn new(operator: &'a Operator, subject: Subject) -> Self {
        Self { operator, subject, release: Value::Null, credentials: None }
    }

    pub async fn credentials(&mut self) -> Result<Credentials> {
        if let Some(credentials) = &self.credentials {
            return Ok(credentials.clone());
        }
        Ok(self.credentials.insert(self.operator.credentials_of(&self.subject.object).await?).clone())
    }

    /// The cluster's resource group.
    pub async fn group(&mut self) -> Result<Group<'a>> {
        let name = self.subject.named(&self.operator.flags.names.resource_group).unwrap_or_default();
        Ok(self.operator.cloud.group(self.credentials().await?, name))
    }

    /// Logs a write, and says whether to make it.
    pub fn may(&self, action: &str) -> bool {
        let (cluster, is_dry) = (self.subject.object.key(), self.operator.flags.dry_run);
        tracing::info!(%cluster, "{} {action}", if is_dry { "dry run: would" } else { "will" });
        !is_dry
    }

    /// Fails unless the AzureCluster still says what it did, and is still ours.
    pub async fn confirm(&self) -> Result<()> {
        let seen = &self.subject.object;
        let state = |object: &Object| {
            (
                object.metadata.uid.clone(),
                object.generation(),
                object.metadata.labels.clone(),
                object.is_deleting(),
            )
        };
        match self.operator.kinds.azure_clusters.get(&seen.key()).await? {
            Some(live)
                if state(&live) == state(seen)
                    && subject::is_ours(&live, &self.operator.flags.operator_version) =>
            {
                Ok(())
            }
            _ => Err(Error::NotYet(format!("AzureCluster {} has changed", seen.key())).into()),
        }
    }

    pub fn warn(&self, reason: &'static str, message: String) {
        let (operator, about) = (self.operator, self.subject.object.to_meta());
        tracing::warn!(cluster = %about.key, "{message}");
        operator.events.warning(operator.kinds.azure_clusters.kind(), &about, &Refusal::new(reason, message));
    }

    /// None in a dry run.
    pub async fn create(&self, kind: &Collection, key: &Key, mut body: Value) -> Result<Option<Object>> {
        if !self.may(&format!("create {} {key}", kind.kind().kind)) {
            return Ok(None);
        }
        (body["apiVersion"], body["kind"]) = (json!(kind.kind().api_version), json!(kind.kind().kind));
        body["metadata"]["name"] = json!(key.name);
        Ok(Some(kind.create(key.namespace.as_deref(), &body).await?))
    }

    /// Sends a merge patch unless it would change nothing. One with a `status` goes to that subresource.
    pub async fn patch(
        &self,
        action: &str,
        kind: &Collection,
        object: &Object,
        patch: Value,
    ) -> Result<Object> {
        let changed = changed_paths(&object.parse()?, &patch).join(", ");
        if changed.is_empty()
            || !self.may(&format!("{action} {} {}: {changed}", kind.kind().kind, object.key()))
        {
            return Ok(object.clone());
        }
        Ok(match patch.get("status") {
            Some(_) => kind.merge_into(&object.to_meta(), "status", patch).await?,
            None => kind.merge(&object.to_meta(), patch).await?,
        })
    }

    pub async fn patch_subject(&mut self, action: &str, patch: Value) -> Result<()> {
        let written =
            self.patch(action, &self.operator.kinds.azure_clusters, &self.subject.object, patch).await?;
        (self.subject.body, self.subject.object) = (written.parse()?, written);
        Ok(())
    }
}

/// What a merge patch would change. Go's programs drop an empty list or text when they write an object back.
fn changed_paths(stored: &Value, patch: &Value) -> Vec<String> {
    let below = |(name, value): (&String, &Value)| {
        changed_paths(&stored[name], value)
            .into_iter()
            .map(|rest| format!(".{name}{rest}"))
            .collect::<Vec<_>>()
    };
    match patch {
        Value::Object(fields) => fields.iter().flat_map(below).collect(),
        _ if stored == patch || (stored.is_null() && (*patch == json!([]) || *patch == "")) => Vec::new(),
        _ => vec![String::new()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_that_changes_nothing_is_not_needed() {
        let stored = json!({"spec": {"a": 1, "list": [1], "theirs": 2}});
        let changed = |spec| changed_paths(&stored, &json!({"spec": spec}));
        assert!(changed(json!({"a": 1, "list": [1], "gone": null, "none": [], "blank": ""})).is_empty());
        assert_eq!(
            changed(json!({"a": null, "list": [], "new": {"b": false}})),
            [".spec.a", ".spec.list", ".spec.new.b"]
        );
    }
}
