//! What the keys in a store mean.

use std::collections::HashSet;
use std::fmt;

use serde_json::{Value, json};

use crate::format::Name;

/// Where backups are written, within the prefix.
pub const CURRENT_LAYOUT: &str = "v2";
/// Has a folder `Backup-TIME` for each full.
pub const LEGACY_LAYOUT: &str = "v1";

/// One backup object. It prints as its key within the prefix.
#[derive(Clone, Debug)]
pub struct Stored {
    pub name: Name,
    pub folder: String,
    /// The name as it is spelt there.
    pub file: String,
    pub size: u64,
}

impl fmt::Display for Stored {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.folder, self.file)
    }
}

impl Stored {
    /// With etcd-backup-restore's names for the fields.
    pub fn record(&self) -> Value {
        let Self { name, folder, file, size } = self;
        json!({
            "kind": name.kind.word(),
            "startRevision": name.start,
            "lastRevision": name.last,
            "createdOn": format!("{:.0}", name.created),
            "snapDir": folder.split_once('/').map_or("", |(_, legacy)| legacy),
            "snapName": file,
            "compressionSuffix": name.codec.suffix(),
            "isFinal": name.is_final,
            "size": size,
        })
    }
}

#[derive(Default)]
pub struct Listing {
    /// By last revision, and then by time.
    pub backups: Vec<Stored>,
    /// The parts that etcd-backup-restore has left beside a finished upload.
    pub spent_chunks: Vec<String>,
    /// Keys that are neither.
    pub foreign: Vec<String>,
}

impl Listing {
    /// Takes each key within the prefix, and its size.
    pub fn of(keys: impl IntoIterator<Item = (String, u64)>) -> Self {
        let (mut listing, mut chunks) = (Self::default(), Vec::new());
        for (key, size) in keys {
            let chunk_of = key.rsplit_once('/').filter(|(whole, part)| {
                part.len() == 10 && part.parse::<u32>().is_ok() && stored(whole, 0).is_some()
            });
            match (stored(&key, size), chunk_of) {
                (Some(backup), _) => listing.backups.push(backup),
                (None, Some((whole, _))) => chunks.push((whole.to_owned(), key)),
                (None, None) => listing.foreign.push(key),
            }
        }
        // A full covers a delta that ends with it, whichever was finished first.
        listing
            .backups
            .sort_by_key(|Stored { name, .. }| (name.last, name.is_full(), name.created, name.is_final));
        let whole: HashSet<_> =
            listing.backups.iter().filter(|backup| backup.size > 0).map(ToString::to_string).collect();
        listing.spent_chunks =
            chunks.into_iter().filter(|(of, _)| whole.contains(of)).map(|(_, key)| key).collect();
        listing
    }
}

fn stored(key: &str, size: u64) -> Option<Stored> {
    let (folder, file) = key.rsplit_once('/')?;
    let is_legacy = folder.strip_prefix("v1/Backup-").is_some_and(|time| time.parse::<u64>().is_ok());
    let name = Name::parse(file).filter(|_| folder == CURRENT_LAYOUT || is_legacy)?;
    Some(Stored { name, folder: folder.to_owned(), file: file.to_owned(), size })
}

#[cfg(test)]
pub fn listing_of(names: &[impl AsRef<str>]) -> Vec<Stored> {
    Listing::of(names.iter().map(|name| (format!("v2/{}", name.as_ref()), 1))).backups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_layouts_are_read_and_neither_chunks_nor_a_nested_prefix_count_as_backups() {
        let keys = [
            "v2/Full-0-9-20",
            "v2/Full-0-9-20/0000000001",
            "v2/Full-0-12-30/0000000001",
            "v1/Backup-10/Incr-3-9-25",
            "v1/other/v2/Full-0-99-1",
            "v2/v2/Full-0-99-1",
            "v2/notes.txt",
        ];
        let listing = Listing::of(keys.map(|key| (key.to_owned(), 1)));
        assert_eq!(Vec::from_iter(listing.backups.iter().map(ToString::to_string)), [keys[3], keys[0]]);
        assert_eq!(listing.spent_chunks, [keys[1]]);
        assert_eq!(listing.foreign, keys[4..]);
    }
}
