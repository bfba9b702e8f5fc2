//! A member's data directory. What is in its way is moved aside, and deleted only a week later.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail, ensure};

use crate::bolt::Database;
use crate::data_dir::{DATABASE, MEMBER};
use crate::files::{self, create_private_folder, if_present, sync_all};
use crate::mvcc::{History, peek_revision};

/// In the data directory: the restore or recovery that it stems from.
const INCARNATION: &str = "incarnation";
/// Beside it: the namespace that the volume belongs to.
const SAFE_GUARD: &str = "safe_guard";
const KEPT_ASIDE: Duration = Duration::from_secs(7 * 86_400);

#[derive(Debug, PartialEq)]
pub enum Data {
    Missing,
    Damaged(String),
    /// With its database's revision, which the log may be ahead of. None if there is only the log.
    Sound(Option<i64>),
}

pub struct Volume {
    pub data_dir: PathBuf,
}

impl Volume {
    /// Fails on a volume of another namespace's, and touches nothing then.
    pub fn claim(data_dir: &Path, namespace: &str) -> anyhow::Result<Self> {
        let guard = data_dir.with_file_name(SAFE_GUARD);
        let unusable = || format!("cannot use {}", guard.display());
        match if_present(fs::read_to_string(&guard)).with_context(unusable)? {
            Some(owner) => ensure!(
                owner == namespace,
                "the volume belongs to the namespace {owner:?}, not to {namespace}"
            ),
            None => files::replace(&guard, namespace.as_bytes()).with_context(unusable)?,
        }
        let volume = Self { data_dir: data_dir.to_owned() };
        // A crash came between the two renames.
        if volume.next().join(INCARNATION).try_exists()? && !data_dir.try_exists()? {
            fs::rename(volume.next(), data_dir)?;
        }
        Ok(volume)
    }

    /// An error means that nothing is known, and is no reason to replace anything.
    pub fn inspect(&self) -> anyhow::Result<Data> {
        let member = self.data_dir.join(MEMBER);
        if !member.try_exists()? {
            return Ok(Data::Missing);
        }
        let database =
            if_present(File::open(self.data_dir.join(DATABASE))).context("cannot open the database")?;
        match database.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => bail!("another process has the database open"),
            locked => locked.transpose().context("cannot lock the database")?,
        };
        let logs =
            if_present(fs::read_dir(member.join("wal")).and_then(Iterator::collect::<io::Result<Vec<_>>>))?;
        if !logs.iter().flatten().any(|log| log.path().extension().is_some_and(|kind| kind == "wal")) {
            return Ok(Data::Damaged("there is no write-ahead log".to_owned()));
        }
        match database.map(|file| History::of(&Database::open(file)?)).transpose() {
            Ok(history) => Ok(Data::Sound(history.map(|history| history.newest))),
            Err(error) if error.is::<io::Error>() => Err(error.context("cannot read the database")),
            Err(error) => Ok(Data::Damaged(format!("the database is damaged: {error}"))),
        }
    }

    pub fn incarnation(&self) -> anyhow::Result<i64> {
        let text = if_present(fs::read_to_string(self.data_dir.join(INCARNATION)))?;
        Ok(text
            .map(|text| text.parse())
            .transpose()
            .context("the data directory's incarnation is malformed")?
            .unwrap_or(0))
    }

    /// An empty folder, to be filled and then given to [`Self::switch`].
    pub fn begin_next(&self) -> anyhow::Result<PathBuf> {
        if_present(fs::remove_dir_all(self.next()))?;
        create_private_folder(&self.next())
            .with_context(|| format!("cannot create {}", self.next().display()))?;
        Ok(self.next())
    }

    /// Makes that folder the data directory.
    pub fn switch(&self, incarnation: i64) -> anyhow::Result<()> {
        let switch = || {
            files::replace(&self.next().join(INCARNATION), incarnation.to_string().as_bytes())?;
            sync_all(&self.next())?;
            // What a start that failed has left must not take the place of real data.
            if !self.data_dir.join(MEMBER).try_exists()?
                || revision_on_disk(&self.data_dir) == Some(1)
                    && !self.data_dir.join(MEMBER).join("wal").try_exists()?
            {
                if_present(fs::remove_dir_all(&self.data_dir))?;
            } else {
                if_present(fs::remove_dir_all(self.aside()))?;
                File::open(&self.data_dir)?.set_modified(SystemTime::now())?;
                fs::rename(&self.data_dir, self.aside())?;
                tracing::warn!(folder = %self.aside().display(), "the former data is kept for a week");
            }
            fs::rename(self.next(), &self.data_dir)?;
            self.data_dir.parent().map(|volume| File::open(volume)?.sync_all()).transpose()
        };
        switch().map(drop).with_context(|| format!("cannot replace {}", self.data_dir.display()))
    }

    pub fn expire_aside(&self) -> io::Result<()> {
        let moved = if_present(fs::metadata(self.aside()).and_then(|folder| folder.modified()))?;
        match moved.and_then(|time| time.elapsed().ok()) {
            Some(age) if age > KEPT_ASIDE => fs::remove_dir_all(self.aside()),
            _ => Ok(()),
        }
    }

    fn next(&self) -> PathBuf {
        self.data_dir.with_added_extension("next")
    }

    fn aside(&self) -> PathBuf {
        self.data_dir.with_added_extension("old")
    }
}

/// Quick, and also for a database that an idle etcd has open.
pub fn revision_on_disk(data_dir: &Path) -> Option<i64> {
    peek_revision(&Database::open(File::open(data_dir.join(DATABASE)).ok()?).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_junk() -> (tempfile::TempDir, Volume) {
        let folder = tempfile::tempdir().unwrap();
        let volume = Volume::claim(&folder.path().join("new.etcd"), "ours").unwrap();
        for file in [DATABASE, "member/wal/0.wal"].map(|file| volume.data_dir.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "junk").unwrap();
        }
        (folder, volume)
    }

    #[test]
    fn another_namespaces_volume_is_refused() {
        let (_folder, volume) = with_junk();
        assert!(Volume::claim(&volume.data_dir, "ours").is_ok());
        assert!(
            Volume::claim(&volume.data_dir, "theirs")
                .is_err_and(|error| error.to_string().contains("\"ours\""))
        );
    }

    #[test]
    fn a_held_lock_is_not_damage() {
        let (_folder, volume) = with_junk();
        assert!(matches!(volume.inspect(), Ok(Data::Damaged(_))));
        let held = File::open(volume.data_dir.join(DATABASE)).unwrap();
        held.lock().unwrap();
        assert!(volume.inspect().is_err_and(|error| error.to_string().contains("another process")));
    }

    #[test]
    fn former_data_is_kept_for_a_week_and_an_empty_directory_does_not_push_it_out() {
        let (_folder, volume) = with_junk();
        for incarnation in [1, 2] {
            volume.begin_next().unwrap();
            volume.switch(incarnation).unwrap();
            assert_eq!(
                (volume.inspect().unwrap(), volume.incarnation().unwrap()),
                (Data::Missing, incarnation)
            );
        }
        volume.expire_aside().unwrap();
        assert_eq!(fs::read(volume.aside().join(DATABASE)).unwrap(), b"junk");
        File::open(volume.aside()).unwrap().set_modified(SystemTime::now() - 2 * KEPT_ASIDE).unwrap();
        volume.expire_aside().unwrap();
        assert!(!volume.aside().exists());
    }

    #[test]
    fn a_switch_that_was_cut_short_is_finished_but_an_unfinished_restore_is_not_used() {
        let (_folder, volume) = with_junk();
        fs::rename(&volume.data_dir, volume.next()).unwrap();
        assert_eq!(Volume::claim(&volume.data_dir, "ours").unwrap().inspect().unwrap(), Data::Missing);
        fs::write(volume.next().join(INCARNATION), "7").unwrap();
        assert_eq!(Volume::claim(&volume.data_dir, "ours").unwrap().incarnation().unwrap(), 7);
    }
}
