//! Taking over what an older etcd-druid has made. Its pod is a plain etcd here, with that version's names and labels.

use anyhow::Result;
use serde_json::{Value, json};
use testbed::condition;

use super::run;
use crate::world::assert_mentions;

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn a_stateful_set_with_another_selector_is_replaced_and_its_data_kept() -> Result<()> {
    run("takeover", async |tenant| {
        let (labels, peer) = (json!({"name": "etcd", "instance": "main"}), "http://localhost:2380");
        let etcd = json!({
            "name": "etcd",
            "image": "etcd",
            "command": [
                "etcd",
                "--name=main-0",
                "--data-dir=/var/etcd/data/new.etcd",
                "--listen-client-urls=http://$(POD_IP):2379",
                "--advertise-client-urls=http://$(POD_IP):2379",
                "--listen-peer-urls=http://$(POD_IP):2380",
                format!("--initial-advertise-peer-urls={peer}"),
                format!("--initial-cluster=main-0={peer}"),
            ],
            "env": [{"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
            "volumeMounts": [{"name": "main", "mountPath": "/var/etcd/data"}],
        });
        let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "16Gi"}}});
        let spec = json!({
            "serviceName": "main-peer",
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [etcd]}},
            "volumeClaimTemplates": [{"metadata": {"name": "main"}, "spec": claim}],
        });
        let metadata = json!({"namespace": tenant.namespace, "name": "main", "labels": labels});
        tenant
            .hub
            .apply(
                &json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec}),
            )
            .await?;
        let state = tenant.write("main-0", "before").await?;

        let mut manifest = tenant.manifest("main", 2, Value::Null);
        manifest["spec"]["selector"] = json!({"matchLabels": labels});
        manifest["spec"]["etcd"]["image"] = json!("registry.example/gardener/etcd-wrapper:v0.6.2");
        manifest["spec"]["backup"]["image"] = json!("registry.example/gardener/etcdbrctl:v0.41.2");
        tenant.hub.apply(&manifest).await?;
        let etcd = tenant.whole("main").await?;
        tenant.expect(&["main-0", "main-1"], &state).await?;
        assert!(!tenant.etcdctl("main-1", &["member", "list"]).await?.contains(peer));
        for part in ["etcd-wrapper", "etcdbrctl", "selector"] {
            assert_mentions(&condition(&etcd, "UnusedFields")["message"], part);
        }
        Ok(())
    })
}
