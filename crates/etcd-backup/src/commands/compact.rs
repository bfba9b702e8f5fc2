use std::convert::identity;

use anyhow::Context;
use clap::Args;
use hub_core::Timestamp;
use hub_core::etcd::full_lease;

use crate::format::Name;
use crate::owner::{OwnerFlags, advance_full};
use crate::payload::{self, Full};
use crate::rebuild::{self, Rebuild, Target};
use crate::scratch::Scratch;
use crate::store::{self, Store};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    store: store::Settings,
    #[command(flatten)]
    options: rebuild::Options,
    #[command(flatten)]
    owner: OwnerFlags,
}

/// Prints the name of the full that is now the newest.
pub async fn run(flags: Flags, scratch: Scratch) -> anyhow::Result<()> {
    let (store, owner) = (Store::open(flags.store)?, flags.owner.connect().await?);
    let rebuilt = Rebuild::plan(&store, &flags.options)
        .await?
        .run(&Target::default(), identity, &scratch, scratch.writer()?)
        .await?;
    let full = match rebuilt.deltas.last() {
        None => {
            tracing::info!("there is no delta to fold in");
            rebuilt.full
        }
        Some(last) => {
            // Once it is stored, its deltas may be deleted.
            Full::check(rebuilt.file.try_clone()?)
                .context("the merged database is unsound, and is not stored")?;
            let name = Name {
                last: rebuilt.revision,
                created: Timestamp::now(),
                codec: last.name.codec,
                ..rebuilt.full.name
            };
            payload::upload(&store, name, rebuilt.file, &scratch).await?
        }
    };
    if let Some(owner) = owner {
        owner
            .edit_lease(&full_lease(&owner.key), |seen| {
                advance_full(seen, rebuilt.revision, full.name.created)
            })
            .await?;
    }
    super::print(full.file)
}
