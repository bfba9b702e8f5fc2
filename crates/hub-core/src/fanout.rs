//! Many independent writes from one reconcile.

use futures::{StreamExt, stream};

use crate::Result;

/// Enough to keep an API server busy without crowding out other reconciles.
const IN_FLIGHT: usize = 8;

/// Runs all writes, a few at a time. One that fails does not stop the others; the first error is returned.
pub async fn write_all<T>(writes: Vec<impl Future<Output = Result<T>>>) -> Result<()> {
    let mut results = stream::iter(writes).buffer_unordered(IN_FLIGHT);
    let mut first_error = Ok(());
    while let Some(result) = results.next().await {
        first_error = first_error.and(result.map(drop));
    }
    first_error
}
