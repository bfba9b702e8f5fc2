use anyhow::Result;
use hub_core::api::cluster::FORCE_REMOVAL_ANNOTATION;
use hub_core::api::cluster_set::SET_LABEL;
use serde_json::{Value, json};

use crate::manifests::{cluster, config_map, set_binding, within, work};
use crate::shared;
use crate::world::{CLUSTER, WORK, World, assert_mentions, grant, refusal};

const CLUSTERS: &str = "cluster.open-cluster-management.io";
const WORKS: &str = "work.open-cluster-management.io";

fn run_as(namespace: &str, account: &str, value: &str) -> Value {
    let subject = json!({"type": "ServiceAccount", "serviceAccount": {"namespace": "team", "name": account}});
    let executor = (!account.is_empty()).then(|| json!({"executor": {"subject": subject}}));
    within(namespace, work("w", &[config_map("default", "c", value)], executor.unwrap_or(json!({}))))
}

#[test]
fn moving_a_cluster_takes_the_right_to_join_both_sets() -> Result<()> {
    shared::run(async |world| {
        let rights = [
            [CLUSTERS, "managedclustersets/join", "create", "red,green"],
            [CLUSTERS, "managedclusters", "get,patch", ""],
        ];
        grant(&world.hub, "mover", &rights).await?;
        let (mover, label) = (
            world.as_user("mover", "people").await?,
            |set| json!({"metadata": {"labels": {SET_LABEL: set}}}),
        );
        world.hub.apply(&cluster("moved", json!({}))).await?;
        world.hub.patch(CLUSTER, "moved", label("blue")).await?;
        assert_mentions(
            refusal(mover.patch(CLUSTER, "moved", label("red")).await),
            "managedclustersets/join",
        );
        mover.patch(CLUSTER, "moved", json!({"metadata": {"labels": {"tier": "1"}}})).await?;
        world.hub.patch(CLUSTER, "moved", label("red")).await?;
        assert_mentions(
            refusal(mover.patch(CLUSTER, "moved", label("blue")).await),
            "managedclustersets/join",
        );
        mover.patch(CLUSTER, "moved", label("green")).await
    })
}

#[test]
fn a_bootstrap_token_cannot_pick_a_set_or_prepare_a_forced_removal() -> Result<()> {
    shared::run(async |world| {
        let token = world.as_user("token", "system:bootstrappers:managedcluster").await?;
        let create = async |map: &str, entries: Value| {
            let mut asking = cluster("pushy", json!({}));
            asking["metadata"][map] = entries;
            token.create(&asking).await
        };
        assert_mentions(
            refusal(create("labels", json!({SET_LABEL: "prod"})).await),
            "managedclustersets/join",
        );
        assert_mentions(
            refusal(create("annotations", json!({FORCE_REMOVAL_ANNOTATION: "true"})).await),
            "a new cluster",
        );
        assert_mentions(
            refusal(create("finalizers", json!(["example.com/for-ever"])).await),
            "finalizers or owners",
        );
        create("labels", json!({SET_LABEL: "default"})).await.map(drop)
    })
}

#[test]
fn binding_a_set_takes_the_right_to_and_its_name() -> Result<()> {
    shared::run(async |world| {
        let rights = [
            [CLUSTERS, "managedclustersets/bind", "create", "ours"],
            [CLUSTERS, "managedclustersetbindings", "create", ""],
        ];
        grant(&world.hub, "binder", &rights).await?;
        let binder = world.as_user("binder", "people").await?;
        assert_mentions(
            refusal(binder.create(&set_binding("theirs", "theirs")).await),
            "managedclustersets/bind",
        );
        assert_mentions(
            refusal(binder.create(&set_binding("ours", "theirs")).await),
            "has the name of the set",
        );
        binder.create(&set_binding("ours", "ours")).await.map(drop)
    })
}

#[test]
fn a_work_needs_manifests_that_have_names() -> Result<()> {
    shared::run(async |world| {
        let refused = async |manifests: &[Value], spec| {
            refusal(world.hub.apply(&work("invalid", manifests, spec)).await)
        };
        let named = |metadata| [json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})];
        assert_mentions(refused(&[], json!({})).await, "at least one manifest");
        assert_mentions(refused(&named(json!({})), json!({})).await, "metadata.name");
        assert_mentions(
            refused(&named(json!({"name": "c", "generateName": "c-"})), json!({})).await,
            "generateName",
        );
        assert_mentions(
            refused(&named(json!({"name": "c"})), json!({"executor": {}})).await,
            "subject.serviceAccount",
        );
        Ok(())
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn naming_an_executor_takes_the_right_to_and_a_hub_can_require_one() -> Result<()> {
    let world = World::bare(&[]).await?;
    world.fleet.hubctl(&["init"]).await?.ok()?;
    let rights = [
        [WORKS, "manifestworks", "execute-as", "system:serviceaccount:team:ours"],
        [WORKS, "manifestworks", "get,create,patch", ""],
    ];
    grant(&world.hub, "author", &rights).await?;
    let author = world.as_user("author", "people").await?;
    let write = async |account, value| author.apply(&run_as("default", account, value)).await;
    assert_mentions(
        refusal(write("theirs", "1").await),
        "execute-as manifestworks named system:serviceaccount:team:theirs",
    );
    write("ours", "1").await?;
    assert_mentions(refusal(write("theirs", "1").await), "execute-as");
    write("", "1").await?;

    world.fleet.hubctl(&["init", "--require-executor"]).await?.ok()?;
    world.fleet.hubctl(&["init"]).await?.ok()?;
    assert_mentions(refusal(write("", "2").await), "klusterlet-work-sa");
    world.hub.apply(&run_as("default", "theirs", "1")).await?;
    assert_mentions(refusal(write("theirs", "2").await), "team:theirs");
    author.patch(WORK, "default/w", json!({"metadata": {"labels": {"seen": "yes"}}})).await?;
    write("ours", "2").await.map(drop)
}
