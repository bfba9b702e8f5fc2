//! Starting a cluster alone, under a charter.

use std::fs::File;
use std::time::Duration;

use anyhow::{Context, bail};
use hub_core::api::etcd::RestorePoint;
use hub_core::etcd::Origin;
use tokio::task::block_in_place;

use super::Supervisor;
use super::seat::{Entry, Seat};
use super::volume::Volume;
use crate::data_dir::{DATABASE, Membership, Staging};
use crate::merge::Merge;
use crate::metrics::timed;
use crate::payload::{Full, Labelled, seal_file};
use crate::rebuild::{Options, Rebuild, Target};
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
        let source = choose(origin, own, self.newest_backup().await?)?;
        tracing::info!(?source, "founding a cluster");
        let next = volume.begin_next()?;
        if source != Source::Nothing {
            let membership = Membership::alone(&seat.name, seat.peer_urls.join(","), &self.flags.programs);
            let (tool, staging) = (membership.tool()?, Staging::begin(&next)?);
            let out = Labelled::create(&staging.snapshot())?;
            match self.store.as_ref().filter(|_| source == Source::Backups) {
                Some(store) => timed(&self.restorations, &[], self.restore(store, origin, out)).await?,
                None => block_in_place(|| self.salvage(volume, out))?,
            }
            staging.finish(&tool, &membership).await?;
        }
        volume.switch(self.flags.incarnation)?;
        Ok(if source == Source::Nothing { Entry::Alone } else { Entry::Resuming })
    }

    async fn restore(&self, store: &Store, origin: &Origin, out: Labelled) -> anyhow::Result<()> {
        let rebuild = Rebuild::plan(store, &Options::default()).await?;
        let (target, is_declared) = match origin {
            Origin::Backups(RestorePoint { to_revision, to_time }) => {
                let to_time =
                    to_time.as_ref().map(|time| time.time().context("toTime is not a time")).transpose()?;
                (Target { to_revision: *to_revision, to_time }, true)
            }
            _ => (Target::default(), false),
        };
        // Or the new backups would sort before those of the history that is given up.
        let bump = |last: i64| if is_declared { last.max(rebuild.newest()) + REVISION_MARGIN } else { last };
        let rebuilt = rebuild.run(&target, bump, &self.scratch, out).await?;
        tracing::info!(revision = rebuilt.revision, keys = rebuilt.keys, "restored");
        Ok(())
    }

    /// The member's own database, without the members that it knew.
    fn salvage(&self, volume: &Volume, mut out: Labelled) -> anyhow::Result<()> {
        let Full { database, history } = Full::check(File::open(volume.data_dir.join(DATABASE))?)?;
        let merge = Merge::new(self.scratch.file()?, Duration::from_secs(3600));
        let keys = merge.write(&database, history.newest, history.newest, &mut out)?;
        seal_file(out.into_file()?)?;
        tracing::info!(revision = history.newest, keys, "salvaged");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newer_data_wins_and_only_a_new_cluster_starts_empty() {
        let declared = Origin::Backups(RestorePoint::default());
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
