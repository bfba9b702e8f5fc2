//! What `hubctl` and the dashboard have in common, so that the two give the same answers and make the same writes.

pub mod approval;
pub mod diff;
pub mod explain;
pub mod join;
pub mod runs;
pub mod situation;
pub mod summary;
pub mod text;

mod waiting;

pub use waiting::poll;
