//! How files are read and written, and folders made.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

pub const BUFFER: usize = 128 << 10;

/// Decoders and hashes are much faster with a large buffer than with that of `io::copy`.
pub fn buffered<R: Read>(reader: R) -> BufReader<R> {
    BufReader::with_capacity(BUFFER, reader)
}

/// With its parents, and for the owner alone: backups and data hold every Secret of the cluster.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A file, or a folder with all in it.
pub fn sync_all(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| sync_all(&entry?.path()))?;
    }
    File::open(path)?.sync_all()
}

/// A reader sees the old content or the new, and never a part.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let unfinished = path.with_added_extension("part");
    fs::write(&unfinished, content)?;
    sync_all(&unfinished)?;
    fs::rename(unfinished, path)
}

/// None if there is no such thing.
pub fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
