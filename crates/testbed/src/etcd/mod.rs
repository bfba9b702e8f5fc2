//! A real etcd, real object stores, and the backup program between them.

mod lab;
mod server;
mod stores;

pub use lab::{Lab, upstream_program};
pub use server::{Etcd, delete, put};
pub(crate) use server::{arguments, http_client};
pub use stores::Emulator;
