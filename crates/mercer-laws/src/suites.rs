//! The search for points that break a law.

use std::cell::RefCell;
use std::fmt::Debug;

use mercer_core::{Context, DMatrix, Result, Samples, Scalar};
use mercer_features::FeatureMap;
use mercer_kernels::{AnyKernel, Kernel, PairwiseKernel};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

use crate::{Law, Rounded, Violation, checks, inner_product, strategies};

/// The points of one Gram matrix.
const GRAM_POINTS: usize = 8;

/// The rows of one transform: enough for a full vector of rows and some left over.
const BATCH_ROWS: usize = 35;

/// The widest points tried when looking for the dimensions that a kernel or map takes.
const WIDEST: usize = 1024;

/// The suites, and how hard they search. Passing is evidence, not proof: `mercer-check` proves.
#[derive(Clone, Debug)]
pub struct Laws {
    cases: u32,
    reach: f64,
    inputs: Option<usize>,
    seed: u64,
}

impl Default for Laws {
    /// 64 sets of points, with coordinates up to 3 in size, in each of the lowest three dimensions
    /// that the subject takes.
    fn default() -> Self {
        Self { cases: 64, reach: 3.0, inputs: None, seed: 0 }
    }
}

type Check<'a, T> = dyn Fn(&[T]) -> Result<(), Violation> + 'a;
type Formula<'a, T> = dyn Fn(&[Rounded], &[Rounded]) -> Result<T> + 'a;

impl Laws {
    /// Tries this many sets of points in each dimension, and at least one.
    #[must_use]
    pub fn cases(self, cases: u32) -> Self {
        Self { cases: cases.max(1), ..self }
    }

    /// Draws coordinates up to this size.
    #[must_use]
    pub fn reach(self, reach: f64) -> Self {
        Self { reach, ..self }
    }

    /// Draws only points with this many coordinates.
    #[must_use]
    pub fn inputs(self, inputs: usize) -> Self {
        Self { inputs: Some(inputs), ..self }
    }

    /// Draws other points. A seed always gives the same ones.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tests that `kernel` is symmetric and positive semidefinite, and, with the default `engine`
    /// feature, that the engine computes its formula from dense and sparse data.
    pub fn kernel(&self, kernel: &impl Kernel) -> Result<(), Violation> {
        self.any_kernel(&AnyKernel::new(kernel), &|x, z| kernel.eval(x, z))
    }

    /// Tests that `map` has as many features as it says, and that its batch transform computes its
    /// formula from dense and sparse data.
    pub fn map(&self, map: &impl FeatureMap) -> Result<(), Violation> {
        let fast = |x: &Samples<'_>| map.transform(x, &Context::default());
        self.for_points(BATCH_ROWS, false, &|inputs| map.dimension(inputs).is_ok(), &|points| {
            let plain = points.iter().map(|point| map.eval(&Rounded::exact(point)));
            checks::fast_path(points, &plain.collect::<Result<Vec<_>>>()?, &fast)
        })
    }

    /// Tests that ⟨φ(x), φ(z)⟩ = K(x, z).
    pub fn pair(&self, map: &impl FeatureMap, kernel: &impl Kernel) -> Result<(), Violation> {
        let takes = |inputs| map.dimension(inputs).is_ok() && takes(kernel, inputs);
        self.for_points(2, kernel.properties().non_negative_input, &takes, &|points| {
            let (x, z) = (Rounded::exact(&points[0]), Rounded::exact(&points[1]));
            Law::InnerProduct.equates(inner_product(map, &x, &z)?, kernel.eval(&x, &z)?)
        })
    }

    /// Tests that a kernel on any kind of `item` is symmetric and positive semidefinite. Its
    /// arithmetic cannot be seen, so each value is taken to be within
    /// `accuracy` × √(K(x, x) K(z, z)) of the truth.
    pub fn pairwise<T: Debug + 'static>(
        &self,
        kernel: &impl PairwiseKernel<T>,
        item: impl Strategy<Value = T> + 'static,
        accuracy: f64,
    ) -> Result<(), Violation> {
        self.search(&proptest::collection::vec(item, GRAM_POINTS).boxed(), &|items| {
            let between = |i: usize, j: usize| kernel.between(&items[i], &items[j]);
            checks::gram_matrix(&DMatrix::from_fn(items.len(), items.len(), |i, j| Rounded {
                value: between(i, j),
                error: accuracy * between(i, i).abs().sqrt() * between(j, j).abs().sqrt(),
            }))
        })
    }

    fn any_kernel(
        &self,
        recorded: &AnyKernel,
        formula: &Formula<'_, Rounded>,
    ) -> Result<(), Violation> {
        let non_negative = recorded.properties().non_negative_input;
        self.for_points(GRAM_POINTS, non_negative, &|inputs| takes(recorded, inputs), &|points| {
            let exact: Vec<_> = points.iter().map(|point| Rounded::exact(point)).collect();
            let row = |x: &Vec<Rounded>| exact.iter().map(|z| formula(x, z)).collect();
            let rows = exact.iter().map(row).collect::<Result<Vec<Vec<_>>>>()?;
            checks::gram_matrix(&DMatrix::from_fn(rows.len(), rows.len(), |i, j| rows[i][j]))?;
            #[cfg(feature = "engine")]
            checks::fast_path(points, &rows, &|x| {
                mercer_gram::matrix(recorded, x, x, &Context::default())
            })?;
            Law::FastPath.equates(recorded.eval(&exact[0], &exact[1])?, rows[0][1])
        })
    }

    fn for_points(
        &self,
        count: usize,
        non_negative: bool,
        takes: &dyn Fn(usize) -> bool,
        check: &Check<'_, Vec<f64>>,
    ) -> Result<(), Violation> {
        let dimensions: Vec<usize> = match self.inputs {
            Some(inputs) => vec![inputs],
            None => (1..=WIDEST).filter(|&inputs| takes(inputs)).take(3).collect(),
        };
        let evidence = format_args!("no point of 1 to {WIDEST} coordinates is accepted");
        Law::Defined.require(!dimensions.is_empty(), evidence)?;
        let fold = move |mut points: Vec<Vec<f64>>| {
            points.iter_mut().flatten().filter(|_| non_negative).for_each(|x| *x = x.abs());
            points
        };
        dimensions.into_iter().try_for_each(|inputs| {
            self.search(
                &strategies::points(count, inputs, self.reach).prop_map(fold).boxed(),
                check,
            )
        })
    }

    fn search<T: Debug>(
        &self,
        sets: &BoxedStrategy<Vec<T>>,
        check: &Check<'_, T>,
    ) -> Result<(), Violation> {
        let config = Config {
            cases: self.cases,
            rng_seed: RngSeed::Fixed(self.seed),
            failure_persistence: None,
            max_shrink_iters: 256,
            ..Config::default()
        };
        // Shrinking ends on the last set that failed.
        let last = RefCell::new(None);
        let outcome = TestRunner::new(config).run(sets, |set| {
            check(&set).map_err(|Violation { law, evidence }| {
                last.replace(Some(Violation { law, evidence: format!("{evidence}, at {set:?}") }));
                TestCaseError::fail(evidence)
            })
        });
        outcome.map_err(|error: TestError<_>| {
            last.take().unwrap_or(Violation { law: Law::Defined, evidence: error.to_string() })
        })
    }
}

fn takes(kernel: &impl Kernel, inputs: usize) -> bool {
    let origin = vec![Rounded::constant(0.0); inputs];
    kernel.eval(&origin, &origin).is_ok()
}
