//! A store, checked and located.

use k8s_openapi::api::core::v1::Secret;

use crate::api::etcd::Store;
use crate::etcd::Provider;
use crate::{Client, Key, Refusal, Result};

const USUAL_HOST_PATH: &str = "/etc/gardener/local-backupbuckets";

/// A store that pods can use.
#[derive(Clone, Debug)]
pub struct Site {
    pub(super) store: Store,
    pub(super) provider: Provider,
    pub(super) container: String,
    /// Of a Local store.
    pub(super) host_path: String,
}

impl Site {
    pub fn of(store: &Store) -> Result<Self, Refusal> {
        let refuse = |why| Refusal::new("InvalidStore", why);
        let provider = store.provider.as_deref().unwrap_or_default().parse().map_err(refuse)?;
        // Objects from before the CRD had its pattern can hold anything, and this ends up in a path on the node.
        let is_plain = |name: &String| {
            name.starts_with(|first: char| first.is_ascii_alphanumeric())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        let container = store.container.clone().filter(is_plain);
        let container =
            container.ok_or_else(|| refuse("the store needs a container with a plain name".to_owned()))?;
        Ok(Self { store: store.clone(), provider, container, host_path: USUAL_HOST_PATH.to_owned() })
    }

    /// Also reads where a Local store is from its Secret, which is beside `owner`.
    pub async fn find(client: &Client, owner: &Key, store: &Store) -> Result<Self> {
        let mut site = Self::of(store)?;
        if let Some(name) = site.secret().filter(|_| site.provider == Provider::Local) {
            let found = client.of::<Secret>().get(&owner.sibling(name)).await?;
            let found =
                found.ok_or_else(|| Refusal::new("InvalidStore", format!("there is no Secret {name}")))?;
            if let Some(path) = found.parse::<Secret>()?.data.unwrap_or_default().remove("hostPath") {
                String::from_utf8_lossy(&path.0)
                    .trim_end()
                    .trim_end_matches('/')
                    .clone_into(&mut site.host_path);
            }
        }
        Ok(site)
    }

    pub(super) fn secret(&self) -> Option<&str> {
        self.store.secret_ref.as_ref().map(|secret| secret.name.as_str()).filter(|name| !name.is_empty())
    }
}
