use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::json;
use testbed::Visitor;

use super::{in_cluster, token};
use crate::manifests::{config_map, fleet_object, namespace, selector};
use crate::shared::trio;
use crate::world::{PLACEMENT, assert_mentions};

#[test]
fn a_link_works_once_and_no_other_site_or_outdated_page_can_act() -> Result<()> {
    trio(async |world| {
        let (name, stop) = ("steered", "/act/stop?name=steered");
        world.place_settings(name, json!({})).await?;
        let dashboard = world.fleet.start_dashboard(&[]).await?;
        let (link, visitor) = (dashboard.link().await?, dashboard.enter().await?);
        let stranger = Visitor::new(&visitor.origin, None)?;
        for path in [link.trim_start_matches(&visitor.origin), "/enter", "/", "/events", stop] {
            assert_eq!(stranger.get(path).await?.0, 401, "{path}");
        }
        let answer = visitor.request(Method::GET, "/").header("host", "other.example").send().await?;
        assert_eq!(answer.status(), 403);
        assert_mentions(
            answer.headers()["content-security-policy"].to_str()?,
            "default-src 'none'; script-src 'self';",
        );
        assert!(visitor.get("/etcds").await?.0 == 404 && !visitor.sees("/", &[]).await?.contains("/etcds"));

        let seal = visitor.seal(stop, "Stop").await?;
        let foreign = visitor
            .request(Method::POST, stop)
            .header("origin", "http://127.0.0.1:1")
            .body(format!("seal={seal}"));
        assert_eq!(foreign.send().await?.status(), 403);
        let viewing = world.fleet.start_dashboard(&["--read-only"]).await?;
        let onlooker = viewing.enter().await?;
        assert!(!onlooker.sees("/placement?name=steered", &["read-only"]).await?.contains("/act/"));
        assert_eq!(onlooker.post(stop, &seal).await?.0, 403);

        world.hub.delete(PLACEMENT, name).await?;
        world.hub.wait_until_gone(PLACEMENT, name).await?;
        world.place_settings(name, json!({})).await?;
        assert_mentions(visitor.post(stop, &seal).await?.1, "It has changed since you were shown it");
        assert!(
            world.hub.get(PLACEMENT, name).await?["metadata"]["annotations"]["fleethub.dev/paused"].is_null()
        );
        Ok(())
    })
}

#[test]
fn a_team_behind_a_proxy_sees_only_its_namespace() -> Result<()> {
    trio(async |world| {
        for team in ["seen", "unseen"] {
            let spec = json!({"resourceSelectors": [selector("ConfigMap", "settings")]});
            for object in [
                namespace(team),
                config_map(team, "settings", "1"),
                fleet_object("ResourcePlacement", &format!("{team}/own"), spec),
            ] {
                world.hub.apply(&object).await?;
            }
        }
        let (origin, token) =
            (in_cluster(world).await?, token(world, "team", "seen", &["fleethub:team"]).await?);
        let team = Visitor::new(&origin, Some(("x-forwarded-access-token", &token)))?;
        let list = team.sees("/placements", &[">seen/own<", "You may not list all placements"]).await?;
        assert_eq!(list.matches("<tr id=").count(), 1);
        team.sees(
            "/placement?namespace=seen&name=own&cluster=a",
            &["cell-a", "all that an explanation rests on"],
        )
        .await?;
        team.sees("/history?namespace=seen&name=own", &["ConfigMap seen/settings"]).await?;
        for path in [
            "/placement?namespace=unseen&name=own",
            "/placement?namespace=unseen&name=none",
            "/history?namespace=unseen&name=own",
            "/cluster?name=a",
        ] {
            assert_eq!(team.get(path).await?.0, 403, "{path}");
        }
        assert_eq!(
            team.request(Method::GET, "/").header("host", "fleet.example").send().await?.status(),
            200
        );
        assert_eq!(Visitor::new(&origin, Some(("authorization", "Bearer expired")))?.get("/").await?.0, 401);
        Ok(())
    })
}

#[test]
fn an_open_page_hears_of_changes_and_reads_nothing_from_the_api_server() -> Result<()> {
    trio(async |world| {
        // The audit log has the requests of an account with such a name.
        let bearer = format!("Bearer {}", token(world, "hub-watcher", "", &["fleethub:viewer"]).await?);
        let visitor = Visitor::new(&in_cluster(world).await?, Some(("authorization", &bearer)))?;
        let mut events = visitor.request(Method::GET, "/events").send().await?;
        events.chunk().await?;
        world.place_settings("heard", json!({})).await?;
        while !events.chunk().await?.context("the events have ended")?.starts_with(b"data: changed") {}
        visitor.sees("/placement?name=heard&cluster=a", &["cell-a"]).await?;

        let start = world.fleet.hub.requests()?.len();
        for path in
            ["/", "/clusters", "/cluster?name=a", "/placements", "/placement?name=heard&cluster=a"].repeat(20)
        {
            assert_eq!(visitor.get(path).await?.0, 200);
        }
        let mut asked = world.fleet.hub.requests()?.split_off(start);
        asked.retain(|request| {
            ["watcher", "dashboard"].contains(&request.user.as_str()) && request.verb != "watch"
        });
        assert!(
            asked.len() < 100 && asked.iter().all(|request| request.resource == "selfsubjectaccessreviews"),
            "{asked:?}"
        );
        Ok(())
    })
}
