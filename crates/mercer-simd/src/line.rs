//! The unit of vector work, in either precision.

use fearless_simd::prelude::*;

/// The numbers in a [`Line`]. It is the same on every processor.
pub const LANES: usize = 64;

/// [`LANES`] numbers that start on a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Line<T>(pub [T; LANES]);

/// The widest vector of `T` at level `S`.
pub type Vector<T, S> = <T as SimdFloatElement>::Native<S>;

/// `f32` or `f64`.
pub trait Real: SimdFloatElement + Into<f64> + Send + Sync + 'static {
    /// Whether this is `f64`.
    const IS_DOUBLE: bool;
    /// The gap between 1 and the next number.
    const EPSILON: f64;

    /// `value`, rounded.
    fn of(value: f64) -> Self;
}

impl Real for f32 {
    const IS_DOUBLE: bool = false;
    const EPSILON: f64 = f32::EPSILON as f64;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const IS_DOUBLE: bool = true;
    const EPSILON: f64 = f64::EPSILON;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
}

impl<T: Real> Line<T> {
    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([T::of(value); LANES])
    }

    /// The line in another precision.
    #[inline(always)]
    pub fn cast<U: Real>(&self) -> Line<U> {
        let mut cast = Line::splat(0.0);
        cast.0.iter_mut().zip(&self.0).for_each(|(to, &from)| *to = U::of(from.into()));
        cast
    }

    /// Vector number `index`.
    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S, index: usize) -> Vector<T, S> {
        let len = Vector::<T, S>::LEN;
        Vector::<T, S>::from_slice(simd, &self.0[index * len..][..len])
    }

    #[inline(always)]
    pub(crate) fn store<S: Simd>(&mut self, index: usize, vector: Vector<T, S>) {
        let len = Vector::<T, S>::LEN;
        vector.store_slice(&mut self.0[index * len..][..len]);
    }
}

/// The number of vectors in a line.
#[inline(always)]
pub(crate) const fn vectors<T: Real, S: Simd>() -> usize {
    LANES / Vector::<T, S>::LEN
}

/// `len` numbers of `storage`, grown if need be, that start on a cache line. Their values are
/// whatever was there.
pub fn aligned<T: Real>(storage: &mut Vec<T>, len: usize) -> &mut [T] {
    if storage.len() < len + LANES {
        *storage = vec![T::default(); len + LANES];
    }
    let skip = storage.as_ptr().align_offset(align_of::<Line<T>>()).min(LANES);
    &mut storage[skip..][..len]
}
