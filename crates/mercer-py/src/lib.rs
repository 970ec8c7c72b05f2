//! `mercer._native`: the native half of the Python package. `python/mercer/_native.pyi` types it.
//!
//! It borrows arrays, releases the GIL and translates errors. Parameter names, labels and the shapes
//! of results are the business of the Python half.

mod accumulate;
mod arrays;
mod check;
mod features;
mod fit;
mod kernel;
mod model;
mod run;
mod statistics;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::accumulate::{Accumulator, LinearModel};
    #[pymodule_export]
    use crate::check::{check_derivation, check_kernel};
    #[pymodule_export]
    use crate::features::Map;
    #[pymodule_export]
    use crate::fit::{
        fit_gaussian, fit_logistic, fit_one_class, fit_pca, fit_representer, fit_ridge, fit_svc,
        fit_svr,
    };
    #[pymodule_export]
    use crate::kernel::{fill_kernel_matrix, has_open_width, needs_screening};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::statistics::{is_non_negative, pooled_gamma, require_finite, stand_ins};

    #[pymodule_export]
    const DEFAULT_MEMORY: usize = mercer::Context::DEFAULT_MEMORY;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
