//! What the agent remembers of its hubs, in a Secret on the member. It is a stored format.

use hub_core::{Client, Collection, Key, Refusal, Result};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

const SECRET: &str = "hub-history";

/// One value, as JSON under a key of its own.
pub struct Memo {
    secrets: Collection,
    secret: Key,
    key: String,
}

impl Memo {
    pub fn new(member: &Client, namespace: &str, topic: &str, hub_hash: &str) -> Self {
        Self {
            secrets: member.of::<Secret>(),
            secret: Key::within(namespace, SECRET),
            key: format!("{topic}-{hub_hash}"),
        }
    }

    /// Whether the hub had accepted the cluster when the agent last knew, and had not begun to remove it.
    pub fn of_membership(member: &Client, namespace: &str, hub_hash: &str) -> Self {
        Self::new(member, namespace, "is-member", hub_hash)
    }

    pub async fn read<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let secret =
            self.secrets.get(&self.secret).await?.map(|secret| secret.parse::<Secret>()).transpose()?;
        let value = secret.and_then(|secret| secret.data?.remove(&self.key));
        value.map(|value| serde_json::from_slice(&value.0)).transpose().map_err(|_| {
            Refusal::new(
                "Unreadable",
                format!("remove the damaged key {} from the Secret {}", self.key, self.secret),
            )
            .into()
        })
    }

    pub async fn write(&self, value: &impl Serialize) -> Result<()> {
        let data = json!({&self.key: ByteString(json!(value).to_string().into())});
        let Some(secret) = self.secrets.get(&self.secret).await? else {
            let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": SECRET}});
            let created = self.secrets.apply(&self.secret, &secret, false).await?;
            return self.secrets.merge_any_version(&created.to_meta(), json!({"data": data})).await.map(drop);
        };
        self.secrets.merge_any_version(&secret.to_meta(), json!({"data": data})).await.map(drop)
    }
}
