//! Between an object in a store and a checked body.

use std::fs::File;
use std::io::{self, BufRead, Seek, Write};

use anyhow::ensure;
use tokio::task::spawn_blocking;

use crate::bolt::Database;
use crate::files::buffered;
use crate::format::{Codec, Name, Seal, Unseal};
use crate::mvcc::History;
use crate::progress::Progress;
use crate::scratch::Scratch;
use crate::store::{CURRENT_LAYOUT, Store, Stored};

pub fn unpack<W: Write>(codec: Codec, object: impl BufRead, body: W) -> anyhow::Result<W> {
    let mut unseal = Unseal::new(body);
    codec.decode(object, &mut unseal)?;
    unseal.finish()
}

/// A database that has passed every check.
pub struct Full {
    pub database: Database<File>,
    pub history: History,
}

impl Full {
    /// `file` may have its hash at the end.
    pub fn check(file: File) -> anyhow::Result<Self> {
        let database = Database::open(file)?;
        Ok(Self { history: History::of(&database)?, database })
    }

    pub async fn fetch(
        store: &Store,
        stored: &Stored,
        scratch: &Scratch,
        progress: &Progress,
    ) -> anyhow::Result<Self> {
        let (name, body, progress) = (stored.name, scratch.writer()?, progress.clone());
        let open = move |object: &mut dyn BufRead| {
            let file = unpack(name.codec, progress.counting(object), body)?.into_file()?;
            // etcd's restore knows the hash by that.
            ensure!(file.metadata()?.len() % 512 == 0, "its length is not that of a database");
            let full = Self::check(file)?;
            ensure!(
                full.history.newest >= name.last,
                "it ends at revision {}, before its name says",
                full.history.newest
            );
            Ok(full)
        };
        store.read(stored, open).await
    }
}

pub async fn fetch_delta(store: &Store, stored: &Stored, progress: &Progress) -> anyhow::Result<Vec<u8>> {
    let (codec, progress) = (stored.name.codec, progress.clone());
    store.read(stored, move |object| unpack(codec, progress.counting(object), Vec::new())).await
}

/// Appends the hash of a whole file to it.
pub fn seal_file(mut file: File) -> io::Result<File> {
    let mut seal = Seal::new(io::sink());
    file.rewind()?;
    io::copy(&mut buffered(&file), &mut seal)?;
    file.write_all(&seal.hash())?;
    Ok(file)
}

/// Compresses a payload as its name says, and stores it.
pub async fn upload(
    store: &Store,
    name: Name,
    mut payload: File,
    scratch: &Scratch,
) -> anyhow::Result<Stored> {
    if name.codec != Codec::Plain {
        let mut object = scratch.writer()?;
        let encode = move || {
            payload.rewind()?;
            name.codec.encode(buffered(payload), &mut object)?;
            object.into_file()
        };
        payload = spawn_blocking(encode).await??;
    }
    let stored = Stored {
        name,
        folder: CURRENT_LAYOUT.to_owned(),
        file: name.to_string(),
        size: payload.metadata()?.len(),
    };
    store.write(&stored.to_string(), payload).await?;
    tracing::info!(object = %stored, bytes = stored.size, "stored");
    Ok(stored)
}
