//! Starting a cluster alone, under a charter.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, bail, ensure};
use hub_core::api::etcd::{Restore, RestorePoint};
use hub_core::etcd::Origin;
use hub_core::hash;
use tokio::task::block_in_place;

use super::Supervisor;
use super::seat::{Entry, Seat};
use super::volume::Volume;
use crate::data_dir::{DATABASE, Membership, Staging};
use crate::merge::Merge;
use crate::metrics::timed;
use crate::notes::lock_backups;
use crate::payload::{Full, seal_file};
use crate::rebuild::{Options, Rebuild, Target};
use crate::scratch::Labelled;
use crate::store::Store;

/// Far above any revision that a client may have seen, so that all list afresh.
const REVISION_MARGIN: i64 = 1_000_000_000;

#[derive(Debug, PartialEq)]
enum Source {
    Own,
    Backups,
    Nothing,
}

/// `own` and `stored` are the revisions of the member's sound data and of the newest backup.
fn choose(origin: &Origin, own: Option<i64>, stored: Option<i64>) -> anyhow::Result<Source> {
    Ok(match (origin, own, stored) {
        (Origin::Any | Origin::Salvage, Some(_), _) if own >= stored => Source::Own,
        (_, _, Some(_)) => Source::Backups,
        (Origin::Any, ..) => Source::Nothing,
        (Origin::Salvage, ..) => {
            bail!("this member has no data, and there are no backups: recover from another member")
        }
        (Origin::Backups(_), ..) => bail!("there are no backups to restore"),
    })
}

impl Supervisor {
    pub(super) async fn newest_backup(&self) -> anyhow::Result<Option<i64>> {
        let Some(store) = &self.store else { return Ok(None) };
        Ok(store.backups().await?.last().map(|stored| stored.name.last))
    }

    /// The present data stays where it is until its successor is whole.
    pub(super) async fn found(
        &self,
        seat: &Seat,
        volume: &Volume,
        origin: &Origin,
        own: Option<i64>,
    ) -> anyhow::Result<Entry> {
        let _held = lock_backups(&self.scratch)?;
        let stored = self.newest_backup().await?;
        let source = choose(origin, own, stored)?;
        tracing::info!(?source, "founding a cluster");
        let next = volume.begin_next()?;
        if source != Source::Nothing {
            // After an order, clients may have seen revisions that are lost, and the store may hold them.
            let bump = |last: i64| {
                if *origin == Origin::Any {
                    last
                } else {
                    last.max(own.max(stored).unwrap_or(0)) + REVISION_MARGIN
                }
            };
            let membership = Membership::alone(&seat.name, seat.peer_urls.join(","), &self.flags.programs);
            // Not on the volume, which also has to hold the present data and the new.
            let (tool, spool) = (membership.tool()?, Staging::begin(&self.scratch.0.join("founding"))?);
            let out = Labelled::create(&spool.snapshot())?;
            match self.store.as_ref().filter(|_| source == Source::Backups) {
                Some(store) => timed(&self.restorations, &[], self.restore(store, origin, bump, out)).await?,
                None => block_in_place(|| self.salvage(volume, bump, out))?,
            }
            Staging::begin(&next)?.finish(&spool.snapshot(), &tool, &membership).await?;
        }
        volume.switch(self.flags.incarnation)?;
        Ok(if source == Source::Nothing { Entry::Alone } else { Entry::Resuming })
    }

    async fn restore(
        &self,
        store: &Store,
        origin: &Origin,
        bump: impl Fn(i64) -> i64,
        out: Labelled,
    ) -> anyhow::Result<()> {
        let declared = if let Origin::Backups(declared) = origin { Some(declared) } else { None };
        let RestorePoint { to_revision, to_time, exclude } =
            declared.map(|declared| declared.point.clone()).unwrap_or_default();
        let to_time = to_time.map(|time| time.time().context("toTime is not a time")).transpose()?;
        let receipt = match declared {
            Some(declared) => Some(self.unused_receipt(store, declared).await?),
            None => None,
        };
        let rebuild =
            Rebuild::plan(store, &Options { exclude: exclude.unwrap_or_default(), ..Options::default() })
                .await?;
        let rebuilt = rebuild.run(&Target { to_revision, to_time }, bump, &self.scratch, out).await?;
        if let Some(key) = receipt {
            let mut content = self.scratch.file()?;
            write!(content, "{}", self.flags.incarnation)?;
            store.write(&key, content).await?;
        }
        tracing::info!(revision = rebuilt.revision, keys = rebuilt.keys, "restored");
        Ok(())
    }

    /// The key under which the store remembers this restore. After a disaster, a manifest that still declares it
    /// must not undo all that came after.
    async fn unused_receipt(&self, store: &Store, declared: &Restore) -> anyhow::Result<String> {
        let RestorePoint { to_revision, to_time, .. } = &declared.point;
        let key = format!("restores/{}", &hash::of_json(&(&declared.name, to_revision, to_time))[..32]);
        ensure!(
            store
                .read_note(&key)
                .await?
                .is_none_or(|earlier| earlier == self.flags.incarnation.to_string().as_bytes()),
            "the restore {} has been carried out on these backups before: take it out of the spec for their newest state, or rename it",
            declared.name
        );
        Ok(key)
    }

    /// The member's own database, without the members that it knew.
    fn salvage(&self, volume: &Volume, bump: impl Fn(i64) -> i64, mut out: Labelled) -> anyhow::Result<()> {
        let Full { database, history } = Full::check(File::open(volume.data_dir.join(DATABASE))?)?;
        let merge = Merge::new(self.scratch.file()?, Options::default().lease_ttl);
        let keys = merge.write(&database, history.newest, bump(history.newest), &mut out)?;
        seal_file(out.into_file()?).with_context(|| self.scratch.trouble())?;
        tracing::info!(revision = history.newest, keys, "salvaged");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newer_data_wins_and_only_a_new_cluster_starts_empty() {
        let declared = Origin::Backups(Restore { name: String::new(), point: RestorePoint::default() });
        for (origin, own, stored, expected) in [
            (&Origin::Salvage, Some(9), Some(9), Some(Source::Own)),
            (&Origin::Salvage, Some(9), None, Some(Source::Own)),
            (&Origin::Salvage, Some(8), Some(9), Some(Source::Backups)),
            (&Origin::Salvage, None, None, None),
            (&Origin::Any, None, Some(9), Some(Source::Backups)),
            (&Origin::Any, None, None, Some(Source::Nothing)),
            (&declared, Some(10), Some(9), Some(Source::Backups)),
            (&declared, Some(10), None, None),
        ] {
            assert_eq!(choose(origin, own, stored).ok(), expected, "{origin:?} {own:?} {stored:?}");
        }
    }
}
