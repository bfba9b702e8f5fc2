//! What the agent does for the member's add-ons.

mod certificates;
mod health;

use hub_core::api::addon::ManagedClusterAddOn;
use hub_core::{Cache, Client, Runtime, Scope};

use crate::identity::Credentials;
use crate::report::OwnCluster;
use crate::{Flags, watch_in_background};

pub fn setup(
    runtime: &mut Runtime,
    hub: &Client,
    flags: &Flags,
    credentials: &Credentials,
    own: Cache<OwnCluster>,
) {
    // Works must go on when a denied or leaving cluster can no longer read these.
    let addons =
        watch_in_background(runtime, hub.of::<ManagedClusterAddOn>(), Scope::namespace(&flags.cluster_name));
    health::start(runtime, &addons, own);
    certificates::start(runtime, &addons, hub, flags, credentials.hub.clone());
}
