use anyhow::Result;
use fantoccini::key::Key;
use serde_json::json;
use testbed::until;

use super::browser::Browser;
use super::{in_cluster, token};
use crate::manifests::{fleet_object, secret, within};
use crate::shared::trio;
use crate::staged::{RUN, STRATEGY, run};
use crate::world::{assert_mentions, text};

const MARKUP: &str = "<img src=x onerror=\"document.title='ran'\"><b>bold</b>";

#[test]
#[cfg_attr(not(chromium), ignore = "skipped: Chromium is not installed")]
fn an_open_page_follows_a_rollout_explains_it_and_says_when_it_is_cut_off() -> Result<()> {
    trio(async |world| {
        let name = "watched";
        world.place_app(name, json!({"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}), 3).await?;
        let (dashboard, browser) =
            tokio::try_join!(world.fleet.start_dashboard(&[]), Browser::start(&world.fleet.sandbox))?;
        browser.page.goto(&dashboard.link().await?).await?;
        browser.shows("#cell-c", "c").await?;
        assert!(!browser.page.current_url().await?.as_str().contains("token"));
        browser.click("#sections a[href='/placements']").await?;
        browser.shows("#row-watched", "Available").await?;
        assert_eq!(browser.press("/").await?, "search");
        browser.page.active_element().await?.send_keys(&format!("watch{}", Key::Enter)).await?;
        until("the search is in the URL", async || {
            Ok(browser.page.current_url().await?.query() == Some("q=watch"))
        })
        .await?;
        assert_eq!(browser.count("tbody tr").await?, 1);
        browser.click("#row-watched a").await?;
        browser.shows("#revision-0", "✓ a").await?;

        browser.evaluate("(window.isSameDocument = true, document.getElementById('cell-a').focus())").await?;
        world.set_image(name, "app:broken").await?;
        browser.shows("#revision-1", "↻ a").await?;
        browser.shows("#revision-0", "✓ b").await?;
        assert_eq!(
            browser.evaluate("[window.isSameDocument, document.activeElement.id]").await?,
            json!([true, "cell-a"])
        );
        assert_eq!(
            [browser.press(&Key::Tab).await?, browser.press(&Key::Right).await?],
            ["cell-b", "cell-c"]
        );
        browser.page.active_element().await?.send_keys(&Key::Enter).await?;
        let answer = world.explains(name, "c", "Waiting", "the budget is spent on 1 cluster (a)").await?;
        assert_mentions(
            browser.shows("#explanation", text(&answer["details"][0])).await?,
            text(&answer["cause"]),
        );

        browser.click("a[href^='/act/stop']").await?;
        browser.shows("h1", "Stop the rollout of watched?").await?;
        browser.click("main button").await?;
        browser.shows(".title", "Stopped").await?;
        world.hub.apply(&within(name, secret("token", "aHVudGVyMg=="))).await?;
        browser.shows("#facts dd", "2\n4 objects").await?;
        world.set_image(name, "app:2").await?;
        // Resuming is refused if the revision changes after it was shown.
        browser.shows("#facts dd", "3\n4 objects").await?;
        browser.click("a[href^='/act/resume']").await?;
        browser.shows("h1", "Resume the rollout").await?;
        browser.click("main button").await?;
        world.wait_for_image(2, name, "app:2").await?;
        browser.shows("#state-Ready", "3").await?;

        let history = format!(
            "{}&revision=2",
            browser.page.current_url().await?.as_str().replace("/placement?", "/history?")
        );
        browser.page.goto(&history).await?;
        let diff = browser.shows(".diff", "+ Secret watched/token").await?;
        assert!(!diff.contains("aHVudGVy") && !diff.contains("hunter2"), "{diff}");

        browser.click("#theme").await?;
        browser.click("#tabs a").await?;
        browser.shows("#clusters", "Clusters by revision").await?;
        assert_eq!(browser.evaluate("getComputedStyle(document.documentElement).colorScheme").await?, "dark");
        dashboard.process.stop().await?;
        browser.shows("#disconnected", "this page is out of date").await?;
        browser.close().await
    })
}

#[test]
#[cfg_attr(not(chromium), ignore = "skipped: Chromium is not installed")]
fn viewers_see_and_do_what_their_own_rights_allow_and_a_members_markup_stays_text() -> Result<()> {
    trio(async |world| {
        let (name, origin) = ("permitted", in_cluster(world).await?);
        let stage = |env: &str| json!({"name": env, "labelSelector": {"matchLabels": {"env": env}}, "beforeStageTasks": []});
        let mut stages = json!([stage("staging"), stage("prod")]);
        stages[1]["beforeStageTasks"] = json!([{"type": "Approval"}]);
        world.place_settings(name, json!({"strategy": {"type": "External"}})).await?;
        world.hub.apply(&fleet_object(STRATEGY, name, json!({"stages": stages}))).await?;
        world.hub.apply(&run(name, name, name, "Run")).await?;
        world.spread(name, ["1", "", ""]).await?;
        let claim = json!({"apiVersion": "cluster.open-cluster-management.io/v1alpha1", "kind": "ClusterClaim", "metadata": {"name": "motto"}, "spec": {"value": MARKUP}});
        world.on(2).apply(&claim).await?;
        let (page, approval) = (
            format!("{origin}/placement?name=permitted"),
            format!("{origin}/act/approve-stage?name=permitted-before-prod"),
        );

        let browser = Browser::start(&world.fleet.sandbox).await?;
        browser.page.goto(&page).await?;
        browser.sign_in(&token(world, "stranger", "", &[]).await?).await?;
        browser.shows("main", "may not list clusterresourceplacements").await?;
        browser.page.goto(&approval).await?;
        browser.shows("h1", "Not allowed").await?;
        browser.page.goto(&origin).await?;
        assert!(!browser.shows("main", "You may not list clusters").await?.contains(name));
        assert_eq!(browser.count(".cells a, .item").await?, 0);

        browser.click("header form button").await?;
        browser.sign_in(&token(world, "onlooker", "", &["fleethub:viewer"]).await?).await?;
        browser.shows("#attention-Approval", name).await?;
        assert_eq!(browser.count("a[href^='/act/']").await?, 0);
        browser.click("#cell-c").await?;
        browser.shows("main", MARKUP).await?;
        assert_eq!(
            (browser.count("main img, td b").await?, browser.page.title().await?),
            (0, "c · fleethub".to_owned())
        );
        browser.page.goto(&approval).await?;
        browser.click("main button").await?;
        browser.shows("h1", "Not allowed").await?;
        browser.page.goto(&page.replace("/placement", "/history")).await?;
        browser.shows("main", "You may not list its snapshots").await?;
        assert_eq!(world.settings(name).await?, ["1", "", ""]);

        browser.click("header form button").await?;
        browser.sign_in(&token(world, "approver", "", &["fleethub:admin"]).await?).await?;
        browser.page.goto(&page).await?;
        browser.click("#stages a.button").await?;
        browser.shows("main", "he stage prod has 2 clusters (b, c)").await?;
        browser.click("main button").await?;
        browser.shows("#stages .title", "Succeeded").await?;
        world.hub.wait_for_condition(RUN, name, "Succeeded", "True").await?;
        assert_eq!(world.settings(name).await?, ["1"; 3]);
        world.on(2).delete("ClusterClaim", "motto").await?;
        browser.close().await
    })
}
