//! A member's data directory. What is in its way is moved aside, and deleted only a week later.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use hub_core::Timestamp;

use crate::bolt::Database;
use crate::data_dir::{DATABASE, MEMBER};
use crate::files::{self, create_private_folder, if_present, sync_all};
use crate::mvcc::{History, KEY_BUCKET, peek_revision};

/// In the data directory: the restore or recovery that it stems from.
const INCARNATION: &str = "incarnation";
/// Beside it: the namespace that the volume belongs to.
const SAFE_GUARD: &str = "safe_guard";
/// With a time in Unix seconds, it follows the name of a former data directory.
const ASIDE: &str = "old-";
const KEPT_ASIDE_SECONDS: i64 = 7 * 86_400;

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
            if self.has_anything_to_keep()? {
                let time =
                    self.aside()?.last().map_or(0, |(last, _)| last + 1).max(Timestamp::now().as_second());
                let aside = self.data_dir.with_added_extension(format!("{ASIDE}{time}"));
                fs::rename(&self.data_dir, &aside)?;
                tracing::warn!(folder = %aside.display(), "the former data is kept for a week");
            } else {
                if_present(fs::remove_dir_all(&self.data_dir))?;
            }
            fs::rename(self.next(), &self.data_dir)?;
            self.data_dir.parent().map(|volume| File::open(volume)?.sync_all()).transpose()
        };
        switch().map(drop).with_context(|| format!("cannot replace {}", self.data_dir.display()))
    }

    /// A start that has failed leaves no log, and a database without keys.
    fn has_anything_to_keep(&self) -> io::Result<bool> {
        let database = if_present(File::open(self.data_dir.join(DATABASE)))?.map(Database::open);
        let is_blank = |database: Database<File>| {
            database.bucket(KEY_BUCKET).map_or(true, |keys| matches!(database.last_key(keys), Ok(None)))
        };
        Ok(self.data_dir.join(MEMBER).join("wal").try_exists()?
            || database.is_some_and(|opened| !opened.is_ok_and(is_blank)))
    }

    /// Deletes what was set aside over a week ago. If the disk is full, the oldest goes in any case.
    pub fn tidy(&self, is_full: bool) {
        let tidy = || {
            for (position, (time, folder)) in self.aside()?.into_iter().enumerate() {
                if Timestamp::now().as_second() - time > KEPT_ASIDE_SECONDS || (is_full && position == 0) {
                    fs::remove_dir_all(&folder)?;
                    tracing::warn!(folder = %folder.display(), "deleted former data");
                }
            }
            io::Result::Ok(())
        };
        tidy().unwrap_or_else(|error| tracing::warn!("former data is not deleted: {error}"));
    }

    fn next(&self) -> PathBuf {
        self.data_dir.with_added_extension("next")
    }

    /// Each folder with the time that it was moved at, oldest first.
    fn aside(&self) -> io::Result<Vec<(i64, PathBuf)>> {
        let mut found = Vec::new();
        for entry in self.data_dir.parent().map(fs::read_dir).transpose()?.into_iter().flatten() {
            let path = entry?.path();
            let time = path.extension().and_then(|last| last.to_str()?.strip_prefix(ASIDE)?.parse().ok());
            found.extend(time.filter(|_| path.with_extension("") == self.data_dir).map(|time| (time, path)));
        }
        found.sort();
        Ok(found)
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
    fn former_data_is_kept_for_a_week_unless_the_disk_is_full_and_what_a_failed_start_left_is_not() {
        let (_folder, volume) = with_junk();
        fs::create_dir(volume.data_dir.with_added_extension("old-5")).unwrap();
        for incarnation in [1, 2] {
            volume.begin_next().unwrap();
            volume.switch(incarnation).unwrap();
            assert_eq!(
                (volume.inspect().unwrap(), volume.incarnation().unwrap()),
                (Data::Missing, incarnation)
            );
            fs::create_dir_all(volume.data_dir.join("member/snap")).unwrap();
            let mut stub =
                crate::bolt::Builder::new(File::create(volume.data_dir.join(DATABASE)).unwrap()).unwrap();
            stub.end_bucket(b"members", 0).unwrap();
            stub.finish().unwrap();
        }
        volume.tidy(false);
        let [(_, kept)] = volume.aside().unwrap().try_into().unwrap();
        assert_eq!(fs::read(kept.join(DATABASE)).unwrap(), b"junk");
        volume.tidy(true);
        assert_eq!(volume.aside().unwrap(), []);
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
