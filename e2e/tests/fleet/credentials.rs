//! What certificates and tokens are good for, and how an agent gets new ones.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use hub_core::api::cluster::{ACCEPTED, CERTIFICATE_ROTATED};
use hub_core::membership::{agent_user, cluster_group};
use hub_core::{Client, Key, Scope, load_config};
use serde_json::{Value, json};
use testbed::{Authority, Objects, condition, eventually, until};

use crate::manifests::{addon, cluster, config_map, request, within, work};
use crate::relay::Tunnel;
use crate::world::{
    ADDON, CLUSTER, CREDENTIALS, RECORD, REQUEST, WORK, World, assert_mentions, decoded, refusal, text,
};

const DAY: Duration = Duration::from_secs(86_400);

async fn connect(world: &World, file: &str) -> Result<Objects> {
    Objects::new(Client::new(load_config(Some(&world.fleet.sandbox.path(file))).await?, "e2e")?).await
}

async fn pending_request(world: &World) -> Result<Value> {
    let is_pending = |request: &Value| request["status"]["conditions"].is_null();
    eventually("a request is pending", async || {
        world.hub.list(REQUEST).await?.into_iter().find(is_pending).context("none is")
    })
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_members_certificate_opens_nothing_of_another_member() -> Result<()> {
    let world = World::joined(&["a", "a0"]).await?;
    for name in ["a", "a0"] {
        world.hub.apply(&within(name, work("w", &[config_map("default", "c", "1")], json!({})))).await?;
        world.hub.wait_for_condition(WORK, &format!("{name}/w"), "Applied", "True").await?;
    }
    world.hub.apply(&addon("a0", "logs", json!({}))).await?;
    let secret = world.on(0).get("Secret", CREDENTIALS).await?;
    for file in ["tls.crt", "tls.key", "kubeconfig"] {
        world.fleet.sandbox.write(file, decoded(&secret["data"][file])?)?;
    }
    let thief = connect(&world, "kubeconfig").await?;

    let theirs = [
        (CLUSTER, "", "a0"),
        (WORK, "a0", "w"),
        (ADDON, "a0", "logs"),
        ("Lease", "a0", "managed-cluster-lease"),
        ("Namespace", "", "a0"),
    ];
    for (kind, namespace, name) in theirs {
        let (objects, key) = (thief.of(kind).await?, Key::within(namespace, name));
        let stored = world.hub.of(kind).await?.get(&key).await?.context("it is missing")?;
        let (meta, body) = (stored.to_meta(), stored.parse::<Value>()?);
        let answers = [
            objects.get(&key).await.map(drop),
            objects.list(&Scope::default()).await.map(drop),
            objects
                .list(&Scope { namespace: key.namespace.as_deref().map(str::to_owned), ..Scope::name(name) })
                .await
                .map(drop),
            objects.create(key.namespace.as_deref(), &body).await.map(drop),
            objects.replace(&key, &body).await.map(drop),
            objects.merge(&meta, json!({})).await.map(drop),
            objects.merge_into(&meta, "status", json!({})).await.map(drop),
            objects.delete(&meta).await.map(drop),
        ];
        let codes = answers.map(|answer| answer.err().and_then(|error| Some(error.status()?.code)));
        assert_eq!(codes, [Some(403); 8], "{kind}");
    }
    assert_mentions(refusal(thief.create(&request("theirs", "a0", "a0")?).await), "its own cluster's label");
    thief.create(&request("disguised", "a", "a0")?).await?;
    world.hub.wait_for_condition(REQUEST, "disguised", "Malformed", "True").await?;

    // Of its own, it has the status and one finalizer.
    for edit in
        [json!({"spec": {"deleteOption": {}}}), json!({"metadata": {"finalizers": ["example.com/for-ever"]}})]
    {
        assert_mentions(refusal(thief.patch(WORK, "a/w", edit).await), "only the status and finalizers");
    }
    for (part, field, value) in [
        ("metadata", "labels", json!({"env": "prod"})),
        ("spec", "taints", json!([{"key": "k", "effect": "NoSelect"}])),
    ] {
        let refused = eventually("the edit is judged", async || {
            let mut own = thief.get(CLUSTER, "a").await?;
            own[part][field] = value.clone();
            match thief.of(CLUSTER).await?.replace(&Key::named("a"), &own).await {
                Err(error) if error.is_race() => Err(error.into()),
                answer => Ok(refusal(answer.map_err(Into::into))),
            }
        });
        assert_mentions(refused.await?, "only the status of its cluster");
    }
    thief.patch(CLUSTER, "a", json!({"metadata": {"labels": {"env": "prod"}}, "status": {}})).await?;
    assert!(world.hub.get(CLUSTER, "a").await?["metadata"]["labels"]["env"].is_null());

    // A token can ask, and no more.
    let token = connect(&world, "hub-agent-a-bootstrap/kubeconfig").await?;
    assert_mentions(
        refusal(token.create(&cluster("new", json!({"hubAcceptsClient": true}))).await),
        "managedclusters/accept",
    );
    for reserved in ["work", "managed-clusters", "kube-system", "fleethub-system"] {
        assert_mentions(refusal(token.create(&cluster(reserved, json!({}))).await), "is reserved");
    }
    token.create(&cluster("new", json!({}))).await?;
    assert_mentions(
        refusal(token.patch(CLUSTER, "new", json!({"spec": {"hubAcceptsClient": true}})).await),
        "forbidden",
    );
    assert_mentions(refusal(token.find(WORK, "a/w").await), "forbidden");
    let takeover = token.of(REQUEST).await?.create(None, &request("takeover", "a", "a")?).await?;
    let approved = token.of(REQUEST).await?.merge_into(&takeover.to_meta(), "approval", json!({})).await;
    assert_mentions(refusal(approved.map_err(Into::into)), "forbidden");
    assert_mentions(world.fleet.hubctl(&["accept", "a"]).await?.error()?, "it has a certificate already");
    world.fleet.settle().await?;
    assert!(world.hub.get(REQUEST, "takeover").await?["status"]["conditions"].is_null());
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_certificate_is_renewed_without_a_restart_but_not_while_the_cluster_is_denied() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    world.deliver("w", &[config_map("default", "c", "1")], json!({})).await?;
    world.fleet.hubctl(&["deny", "a", "--yes"]).await?.ok()?;
    assert_eq!(
        world.hub.wait_for_condition(CLUSTER, "a", ACCEPTED, "False").await?["reason"],
        "HubClusterAdminDenied"
    );
    world.members[0].agent = None;
    let aged = world.age_certificate(DAY).await?;
    world.start_agent(0).await?;
    world.members[0].agent()?.logs("cannot renew the certificate yet").await?;

    world.fleet.hubctl(&["accept", "a"]).await?.ok()?;
    world.hub.wait_for_condition(CLUSTER, "a", CERTIFICATE_ROTATED, "True").await?;
    assert_ne!(world.on(0).get("Secret", CREDENTIALS).await?["data"]["tls.crt"], aged);
    let requests = world.hub.list(REQUEST).await?;
    let mut reasons: Vec<_> =
        requests.iter().map(|request| text(&condition(request, "Approved")["reason"])).collect();
    reasons.sort_unstable();
    assert_eq!(reasons, ["ApprovedByHubctl", "AutoApprovedByHubCSRApprovingController"]);
    world.deliver("w", &[config_map("default", "c", "2")], json!({})).await?;

    // A Secret that is lost is made anew from the certificate in memory.
    world.on(0).delete("Secret", CREDENTIALS).await?;
    world.on(0).wait_for("Secret", CREDENTIALS, |_| true).await?;

    // A new proxy is taken up and stored, with the certificate that the agent has.
    let (tunnel, file) = (Tunnel::start().await?, world.members[0].bootstrap_file()?);
    let mut bootstrap: Value = serde_saphyr::from_str(&fs::read_to_string(&file)?)?;
    bootstrap["clusters"][0]["cluster"]["proxy-url"] = json!(tunnel.url());
    fs::write(&file, bootstrap.to_string())?;
    let names_proxy = |secret: &Value| {
        decoded(&secret["data"]["kubeconfig"]).is_ok_and(|text| text.contains(&tunnel.url()))
    };
    world.on(0).wait_for("Secret", CREDENTIALS, names_proxy).await?;
    world.deliver("w", &[config_map("default", "c", "3")], json!({})).await?;
    assert!(!tunnel.destinations().is_empty());
    assert_eq!(world.hub.list(REQUEST).await?.len(), requests.len());
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn an_agent_asks_to_join_again_after_expiry_and_after_a_change_of_hub() -> Result<()> {
    let (mut world, other) = tokio::try_join!(World::joined(&["a"]), World::unjoined(&[]))?;
    let (member, manifests) = (world.on(0), [config_map("default", "c", "1")]);
    world.deliver("w", &manifests, json!({})).await?;

    // Nothing approves the renewal, and its request is lost, so the next is filed with the token.
    world.fleet.controllers.remove("csr");
    world.members[0].agent = None;
    world.age_certificate(Duration::from_secs(10)).await?;
    world.start_agent(0).await?;
    let agent = world.members[0].agent()?;
    agent.logs("asking to join").await?;
    until("the agent is unready for want of approval alone", async || {
        Ok([agent.admin_page("/readyz")?.0, agent.admin_page("/readyz?exclude=approval")?.0] == [503, 200])
    })
    .await?;
    let name = pending_request(&world).await?["metadata"]["name"].take();
    world.hub.delete(REQUEST, text(&name)).await?;
    assert_mentions(&pending_request(&world).await?["spec"]["username"], "agent-registration-bootstrap");
    world.fleet.hubctl(&["accept", "a", "--request", text(&name)]).await?.ok()?;
    agent.logs("certificate stored").await?;
    agent.ready().await?;
    world.deliver("w", &[config_map("default", "c", "2")], json!({})).await?;

    let uid = member.get("ConfigMap", "default/c").await?["metadata"]["uid"].take();
    other.fleet.write_bootstrap(&world.members[0]).await?;
    other.fleet.accept("a").await?;
    agent.check_running()?;
    let old_record = member.list(RECORD).await?[0]["metadata"]["name"].take();
    let is_orphaned =
        |record: &Value| record["metadata"]["annotations"]["fleethub.dev/orphaned-since"].is_string();
    member.wait_for(RECORD, text(&old_record), is_orphaned).await?;
    other.deliver("w", &manifests, json!({})).await?;
    let adopted = member.get("ConfigMap", "default/c").await?;
    assert_eq!((&adopted["metadata"]["uid"], &adopted["data"]["key"]), (&uid, &json!("1")));
    // It must not outlive its new hub, whose API server goes on to another test.
    world.members[0].agent = None;
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn an_agent_whose_certificate_the_hub_does_not_know_asks_to_join_again() -> Result<()> {
    let mut world = World::joined(&["a"]).await?;
    world.members[0].agent = None;
    let foreign = Authority::new("rebuilt")?.client(&agent_user("a", "x"), &cluster_group("a"))?;
    let data = json!({"tls.crt": foreign.certificate, "tls.key": foreign.key});
    world.on(0).patch("Secret", CREDENTIALS, json!({"stringData": data})).await?;
    world.start_agent(0).await?;
    let name = pending_request(&world).await?["metadata"]["name"].take();
    world.fleet.hubctl(&["accept", "a", "--request", text(&name)]).await?.ok()?;
    world.deliver("w", &[config_map("default", "c", "1")], json!({})).await.map(drop)
}
