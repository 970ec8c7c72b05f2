//! The vector functions against the standard library's, on every level that this processor has.

use mercer_core::tape::{Step, Unary};
use mercer_simd::{LANES, Program, Source, apply, levels};

/// Points spread over `low..high` without a period that an error could hide behind.
fn spread(low: f64, high: f64) -> impl Iterator<Item = f64> {
    (0..20_011).map(move |i| low + (high - low) * (f64::from(i) * 0.618_033_988_749_895).fract())
}

#[track_caller]
fn check(function: Unary, ulps: u64, inputs: impl Iterator<Item = f64>) {
    let inputs: Vec<f64> = inputs.collect();
    for (name, level) in levels() {
        let mut values = inputs.clone();
        apply(level, function, &mut values);
        for (&x, value) in inputs.iter().zip(values) {
            let expected = function.apply(x);
            let agrees = value == expected
                || (value.is_nan() && expected.is_nan())
                || value.to_bits().abs_diff(expected.to_bits()) <= ulps;
            assert!(agrees, "{name}: {function:?}({x:e}) is {expected:e}, not {value:e}");
        }
    }
}

fn magnitudes() -> impl Iterator<Item = f64> {
    spread(-740.0, 709.0).map(f64::exp)
}

#[test]
fn exp_is_within_one_ulp() {
    check(
        Unary::Exp,
        1,
        spread(-708.0, 711.0).chain(spread(-1.0, 1.0)).chain(spread(709.0, 710.0)),
    );
}

#[test]
fn the_other_functions_are_within_three_ulps() {
    check(Unary::Ln, 3, magnitudes().chain(spread(0.5, 2.0)));
    check(Unary::Tanh, 3, magnitudes().chain(spread(-25.0, 25.0)).chain(spread(-1.0, 1.0)));
    for function in [Unary::Sin, Unary::Cos] {
        let near_zeros = (0..2000).map(|k| f64::from(k) * std::f64::consts::FRAC_PI_2);
        check(
            function,
            3,
            spread(-10.0, 10.0).chain(spread(-2e7, 2e7)).chain(magnitudes()).chain(near_zeros),
        );
    }
}

#[test]
fn special_values_match() {
    let special =
        [0.0, -0.0, -1.0, -1e4, 1e300, -1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    for function in [Unary::Exp, Unary::Ln, Unary::Sin, Unary::Cos, Unary::Tanh] {
        check(function, 1, special.into_iter());
    }
}

#[test]
fn single_precision_exp_is_within_one_ulp() {
    let program = Program::new(
        &[Step::Input(0), Step::Unary(Unary::Exp, 0)],
        &[Source::Input(0), Source::Computed],
    );
    let inputs: Vec<f32> = spread(-86.5, 90.0).map(|x| x as f32).collect();
    for (name, level) in levels() {
        let mut tiles = program.tiles(1);
        for &chunk in inputs.as_chunks::<LANES>().0 {
            tiles.input(0)[0].0 = chunk;
            for (x, value) in chunk.into_iter().zip(program.run(level, &mut tiles, 1)[0].0) {
                let expected = f64::from(x).exp() as f32;
                assert!(
                    value.to_bits().abs_diff(expected.to_bits()) <= 1,
                    "{name}: exp({x}) is not {value}"
                );
            }
        }
    }
}
