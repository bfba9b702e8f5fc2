//! The dashboard: in a browser, and its guards by plain HTTP.

mod access;
mod browser;
mod browsing;

use anyhow::Result;
use hub_core::{DEFAULT_NAMESPACE, Key};
use serde_json::{Value, json};

use crate::world::{World, text};

/// The address of the chart's own.
async fn in_cluster(world: &World) -> Result<String> {
    let process = &world.fleet.controllers["dashboard"];
    process.ready().await?;
    process.logged_between("url=", "/\n")
}

/// The token of a new ServiceAccount with these roles, within `namespace` unless that is empty.
async fn token(world: &World, name: &str, namespace: &str, roles: &[&str]) -> Result<String> {
    let account = name;
    world.hub.apply(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": DEFAULT_NAMESPACE, "name": account}})).await?;
    if !roles.is_empty() {
        world
            .bind(
                &format!("system:serviceaccount:{DEFAULT_NAMESPACE}:{account}"),
                namespace,
                roles,
                "resourceplacements",
            )
            .await?;
    }
    let issued = world
        .hub
        .of("ServiceAccount")
        .await?
        .post_to(&Key::within(DEFAULT_NAMESPACE, account), "token", &json!({"spec": {}}))
        .await?;
    Ok(text(&issued.parse::<Value>()?["status"]["token"]).to_owned())
}
