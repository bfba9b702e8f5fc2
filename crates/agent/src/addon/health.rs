//! Reports whether each add-on renews its Lease on the member.

use std::sync::Arc;
use std::time::Duration;

use hub_core::api::addon::{AVAILABLE, HealthMode};
use hub_core::api::cluster;
use hub_core::conditions::{self, Condition, Stamp, Truth};
use hub_core::records::AddOn;
use hub_core::{
    Cache, Change, Collection, Key, Next, Reconciler, Result, Runtime, SignedDuration, Timestamp,
};
use k8s_openapi::api::coordination::v1::Lease;
use serde_json::Value;

use crate::report::OwnCluster;

const CHECK_PERIOD: Duration = Duration::from_secs(15);
const GRACE: SignedDuration = SignedDuration::from_secs(300);

struct Health {
    addons: Cache<AddOn>,
    own: Cache<OwnCluster>,
    leases: Collection,
}

pub fn start(runtime: &mut Runtime, addons: &Cache<AddOn>, own: Cache<OwnCluster>) {
    let (queue, all) = (runtime.queue("addon-health"), addons.clone());
    addons.on_change(queue.on_own_change());
    own.on_change(queue.on(move |queue, change: &Change<OwnCluster>| {
        if change.affects(is_heard) {
            all.all().iter().for_each(|addon| queue.add(addon.meta.key.clone()));
        }
    }));
    runtime.control(
        queue,
        addons,
        Arc::new(Health { addons: addons.clone(), own, leases: runtime.client.of::<Lease>() }),
    );
}

/// The hub marks the add-ons of a cluster that it does not hear, and would undo each report.
fn is_heard(own: &OwnCluster) -> bool {
    conditions::status(&own.status.conditions, cluster::AVAILABLE)
        .is_some_and(|status| status != Truth::Unknown)
}

impl Reconciler for Health {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.addons.get(key) else { return Ok(Next::Idle) };
        let (addon, own) =
            (cached.record()?, cached.parent.as_deref().and_then(|cluster| self.own.get(cluster)));
        if addon.health_mode == HealthMode::Customized
            || !own.is_some_and(|own| own.record().is_ok_and(is_heard))
        {
            return Ok(Next::Idle);
        }
        let lease_key = Key::within(&addon.namespace, &key.name);
        let lease = self.leases.get(&lease_key).await?.map(|lease| lease.parse::<Value>()).transpose()?;
        let available = judge(&lease_key, lease, Timestamp::now());
        self.addons.set_condition(&cached.meta, &addon.conditions, available).await?;
        Ok(Next::After(CHECK_PERIOD))
    }
}

fn judge(key: &Key, lease: Option<Value>, now: Timestamp) -> Condition {
    let Some(mut lease) = lease else {
        let message = format!("the member has no Lease {key}");
        return Condition::new(AVAILABLE, Truth::Unknown, "ManagedClusterAddOnLeaseNotFound", message);
    };
    let renewed =
        serde_json::from_value::<Stamp>(lease["spec"]["renewTime"].take()).ok().and_then(|at| at.time());
    let why = match renewed.map(|renewed| now.duration_since(renewed)) {
        Some(age) if age.abs() <= GRACE => {
            return Condition::new(
                AVAILABLE,
                true,
                "ManagedClusterAddOnLeaseUpdated",
                "its Lease is renewed",
            );
        }
        Some(age) if age.is_positive() => "has not been renewed for five minutes",
        _ => "has no renewTime, or one in the future",
    };
    Condition::new(
        AVAILABLE,
        false,
        "ManagedClusterAddOnLeaseUpdateStopped",
        format!("the Lease {key} {why}"),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_lease_renewed_within_five_minutes_is_healthy() {
        let now = "2026-01-01T00:05:00Z".parse().unwrap();
        let status = |renewed: Value| {
            judge(&Key::named("a"), Some(json!({"spec": {"renewTime": renewed}})), now).status
        };
        assert_eq!(status(json!("2026-01-01T00:00:00.000000Z")), Truth::True);
        for stale in [
            json!("2025-12-31T23:59:59Z"),
            json!("9999-12-31T23:59:59Z"),
            json!("2030-01-01T00:00:00Z"),
            Value::Null,
        ] {
            assert_eq!(status(stale), Truth::False);
        }
        assert_eq!(judge(&Key::named("a"), None, now).status, Truth::Unknown);
    }
}
