//! What a cluster's claims remember of its restores.
//!
//! A status can be lost, or come back from an older backup of the hub. The volumes then still hold the data of
//! several incarnations, and starting them all as equals would make two clusters.

use hub_core::api::etcd::{EtcdStatus, RestorePhase, RestoreStatus};
use hub_core::{Client, Object, Result};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use serde::{Deserialize, Serialize};
use serde_json::json;

const ANNOTATION: &str = "fleethub.dev/restores";
const NAMES_KEPT: usize = 100;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Memory {
    restore: Option<RestoreStatus>,
    past_restores: Vec<String>,
}

fn of_claim(claim: &Object) -> Memory {
    claim.annotation(ANNOTATION).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// Adds to the status whatever a claim knows beyond it.
pub fn recall<'a>(status: &mut EtcdStatus, claims: impl Iterator<Item = &'a Object>) {
    let progress = |restore: &Option<RestoreStatus>| {
        restore.as_ref().map(|known| (known.incarnation, known.phase == RestorePhase::Done))
    };
    for Memory { restore, past_restores } in claims.map(of_claim) {
        if progress(&restore) > progress(&status.restore) {
            status.restore = restore;
        }
        past_restores.into_iter().for_each(|name| spend(status, name));
    }
}

pub fn spend(status: &mut EtcdStatus, name: String) {
    let past = &mut status.past_restores;
    if !past.contains(&name) {
        past.push(name);
        past.drain(..past.len().saturating_sub(NAMES_KEPT));
    }
}

pub async fn record<'a>(
    client: &Client,
    status: &EtcdStatus,
    claims: impl Iterator<Item = &'a Object>,
) -> Result<()> {
    let memory = Memory { restore: status.restore.clone(), past_restores: status.past_restores.clone() };
    let patch = json!({"metadata": {"annotations": {ANNOTATION: json!(memory).to_string()}}});
    for claim in claims {
        if of_claim(claim) != memory {
            client.of::<PersistentVolumeClaim>().merge_any_version(&claim.to_meta(), patch.clone()).await?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_restore_that_any_claim_knows_counts() {
        let claim = |incarnation: i64, phase: &str, name: &str| {
            let memory = json!({"restore": {"phase": phase, "founder": 0, "incarnation": incarnation}, "pastRestores": [name]});
            serde_json::from_str(
                &json!({"metadata": {"annotations": {ANNOTATION: memory.to_string()}}}).to_string(),
            )
            .unwrap()
        };
        let mut status = EtcdStatus::default();
        recall(&mut status, [claim(7, "Founding", "b"), claim(7, "Done", "b"), claim(5, "Done", "a")].iter());
        assert_eq!((status.incarnation(), status.unfinished_restore()), (7, None));
        assert_eq!(status.past_restores, ["b", "a"]);
    }
}
