//! What etcd keeps in its database's buckets.

use anyhow::{Context, ensure};
use prost::Message;

use crate::bolt::{Database, Source};
use crate::format::Name;

pub const KEY_BUCKET: &[u8] = b"key";
pub const LEASE_BUCKET: &[u8] = b"lease";
pub const META_BUCKET: &[u8] = b"meta";
/// In the bucket `meta`. History before them is dropped, and etcd's revision is never below them.
pub const COMPACTION_MARKS: [&[u8]; 2] = [b"finishedCompactRev", b"scheduledCompactRev"];
/// An event's type. A put is 0.
pub const DELETE: i32 = 1;

#[derive(Clone, PartialEq, Message)]
pub struct KeyValue {
    #[prost(bytes = "vec", tag = "1")]
    pub key: Vec<u8>,
    #[prost(int64, tag = "2")]
    pub create_revision: i64,
    #[prost(int64, tag = "3")]
    pub mod_revision: i64,
    #[prost(int64, tag = "4")]
    pub version: i64,
    #[prost(bytes = "vec", tag = "5")]
    pub value: Vec<u8>,
    #[prost(int64, tag = "6")]
    pub lease: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Event {
    #[prost(int32, tag = "1")]
    pub type_: i32,
    #[prost(message, required, tag = "2")]
    pub kv: KeyValue,
}

#[derive(Message)]
pub struct Lease {
    #[prost(int64, tag = "1")]
    pub id: i64,
    #[prost(int64, tag = "2")]
    pub ttl: i64,
}

/// A transaction's number, and an event's place in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision {
    pub main: i64,
    pub sub: i64,
}

impl Revision {
    pub fn to_bytes(self) -> Vec<u8> {
        [&self.main.to_be_bytes()[..], b"_", &self.sub.to_be_bytes()].concat()
    }

    /// Also says whether the entry under this key is a deletion.
    pub fn read(bytes: &[u8]) -> anyhow::Result<(Self, bool)> {
        let parts = || {
            let (main, rest) = bytes.split_first_chunk()?;
            let (sub, mark) = rest.strip_prefix(b"_")?.split_first_chunk()?;
            let revision = Self { main: i64::from_be_bytes(*main), sub: i64::from_be_bytes(*sub) };
            (matches!(mark, [] | b"t") && (0..=Name::MAX_REVISION).contains(&revision.main))
                .then_some((revision, !mark.is_empty()))
        };
        parts().context("it has a malformed revision")
    }
}

/// A database's revision, from a few of its pages.
pub fn peek_revision(database: &Database<impl Source>) -> anyhow::Result<i64> {
    let mut places = Vec::from_iter(database.last_key(database.bucket(KEY_BUCKET)?)?);
    database.each(database.bucket(META_BUCKET)?, |key, value| {
        places.extend(COMPACTION_MARKS.contains(&key).then(|| value.to_vec()));
        Ok(())
    })?;
    places.iter().try_fold(1, |newest, place| Ok(Revision::read(place)?.0.main.max(newest)))
}

/// The revisions whose state a database can tell.
#[derive(Clone, Copy, Debug)]
pub struct History {
    pub oldest: i64,
    pub newest: i64,
}

impl History {
    /// Reads every page, so it also finds damage.
    pub fn of(database: &Database<impl Source>) -> anyhow::Result<Self> {
        let (mut oldest, mut newest) = (1, 1);
        database.bucket(KEY_BUCKET)?;
        database.bucket(META_BUCKET)?;
        for (name, bucket) in &database.buckets {
            database.each(bucket, |key, value| {
                match &name[..] {
                    KEY_BUCKET => newest = newest.max(Revision::read(key)?.0.main),
                    META_BUCKET if COMPACTION_MARKS.contains(&key) => {
                        oldest = oldest.max(Revision::read(value)?.0.main)
                    }
                    LEASE_BUCKET => ensure!(Lease::decode(value).is_ok(), "it has a malformed lease"),
                    _ => {}
                }
                Ok(())
            })?;
        }
        Ok(Self { oldest, newest: newest.max(oldest) })
    }
}
