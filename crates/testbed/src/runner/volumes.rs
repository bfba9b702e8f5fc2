//! A folder for each of a pod's volumes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use hub_core::Key;
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, PodSpec, Secret, ServiceAccount, Volume};
use serde_json::{Value, json};

use super::Node;

impl Node {
    /// By name. Fails while one of them is missing, as a kubelet waits then.
    pub(super) async fn volumes(
        &self,
        pod: &Key,
        spec: &PodSpec,
        folder: &Path,
    ) -> anyhow::Result<HashMap<String, PathBuf>> {
        let mut all = HashMap::new();
        for volume in spec.volumes.iter().flatten() {
            let found = self.volume(pod, spec, volume, folder.join(&volume.name)).await;
            all.insert(volume.name.clone(), found.with_context(|| format!("cannot mount {}", volume.name))?);
        }
        Ok(all)
    }

    pub(super) async fn claimed_folder(&self, claim: &Key) -> anyhow::Result<PathBuf> {
        let found =
            self.client.of::<PersistentVolumeClaim>().get(claim).await?.context("there is no such claim")?;
        let folder = self.sandbox.path(&format!("volume-{}", found.to_meta().uid));
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    async fn volume(
        &self,
        pod: &Key,
        spec: &PodSpec,
        volume: &Volume,
        own: PathBuf,
    ) -> anyhow::Result<PathBuf> {
        let files = match volume {
            Volume { persistent_volume_claim: Some(claim), .. } => {
                return self.claimed_folder(&pod.sibling(&claim.claim_name)).await;
            }
            Volume { host_path: Some(on_node), .. } => {
                let folder = self.host_path(&on_node.path);
                if on_node.type_.as_deref() == Some("DirectoryOrCreate") {
                    fs::create_dir_all(&folder)?;
                }
                ensure!(folder.is_dir(), "the node has no folder {}", on_node.path);
                return Ok(folder);
            }
            Volume { empty_dir: Some(_), .. } => Vec::new(),
            Volume { config_map: Some(source), .. } => self.config_map(&pod.sibling(&source.name)).await?,
            Volume { secret: Some(source), .. } => {
                let found = self
                    .client
                    .of::<Secret>()
                    .get(&pod.sibling(source.secret_name.as_deref().unwrap_or_default()))
                    .await?;
                let data =
                    found.context("there is no such Secret")?.parse::<Secret>()?.data.unwrap_or_default();
                data.into_iter().map(|(name, value)| (name, value.0)).collect()
            }
            Volume { projected: Some(_), name, .. } if name.starts_with("kube-api-access-") => {
                self.credentials(pod, spec).await?
            }
            _ => bail!("its kind is not simulated"),
        };
        fs::create_dir_all(&own)?;
        for (name, content) in files {
            // The pod's other container may be reading it.
            let unfinished = own.with_added_extension("part");
            fs::write(&unfinished, content)?;
            fs::rename(unfinished, own.join(name))?;
        }
        Ok(own)
    }

    async fn config_map(&self, key: &Key) -> anyhow::Result<Vec<(String, Vec<u8>)>> {
        let found = self.client.of::<ConfigMap>().get(key).await?.context("there is no such ConfigMap")?;
        Ok(found
            .parse::<ConfigMap>()?
            .data
            .into_iter()
            .flatten()
            .map(|(name, value)| (name, value.into_bytes()))
            .collect())
    }

    async fn credentials(&self, pod: &Key, spec: &PodSpec) -> anyhow::Result<Vec<(String, Vec<u8>)>> {
        let account = pod.sibling(spec.service_account_name.as_deref().unwrap_or("default"));
        let answer: Value = self
            .client
            .of::<ServiceAccount>()
            .post_to(&account, "token", &json!({"spec": {}}))
            .await?
            .parse()?;
        let own = [("token", answer["status"]["token"].as_str()), ("namespace", pod.namespace.as_deref())];
        let own = own.map(|(name, value)| (name.to_owned(), value.unwrap_or_default().into()));
        Ok(self.config_map(&pod.sibling("kube-root-ca.crt")).await?.into_iter().chain(own).collect())
    }
}
