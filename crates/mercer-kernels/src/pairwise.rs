//! Kernels on things that are not vectors.

/// A kernel on values of any type, computed one pair at a time. Closures implement it.
pub trait PairwiseKernel<T: ?Sized>: Send + Sync {
    /// k(x, z).
    fn between(&self, x: &T, z: &T) -> f64;
}

impl<T: ?Sized, F: Fn(&T, &T) -> f64 + Send + Sync> PairwiseKernel<T> for F {
    fn between(&self, x: &T, z: &T) -> f64 {
        self(x, z)
    }
}
