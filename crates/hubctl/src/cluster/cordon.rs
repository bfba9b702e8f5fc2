//! `hubctl cordon` and `hubctl uncordon`

use anyhow::Context;
use hub_core::api::cluster::{CORDON_TAINT, Taint, TaintEffect};
use hub_core::records::Cluster;
use serde_json::{Value, json};

use super::{Names, edit};
use crate::{Hub, output};

pub async fn run(hub: &Hub, names: Names, cordoned: bool) -> anyhow::Result<()> {
    let (clusters, found) = names.find(hub).await?;
    for cluster in &found {
        let name = cluster.name();
        let changed = edit(&clusters, cluster, |live| patch(live, cordoned)).await;
        let outcome =
            match (changed.with_context(|| format!("cannot change the taints of {name}"))?, cordoned) {
                (true, true) => {
                    "cordoned; it keeps its placements and their updates, and is picked for no new ones"
                }
                (true, false) => "uncordoned",
                (false, true) => "was cordoned already",
                (false, false) => "was not cordoned",
            };
        output::print(&format!("{name}: {outcome}"))?;
    }
    Ok(())
}

fn patch(cluster: Cluster, cordoned: bool) -> Option<Value> {
    let (cordons, mut taints): (Vec<_>, Vec<_>) =
        cluster.spec.taints.into_iter().partition(|taint| taint.key == CORDON_TAINT);
    taints.extend(cordoned.then(|| Taint {
        key: CORDON_TAINT.to_owned(),
        value: String::new(),
        effect: TaintEffect::NoSelectIfNew,
        time_added: None,
    }));
    (cordons.is_empty() == cordoned).then(|| json!({"spec": {"taints": taints}}))
}
