use std::convert::identity;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use hub_core::api::etcd::Proof;
use hub_core::etcd::full_lease;
use hub_core::etcd::lease::{DISPROOF_ANNOTATION, PROOF_ANNOTATION};
use hub_core::{Timestamp, conditions};
use serde_json::json;

use super::{Format, print};
use crate::data_dir::{Membership, Staging};
use crate::format::delta;
use crate::owner::OwnerFlags;
use crate::payload::{Full, fetch_delta};
use crate::progress::Progress;
use crate::rebuild::{self, Rebuild, Rebuilt, Target};
use crate::scratch::{Labelled, Scratch};
use crate::server::{self, Programs};
use crate::store::{self, Store, Stored};

const START_DEADLINE: Duration = Duration::from_secs(600);

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    store: store::Settings,
    #[command(flatten)]
    target: Target,
    /// Also check each object that this restore would not need
    #[arg(long)]
    all: bool,
    /// Also start an etcd on the result, in private, and count its keys
    #[arg(long)]
    start_etcd: bool,
    #[command(flatten)]
    programs: Programs,
    #[command(flatten)]
    owner: OwnerFlags,
    #[command(flatten)]
    options: rebuild::Options,
    /// How to print the result
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    output: Format,
}

pub async fn run(flags: Flags, scratch: Scratch) -> anyhow::Result<()> {
    let owner = flags.owner.connect().await?;
    let outcome = verify(flags, scratch).await;
    if let Some(owner) = owner {
        let annotations = match &outcome {
            Ok(proof) => json!({PROOF_ANNOTATION: json!(proof).to_string(), DISPROOF_ANNOTATION: null}),
            Err(error) => json!({DISPROOF_ANNOTATION: conditions::shorten(error.to_string())}),
        };
        owner
            .edit_lease(&full_lease(&owner.key), |_| json!({"metadata": {"annotations": annotations}}))
            .await?;
    }
    outcome.map(drop)
}

async fn verify(flags: Flags, scratch: Scratch) -> anyhow::Result<Proof> {
    let store = Store::open(flags.store)?;
    let rebuild = Rebuild::plan(&store, &flags.options).await?;
    let merge = async |out| {
        let rebuilt = rebuild.run(&flags.target, identity, &scratch, out).await?;
        Full::check(rebuilt.file.try_clone()?).context("the merged database is unsound")?;
        Ok(rebuilt)
    };
    let rebuilt = match flags.start_etcd {
        true => with_etcd(&flags.programs, &scratch, merge).await?,
        false => merge(scratch.writer()?).await?,
    };

    let mut others: Vec<_> = rebuild.all.iter().filter(|_| flags.all).collect();
    others
        .retain(|stored| !rebuilt.deltas.iter().chain([&rebuilt.full]).any(|used| used.file == stored.file));
    let (progress, mut damaged) =
        (Progress::of_bytes("others", others.iter().map(|stored| stored.size).sum()), 0);
    for stored in others {
        if let Err(error) = check(&store, stored, &scratch, &progress).await {
            tracing::error!("{error:#}");
            damaged += 1;
        }
    }
    drop(progress);
    let (revision, keys, deltas) = (rebuilt.revision, rebuilt.keys, rebuilt.deltas.len());
    print(match flags.output {
        Format::Json => format!(
            "{:#}",
            json!({"revision": revision, "keys": keys, "full": rebuilt.full.file, "deltas": deltas, "damaged": damaged})
        ),
        Format::Table => format!(
            "Revision {revision} restores, with {}, from {} and {}",
            conditions::plural(keys, "key"),
            rebuilt.full.file,
            conditions::plural(deltas, "delta")
        ),
    })?;
    ensure!(damaged == 0, "there is damage in {}", conditions::plural(damaged, "other object"));
    let backed_up_at = rebuilt.deltas.last().unwrap_or(&rebuilt.full).name.created.into();
    Ok(Proof { revision, keys: keys.try_into()?, backed_up_at, verified_at: Timestamp::now().into() })
}

async fn with_etcd(
    programs: &Programs,
    scratch: &Scratch,
    merge: impl AsyncFnOnce(Labelled) -> anyhow::Result<Rebuilt>,
) -> anyhow::Result<Rebuilt> {
    let data_dir = tempfile::tempdir_in(&scratch.0).with_context(|| scratch.trouble())?;
    let membership = Membership::alone("default", "http://localhost:2380".to_owned(), programs);
    let (tool, staging) = (membership.tool()?, Staging::begin(data_dir.path())?);
    let snapshot = staging.snapshot();
    let rebuilt = merge(Labelled::create(&snapshot)?).await?;
    staging.finish(&snapshot, &tool, &membership).await?;
    let count = server::privately(programs, data_dir.path(), &[], scratch, async |etcd, _| {
        etcd.count_keys(rebuilt.revision).await
    });
    let keys = tokio::time::timeout(START_DEADLINE, count).await.context("etcd did not start in time")??;
    ensure!(
        usize::try_from(keys) == Ok(rebuilt.keys),
        "etcd serves {keys} keys, and the backups have {}",
        rebuilt.keys
    );
    Ok(rebuilt)
}

async fn check(store: &Store, stored: &Stored, scratch: &Scratch, progress: &Progress) -> anyhow::Result<()> {
    if stored.name.is_full() {
        return Full::fetch(store, stored, scratch, progress).await.map(drop);
    }
    let body = fetch_delta(store, stored, progress).await?;
    delta::read(&stored.name, &body).map(drop).with_context(|| format!("cannot read {stored}"))
}
