//! Many independent writes from one reconcile.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::Semaphore;

use crate::Result;

/// Enough to keep an API server busy without crowding out other reconciles.
const IN_FLIGHT: usize = 8;
/// For all reconciles together. Each write in flight holds a connection, and more would only wait in the server.
static PERMITS: Semaphore = Semaphore::const_new(2 * IN_FLIGHT);
/// A new placement waits for one turn of each that is ahead of it.
const TURN: usize = 16;

/// How far [`write_a_turn`] has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub enum Turn {
    Finished,
    /// Some writes were not begun. The reconcile has to ask for another at once.
    Yielded,
}

/// Runs all writes, a few at a time. One that fails does not stop the others; the first error is returned.
pub async fn write_all<T>(writes: Vec<impl Future<Output = Result<T>>>) -> Result<()> {
    write_up_to(usize::MAX, writes).await.map(drop)
}

/// Like [`write_all`], but stops after a few, so that a large placement does not keep a worker from a small one.
pub async fn write_a_turn<T>(writes: Vec<impl Future<Output = Result<T>>>) -> Result<Turn> {
    write_up_to(TURN, writes).await
}

/// Failures do not count toward the limit, or those that always fail would keep the rest from ever being tried.
async fn write_up_to<T>(limit: usize, writes: Vec<impl Future<Output = Result<T>>>) -> Result<Turn> {
    let (mut writes, mut running) = (writes.into_iter(), FuturesUnordered::new());
    let (mut written, mut first_error) = (0, Ok(()));
    loop {
        while running.len() < IN_FLIGHT.min(limit - written)
            && let Some(write) = writes.next()
        {
            running.push(when_permitted(write));
        }
        let Some(result) = running.next().await else { break };
        written += usize::from(result.is_ok());
        first_error = first_error.and(result.map(drop));
    }
    first_error.map(|()| if writes.next().is_some() { Turn::Yielded } else { Turn::Finished })
}

async fn when_permitted<T>(write: impl Future<Output = T>) -> T {
    let _permit = PERMITS.acquire().await;
    write.await
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::Error;

    /// How the turn ends, and how many writes succeed, if the first `failing` of them fail.
    async fn turn(writes: usize, failing: usize) -> (Option<Turn>, usize) {
        let written = Cell::new(0);
        let write = async |number| {
            if number < failing {
                return Err(Error::NotYet("refused".to_owned()));
            }
            Ok(written.replace(written.get() + 1))
        };
        (write_a_turn((0..writes).map(&write).collect()).await.ok(), written.get())
    }

    #[tokio::test]
    async fn a_turn_says_whether_writes_are_left() {
        assert_eq!(turn(TURN, 0).await, (Some(Turn::Finished), TURN));
        assert_eq!(turn(TURN + 1, 0).await, (Some(Turn::Yielded), TURN));
    }

    #[tokio::test]
    async fn writes_that_always_fail_do_not_starve_the_rest() {
        assert_eq!(turn(10 * TURN, 2 * TURN).await, (None, TURN));
    }
}
