//! Arrangements of points on which false kernels tend to fail.

use std::f64::consts::TAU;

pub(super) type Pattern = Vec<Vec<f64>>;

/// Few points in few dimensions, smallest first.
pub(super) fn small() -> Vec<Pattern> {
    let mut patterns =
        vec![grid(1, 1), grid(2, 1), grid(3, 1), grid(2, 2), grid(4, 1), grid(6, 1), star(2)];
    patterns.extend([polygon(3), grid(2, 3), polygon(6), grid(3, 2), star(3), grid(10, 1)]);
    patterns
}

/// Fine grids, and many dimensions.
pub(super) fn large() -> Vec<Pattern> {
    vec![
        grid(24, 1),
        grid(5, 2),
        grid(3, 3),
        star(4),
        grid(2, 4),
        star(8),
        grid(9, 2),
        grid(4, 3),
        star(16),
        grid(3, 4),
        grid(2, 6),
        grid(64, 1),
        star(32),
        grid(13, 2),
    ]
}

/// The whole points of a cube.
pub(super) fn grid(side: usize, dimension: u32) -> Pattern {
    let point = |at: usize| (0..dimension).map(|k| (at / side.pow(k) % side) as f64).collect();
    (0..side.pow(dimension)).map(point).collect()
}

/// The origin, and a step each way along each axis.
fn star(dimension: usize) -> Pattern {
    let point = |axis: usize, step: f64| {
        (0..dimension).map(|k| if k == axis { step } else { 0.0 }).collect()
    };
    [point(0, 0.0)]
        .into_iter()
        .chain((0..dimension).flat_map(|axis| [point(axis, 1.0), point(axis, -1.0)]))
        .collect()
}

/// The origin, and corners near the unit circle.
fn polygon(corners: u32) -> Pattern {
    let corner = |k: u32| {
        <[f64; 2]>::from((TAU * f64::from(k) / f64::from(corners)).sin_cos())
            .map(|v| (100.0 * v).round() / 100.0)
            .to_vec()
    };
    [vec![0.0; 2]].into_iter().chain((0..corners).map(corner)).collect()
}
