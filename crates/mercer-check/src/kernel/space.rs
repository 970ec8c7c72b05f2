//! The Gram matrices of a function on a few points, and their lowest directions.

use mercer_core::{DMatrix, DVector, Points};
use mercer_symbolic::{Budget, Exact, Program, Symbol, Value, rational};

use super::Subject;
use super::patterns::Pattern;

/// The function on points that are 0 outside a few columns. A point lists only those.
pub(super) struct Space {
    pub program: Program,
    pub columns: Vec<u32>,
    width: usize,
    /// For each input of the program, which point and which of the columns it is.
    inputs: Vec<(usize, usize)>,
}

impl Space {
    /// With `count` of `width` columns, the first being those that the function picks out.
    pub fn new(subject: &Subject<'_>, count: usize, width: usize) -> Option<Self> {
        let others = (0..width).filter(|k| !subject.picked.contains(k));
        let columns = subject.picked.iter().copied().chain(others).take(count);
        let mut columns = Vec::from_iter(columns.map(|k| k as u32));
        columns.sort_unstable();
        let [x, z] = ["x", "z"].map(|name| {
            Vec::from_iter((0..count).map(|k| Exact::from(Symbol::Entry(name.into(), k))))
        });
        let value = Points::evaluate_sparse([&x, &z], &columns, width, |pair| subject.on(pair));
        let program = Program::new(&[value.ok()?]);
        let input = |symbol: &Symbol| match symbol {
            Symbol::Entry(name, k) => (usize::from(&**name == "z"), *k),
            _ => (0, 0),
        };
        let inputs = program.symbols().iter().map(input).collect();
        Some(Self { program, columns, width, inputs })
    }

    pub fn estimate(&self, x: &[f64], z: &[f64]) -> f64 {
        let point = Vec::from_iter(self.inputs.iter().map(|&(side, k)| [x, z][side][k]));
        self.program.estimate(&point)[0]
    }

    pub fn enclose(&self, x: &[f64], z: &[f64], bits: u64, budget: &Budget) -> Option<Value> {
        let point = self
            .inputs
            .iter()
            .map(|&(side, k)| rational::shortest([x, z][side][k]).map(Value::from));
        self.program.enclose(&point.collect::<Option<Vec<_>>>()?, bits, budget).pop()?
    }

    /// The symmetric part of the Gram matrix, if it is finite. Only small ones allow for asymmetry.
    pub fn gram(&self, points: &[Vec<f64>], budget: &Budget) -> Option<DMatrix<f64>> {
        let n = points.len();
        budget.spend(n * n * (self.program.size() + n / 4 + 20) / 64).ok()?;
        let mut gram = DMatrix::zeros(n, n);
        for (i, j) in (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let value = self.estimate(&points[i], &points[j]);
            let mirrored =
                if n <= 10 && i != j { self.estimate(&points[j], &points[i]) } else { value };
            gram[(i, j)] = Some(value / 2.0 + mirrored / 2.0).filter(|value| value.is_finite())?;
            gram[(j, i)] = gram[(i, j)];
        }
        Some(gram)
    }

    pub fn in_full(&self, points: &[Vec<f64>]) -> Pattern {
        let in_full = |point: &Vec<f64>| {
            let mut full = vec![0.0; self.width];
            self.columns
                .iter()
                .zip(point)
                .for_each(|(&column, &value)| full[column as usize] = value + 0.0);
            full
        };
        points.iter().map(in_full).collect()
    }
}

/// The matrix scaled so that no point outweighs the others, and the scale of each point.
pub(super) fn unit_diagonal(gram: &DMatrix<f64>) -> (DMatrix<f64>, DVector<f64>) {
    let scale = |i: usize| match (gram[(i, i)].abs(), gram.row(i).amax()) {
        (_, 0.0) => 1.0,
        (own, largest) => 1.0 / if own > 1e-14 * largest { own } else { largest }.sqrt(),
    };
    let scales = DVector::from_fn(gram.nrows(), |i, _| scale(i));
    (gram.map_with_location(|i, j, value| value * scales[i] * scales[j]), scales)
}

/// The lowest eigenvalue of the scaled matrix, and weights for the plain one that reach it.
pub(super) fn lowest_direction(gram: &DMatrix<f64>) -> Option<(f64, DVector<f64>)> {
    let (scaled, scales) = unit_diagonal(gram);
    let eigen = scaled.try_symmetric_eigen(f64::EPSILON, 10_000)?;
    let (at, lowest) = eigen.eigenvalues.argmin();
    Some((lowest, eigen.eigenvectors.column(at).component_mul(&scales)))
}
