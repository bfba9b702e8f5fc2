//! `make generate`. Never shipped. A test fails when what is checked in differs from what this writes.

mod charts;
mod gitops;
mod grafana;
mod programs;
mod reference;
mod settings;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;

/// A path from the root of the checkout, and the text that belongs there.
type File = (String, String);

fn main() -> anyhow::Result<()> {
    for (path, text) in files()? {
        let path = root().join(path);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn files() -> anyhow::Result<Vec<File>> {
    let (programs, mut files) = (programs::all(), vec![grafana::file(), gitops::argo_cd()?]);
    let catalog = settings::Catalog::read()?;
    files
        .extend(hub_core::api::crds::files()?.into_iter().map(|(path, text)| (format!("crds/{path}"), text)));
    files.extend(charts::files(&catalog, &programs)?);
    files.extend(reference::files(&catalog, &programs));
    Ok(files)
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn read(path: &str) -> anyhow::Result<String> {
    fs::read_to_string(root().join(path)).with_context(|| format!("cannot read {path}"))
}
