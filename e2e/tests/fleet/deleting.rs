//! A delete is confirmed by a live read, and names the object's UID.

use anyhow::{Context, Result};
use hub_core::{Cache, Key, Scope};
use serde_json::json;

use crate::manifests::{config_map, pick_fixed};
use crate::shared;
use crate::world::PLACEMENT;

#[test]
fn what_was_decided_about_an_object_does_not_reach_its_successor() -> Result<()> {
    shared::run(async |world| {
        let (maps, manifest) = (world.hub.of("ConfigMap").await?, config_map("default", "succeeded", "1"));
        world.hub.apply(&manifest).await?;
        let first = maps.get(&Key::within("default", "succeeded")).await?.context("it is missing")?;
        // It never runs, so it is as stale as a cache can be.
        let cache = Cache::<()>::new(maps.clone(), Scope::default());
        let seen = cache.learn(&first);
        cache.confirm(&seen).await?;

        world.hub.delete("ConfigMap", "default/succeeded").await?;
        let second = world.hub.apply(&manifest).await?;
        assert!(cache.confirm(&seen).await.is_err());
        assert!(maps.delete_any_version(&seen).await.is_err_and(|error| error.is_race()));
        assert_eq!(world.hub.get("ConfigMap", "default/succeeded").await?, second);
        Ok(())
    })
}

#[test]
fn each_controller_reads_its_reason_before_it_deletes() -> Result<()> {
    shared::trio(async |world| {
        let name = "confirmed";
        world.place_settings(name, json!({"policy": pick_fixed(&["a", "b"])})).await?;
        world.rolled_out(name, 2).await?;
        let start = world.fleet.hub.requests()?.len();
        world.hub.patch(PLACEMENT, name, json!({"spec": {"policy": pick_fixed(&["a"])}})).await?;
        world.spread(name, ["1", "", ""]).await?;
        world.hub.delete(PLACEMENT, name).await?;
        world.hub.wait_until_gone(PLACEMENT, name).await?;

        let requests = world.fleet.hub.requests()?.split_off(start);
        for (user, reason, deleted) in [
            ("rollout", "clusterresourceplacements", "clusterresourcebindings"),
            ("scheduler", "clusterresourceplacements", "clusterresourcebindings"),
            ("workgen", "clusterresourcebindings", "manifestworks"),
        ] {
            let first = |verb: &str, resource: &str| {
                requests.iter().position(|it| {
                    it.user == user && it.verb == verb && it.resource == resource && it.name.starts_with(name)
                })
            };
            let (read, delete) = (first("get", reason), first("delete", deleted));
            assert!(read.is_some() && read < delete, "{user}: read at {read:?}, delete at {delete:?}");
        }
        Ok(())
    })
}
