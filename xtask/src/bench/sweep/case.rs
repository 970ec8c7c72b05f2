//! One case of the sweep.

use std::fmt;

use super::models::{LANDMARKS, MODELS, Model, Target};
use crate::data::Source;
use crate::synthetic;

const KERNELS: [&str; 4] = ["rbf", "poly", "laplacian", "composite"];
const FEW_ROWS: usize = 100;
const DENSE_COLUMNS: usize = 20;
const SPARSE_COLUMNS: usize = 5_000;

#[derive(Clone, Copy)]
pub struct Case {
    pub model: &'static Model,
    pub kernel: &'static str,
    pub is_sparse: bool,
    pub rows: usize,
}

impl Case {
    /// Each size follows the next smaller one.
    pub fn all() -> Vec<Self> {
        let mut cases = Vec::new();
        for model in &MODELS {
            for (kernel, is_sparse) in KERNELS.into_iter().flat_map(|it| [(it, false), (it, true)])
            {
                let sizes = [FEW_ROWS, model.usual_rows, 10 * model.usual_rows];
                cases.extend(sizes.map(|rows| Self { model, kernel, is_sparse, rows }));
            }
        }
        cases
    }

    /// Whether it has every part of a `name` such as `ridge/sparse`.
    pub fn is(&self, name: &str) -> bool {
        let own = self.to_string();
        name.split('/').all(|part| own.split('/').any(|own| own == part))
    }

    pub fn source(&self) -> Source {
        let rows = self.rows;
        match (self.model.target, self.is_sparse) {
            (Target::Classes, false) => synthetic::two_classes(rows, DENSE_COLUMNS),
            (Target::Numbers, false) => synthetic::regression(rows, DENSE_COLUMNS),
            (Target::None, false) => synthetic::outliers(rows, DENSE_COLUMNS),
            (Target::Numbers, true) => synthetic::rated_text(rows, SPARSE_COLUMNS),
            (Target::Classes, true) => synthetic::text(rows, SPARSE_COLUMNS),
            (Target::None, true) => synthetic::text(rows, SPARSE_COLUMNS).map(|mut data| {
                data.test.y.fill(1.0);
                Ok(data)
            }),
        }
    }

    pub fn formula(&self) -> String {
        let gamma = self.gamma();
        match self.kernel {
            "poly" => format!("poly(degree=3, gamma={gamma}, coef0=1)"),
            "composite" => {
                format!(
                    "rbf(gamma={gamma}) * poly(degree=2, gamma={gamma}, coef0=1) + {gamma}*linear"
                )
            }
            name => format!("{name}(gamma={gamma})"),
        }
    }

    /// What `xtask/peers/sweep.py` is to do.
    pub fn job(&self) -> String {
        let (model, kernel, gamma) = (self.model.name, self.kernel, self.gamma());
        format!("sweep({model:?}, Kernel({kernel:?}, {gamma}, {:?}), {LANDMARKS})", self.formula())
    }

    /// About the reciprocal of a usual distance between rows.
    fn gamma(&self) -> f64 {
        match (self.is_sparse, self.kernel) {
            (false, _) => 1.0 / DENSE_COLUMNS as f64,
            (true, "laplacian") => 0.1,
            (true, _) => 1.0,
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = if self.is_sparse { "sparse" } else { "dense" };
        write!(f, "{}/{}/{layout}/{}", self.model.name, self.kernel, self.rows)
    }
}
