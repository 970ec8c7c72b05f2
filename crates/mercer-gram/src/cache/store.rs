//! Pieces of rows, of which the least recently used go when there are too many.

use std::sync::Arc;

use foldhash::HashMap;

pub(super) type Segment = Arc<[f32]>;

#[derive(Default)]
pub(super) struct Store {
    /// By point and group, with the time of its last use.
    segments: HashMap<(usize, usize), (Segment, u64)>,
    clock: u64,
    bytes: usize,
}

impl Store {
    pub fn look_up(&mut self, points: &[usize], group: usize) -> Vec<Option<Segment>> {
        self.clock += 1;
        let look_up = |&point| {
            let (segment, used) = self.segments.get_mut(&(point, group))?;
            *used = self.clock;
            Some(Arc::clone(segment))
        };
        points.iter().map(look_up).collect()
    }

    pub fn insert(&mut self, key: (usize, usize), segment: &Segment, budget: usize) {
        if self.segments.insert(key, (Arc::clone(segment), self.clock)).is_none() {
            self.bytes += size_of_val(&**segment);
        }
        if self.bytes > budget {
            // Dropping the least recently used eighth at once spreads the cost of finding it.
            let mut by_age: Vec<_> =
                self.segments.iter().map(|(&key, &(_, used))| (used, key)).collect();
            let eighth = by_age.len() / 8;
            by_age.select_nth_unstable(eighth);
            by_age[..=eighth].iter().for_each(|(_, key)| self.remove(key));
        }
    }

    pub fn remove(&mut self, key: &(usize, usize)) {
        if let Some((segment, _)) = self.segments.remove(key) {
            self.bytes -= size_of_val(&*segment);
        }
    }
}
