//! A real etcd, real object stores, and the backup program between them.

mod endpoint;
mod lab;
mod server;
mod stores;

pub use endpoint::{Endpoint, delete, put};
pub(crate) use endpoint::{http_client, number};
pub use lab::{Lab, upstream_program};
pub use server::Etcd;
pub(crate) use server::arguments;
pub use stores::Emulator;
