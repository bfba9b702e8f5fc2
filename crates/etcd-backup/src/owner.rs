//! The Etcd that a pod belongs to, and its objects on the API server.

use std::time::Duration;

use anyhow::Context;
use clap::Args;
use hub_core::etcd::lease::Report;
use hub_core::etcd::{CHARTER_ANNOTATION, Charter};
use hub_core::{Backoff, Client, Collection, Key, Record, Timestamp, load_config};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use serde_json::{Value, json};

const WRITE_ATTEMPTS: usize = 5;

#[derive(Args)]
pub struct OwnerFlags {
    /// The Etcd to report to, with the pod's own credentials or KUBECONFIG. Without it, no API server is used
    #[arg(long, value_name = "NAME")]
    etcd_name: Option<String>,
    /// Its namespace
    #[arg(long, env = "POD_NAMESPACE", default_value = "default", value_name = "NAME")]
    pub namespace: String,
}

pub struct Owner {
    pub key: Key,
    client: Client,
}

impl OwnerFlags {
    pub async fn connect(&self) -> anyhow::Result<Option<Owner>> {
        let Some(name) = &self.etcd_name else { return Ok(None) };
        let client = Client::new(load_config(None).await?, "hub-etcd-backup")?;
        Ok(Some(Owner { key: Key::within(&self.namespace, name), client }))
    }
}

impl Owner {
    pub fn leases(&self) -> Collection {
        self.client.of::<Lease>()
    }

    /// Read live, since a mounted file lags and a charter can be withdrawn.
    pub async fn charter(&self) -> anyhow::Result<Option<Charter>> {
        let found = self.client.of::<StatefulSet>().metadata_only().get(&self.key).await;
        let set = found.with_context(|| format!("cannot read the StatefulSet {}", self.key))?;
        let text = set.as_ref().and_then(|set| set.annotation(CHARTER_ANNOTATION));
        text.map(serde_json::from_str).transpose().context("the StatefulSet's charter is malformed")
    }

    /// Sends the merge patch that `decide` gives for the Lease as it is now. Only the controller creates Leases.
    pub async fn edit_lease(&self, key: &Key, decide: impl Fn(&Report) -> Value) -> anyhow::Result<()> {
        let attempt = async || {
            let lease = self.leases().get(key).await?.context("it does not exist")?;
            self.leases().merge(&lease.to_meta(), decide(&Report::read(&lease)?)).await?;
            anyhow::Ok(())
        };
        let mut backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(2));
        for _ in 1..WRITE_ATTEMPTS {
            if attempt().await.is_ok() {
                return Ok(());
            }
            backoff.wait().await;
        }
        attempt().await.with_context(|| format!("cannot update the Lease {key}"))
    }
}

/// The patch for a snapshot Lease. Neither its revision nor its time goes back, whoever wrote last.
pub fn advance(seen: &Report, revision: i64, time: Option<Timestamp>) -> Value {
    let holder = seen.revision().unwrap_or_default().max(revision).to_string();
    json!({"spec": {"holderIdentity": holder, "renewTime": seen.renewed.max(time).map(MicroTime)}})
}

/// The same for the Lease of fulls, which also lists the last few.
pub fn advance_full(seen: &Report, revision: i64, taken: Timestamp) -> Value {
    let mut patch = advance(seen, revision, Some(taken));
    patch["metadata"]["annotations"] = seen.noting_full(taken, revision);
    patch
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deposed_leader_does_not_turn_a_lease_back() {
        let time = |second| Timestamp::from_second(second).ok();
        let seen = Report { holder: Some("9".to_owned()), renewed: time(60), ..Report::default() };
        let spec = |holder, time| json!({"spec": {"holderIdentity": holder, "renewTime": time}});
        assert_eq!(advance(&seen, 8, time(0)), spec("9", "1970-01-01T00:01:00.000000Z"));
        assert_eq!(advance(&seen, 10, time(120)), spec("10", "1970-01-01T00:02:00.000000Z"));
    }

    #[test]
    fn the_lease_of_fulls_lists_the_last_fourteen_once_each() {
        let mut seen = Report::default();
        for revision in (1..=20).chain([20, 3]) {
            let patch = advance_full(&seen, revision, Timestamp::from_second(revision).unwrap());
            seen.annotations = serde_json::from_value(patch["metadata"]["annotations"].clone()).unwrap();
        }
        assert!(seen.recent_fulls().into_iter().map(|(_, revision)| revision).eq(7..=20));
        assert!(seen.annotations["fleethub.dev/recent-fulls"].starts_with(r#"[["1970-01-01T00:00:07Z",7],"#));
    }
}
