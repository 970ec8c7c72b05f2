//! Feature maps: proving that one belongs to a kernel, and deriving one from a formula.

mod derive;
mod library;
mod truncation;

pub(crate) use derive::exact_features;
pub use derive::{DerivedMap, MapSettings, derive_map};
pub use library::library_map;
use mercer_core::Result;
use mercer_features::FeatureMap;
use mercer_kernels::Kernel;
use mercer_symbolic::{Budget, Condition, Exact, Prover, Signs, Stuck, Symbol};
pub use truncation::Truncation;

use crate::derivation::{Effort, Search};
use crate::meaning::tensor::{ONE, Size, Tensor};
use crate::{Assignment, Verdict, Witness};

/// The most features that the checker will write out.
const MAX_FEATURES: usize = 50_000;

/// Judges ⟨φ(x), φ(z)⟩ = K(x, z) for all points with `dimension` coordinates, by running both
/// formulas exactly. Fails if either cannot take such points.
pub fn check_map(
    map: &impl FeatureMap,
    kernel: &impl Kernel,
    dimension: usize,
) -> Result<Verdict<String, Witness>> {
    mercer_core::require::that("the dimension", dimension, dimension > 0, "at least 1")?;
    if map.dimension(dimension)?.max(dimension) > MAX_FEATURES {
        return Ok(Verdict::Unknown(format!(
            "the map passes the limit of {MAX_FEATURES} features"
        )));
    }
    let points = ["x", "z"].map(|name| Tensor::unknown(name, [Size::Fixed(dimension), ONE]));
    let [x, z] = points.each_ref().map(|point| Vec::from_iter(point.coefficients().cloned()));
    let product = map.eval(&x)?.into_iter().zip(map.eval(&z)?).map(|(a, b)| a * b).sum();
    Ok(compare([product, kernel.eval(&x, &z)?], &points, kernel.properties().non_negative_input))
}

fn compare(
    sides: [Exact; 2],
    points: &[Tensor; 2],
    non_negative: bool,
) -> Verdict<String, Witness> {
    let coordinates = Vec::from_iter(points.iter().flat_map(Tensor::coefficients).cloned());
    let signed = coordinates.iter().filter(|_| non_negative);
    let facts = Vec::from_iter(
        signed.map(|value| Condition { value: value.clone(), signs: Signs::NON_NEGATIVE }),
    );
    let goal = Condition { value: sides[0].clone() - sides[1].clone(), signs: Signs::ZERO };
    let Err(Stuck(reason)) = prove_zero(&goal.value, &facts, &Budget::new(10_000_000)) else {
        return Verdict::Proved(format!("in dimension {}", points[0].shape[0]));
    };
    let Some(point) =
        Search::new(&facts, &[goal], &coordinates).find(Effort::Full, &Effort::Full.budget())
    else {
        return Verdict::Unknown(reason);
    };
    let at = |symbol: &Symbol| point.get(symbol).cloned().unwrap_or_default();
    let values = ["x", "z"]
        .into_iter()
        .zip(points)
        .map(|(name, point)| (name.into(), Assignment::new(point, false, at)));
    Verdict::Refuted(Witness::at(values.collect(), &sides.map(Tensor::from), at))
}

/// Shows that `difference` is defined and zero wherever the `facts` hold.
fn prove_zero(
    difference: &Exact,
    facts: &[Condition],
    budget: &Budget,
) -> std::result::Result<(), Stuck> {
    let prover = Prover::new(facts, budget)?;
    if let Some(gap) = prover.gaps(difference)?.first() {
        return Err(Stuck(format!("a side is defined only where {gap}")));
    }
    prover
        .shows(difference, Signs::ZERO)?
        .then_some(())
        .ok_or_else(|| Stuck("found no proof and no counterexample".into()))
}
