//! Finds the programs and charts that the testbed runs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, ensure};

/// For Go programs that share a few cores with many others: fewer collections, and no threads that spin.
pub(crate) const THRIFTY_GO: [(&str, &str); 3] =
    [("GOGC", "400"), ("GOMEMLIMIT", "1GiB"), ("GOMAXPROCS", "1")];

/// The root of the checkout.
pub fn repository() -> &'static Path {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest.ancestors().nth(2).unwrap_or(manifest)
}

/// etcd, kubectl or another program that `make tools` installs. KUBEBUILDER_ASSETS is looked in first.
pub fn tool(name: &str) -> anyhow::Result<PathBuf> {
    let folders = std::env::var_os("KUBEBUILDER_ASSETS")
        .map(PathBuf::from)
        .into_iter()
        .chain([repository().join(".tools/bin")]);
    let found = folders.map(|folder| folder.join(name)).find(|path| path.is_file());
    found.with_context(|| {
        format!("{name} is neither in KUBEBUILDER_ASSETS nor in .tools/bin: run `make tools`")
    })
}

/// What `make dist` has made, if FLEETHUB_DIST names its folder. It takes the place of the checkout's own.
fn distribution() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("FLEETHUB_DIST")?).ok()
}

/// The path of the chart `fleethub` or `agent`.
pub fn chart(name: &str) -> String {
    let packaged = |folder: PathBuf| folder.join(format!("{name}-{}.tgz", hub_core::VERSION));
    distribution().map_or_else(|| repository().join("charts").join(name), packaged).display().to_string()
}

/// One of fleethub's own binaries, in the profile of the running program.
///
/// Cargo does not build other packages' binaries for a test, so the first call does. That also keeps a test
/// from ever running stale ones.
pub fn binary(name: &str) -> anyhow::Result<PathBuf> {
    if let Some(folder) = distribution() {
        return Ok(folder.join("bin").join(name));
    }
    static FOLDER: OnceLock<Result<PathBuf, String>> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| build().map_err(|error| format!("{error:#}")));
    Ok(folder.clone().map_err(anyhow::Error::msg)?.join(name))
}

fn build() -> anyhow::Result<PathBuf> {
    let mut folder = std::env::current_exe()?;
    folder.pop();
    if folder.ends_with("deps") {
        folder.pop();
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository()).args(["build", "--quiet", "--workspace", "--bins"]);
    cargo.args(folder.ends_with("release").then_some("--release"));
    // Build scripts watch these, and would run again because cargo has set them for this program.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|set| name.starts_with(set))
        }) {
            cargo.env_remove(name);
        }
    }
    ensure!(cargo.status().context("cannot run cargo")?.success(), "the binaries do not build");
    Ok(folder)
}
