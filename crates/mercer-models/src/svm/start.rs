//! Where the solver starts.

use mercer_solvers::svm::Problem;

/// Starts a problem whose bounds are C × weight from the answer for another C.
///
/// Most variables that were at their bounds will be at the new ones. So if three quarters of those
/// in use are such, the whole answer is stretched to put them there.
pub(crate) fn start_from_other_c(problem: &mut Problem, guess: &[f64]) {
    let bound = |i: usize| if guess[i] > 0.0 { problem.upper[i] } else { problem.lower[i] };
    let used = Vec::from_iter((0..guess.len()).filter(|&i| guess[i] != 0.0));
    let stretch = used.iter().map(|&i| bound(i) / guess[i]).fold(f64::INFINITY, f64::min);
    let is_held = |i: usize| bound(i) / guess[i] <= stretch * (1.0 + 1e-9);
    let held = used.iter().filter(|&&i| is_held(i)).count();
    let stretches = stretch > 1.0 && stretch.is_finite() && 4 * held > 3 * used.len();
    let start = |i: usize| match stretches && guess[i] != 0.0 {
        true if is_held(i) => bound(i),
        true => stretch * guess[i],
        false => guess[i],
    };
    let start = Vec::from_iter((0..guess.len()).map(start));
    problem.start_near(|i| start[i]);
}

/// The positions below `count`, in an order that leaves no part of a sorted file to the end.
pub(crate) fn scattered(count: usize) -> Vec<usize> {
    let bits = count.next_power_of_two().trailing_zeros();
    let reversed =
        |position: usize| position.reverse_bits().checked_shr(usize::BITS - bits).unwrap_or(0);
    (0..1 << bits).map(reversed).filter(|&position| position < count).collect()
}
