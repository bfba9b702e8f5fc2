//! A store's Secret, as it is mounted: a folder with a file for each key.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::Value;

use super::settings::{Provider, Settings};

/// The key under which a Google service account's file is kept whole.
pub const SERVICE_ACCOUNT: &str = "serviceaccount.json";

/// Empty for a store that needs none, or that goes by the cloud's identity.
#[derive(Default, PartialEq)]
pub struct Credentials {
    /// The folder or file that they were read from.
    pub origin: PathBuf,
    values: BTreeMap<String, String>,
}

impl Credentials {
    pub fn read(settings: &Settings) -> anyhow::Result<Self> {
        let Some(name) = settings.provider.credentials_variable() else { return Ok(Self::default()) };
        let (variable, path) = settings.variable(name);
        let Some(origin) = settings.variable(&format!("{name}_JSON")).1.or(path).map(PathBuf::from) else {
            ensure!(
                settings.cloud_identity,
                "there are no credentials: set {variable}, or ask for the cloud's identity"
            );
            return Ok(Self::default());
        };
        let values = match settings.provider {
            Provider::Gcs => of_google(&origin),
            _ if origin.is_dir() => of_folder(&origin),
            _ => of_json(&origin),
        };
        Ok(Self {
            values: values.with_context(|| format!("cannot read the credentials in {}", origin.display()))?,
            origin,
        })
    }

    pub fn are_given(&self) -> bool {
        !self.origin.as_os_str().is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values
            .get(key)
            .map(|value| value.trim_end_matches(['\r', '\n']))
            .filter(|value| !value.is_empty())
    }

    pub fn require(&self, key: &str) -> anyhow::Result<&str> {
        self.get(key).with_context(|| format!("the credentials in {} lack {key}", self.origin.display()))
    }

    pub fn flag(&self, key: &str) -> anyhow::Result<bool> {
        match self.get(key).map(str::to_lowercase).as_deref() {
            None | Some("false" | "f" | "0") => Ok(false),
            Some("true" | "t" | "1") => Ok(true),
            _ => bail!("{key} in {} is neither true nor false", self.origin.display()),
        }
    }
}

fn of_folder(folder: &Path) -> anyhow::Result<BTreeMap<String, String>> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<anyhow::Result<Vec<_>>>()?;
    files.retain(|path| path.is_file());
    files.sort();
    if let Some(whole) =
        files.iter().find(|path| path.extension().is_some_and(|extension| extension == "json"))
    {
        return of_json(whole);
    }
    let entry = |path: &PathBuf| {
        let key = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let value = fs::read_to_string(path).with_context(|| key.clone())?;
        Ok((key, value))
    };
    files.iter().map(entry).collect()
}

fn of_json(file: &Path) -> anyhow::Result<BTreeMap<String, String>> {
    // The parser's own message could quote a key.
    let fields: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(file)?).ok().context("they are not a JSON object")?;
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Ok(fields
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key, text(value)))
        .collect())
}

fn of_google(file: &Path) -> anyhow::Result<BTreeMap<String, String>> {
    let mut values = of_json(file)?;
    values.insert(SERVICE_ACCOUNT.to_owned(), fs::read_to_string(file)?);
    let endpoint = file.with_file_name("storageAPIEndpoint");
    if endpoint.try_exists()? {
        values.insert("storageAPIEndpoint".to_owned(), fs::read_to_string(endpoint)?);
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(files: &[(&str, &str)]) -> anyhow::Result<Credentials> {
        let folder = tempfile::tempdir()?;
        fs::create_dir(folder.path().join("..data"))?;
        files.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
        Ok(Credentials { values: of_folder(folder.path())?, origin: "secret".into() })
    }

    #[test]
    fn a_value_loses_its_line_end_and_a_missing_one_is_named() {
        let found =
            read(&[("region", "eu\r\n"), ("accessKeyID", "\n"), ("s3ForcePathStyle", "yes")]).unwrap();
        assert_eq!(found.get("region"), Some("eu"));
        assert_eq!(
            found.require("accessKeyID").unwrap_err().to_string(),
            "the credentials in secret lack accessKeyID"
        );
        assert!(found.flag("s3ForcePathStyle").is_err());
    }

    #[test]
    fn a_json_key_wins_and_is_never_quoted() {
        let found = read(&[
            ("region", "eu"),
            ("all.json", r#"{"region": "us", "s3ForcePathStyle": true, "endpoint": null}"#),
        ])
        .unwrap();
        assert_eq!(
            (found.get("region"), found.get("endpoint"), found.flag("s3ForcePathStyle").unwrap()),
            (Some("us"), None, true)
        );
        assert!(!format!("{:#}", read(&[("all.json", r#""hunter2""#)]).err().unwrap()).contains("hunter2"));
    }
}
