use std::path::PathBuf;

use clap::{Args, value_parser};
use hub_core::conditions::plural;

use crate::data_dir::{Membership, Staging};
use crate::format::Name;
use crate::rebuild::{self, Rebuild, Target};
use crate::scratch::{Labelled, Scratch};
use crate::store::{self, Store};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    store: store::Settings,
    /// The data directory to make. It must not hold etcd's data
    #[arg(short, long, default_value = "default.etcd", value_name = "FOLDER")]
    data_dir: PathBuf,
    #[command(flatten)]
    target: Target,
    /// Start etcd this many revisions further on, so that clients list again and no revision is used twice
    #[arg(long, default_value_t = 0, value_parser = value_parser!(i64).range(0..Name::MAX_REVISION / 2), value_name = "COUNT")]
    bump_revision: i64,
    #[command(flatten)]
    options: rebuild::Options,
    #[command(flatten)]
    membership: Membership,
}

pub async fn run(flags: Flags, scratch: Option<Scratch>) -> anyhow::Result<()> {
    let (store, tool) = (Store::open(flags.store)?, flags.membership.tool()?);
    let staging = Staging::begin(&flags.data_dir)?;
    let scratch = scratch.unwrap_or_else(|| Scratch(staging.folder().to_owned()));
    let rebuild = Rebuild::plan(&store, &flags.options).await?;
    let rebuilt = rebuild
        .run(
            &flags.target,
            |last| last + flags.bump_revision,
            &scratch,
            Labelled::create(&staging.snapshot())?,
        )
        .await?;
    let snapshot = staging.snapshot();
    staging.finish(&snapshot, &tool, &flags.membership).await?;

    let (revision, newest) = (rebuilt.revision + flags.bump_revision, rebuild.newest());
    if rebuilt.revision < newest && revision <= newest {
        tracing::warn!(
            "{store} goes up to revision {newest}: back this etcd up to another prefix, or restore with --bump-revision above {}",
            newest - rebuilt.revision
        );
    }
    super::print(format_args!(
        "Restored {} as of revision {} into {}",
        plural(rebuilt.keys, "key"),
        rebuilt.revision,
        flags.data_dir.display()
    ))
}
