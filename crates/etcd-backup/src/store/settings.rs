//! Where a store is.

use std::ffi::OsString;
use std::fmt;

use anyhow::{Context, ensure};
use clap::Args;
pub use hub_core::etcd::Provider;
use object_store::path::Path;
use reqwest::Url;

#[derive(Args, Clone)]
pub struct Settings {
    /// S3, ABS, GCS or Local
    #[arg(long = "storage-provider", default_value = "Local", value_name = "NAME")]
    pub provider: Provider,
    /// The bucket. For Local a folder, within HOME unless the path is absolute. Without it, STORAGE_CONTAINER
    #[arg(long = "store-container", value_name = "NAME")]
    pub container: Option<String>,
    /// Where this etcd's backups are within the container
    #[arg(long = "store-prefix", default_value = "", value_name = "PATH")]
    pub prefix: String,
    /// The store's address, in place of the provider's own or the one in the credentials
    #[arg(long = "store-endpoint-override", value_name = "URL")]
    pub endpoint: Option<Url>,
    /// Without credentials, act as the machine or pod, which asks the cloud's metadata service
    #[arg(long = "store-cloud-identity")]
    pub cloud_identity: bool,
    /// What the names of its variables start with.
    #[arg(skip)]
    variables: &'static str,
}

#[derive(Args)]
pub struct OptionalSettings {
    /// There are no backups
    #[arg(long, conflicts_with = "provider")]
    no_store: bool,
    #[command(flatten)]
    settings: Settings,
}

impl OptionalSettings {
    pub fn given(self) -> Option<Settings> {
        (!self.no_store).then_some(self.settings)
    }
}

/// The same for the store that is copied from.
#[derive(Args)]
pub struct SourceSettings {
    /// As --storage-provider. Its variables start with SOURCE_
    #[arg(long, default_value = "Local", value_name = "NAME")]
    source_storage_provider: Provider,
    /// As --store-container
    #[arg(long, value_name = "NAME")]
    source_store_container: Option<String>,
    /// As --store-prefix
    #[arg(long, default_value = "", value_name = "PATH")]
    source_store_prefix: String,
    /// As --store-endpoint-override
    #[arg(long, value_name = "URL")]
    source_store_endpoint_override: Option<Url>,
    /// As --store-cloud-identity
    #[arg(long)]
    source_store_cloud_identity: bool,
}

impl From<SourceSettings> for Settings {
    fn from(source: SourceSettings) -> Self {
        Self {
            provider: source.source_storage_provider,
            container: source.source_store_container,
            prefix: source.source_store_prefix,
            endpoint: source.source_store_endpoint_override,
            cloud_identity: source.source_store_cloud_identity,
            variables: "SOURCE_",
        }
    }
}

impl Settings {
    /// The name that a variable has for this store, and its value.
    pub fn variable(&self, name: &str) -> (String, Option<OsString>) {
        let name = format!("{}{name}", self.variables);
        let value = std::env::var_os(&name).filter(|value| !value.is_empty());
        (name, value)
    }

    pub fn container(&self) -> anyhow::Result<String> {
        let (variable, value) = self.variable("STORAGE_CONTAINER");
        let named =
            self.container.clone().or_else(|| value?.into_string().ok()).filter(|name| !name.is_empty());
        let name = named.with_context(|| format!("no container is named, by a flag or by {variable}"))?;
        // It becomes part of a host name or a URL.
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        ensure!(is_plain || self.provider == Provider::Local, "{name:?} is not the name of a bucket");
        Ok(name)
    }

    pub fn root(&self) -> anyhow::Result<Path> {
        let parts: Vec<_> = self.prefix.split('/').filter(|part| !["", "."].contains(part)).collect();
        Path::parse(parts.join("/")).with_context(|| format!("{:?} is not a prefix", self.prefix))
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let provider = self.provider;
        let path = format!("{}/{}", self.container().unwrap_or_default(), self.root().unwrap_or_default());
        write!(out, "the {provider} store {}", path.trim_end_matches('/'))
    }
}
