//! Makes a data directory from a database. Nothing of it shows until all is on disk.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, ensure};
use clap::Args;
use tokio::process::Command;

use crate::files::{create_private_folder, sync_all};
use crate::server::Programs;

/// All that etcd keeps in a data directory is in this folder.
pub const MEMBER: &str = "member";
pub const DATABASE: &str = "member/snap/db";

#[derive(Args)]
pub struct Membership {
    /// The member's name
    #[arg(long, default_value = "default")]
    name: String,
    /// Where its peers reach it
    #[arg(long, default_value = "http://localhost:2380", value_name = "URLS")]
    initial_advertise_peer_urls: String,
    /// All members, as NAME=URL. Without it, this one alone
    #[arg(long, value_name = "MEMBERS")]
    initial_cluster: Option<String>,
    /// The same on each member. Without it: a new one for a lone member, so that no old peer takes it for its cluster,
    /// and otherwise etcd-cluster
    #[arg(long, value_name = "TOKEN")]
    initial_cluster_token: Option<String>,
    #[command(flatten)]
    programs: Programs,
}

impl Membership {
    pub fn alone(name: &str, peer_urls: String, programs: &Programs) -> Self {
        Self {
            name: name.to_owned(),
            initial_advertise_peer_urls: peer_urls,
            initial_cluster: None,
            initial_cluster_token: None,
            programs: programs.clone(),
        }
    }

    /// etcd's own program for starting a log on a database. Before 3.5 there is only etcdctl.
    pub fn tool(&self) -> anyhow::Result<PathBuf> {
        let found = self.programs.find(&["etcdutl", "etcdctl"]);
        found.context("neither etcdutl nor etcdctl is found: put one on PATH, or give --etcd-bin-dir")
    }

    fn arguments(&self) -> [String; 4] {
        let Self { name, initial_advertise_peer_urls: urls, .. } = self;
        let alone = urls.split(',').map(|url| format!("{name}={url}")).collect::<Vec<_>>().join(",");
        let cluster = self.initial_cluster.as_ref().unwrap_or(&alone);
        let usual_token = if *cluster == alone {
            format!("restored-{:016x}", fastrand::u64(..))
        } else {
            "etcd-cluster".to_owned()
        };
        [
            format!("--name={name}"),
            format!("--initial-advertise-peer-urls={urls}"),
            format!("--initial-cluster={cluster}"),
            format!(
                "--initial-cluster-token={}",
                self.initial_cluster_token.as_ref().unwrap_or(&usual_token)
            ),
        ]
    }
}

/// A folder on the data directory's disk. Dropping it removes it.
pub struct Staging {
    data_dir: PathBuf,
    folder: PathBuf,
    _lock: File,
}

impl Staging {
    pub fn begin(data_dir: &Path) -> anyhow::Result<Self> {
        let data_dir: PathBuf = std::path::absolute(data_dir)?.components().collect();
        let shown = data_dir.display();
        let is_taken = data_dir.join(MEMBER).try_exists().with_context(|| format!("cannot use {shown}"))?;
        ensure!(!is_taken, "{shown} already holds etcd's data; move that away first");
        // One that exists may be a mount point, with another disk beside it.
        let folder = if data_dir.exists() {
            data_dir.join(".restore.part")
        } else {
            data_dir.with_added_extension("restore.part")
        };
        let prepare = || {
            create_private_folder(&folder)?;
            let lock = File::open(&folder)?;
            lock.try_lock().context("another restore is using it")?;
            for leftover in fs::read_dir(&folder)? {
                let path = leftover?.path();
                if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }?;
            }
            anyhow::Ok(lock)
        };
        Ok(Self {
            _lock: prepare().with_context(|| format!("cannot prepare {}", folder.display()))?,
            data_dir,
            folder,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A place for the database, with its hash.
    pub fn snapshot(&self) -> PathBuf {
        self.folder.join("snapshot.db")
    }

    pub async fn finish(self, snapshot: &Path, tool: &Path, membership: &Membership) -> anyhow::Result<()> {
        tracing::info!(tool = %tool.display(), "making the data directory");
        let (made, mut command) = (self.folder.join("data"), Command::new(tool));
        // It refuses a flag that one of its variables repeats.
        command.env_clear().env("ETCDCTL_API", "3").stdin(Stdio::null()).kill_on_drop(true);
        command
            .args(["snapshot", "restore"])
            .arg(snapshot)
            .arg("--data-dir")
            .arg(&made)
            .args(membership.arguments());
        let output = command.output().await.with_context(|| format!("cannot run {}", tool.display()))?;
        let said = String::from_utf8_lossy(&output.stderr);
        let cause = said.lines().rfind(|line| line.starts_with("Error")).unwrap_or(&said);
        ensure!(output.status.success(), "{} failed ({}): {cause}", tool.display(), output.status);

        let install = || {
            sync_all(&made)?;
            create_private_folder(&self.data_dir)?;
            fs::rename(made.join(MEMBER), self.data_dir.join(MEMBER))?;
            self.data_dir.ancestors().take(2).try_for_each(|folder| File::open(folder)?.sync_all())
        };
        install().with_context(|| format!("cannot move the restored data into {}", self.data_dir.display()))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // The next attempt clears what is left.
        let _ = fs::remove_dir_all(&self.folder);
    }
}
