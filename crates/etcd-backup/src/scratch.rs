//! The folder for temporary files, and writing to those.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

#[derive(Clone)]
pub struct Scratch(pub PathBuf);

impl Scratch {
    /// It has no name, and so is gone however the process ends.
    pub fn file(&self) -> anyhow::Result<File> {
        tempfile::tempfile_in(&self.0).with_context(|| self.trouble())
    }

    pub fn trouble(&self) -> String {
        format!("cannot write a temporary file in {}", self.0.display())
    }

    /// Its errors say that they are the disk's, so that they are not blamed on the object that is being read.
    pub fn writer(&self) -> anyhow::Result<Labelled> {
        Ok(Labelled { file: BufWriter::new(self.file()?), label: self.trouble() })
    }
}

/// A file whose errors say what was being written.
pub struct Labelled {
    file: BufWriter<File>,
    label: String,
}

impl Labelled {
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        let label = format!("cannot write {}", path.display());
        Ok(Self {
            file: BufWriter::new(
                File::options().read(true).write(true).create_new(true).open(path).context(label.clone())?,
            ),
            label,
        })
    }

    /// At its start.
    pub fn into_file(mut self) -> io::Result<File> {
        self.rewind()?;
        Ok(self.file.into_parts().0)
    }

    fn label<T>(&self, result: io::Result<T>) -> io::Result<T> {
        result.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", self.label)))
    }
}

impl Write for Labelled {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes);
        self.label(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.file.flush();
        self.label(flushed)
    }
}

impl Seek for Labelled {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let sought = self.file.seek(to);
        self.label(sought)
    }
}
