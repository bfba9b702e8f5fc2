//! From the files to the objects as the API server would store them.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use hub_core::api::placement::ObjectRef;
use hub_core::{Catalog, Error, Key, Object};
use kube::core::ApiResource;
use placement::Edits;
use serde_json::{Value, json};

use super::Flags;
use crate::Hub;
use crate::files::{self, Found};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const TRIED_AT_ONCE: usize = 8;

pub async fn read(hub: &Hub, catalog: &Catalog, flags: &Flags) -> anyhow::Result<Edits> {
    let mut found = Vec::new();
    for path in &flags.files {
        for file in files_in(path).with_context(|| format!("cannot read {}", path.display()))? {
            found.extend(files::read(&file)?);
        }
    }
    // A template that renders to nothing must not pass for "no change".
    ensure!(!found.is_empty(), "the files hold no object");
    let edit = async |Found { origin, object }| edit(hub, catalog, flags, object).await.context(origin);
    let tried: Vec<_> = stream::iter(found).map(edit).buffered(TRIED_AT_ONCE).try_collect().await?;
    let mut edits = Edits::default();
    tried.into_iter().for_each(|(kind, key, object)| edits.insert(&kind, key, object));
    Ok(edits)
}

/// As with kubectl, a folder stands for the manifests directly in it.
fn files_in(path: &PathBuf) -> std::io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.clone()]);
    }
    let mut files =
        std::fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension().is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending == *known))
    });
    files.sort();
    Ok(files)
}

async fn edit(
    hub: &Hub,
    catalog: &Catalog,
    flags: &Flags,
    mut manifest: Value,
) -> anyhow::Result<(ApiResource, Key, Option<Object>)> {
    let named = ObjectRef::of(&manifest);
    ensure!(!named.name.is_empty(), "the {} has no name", named.kind);
    let served = catalog.find(&named.group, &named.version, &named.kind);
    let served = served.with_context(|| {
        format!(
            "the hub does not serve {} at {}; a new CRD has to be applied first",
            named.kind, manifest["apiVersion"]
        )
    })?;
    let namespace = match named.namespace.as_str() {
        _ if !served.namespaced => "",
        "" => hub.chosen_namespace.as_deref().unwrap_or(&hub.config.default_namespace),
        own => own,
    };
    let (kind, key) = (served.resource.clone(), Key::within(namespace, &named.name));
    if flags.delete {
        return Ok((kind, key, None));
    }
    if let Some(metadata) = manifest["metadata"].as_object_mut() {
        // A file that was saved from the hub has these, and kubectl applies it all the same.
        metadata.retain(|field, _| !["namespace", "managedFields"].contains(&field.as_str()));
        metadata.extend(key.namespace.as_ref().map(|namespace| ("namespace".to_owned(), json!(namespace))));
    }
    let objects = hub.client.collection(kind.clone()).managed_by(&flags.field_manager);
    let (live, tried) = tokio::join!(objects.get(&key), objects.try_apply(&key, &manifest));
    let mut stored = match tried {
        // Its namespace is in the files too, or will be missed when they are applied.
        Err(error) if error.is_not_found() => {
            manifest["metadata"]["uid"] = json!(format!("{named} in {namespace}"));
            manifest.clone()
        }
        // The server's message can quote a value.
        Err(Error::Api(status))
            if status.code != 403 && (named.kind == "Secret" || named.kind.ends_with("Envelope")) =>
        {
            bail!(
                "the hub refuses {named} with the status {}; `kubectl apply --dry-run=server` shows why, and may show its values",
                status.code
            )
        }
        tried => tried?.parse()?,
    };
    if let Some(earlier) = live?.and_then(|live| serde_json::from_str(live.annotation(LAST_APPLIED)?).ok()) {
        take_out(&mut stored, &earlier, &manifest);
    }
    Ok((kind, key, Some(serde_json::from_str(&stored.to_string())?)))
}

/// Removes what kubectl applied earlier and the manifest no longer has. The server's dry run leaves that in.
fn take_out(stored: &mut Value, earlier: &Value, manifest: &Value) {
    match (stored, earlier) {
        (Value::Object(fields), Value::Object(earlier)) => {
            for (name, earlier) in earlier {
                let Some(field) = fields.get_mut(name) else { continue };
                take_out(field, earlier, &manifest[name]);
                // Others' labels and annotations outlast ours.
                let is_shared = field.as_object().is_some_and(|rest| !rest.is_empty())
                    && ["labels", "annotations"].contains(&name.as_str());
                if manifest[name].is_null() && !is_shared {
                    fields.remove(name);
                }
            }
        }
        (Value::Array(items), Value::Array(earlier)) => {
            let wanted = manifest.as_array().map_or(&[][..], Vec::as_slice);
            items.retain_mut(|item| {
                let key = ["mountPath", "containerPort", "port", "name"]
                    .into_iter()
                    .find(|key| item.get(key).is_some());
                let is_it = |other: &&Value| key.map_or(*other == item, |key| other[key] == item[key]);
                match (earlier.iter().find(is_it), wanted.iter().find(is_it)) {
                    (Some(earlier), Some(wanted)) => take_out(item, earlier, wanted),
                    (Some(_), None) => return false,
                    (None, _) => {}
                }
                true
            });
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_file_has_lost_goes_and_defaults_and_others_fields_stay() {
        let earlier = json!({"labels": {"mine": "1"}, "a": 1, "containers": [{"name": "x", "tty": true}, {"name": "y"}]});
        let mut stored = earlier.clone();
        (stored["labels"]["theirs"], stored["containers"][0]["default"]) = (json!("1"), json!(1));
        take_out(&mut stored, &earlier, &json!({"containers": [{"name": "x"}]}));
        assert_eq!(stored, json!({"labels": {"theirs": "1"}, "containers": [{"name": "x", "default": 1}]}));
    }
}
