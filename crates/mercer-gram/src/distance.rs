//! Ordering points by the kernel's own distance, √(k(x, x) + k(z, z) − 2k(x, z)), without its
//! rounding. Far apart, an RBF kernel underflows and every point is equally distant; far from the
//! origin, the linear kernel cancels.

use mercer_core::tape::{Measure, Statistic, Step};
use mercer_core::{Points, RowBuffer, Samples, Side, Tape};

use crate::plan::is_linear;

/// A formula that the kernel's distance rises with, if the kernel is linear or is a falling function
/// of one statistic that is 0 between each of `samples` and itself.
pub(crate) fn separation(kernel: &Tape, samples: &Samples<'_>) -> Option<Tape> {
    if is_linear(kernel) {
        let (points, lengths) = ([Side::X, Side::Z], Vec::new());
        let statistic = Statistic { measure: Measure::SqDist, points, lengths };
        return Tape::new(vec![Step::Statistic(statistic)], Vec::new()).ok();
    }
    let (steps, params) = (kernel.steps(), kernel.params().to_vec());
    let is_statistic = |step: &Step| matches!(step, Step::Statistic(_));
    let first = steps.iter().position(is_statistic)?;
    if steps.iter().any(|step| is_statistic(step) && *step != steps[first]) {
        return None;
    }

    let statistic = Tape::new(steps[..=first].to_vec(), params.clone()).ok()?;
    let mut buffer = RowBuffer::default();
    let mut is_zero_at = |index| {
        let row = samples.row(index, &mut buffer);
        Points::evaluate_rows(row, row, samples.ncols(), |pair| statistic.replay(pair)) == Ok(0.0)
    };
    let is_distance = match &steps[first] {
        Step::Statistic(Statistic { points: [a, b], .. }) if a == b => false,
        Step::Statistic(Statistic { measure: Measure::SqDist | Measure::L1Dist, .. }) => true,
        _ => (0..samples.nrows()).all(&mut is_zero_at),
    };
    if !is_distance {
        return None;
    }

    // The kernel as a function of its statistic, which the first coordinate stands in for.
    let (measure, points) = (Measure::Coordinate(0), [Side::X, Side::Z]);
    let input = Step::Statistic(Statistic { measure, points, lengths: Vec::new() });
    let replaced = steps.iter().map(|step| if is_statistic(step) { &input } else { step });
    let tape = Tape::new(replaced.cloned().collect(), params).ok()?;
    let profile =
        |value| Points::evaluate(&[value], &[0.0], |pair| tape.replay_with(&[], pair)).ok();
    let probes = std::iter::once(0.0).chain((-240..240).map(|i| (f64::from(i) / 3.0).exp2()));
    let values = probes.map(profile).collect::<Option<Vec<f64>>>()?;
    let rounding = 8.0 * f64::EPSILON * values[0].abs();
    values.windows(2).all(|pair| pair[1] <= pair[0] + rounding).then_some(statistic)
}
