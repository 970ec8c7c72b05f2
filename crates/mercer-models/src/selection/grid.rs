//! The points of a search, by their position on each axis.

use std::ops::Range;

use mercer_core::{Result, require};

use super::Axis;

/// Larger grids are refused.
const MOST_POINTS: usize = 100_000;

/// A position on each axis.
pub(super) type Place = Vec<usize>;

#[derive(Clone, Debug, Default)]
pub(super) struct Grid {
    /// The kernel's, and then the model's.
    pub axes: Vec<Axis>,
    pub kernel_axes: usize,
}

/// Which neighbours of a place are worth their fits.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// One step along any axis, or along the first and the last at once: good settings lie on a
    /// ridge where a wider kernel makes up for a weaker penalty.
    Diagonals,
    /// One step along any axis.
    Axes,
    /// One step to a narrower kernel, which is the way that more rows move the best point.
    Narrower,
}

impl Grid {
    /// The places that are tried first.
    pub fn start(&self) -> Result<Vec<Place>> {
        self.axes.iter().try_for_each(Axis::check)?;
        let sizes = self.axes.iter().map(|axis| axis.first.len());
        let size = sizes.fold(1, usize::saturating_mul);
        require::that("the number of points", size, size <= MOST_POINTS, "at most 100,000")?;
        Ok(product(self.axes.iter().map(|axis| axis.first.clone())))
    }

    pub fn is_one_point(&self) -> bool {
        self.axes.iter().all(|axis| axis.values.len() == 1)
    }

    pub fn point(&self, place: &[usize]) -> Vec<f64> {
        self.axes.iter().zip(place).map(|(axis, &at)| axis.values[at]).collect()
    }

    /// Whether two places have one kernel and differ only along the last axis.
    pub fn share_a_path(&self, a: &[usize], b: &[usize]) -> bool {
        let outer = self.axes.len().saturating_sub(1).max(self.kernel_axes);
        a[..outer] == b[..outer]
    }

    /// How far `place` is along the last of the model's axes, where each step slows a fit.
    pub fn effort(&self, place: &[usize]) -> usize {
        place[self.kernel_axes..].last().copied().unwrap_or(0)
    }

    /// Twice the steps from `place` to the middle of the first grid.
    pub fn remoteness(&self, place: &[usize]) -> usize {
        let offset =
            |(axis, at): (&Axis, &usize)| (2 * at + 1).abs_diff(axis.first.start + axis.first.end);
        self.axes.iter().zip(place).map(offset).sum()
    }

    pub fn neighbours(&self, place: &[usize], reach: Reach) -> Vec<Place> {
        let step = |place: &[usize], axis: usize, by: isize| {
            let mut moved = place.to_vec();
            moved[axis] = place[axis].checked_add_signed(by)?;
            (moved[axis] < self.axes[axis].values.len()).then_some(moved)
        };
        let beside = |place: &[usize], axis: usize| [-1, 1].map(|by| step(place, axis, by));
        let count = self.axes.len();
        let mut near: Vec<Option<Place>> = match reach {
            Reach::Narrower => (0..self.kernel_axes).map(|axis| step(place, axis, 1)).collect(),
            _ => (0..count).flat_map(|axis| beside(place, axis)).collect(),
        };
        if matches!(reach, Reach::Diagonals) && count > 1 {
            let sideways = beside(place, 0).into_iter().flatten();
            near.extend(sideways.flat_map(|place| beside(&place, count - 1)));
        }
        near.into_iter().flatten().collect()
    }
}

/// Every choice of one position from each range.
fn product(ranges: impl Iterator<Item = Range<usize>>) -> Vec<Place> {
    ranges.fold(vec![Vec::new()], |places, range| {
        let longer = |place: Place| range.clone().map(move |at| [&place[..], &[at]].concat());
        places.into_iter().flat_map(longer).collect()
    })
}
