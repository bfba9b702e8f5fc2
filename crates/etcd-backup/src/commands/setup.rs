//! What init containers do, in images that have no shell.

use std::fs;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use crate::files::if_present;

const AUTHORITIES: &str = "/etc/ssl/certs/ca-certificates.crt";

#[derive(Args)]
pub struct Install {
    /// Where to put them
    folder: PathBuf,
}

#[derive(Args)]
pub struct HandOver {
    /// The id of the user and of the group
    #[arg(long, value_name = "ID")]
    user: u32,
    /// With all that is in them
    #[arg(required = true, value_name = "FOLDER")]
    folders: Vec<PathBuf>,
}

pub fn install(Install { folder }: &Install) -> anyhow::Result<()> {
    let copy = || {
        // An earlier copy may still be running, and so cannot be written to.
        let unfinished = folder.join("hub-etcd-backup.part");
        fs::copy(std::env::current_exe()?, &unfinished)?;
        fs::rename(unfinished, folder.join("hub-etcd-backup"))?;
        if_present(fs::copy(AUTHORITIES, folder.join("ca-certificates.crt")))
    };
    copy().map(drop).with_context(|| format!("cannot install into {}", folder.display()))
}

pub fn hand_over(HandOver { user, folders }: &HandOver) -> anyhow::Result<()> {
    folders.iter().try_for_each(|folder| {
        give(folder, *user).with_context(|| format!("cannot hand {} over", folder.display()))
    })
}

/// Follows no link. Another pod may be deleting old backups meanwhile.
fn give(path: &Path, user: u32) -> std::io::Result<()> {
    let give_all = || {
        let found = fs::symlink_metadata(path)?;
        if found.uid() != user {
            lchown(path, Some(user), Some(user))?;
        }
        match found.is_dir() {
            true => fs::read_dir(path)?.try_for_each(|entry| give(&entry?.path(), user)),
            false => Ok(()),
        }
    };
    if_present(give_all()).map(drop)
}
