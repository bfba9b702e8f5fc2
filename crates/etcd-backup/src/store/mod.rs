//! One etcd's backups, in a bucket or a folder.

mod credentials;
mod listing;
mod providers;
mod settings;

use std::fmt;
use std::fs::File;
use std::io::{BufRead, Read, Seek};
use std::sync::Arc;

use anyhow::{Context, ensure};
use futures::TryStreamExt;
use object_store::path::Path;
use object_store::{Attribute, MultipartUpload, ObjectStore, ObjectStoreExt};
use parking_lot::Mutex;
use tokio::task::block_in_place;
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::files::{buffered, create_private_folder};
use credentials::Credentials;
#[cfg(test)]
pub use listing::listing_of;
pub use listing::{CURRENT_LAYOUT, Listing, Stored};
use settings::Provider;
pub use settings::{OptionalSettings, Settings, SourceSettings};

/// An upload holds one part in memory. With S3's 10,000 parts, that allows 78 GiB.
const PART: u64 = 8 << 20;
const EXCLUDED: &str = "x-etcd-snapshot-exclude";

pub struct Store {
    settings: Settings,
    root: Path,
    client: Mutex<Option<(Credentials, Arc<dyn ObjectStore>)>>,
}

impl fmt::Display for Store {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(out)
    }
}

impl Store {
    pub fn open(settings: Settings) -> anyhow::Result<Self> {
        let store = Self::unchecked(settings)?;
        store.client()?;
        Ok(store)
    }

    /// For an etcd's pod, which has to stay up while its credentials are bad.
    pub fn unchecked(settings: Settings) -> anyhow::Result<Self> {
        settings.container()?;
        Ok(Self { root: settings.root()?, settings, client: Mutex::default() })
    }

    pub fn prefix(&self) -> &str {
        self.root.as_ref()
    }

    /// Like [`Self::open`], but a Local store's folder is made if it is missing.
    pub fn open_to_write(settings: Settings) -> anyhow::Result<Self> {
        if settings.provider == Provider::Local {
            make_folder(&providers::local_folder(&settings)?)?;
        }
        Self::open(settings)
    }

    /// Reads the credentials each time, so that new ones take no restart.
    fn client(&self) -> anyhow::Result<Arc<dyn ObjectStore>> {
        let connect = || {
            let (credentials, mut held) = (Credentials::read(&self.settings)?, self.client.lock());
            let client = match held.take().filter(|(known, _)| *known == credentials && known.are_given()) {
                Some((_, client)) => client,
                None => providers::connect(&self.settings, &credentials)?,
            };
            anyhow::Ok(held.insert((credentials, client)).1.clone())
        };
        connect().with_context(|| format!("cannot use {self}"))
    }

    fn path(&self, key: &str) -> anyhow::Result<Path> {
        Ok(Path::parse(format!("{}/{key}", self.root))?)
    }

    pub async fn list(&self) -> anyhow::Result<Listing> {
        let (client, mut keys) = (self.client()?, Vec::new());
        for layout in [listing::LEGACY_LAYOUT, CURRENT_LAYOUT] {
            let mut objects = client.list(Some(&self.path(layout)?));
            while let Some(object) =
                objects.try_next().await.map_err(plain).with_context(|| format!("cannot list {self}"))?
            {
                let key = object.location.as_ref().strip_prefix(self.root.as_ref()).unwrap_or_default();
                keys.push((key.trim_start_matches('/').to_owned(), object.size));
            }
        }
        Ok(Listing::of(keys))
    }

    /// The backups, with a warning for whatever else is among them.
    pub async fn backups(&self) -> anyhow::Result<Vec<Stored>> {
        let Listing { backups, foreign, .. } = self.list().await?;
        foreign.iter().for_each(|key| tracing::warn!(key, "skipped, since that is not the name of a backup"));
        Ok(backups)
    }

    /// Gives an object's bytes to `consume`, on a thread where that may block. An error names the object.
    pub async fn read<T: Send + 'static>(
        &self,
        stored: &Stored,
        consume: impl FnOnce(&mut dyn BufRead) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let read = async {
            let object = self.client()?.get(&self.path(&stored.to_string())?).await.map_err(plain)?;
            let is_excluded = object
                .attributes
                .get(&Attribute::Metadata(EXCLUDED.into()))
                .is_some_and(|value| value.as_ref() == "true");
            ensure!(!is_excluded, "it is marked {EXCLUDED}; --exclude leaves it out");
            let mut bytes: Box<dyn BufRead + Send> = match object.payload {
                object_store::GetResultPayload::File(file, _) => Box::new(buffered(file)),
                object_store::GetResultPayload::Stream(stream) => {
                    Box::new(SyncIoBridge::new(StreamReader::new(stream)))
                }
            };
            tokio::task::spawn_blocking(move || consume(&mut bytes)).await?
        };
        read.await.with_context(|| format!("cannot read {stored} from {self}"))
    }

    /// A small object that is not a backup. None if there is none.
    pub async fn read_note(&self, key: &str) -> anyhow::Result<Option<Vec<u8>>> {
        let (client, path) = (self.client()?, self.path(key)?);
        match async { client.get(&path).await?.bytes().await }.await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            read => read
                .map(|bytes| Some(bytes.into()))
                .map_err(plain)
                .with_context(|| format!("cannot read {key} from {self}")),
        }
    }

    /// Stores the whole file. The object appears only once all of it is there.
    pub async fn write(&self, key: &str, mut file: File) -> anyhow::Result<()> {
        let write = async {
            let (client, path) = (self.client()?, self.path(key)?);
            if self.settings.provider == Provider::Local {
                providers::local_folder(&self.settings)?
                    .join(path.as_ref())
                    .parent()
                    .map(make_folder)
                    .transpose()?;
            }
            file.rewind()?;
            if file.metadata()?.len() <= PART {
                return client.put(&path, next_part(&file)?.into()).await.map(drop).map_err(plain);
            }
            let mut upload = client.put_multipart(&path).await.map_err(plain)?;
            let sent = send_parts(upload.as_mut(), &file).await;
            if sent.is_err() {
                // The first error is the one that tells.
                let _ = upload.abort().await;
            }
            sent
        };
        write.await.with_context(|| format!("cannot write {key} to {self}"))
    }

    pub async fn delete(&self, key: &str) -> anyhow::Result<()> {
        match self.client()?.delete(&self.path(key)?).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            deleted => deleted.map_err(plain).with_context(|| format!("cannot delete {key} from {self}")),
        }
    }
}

fn make_folder(path: &std::path::Path) -> anyhow::Result<()> {
    create_private_folder(path).with_context(|| format!("cannot create {}", path.display()))
}

async fn send_parts(upload: &mut dyn MultipartUpload, file: &File) -> anyhow::Result<()> {
    loop {
        let part = next_part(file)?;
        if part.is_empty() {
            return upload.complete().await.map(drop).map_err(plain);
        }
        upload.put_part(part.into()).await.map_err(plain)?;
    }
}

fn next_part(file: &File) -> anyhow::Result<Vec<u8>> {
    let mut part = Vec::with_capacity(file.metadata()?.len().min(PART).try_into()?);
    block_in_place(|| file.take(PART).read_to_end(&mut part))?;
    Ok(part)
}

/// These errors repeat their sources in their own text, except for the last, which is the cause.
fn plain(error: object_store::Error) -> anyhow::Error {
    let error = anyhow::Error::new(error);
    let (text, cause) = (error.to_string(), error.root_cause().to_string());
    anyhow::Error::msg(if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}
