//! Certificates on every port, and the sidecar's endpoints.

use anyhow::Result;
use reqwest::{Certificate, Client};
use serde_json::{Value, json};
use testbed::{Authority, eventually};

use super::run;
use super::tenant::Tenant;
use crate::world::{assert_mentions, text};

const ALL: [&str; 3] = ["safe-0", "safe-1", "safe-2"];

/// Returns the references to its Secrets, and a client that trusts it.
async fn issue(tenant: &Tenant<'_>) -> Result<(Value, Client)> {
    let authority = Authority::new("etcd")?;
    let addresses = ALL.map(|pod| tenant.runner.address(&tenant.key(pod)).to_string());
    let names = ["safe-local".to_owned(), "*.safe-peer.tls.svc".to_owned()];
    let (server, client, ca) = (
        authority.peer(&[&names[..], &addresses].concat())?,
        authority.client("client", "")?,
        authority.own().certificate,
    );
    tenant.secret("ca", json!({"bundle.crt": ca})).await?;
    tenant.secret("server", json!({"tls.crt": server.certificate, "tls.key": server.key})).await?;
    tenant.secret("client", json!({"tls.crt": client.certificate, "tls.key": client.key})).await?;
    for (flag, content) in [("cacert", &ca), ("cert", &client.certificate), ("key", &client.key)] {
        let file = tenant.host.world.fleet.sandbox.write(&format!("etcdctl-{flag}"), content)?;
        tenant.certificates.lock().push(format!("--{flag}={file}"));
    }
    let references = json!({"tlsCASecretRef": {"name": "ca", "dataKey": "bundle.crt"}, "serverTLSSecretRef": {"name": "server"}});
    Ok((
        references,
        Client::builder().no_proxy().tls_certs_only([Certificate::from_pem(ca.as_bytes())?]).build()?,
    ))
}

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn peer_tls_goes_on_before_a_cluster_grows_and_off_and_on_again_without_losing_quorum() -> Result<()> {
    run("tls", async |tenant| {
        let ((tls, client), mut manifest) =
            (issue(tenant).await?, tenant.manifest("safe", 1, tenant.store("safe")));
        (manifest["spec"]["etcd"]["clientUrlTls"], manifest["spec"]["backup"]["tls"]) =
            (tls.clone(), tls.clone());
        manifest["spec"]["etcd"]["clientUrlTls"]["clientTLSSecretRef"] = json!({"name": "client"});
        manifest["spec"]["backup"]["deltaSnapshotPeriod"] = json!("1h");
        tenant.hub.apply(&manifest).await?;
        let state = tenant.write("safe-0", "first").await?;

        // Here, every peer calls from 127.0.0.1, which the certificate does not cover.
        let mut peers = tls;
        peers["skipClientSANVerification"] = json!(true);
        for (peers, scheme) in [(peers.clone(), "https"), (Value::Null, "http"), (peers, "https")] {
            tenant.change("safe", json!({"replicas": 3, "etcd": {"peerUrlTls": peers}})).await?;
            tenant.whole("safe").await?;
            tenant
                .wait_for("safe", |etcd| etcd["status"]["peerUrlTLSEnabled"] == (scheme == "https"))
                .await?;
            tenant.expect(&ALL, &state).await?;
            let listed = tenant.etcdctl("safe-0", &["member", "list"]).await?;
            ALL.iter().for_each(|pod| {
                assert_mentions(&listed, &format!("{scheme}://{pod}.safe-peer.tls.svc:2380"))
            });
        }
        use_the_endpoints(tenant, &client).await
    })
}

async fn use_the_endpoints(tenant: &Tenant<'_>, client: &Client) -> Result<()> {
    let leader = tenant.leader("safe").await?;
    let follower = if leader == ALL[0] { ALL[1] } else { ALL[0] };
    let get = async |pod: &str, path: &str, status: u16| {
        let url = format!("https://{}:8080{path}", tenant.runner.address(&tenant.key(pod)));
        eventually(&format!("{path} gives {status}"), async || {
            let answer = client.get(&url).send().await?;
            let (found, body) = (answer.status(), answer.text().await?);
            anyhow::ensure!(found == status, "it gives {found}: {body}");
            Ok(serde_json::from_str(&body).unwrap_or(Value::String(body)))
        })
        .await
    };
    assert_eq!(
        [get(&leader, "/healthz", 200).await?, get(follower, "/healthz", 503).await?],
        [json!({"health": true}), json!({"health": false})]
    );
    get(follower, "/snapshot/delta", 200).await?;
    assert_eq!(get(follower, "/snapshot/delta", 200).await?, Value::Null);
    let (revision, _) = tenant.write(follower, "second").await?;
    let delta = get(follower, "/snapshot/delta", 200).await?;
    assert_eq!(
        json!([delta["kind"], delta["lastRevision"], delta["prefix"]]),
        json!(["Incr", revision, "safe/v2"])
    );
    assert_eq!(
        get(follower, "/snapshot/latest", 200).await?["deltaSnapshots"].as_array().and_then(|all| all.last()),
        Some(&delta)
    );

    get(follower, "/snapshot/full?final=perhaps", 400).await?;
    let last = get(follower, "/snapshot/full?final=true", 200).await?;
    assert!(
        text(&last["snapName"]).ends_with(".gz.final")
            && last == get(&leader, "/snapshot/full?final=true", 200).await?,
        "{last}"
    );
    assert_eq!(
        get(follower, "/snapshot/latest", 200).await?,
        json!({"fullSnapshot": last, "deltaSnapshots": null})
    );

    assert_eq!(get(follower, "/initialization/status", 200).await?, "Successful");
    assert_mentions(text(&get(follower, "/config", 200).await?), &format!("name: {follower}\n"));
    let page = get(&leader, "/metrics", 200).await?;
    let latest = format!("etcdbr_snapshot_latest_revision{{kind=\"Full\"}} {revision}\n");
    for series in [&latest, "etcdbr_cluster_size 3\n", "etcdbr_validation_duration_seconds_count"] {
        assert_mentions(text(&page), series);
    }
    Ok(())
}
