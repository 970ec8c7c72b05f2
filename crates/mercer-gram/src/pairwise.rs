//! Kernels on strings, graphs or anything else, given as a function of two values.

use std::borrow::Borrow;
use std::sync::Arc;

use mercer_core::{Context, Gram, Result};
use mercer_kernels::PairwiseKernel;

use crate::plain::by_entry;
use crate::{Basis, Data, Domain};

/// A guess at the cost of a function that cannot be seen into.
const COST: usize = 1024;

/// Lets any model use a [`PairwiseKernel`], such as a closure or a string kernel. The data is then a
/// slice, array or `Vec` of anything that borrows as `T`.
pub struct Pairwise<T: ?Sized>(Arc<dyn PairwiseKernel<T>>);

/// A [`Pairwise`] kernel with the values that a model is built on.
pub struct Items<T: ToOwned + ?Sized> {
    kernel: Pairwise<T>,
    items: Arc<[T::Owned]>,
}

impl<T: ?Sized> Pairwise<T> {
    /// Wraps `kernel`.
    pub fn new(kernel: impl PairwiseKernel<T> + 'static) -> Self {
        Self(Arc::new(kernel))
    }
}

impl<T: ToOwned + ?Sized> Items<T> {
    /// The values.
    pub fn items(&self) -> &[T::Owned] {
        &self.items
    }

    fn borrowed(&self) -> Vec<&T> {
        self.items.iter().map(Borrow::borrow).collect()
    }
}

impl<T: Sync + ?Sized + 'static> Pairwise<T> {
    fn matrix<'a>(&self, x: Vec<&'a T>, z: Vec<&'a T>, context: &Context) -> Box<dyn Gram + 'a> {
        let (kernel, nrows, ncols) = (Arc::clone(&self.0), x.len(), z.len());
        let prepared = kernel.prepare(&x, &z);
        let entry = prepared.unwrap_or_else(|| Box::new(move |i, j| kernel.between(x[i], z[j])));
        by_entry(nrows, ncols, COST, context, move |i, j| Ok(entry(i, j)))
    }
}

impl<T: ToOwned<Owned: Send + Sync> + Sync + ?Sized + 'static> Domain for Pairwise<T> {
    type Basis = Items<T>;

    fn gram<'a>(&self, rows: &'a Vec<&T>, context: &Context) -> Result<Box<dyn Gram + 'a>> {
        Ok(self.matrix(rows.clone(), rows.clone(), context))
    }

    fn basis(&self, rows: &Vec<&T>, keep: &[usize]) -> Result<Items<T>> {
        Ok(Items {
            kernel: self.clone(),
            items: keep.iter().map(|&row| T::to_owned(rows[row])).collect(),
        })
    }
}

impl<T: ToOwned<Owned: Send + Sync> + Sync + ?Sized + 'static> Basis for Items<T> {
    type Rows<'a> = Vec<&'a T>;

    fn count(rows: &Vec<&T>) -> usize {
        rows.len()
    }

    fn len(&self) -> usize {
        self.items.len()
    }

    fn cross<'a>(&'a self, query: &'a Vec<&T>, context: &Context) -> Result<Box<dyn Gram + 'a>> {
        Ok(self.kernel.matrix(self.borrowed(), query.clone(), context))
    }

    fn own_gram(&self, context: &Context) -> Result<Box<dyn Gram + '_>> {
        Ok(self.kernel.matrix(self.borrowed(), self.borrowed(), context))
    }

    fn query_diagonal(&self, query: &Vec<&T>, context: &Context) -> Result<Vec<f64>> {
        self.kernel.gram(query, context)?.diagonal()
    }
}

macro_rules! data_in {
    ($($container:ty $([$length:ident])?),*) => {$(
        impl<T, I: Borrow<T> $(, const $length: usize)?> Data<Items<T>> for $container
        where
            T: ToOwned<Owned: Send + Sync> + Sync + ?Sized + 'static,
        {
            fn rows(&self) -> Result<Vec<&T>> {
                Ok(self.iter().map(I::borrow).collect())
            }
        }
    )*};
}

data_in!([I], Vec<I>, [I; N][N]);

impl<T: ?Sized> Clone for Pairwise<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: ToOwned + ?Sized> Clone for Items<T> {
    fn clone(&self) -> Self {
        Self { kernel: self.kernel.clone(), items: Arc::clone(&self.items) }
    }
}

impl<T: ?Sized> std::fmt::Debug for Pairwise<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Pairwise")
    }
}

impl<T: ToOwned + ?Sized> std::fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Items").field("len", &self.items.len()).finish_non_exhaustive()
    }
}
