//! The first law for the kernels on text.

use mercer_features::*;
use mercer_kernels::{PairwiseKernel, Spectrum, Subsequence};
use mercer_laws::Laws;
use mercer_laws::proptest::prelude::*;
use mercer_laws::strategies::text;

use crate::{Outcome, assert_close, seeded};

const LONGEST: usize = 10;

/// Every term is positive, so nothing cancels: the relative error is at most the roundings along
/// one term's path, which are a few for each letter of either text and one for each feature.
const ACCURACY: f64 = (8 * LONGEST + 256) as f64 * f64::EPSILON;

fn inner_product(map: impl TextMap, x: &str, z: &str) -> Result<f64> {
    let ctx = Context::default();
    let features = Vocabulary::new(map, &[x], &ctx)?.transform(&[x, z], &ctx)?.to_matrix();
    Ok(features.row(0).dot(&features.row(1)))
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn counts_of_substrings_give_the_spectrum_kernel(
        x in text(LONGEST), z in text(LONGEST), length in 1..4usize,
    ) {
        let long_way = inner_product(SpectrumMap::new(length)?, &x, &z)?;
        prop_assert_eq!(long_way, Spectrum::new(length)?.between(&x, &z));
    }

    #[test]
    fn weighted_subsequences_give_the_subsequence_kernel(
        x in text(LONGEST), z in text(LONGEST), length in 1..5usize, decay in 0.1..=1.0,
    ) {
        let long_way = inner_product(SubsequenceMap::new(length, decay)?, &x, &z)?;
        let kernel = Subsequence::new(length, decay)?;
        assert_close(kernel.between(&x, &z), long_way, ACCURACY * long_way);
        prop_assert_eq!(kernel.between(&x, &z), kernel.between(&z, &x));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn preparing_the_texts_changes_no_value(texts in prop::collection::vec(text(LONGEST), 5)) {
        let texts = Vec::from_iter(texts.iter().map(String::as_str));
        let (x, z) = texts.split_at(2);
        let (spectrum, gapped) = (Spectrum::new(2)?, Subsequence::new(2, 0.7)?);
        let kernels: [&dyn PairwiseKernel<str>; _] =
            [&spectrum, &gapped, &spectrum.normalized(), &gapped.normalized()];
        for kernel in kernels {
            let prepared = kernel.prepare(x, z).unwrap();
            for (i, j) in (0..2).flat_map(|i| (0..3).map(move |j| (i, j))) {
                prop_assert_eq!(prepared(i, j), kernel.between(x[i], z[j]));
            }
        }
    }
}

#[test]
fn small_cases_come_out_as_they_do_by_hand() -> Outcome {
    let ctx = Context::default();
    let counts = SpectrumMap::new(2)?.features("banana", &ctx)?;
    assert_eq!(counts, [("an".into(), 2.0), ("ba".into(), 1.0), ("na".into(), 2.0)].into());
    let weights = SubsequenceMap::new(2, 0.5)?.features("cat", &ctx)?;
    assert_eq!(weights, [("at".into(), 0.25), ("ca".into(), 0.25), ("ct".into(), 0.125)].into());

    // Only "ca" is shared: λ⁴ out of 2λ⁴ + λ⁶.
    let kernel = Subsequence::new(2, 0.5)?;
    assert_eq!(kernel.between("cat", "car"), 0.0625);
    assert_close(kernel.normalized().between("cat", "car"), 1.0 / 2.25, 1e-15);
    assert_eq!(Spectrum::new(2)?.normalized().between("banana", "a"), 0.0);
    Ok(())
}

#[test]
fn the_kernels_on_text_are_kernels() -> Outcome {
    let laws = Laws::default().cases(3);
    laws.pairwise(&Spectrum::new(2)?, text(LONGEST), 0.0)?;
    Ok(laws.pairwise(&Subsequence::new(3, 0.7)?.normalized(), text(LONGEST), ACCURACY)?)
}

#[test]
fn bad_lengths_and_decays_are_refused() {
    assert!(Spectrum::new(0).is_err() && SpectrumMap::new(0).is_err());
    for (length, decay) in [(0, 0.5), (1, 0.0), (1, 1.5), (1, -0.5), (1, f64::NAN)] {
        assert!(Subsequence::new(length, decay).is_err());
        assert!(SubsequenceMap::new(length, decay).is_err());
    }
}

#[test]
fn a_text_with_too_many_features_is_refused_with_their_number() -> Outcome {
    let refusal = |text: &str, length| {
        let map = SubsequenceMap::new(length, 0.5).unwrap();
        map.features(text, &Context::default()).unwrap_err().to_string()
    };
    // 10²⁰ words of 20 letters from 10, at 84 bytes each; and binom(60, 30) ways to pick 30 of 60.
    let expected = "a text with up to 1.0e20 features needs 8.4e21 bytes";
    assert!(refusal(&"0123456789".repeat(100), 20).starts_with(expected));
    assert!(refusal(&"0123456789".repeat(6), 30).starts_with("a text with up to 1.2e17 features"));
    Ok(())
}
