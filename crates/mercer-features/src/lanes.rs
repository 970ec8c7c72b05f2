//! The scalar that is many rows at once, which makes any formula a vector loop.

use std::array;
use std::ops::{Add, Div, Mul, Neg, Sub};

use mercer_core::{One, Result, RowBuffer, Samples, Scalar, Zero};

use crate::map::as_promised;

const WIDTH: usize = 32;

/// Past this many values for each row, a copy for every lane would only spill out of the cache.
const MOST_VALUES: usize = 1 << 15;

/// One value from each of [`WIDTH`] rows. Every lane gets exactly the bits that `f64` would.
#[derive(Clone, Copy)]
pub(crate) struct Lanes([f64; WIDTH]);

/// Fills `columns` by running a formula, given for `one_row` and for `many_rows`.
pub(crate) fn fill(
    x: &Samples<'_>,
    columns: &mut [&mut [f64]],
    one_row: &dyn Fn(&[f64]) -> Vec<f64>,
    many_rows: &dyn Fn(&[Lanes]) -> Vec<Lanes>,
) -> Result<()> {
    let (dimension, mut buffer) = (columns.len(), RowBuffer::default());
    let in_lanes = if dimension + x.ncols() <= MOST_VALUES { x.nrows() / WIDTH * WIDTH } else { 0 };
    for first in (0..in_lanes).step_by(WIDTH) {
        let mut points = vec![Lanes::zero(); x.ncols()];
        for lane in 0..WIDTH {
            let row = x.row(first + lane, &mut buffer);
            row.entries().for_each(|(k, value)| points[k].0[lane] = value);
        }
        for (column, feature) in
            columns.iter_mut().zip(&as_promised(many_rows(&points), dimension)?)
        {
            column[first..first + WIDTH].copy_from_slice(&feature.0);
        }
    }
    let mut point = vec![0.0; x.ncols()];
    for row in in_lanes..x.nrows() {
        x.row(row, &mut buffer).write_dense(&mut point);
        for (column, feature) in columns.iter_mut().zip(as_promised(one_row(&point), dimension)?) {
            column[row] = feature;
        }
    }
    Ok(())
}

macro_rules! by_lane {
    ($source:ident: $($method:ident($($other:ident)?)),*) => {$(
        #[inline]
        fn $method(self $(, $other: Self)?) -> Self {
            Self(array::from_fn(|lane| $source::$method(self.0[lane] $(, $other.0[lane])?)))
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident $method:ident($($other:ident)?)),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            by_lane!($operator: $method($($other)?));
        }
    )*};
}

operators!(Add add(other), Sub sub(other), Mul mul(other), Div div(other), Neg neg());

impl Zero for Lanes {
    fn zero() -> Self {
        Self::constant(0.0)
    }

    fn is_zero(&self) -> bool {
        self.0 == [0.0; WIDTH]
    }
}

impl One for Lanes {
    fn one() -> Self {
        Self::constant(1.0)
    }
}

impl Scalar for Lanes {
    #[inline]
    fn constant(value: f64) -> Self {
        Self([value; WIDTH])
    }

    fn pi() -> Self {
        Self::constant(f64::pi())
    }

    by_lane!(Scalar: exp(), ln(), sqrt(), abs(), sin(), cos(), tanh());
    by_lane!(Scalar: min(other), max(other), powf(exponent), div_or_zero(divisor));
}
