//! One copy of each value that many records repeat, such as the name of a cluster or a snapshot.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;

/// A pool of fewer values is not worth a sweep.
const SWEPT_FROM: usize = 64;

static NAMES: Pool<str> = Pool::empty();

pub fn shared_name(name: &str) -> Arc<str> {
    NAMES.share(name)
}

pub struct Pool<T: ?Sized>(Mutex<Values<T>>);

struct Values<T: ?Sized> {
    all: BTreeSet<Arc<T>>,
    /// Twice what the last sweep left, so that sweeps cost each value a constant time.
    sweep_at: usize,
}

impl<T: ?Sized + Ord + ToOwned<Owned: Into<Arc<T>>>> Pool<T> {
    pub const fn empty() -> Self {
        Self(Mutex::new(Values { all: BTreeSet::new(), sweep_at: SWEPT_FROM }))
    }

    pub fn share(&self, value: &T) -> Arc<T> {
        let Values { all, sweep_at } = &mut *self.0.lock();
        if let Some(known) = all.get(value) {
            return known.clone();
        }
        if all.len() >= *sweep_at {
            all.retain(|known| Arc::strong_count(known) > 1);
            *sweep_at = SWEPT_FROM.max(2 * all.len());
        }
        let new: Arc<T> = value.to_owned().into();
        all.insert(new.clone());
        new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_in_use_stay_shared_and_the_others_are_let_go() {
        let pool = Pool::<str>::empty();
        let held = pool.share("held");
        for number in 0..100 * SWEPT_FROM {
            assert_eq!(*pool.share(&number.to_string()), number.to_string());
        }
        assert!(Arc::ptr_eq(&held, &pool.share("held")));
        assert!(pool.0.lock().all.len() <= SWEPT_FROM);
    }
}
