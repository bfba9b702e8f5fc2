//! The objects that both the benchmark and the chaos runs place.

use serde_json::{Value, json};

pub const DEPLOYMENT: &str = "web";

pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

pub fn deployment(namespace: &str, image: &str) -> Value {
    let labels = json!({"app": "web"});
    let template =
        json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": image}]}});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"namespace": namespace, "name": DEPLOYMENT},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    })
}
