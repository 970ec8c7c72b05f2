//! Counting features without making them.

use mercer_core::{Error, Result};

/// The number of ways to choose k of n.
pub(crate) fn binomial(n: u128, k: u16) -> Result<usize> {
    let Some(left_out) = n.checked_sub(k.into()) else { return Ok(0) };
    let ratios = (0..left_out.min(k.into())).map(|i| (n - i, i + 1));
    let log10 = ratios.clone().map(|(above, below)| (above as f64 / below as f64).log10()).sum();
    let exact =
        { ratios }.try_fold(1, |count, (above, below)| Some(above.checked_mul(count)? / below));
    or_too_many(exact.and_then(|count: u128| count.try_into().ok()), log10)
}

/// `count`, if the arithmetic that made it did not overflow; otherwise an error giving its size.
pub(crate) fn or_too_many(count: Option<usize>, log10: f64) -> Result<usize> {
    count.ok_or_else(|| {
        let (digits, exponent) = (10f64.powf(log10.fract()), log10.trunc());
        Error::Data(format!(
            "the map has about {digits:.1}e{exponent} features, more than any memory holds; \
             use its kernel instead"
        ))
    })
}
