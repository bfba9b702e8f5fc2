//! Reads a database page by page, and trusts no number in it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use anyhow::{Context, bail, ensure};

use super::{BRANCH_PAGE, BUCKET_ELEMENT, ELEMENT, LEAF_PAGE, MAGIC, META, PAGE_HEADER, VERSION, checksum};

const MAX_DEPTH: usize = 64;

pub trait Source {
    fn length(&self) -> io::Result<u64>;
    fn fill(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

impl Source for File {
    fn length(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn fill(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.read_exact_at(buffer, offset)
    }
}

impl Source for &[u8] {
    fn length(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn fill(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)
    }
}

pub struct Bucket {
    /// 0 means that its one leaf is inline.
    root: u64,
    pub sequence: u64,
    inline: Vec<u8>,
}

pub struct Database<S> {
    source: S,
    meta: Meta,
    /// In the order of their names.
    pub buckets: Vec<(Vec<u8>, Bucket)>,
}

struct Meta {
    page_size: u64,
    root: u64,
    pages: u64,
    transaction: u64,
}

/// Takes an entry's flags, key and value.
type Visit<'a> = dyn FnMut(u32, &[u8], &[u8]) -> anyhow::Result<()> + 'a;

/// One pass over one tree.
struct Walk<'a> {
    visit: &'a mut Visit<'a>,
    last_key: Option<Vec<u8>>,
    /// No page is in a tree twice, so this bounds the work that a damaged one can cause.
    pages_left: u64,
    only_last_leaf: bool,
}

impl<S: Source> Database<S> {
    pub fn open(source: S) -> anyhow::Result<Self> {
        // The second meta page is one page in, and only a meta page tells how large that is.
        let second = (9..=16)
            .map(|power| 1 << power)
            .find_map(|at| Meta::read(&source, at).filter(|meta| meta.page_size == at));
        let meta = second.into_iter().chain(Meta::read(&source, 0)).max_by_key(|meta| meta.transaction);
        let meta = meta.context("it has no valid meta page, so it is no etcd database")?;
        ensure!(
            meta.pages <= source.length()? / meta.page_size,
            "it is shorter than its {} pages",
            meta.pages
        );
        let root = Bucket { root: meta.root, sequence: 0, inline: Vec::new() };
        let (mut database, mut buckets) = (Self { source, meta, buckets: Vec::new() }, Vec::new());
        database.walk(&root, false, &mut |flags, name, value| {
            ensure!(flags == BUCKET_ELEMENT, "its top level holds something other than buckets");
            let inline = value.get(16..).unwrap_or_default().to_vec();
            buckets.push((
                name.to_vec(),
                Bucket { root: number::<8>(value, 0)?, sequence: number::<8>(value, 8)?, inline },
            ));
            Ok(())
        })?;
        database.buckets = buckets;
        Ok(database)
    }

    pub fn bucket(&self, name: &[u8]) -> anyhow::Result<&Bucket> {
        let found = self.buckets.iter().find(|(known, _)| known == name).map(|(_, bucket)| bucket);
        found.with_context(|| format!("it has no bucket {}", name.escape_ascii()))
    }

    /// Visits each key and value, in order.
    pub fn each(
        &self,
        bucket: &Bucket,
        mut visit: impl FnMut(&[u8], &[u8]) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        self.walk(bucket, false, &mut |flags, key, value| {
            ensure!(flags == 0, "it has a bucket within a bucket, which etcd never writes");
            visit(key, value)
        })
    }

    /// Reads only the pages that lead to it.
    pub fn last_key(&self, bucket: &Bucket) -> anyhow::Result<Option<Vec<u8>>> {
        let mut last = None;
        self.walk(bucket, true, &mut |_, key, _| {
            last = Some(key.to_vec());
            Ok(())
        })?;
        Ok(last)
    }

    fn walk<'a>(
        &self,
        bucket: &Bucket,
        only_last_leaf: bool,
        visit: &'a mut Visit<'a>,
    ) -> anyhow::Result<()> {
        let mut walk = Walk { visit, last_key: None, pages_left: self.meta.pages, only_last_leaf };
        match bucket.root {
            0 => walk.leaf(&bucket.inline),
            root => self.descend(root, 0, &mut walk),
        }
    }

    fn descend(&self, id: u64, depth: usize, walk: &mut Walk) -> anyhow::Result<()> {
        let Meta { page_size, pages, .. } = self.meta;
        ensure!((2..pages).contains(&id), "it refers to page {id}, which is not one of its pages");
        let mut page = vec![0; page_size.try_into()?];
        self.source.fill(&mut page, id * page_size)?;
        let span = number::<4>(&page, 12)? + 1;
        ensure!(number::<8>(&page, 0)? == id && span <= pages - id, "its page {id} is damaged");
        ensure!(depth < MAX_DEPTH && span <= walk.pages_left, "its pages form a loop");
        walk.pages_left -= span;
        let first = page.len();
        page.resize((span * page_size).try_into()?, 0);
        self.source.fill(&mut page[first..], (id + 1) * page_size)?;
        match u16::try_from(number::<2>(&page, 8)?)? {
            LEAF_PAGE => walk.leaf(&page),
            BRANCH_PAGE => {
                let passed = if walk.only_last_leaf { elements(&page)?.count().saturating_sub(1) } else { 0 };
                elements(&page)?
                    .skip(passed)
                    .try_for_each(|at| self.descend(number::<8>(&page, at + 8)?, depth + 1, walk))
            }
            _ => bail!("its page {id} is neither a branch nor a leaf"),
        }
    }
}

impl Walk<'_> {
    fn leaf(&mut self, page: &[u8]) -> anyhow::Result<()> {
        let mut used = 0;
        for at in elements(page)? {
            let field = |offset| anyhow::Ok(usize::try_from(number::<4>(page, at + offset)?)?);
            let (start, key_size, value_size) = (at + field(4)?, field(8)?, field(12)?);
            let pair = page.get(start..start + key_size + value_size).filter(|_| start >= used);
            let (key, value) =
                pair.context("an entry lies outside its place in its page")?.split_at(key_size);
            used = start + key_size + value_size;
            ensure!(self.last_key.as_deref().is_none_or(|last| last < key), "its keys are out of order");
            key.clone_into(self.last_key.get_or_insert_default());
            (self.visit)(field(0)?.try_into()?, key, value)?;
        }
        Ok(())
    }
}

impl Meta {
    fn read(source: &impl Source, offset: u64) -> Option<Self> {
        let mut meta = [0; META + 8];
        source.fill(&mut meta, offset + PAGE_HEADER as u64).ok()?;
        let [magic, version, page_size] = [0, 4, 8].map(|at| number::<4>(&meta, at).unwrap_or_default());
        let [root, pages, transaction, sum] =
            [16, 40, 48, META].map(|at| number::<8>(&meta, at).unwrap_or_default());
        let is_valid = (magic, version, sum) == (MAGIC.into(), VERSION.into(), checksum(&meta[..META]));
        (is_valid && (512..=65_536).contains(&page_size)).then_some(Self {
            page_size,
            root,
            pages,
            transaction,
        })
    }
}

/// Where each of a page's elements starts.
fn elements(page: &[u8]) -> anyhow::Result<impl Iterator<Item = usize>> {
    Ok((0..usize::try_from(number::<2>(page, 10)?)?).map(|index| PAGE_HEADER + index * ELEMENT))
}

fn number<const BYTES: usize>(page: &[u8], at: usize) -> anyhow::Result<u64> {
    let mut wide = [0; 8];
    wide[..BYTES].copy_from_slice(page.get(at..at + BYTES).context("a page is cut short")?);
    Ok(u64::from_le_bytes(wide))
}
