//! Other projects' kinds. Their CRDs here take any content, unless FOREIGN_CRDS names a folder with the real ones.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use testbed::Objects;

use crate::manifests::widget_crd;

pub fn real_crds() -> Option<PathBuf> {
    std::env::var_os("FOREIGN_CRDS").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Each entry is a kind, and its CRD's name.
pub async fn serve(server: &Objects, scope: &str, versions: &[&str], kinds: &[(&str, &str)]) -> Result<()> {
    let mut crds = Vec::new();
    for (kind, name) in kinds {
        let crd = match real_crds() {
            Some(folder) => {
                let file = folder.join(format!("{name}.yaml"));
                serde_saphyr::from_str(
                    &std::fs::read_to_string(&file).with_context(|| file.display().to_string())?,
                )?
            }
            None => open_crd(scope, versions, kind, name)?,
        };
        crds.push(serde_json::from_value(server.create(&crd).await?)?);
    }
    server.wait_until_served(&crds).await
}

fn open_crd(scope: &str, versions: &[&str], kind: &str, name: &str) -> Result<Value> {
    let (mut crd, (plural, group)) = (widget_crd(), name.split_once('.').context("the name has no group")?);
    let subresources = if kind == "Network" { json!({}) } else { json!({"status": {}}) };
    let schema = crd["spec"]["versions"][0]["schema"].take();
    let version = |name: &&str| json!({"name": name, "served": true, "storage": *name == versions[0], "schema": schema, "subresources": subresources});
    crd["metadata"] = json!({"name": name});
    crd["spec"] = json!({
        "group": group,
        "scope": scope,
        "names": {"kind": kind, "plural": plural},
        "versions": Vec::from_iter(versions.iter().map(version)),
    });
    Ok(crd)
}

/// Applies an object, and then its status if that is a subresource.
pub async fn put(server: &Objects, object: Value) -> Result<()> {
    server.apply(&object).await?;
    if object["status"].is_null() || object["kind"] == "Network" {
        return Ok(());
    }
    let [kind, name] = [&object["kind"], &object["metadata"]["name"]].map(crate::world::text);
    server.patch(kind, name, json!({"status": object["status"]})).await
}
