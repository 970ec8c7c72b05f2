//! What lets one model work on vectors, strings and precomputed matrices alike.

use mercer_core::tape::Param;
use mercer_core::{Context, DMatrix, Error, Gram, Result, Term};
use mercer_kernels::Properties;

use crate::{Near, Search};

/// A kernel together with the kind of data that it reads. Every
/// [`Kernel`](mercer_kernels::Kernel) is one, as are [`Pairwise`](crate::Pairwise) and
/// [`Precomputed`](crate::Precomputed).
pub trait Domain {
    /// What a model keeps of its training data.
    type Basis: Basis;

    /// The kernel matrix of `rows` with themselves.
    fn gram<'a>(
        &self,
        rows: &'a <Self::Basis as Basis>::Rows<'_>,
        context: &Context,
    ) -> Result<Box<dyn Gram + 'a>>;

    /// The kernel with a copy of the rows at the positions `keep`.
    fn basis(&self, rows: &<Self::Basis as Basis>::Rows<'_>, keep: &[usize])
    -> Result<Self::Basis>;

    /// What is known of the kernel beyond its values.
    fn kernel_properties(&self) -> Properties {
        Properties::default()
    }

    /// If this is the linear kernel and the rows `among` these lie far from the origin for their
    /// spread: every row less one of those, and the position of that one. It becomes 0 itself, unless
    /// it is `spared`, which keeps their span as it was.
    fn centred<'a>(
        &self,
        _rows: &<Self::Basis as Basis>::Rows<'a>,
        _among: &[usize],
        _spared: bool,
    ) -> Option<(<Self::Basis as Basis>::Rows<'a>, usize)> {
        None
    }

    /// The numbers in the kernel's formula that an optimiser may vary, if it has a formula.
    fn hyperparameters(&self) -> Vec<Param> {
        Vec::new()
    }

    /// The kernel with other values for its hyperparameters, or `None` if that is this one.
    fn with_hyperparameters(
        &self,
        _values: &[f64],
    ) -> Result<Option<Box<dyn Domain<Basis = Self::Basis>>>> {
        Ok(None)
    }

    /// The derivative of [`gram`](Self::gram) with respect to the logarithm of one hyperparameter.
    fn log_derivative<'a>(
        &self,
        position: usize,
        _rows: &'a <Self::Basis as Basis>::Rows<'_>,
        _context: &Context,
    ) -> Result<Box<dyn Gram + 'a>> {
        Err(Error::Data(format!("the kernel has no hyperparameter at position {position}")))
    }
}

/// The functions k(xᵢ, ·) for some rows xᵢ, which a model is a combination of.
pub trait Basis: Clone + Send + Sync {
    /// Checked, borrowed data.
    type Rows<'a>;

    /// How many rows there are in `rows`.
    fn count(rows: &Self::Rows<'_>) -> usize;

    /// The number of functions.
    fn len(&self) -> usize;

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The matrix k(xᵢ, zⱼ), with a row for each function and a column for each row of `query`.
    fn cross<'a>(
        &'a self,
        query: &'a Self::Rows<'_>,
        context: &Context,
    ) -> Result<Box<dyn Gram + 'a>>;

    /// [`cross`](Self::cross) by the plain route, with none of the engine's shortcuts.
    fn plain_cross<'a>(
        &'a self,
        query: &'a Self::Rows<'_>,
        context: &Context,
    ) -> Result<Box<dyn Gram + 'a>> {
        self.cross(query, context)
    }

    /// The kernel matrix of the xᵢ with themselves.
    fn own_gram(&self, _context: &Context) -> Result<Box<dyn Gram + '_>> {
        Err(only_cross_values())
    }

    /// k(z, z) for each row z of `query`.
    fn query_diagonal(&self, _query: &Self::Rows<'_>, _context: &Context) -> Result<Vec<f64>> {
        Err(only_cross_values())
    }

    /// The combinations that `terms` describe, with a row for each row of `query`.
    fn evaluate(
        &self,
        query: &Self::Rows<'_>,
        terms: &[Term],
        outputs: usize,
        context: &Context,
    ) -> Result<DMatrix<f64>> {
        combination(&*self.cross(query, context)?, terms, outputs)
    }

    /// The same combinations over a smaller basis, if there is one: for the linear kernel, the
    /// weight vectors.
    fn condensed(&self, _terms: &[Term], _outputs: usize) -> Option<(Self, Vec<Term>)> {
        None
    }

    /// The same rows with a function in place of the kernel that orders them as the kernel's own
    /// distance does, and more accurately: ‖x − z‖² for the RBF kernel.
    fn separations(&self) -> Option<Self> {
        None
    }

    /// Gives `finish` the number of each row of `query` and its nearest xᵢ, nearest first.
    fn nearest<R: Send>(
        &self,
        query: &Self::Rows<'_>,
        search: &Search<'_>,
        context: &Context,
        finish: impl Fn(usize, Vec<Near>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        search.in_matrix(&*self.cross(query, context)?, context, finish)
    }
}

/// A container of data that `B` can read.
pub trait Data<B: Basis> {
    /// Checks the data and borrows it.
    fn rows(&self) -> Result<B::Rows<'_>>;
}

fn only_cross_values() -> Error {
    Error::Data(
        "this needs the kernel of a point with itself, which precomputed values lack".into(),
    )
}

pub(crate) fn combination(gram: &dyn Gram, terms: &[Term], outputs: usize) -> Result<DMatrix<f64>> {
    let mut values = DMatrix::zeros(gram.ncols(), outputs);
    gram.combine(terms, values.as_mut_slice())?;
    Ok(values)
}
