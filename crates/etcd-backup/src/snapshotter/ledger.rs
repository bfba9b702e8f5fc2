//! What the store holds, as far as this process has seen.

use hub_core::Timestamp;

use crate::store::Stored;

#[derive(Clone, Default)]
pub struct Ledger {
    pub full: Option<Stored>,
    pub delta: Option<Stored>,
    pub deltas_after_full: usize,
    /// Every change that had come by then is stored.
    pub complete_at: Option<Timestamp>,
    /// Only the outermost cause, since a store's own answer can quote a key.
    pub full_trouble: Option<String>,
    pub delta_trouble: Option<String>,
}

impl Ledger {
    pub fn revision(&self) -> i64 {
        self.full.iter().chain(&self.delta).map(|stored| stored.name.last).max().unwrap_or_default()
    }

    pub fn trouble(&self) -> Option<&String> {
        self.delta_trouble.as_ref().or(self.full_trouble.as_ref())
    }

    /// `all` is in the store's order. It may lack what was stored while it was being listed.
    pub fn listed(&mut self, all: &[Stored]) {
        all.iter().for_each(|stored| self.keep_newest(stored));
        self.deltas_after_full = all.iter().rev().take_while(|stored| !stored.name.is_full()).count();
    }

    pub fn stored(&mut self, stored: &Stored) {
        self.keep_newest(stored);
        if stored.name.is_full() {
            (self.deltas_after_full, self.full_trouble) = (0, None);
        } else {
            self.deltas_after_full += 1;
        }
    }

    fn keep_newest(&mut self, stored: &Stored) {
        let newest = if stored.name.is_full() { &mut self.full } else { &mut self.delta };
        let place = |stored: &Stored| (stored.name.last, stored.name.created);
        if newest.as_ref().is_none_or(|known| place(known) <= place(stored)) {
            *newest = Some(stored.clone());
        }
    }
}
