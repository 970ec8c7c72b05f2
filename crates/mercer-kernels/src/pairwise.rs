//! Kernels on things that are not vectors.

/// k(xᵢ, zⱼ) as a function of i and j.
pub type ByPosition<'a> = Box<dyn Fn(usize, usize) -> f64 + Send + Sync + 'a>;

/// A kernel on values of any type, computed one pair at a time. Closures implement it.
pub trait PairwiseKernel<T: ?Sized>: Send + Sync {
    /// k(x, z).
    fn between(&self, x: &T, z: &T) -> f64;

    /// The same values for all pairs from two lists, if work on each item can be done just once.
    fn prepare<'a>(&self, _x: &[&'a T], _z: &[&'a T]) -> Option<ByPosition<'a>> {
        None
    }
}

impl<T: ?Sized, F: Fn(&T, &T) -> f64 + Send + Sync> PairwiseKernel<T> for F {
    fn between(&self, x: &T, z: &T) -> f64 {
        self(x, z)
    }
}
