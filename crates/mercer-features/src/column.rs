//! The scalar that is many rows at once, which makes any formula a vector loop.

use std::cell::OnceCell;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::rc::Rc;

use mercer_core::{One, Result, RowBuffer, Samples, Scalar, Zero};
use mercer_simd::multiversion;

use self::Values::{Each, Same};
use crate::batch::TILE_VALUES;
use crate::map::as_promised;

/// Fewer rows than this are quicker one at a time.
const FEWEST_ROWS: usize = 16;

/// One value from each of some rows. Every row gets exactly the bits that `f64` would give it.
#[derive(Clone)]
pub(crate) enum Column {
    Known(Values),
    /// A weight times a product, put off until it is needed. Most features are such, and then go
    /// straight to their place in the output.
    Deferred(f64, Rc<Product>),
}

#[derive(Clone)]
pub(crate) enum Values {
    Same(f64),
    Each(Rc<Vec<f64>>),
}

pub(crate) struct Product {
    factors: [Rc<Vec<f64>>; 2],
    values: OnceCell<Rc<Vec<f64>>>,
}

/// Fills `columns` by running a formula, given for `one_row` and for `many_rows`.
pub(crate) fn fill(
    x: &Samples<'_>,
    columns: &mut [&mut [f64]],
    one_row: &dyn Fn(&[f64]) -> Vec<f64>,
    many_rows: &dyn Fn(&[Column]) -> Vec<Column>,
) -> Result<()> {
    let (dimension, mut buffer) = (columns.len(), RowBuffer::default());
    let height = (TILE_VALUES / x.ncols().max(1)).max(1);
    for first in (0..x.nrows()).step_by(height) {
        let rows = first..x.nrows().min(first + height);
        if rows.len() < FEWEST_ROWS {
            let mut point = vec![0.0; x.ncols()];
            for row in rows {
                x.row(row, &mut buffer).write_dense(&mut point);
                let features = as_promised(one_row(&point), dimension)?;
                columns.iter_mut().zip(features).for_each(|(column, value)| column[row] = value);
            }
            continue;
        }
        let mut inputs = vec![vec![0.0; rows.len()]; x.ncols()];
        for (at, row) in rows.clone().enumerate() {
            x.row(row, &mut buffer).entries().for_each(|(k, value)| inputs[k][at] = value);
        }
        let inputs =
            Vec::from_iter(inputs.into_iter().map(|values| Column::Known(Each(values.into()))));
        for (column, feature) in columns.iter_mut().zip(as_promised(many_rows(&inputs), dimension)?)
        {
            feature.write(&mut column[rows.clone()]);
        }
    }
    Ok(())
}

impl Column {
    fn write(&self, out: &mut [f64]) {
        match self {
            Self::Known(Same(value)) => out.fill(*value),
            Self::Known(Each(values)) => out.copy_from_slice(values),
            Self::Deferred(weight, product) => product.write(*weight, out),
        }
    }

    fn settled(self) -> Values {
        match self {
            Self::Known(values) => values,
            Self::Deferred(1.0, product) => {
                Each(product.values.get_or_init(|| product.times(1.0)).clone())
            }
            Self::Deferred(weight, product) => Each(product.times(weight)),
        }
    }

    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        self.zip(Self::zero(), |value, _| function(value))
    }

    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let values: Vec<f64> = match (self.settled(), other.settled()) {
            (Same(a), Same(b)) => return Self::Known(Same(function(a, b))),
            (Same(a), Each(b)) => b.iter().map(|&b| function(a, b)).collect(),
            (Each(a), Same(b)) => a.iter().map(|&a| function(a, b)).collect(),
            (Each(a), Each(b)) => a.iter().zip(&*b).map(|(&a, &b)| function(a, b)).collect(),
        };
        Self::Known(Each(values.into()))
    }
}

impl Product {
    fn write(&self, weight: f64, out: &mut [f64]) {
        let [a, b] = self.factors.each_ref().map(|factor| factor.as_slice());
        multiversion(
            #[inline(always)]
            || out.iter_mut().zip(a).zip(b).for_each(|((out, a), b)| *out = weight * (a * b)),
        );
    }

    fn times(&self, weight: f64) -> Rc<Vec<f64>> {
        let mut values = vec![0.0; self.factors[0].len()];
        self.write(weight, &mut values);
        values.into()
    }
}

impl Mul for Column {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if let (&Self::Known(Same(weight)), Self::Deferred(1.0, product)) = (&self, &other) {
            return Self::Deferred(weight, product.clone());
        }
        match [self, other].map(Self::settled) {
            [Each(a), Each(b)] => {
                Self::Deferred(1.0, Product { factors: [a, b], values: OnceCell::new() }.into())
            }
            [a, b] => Self::Known(a).zip(Self::Known(b), Mul::mul),
        }
    }
}

macro_rules! by_row {
    ($source:ident: $($method:ident()),*) => {$(
        fn $method(self) -> Self {
            self.map($source::$method)
        }
    )*};
    ($source:ident: $($method:ident($other:ident)),*) => {$(
        fn $method(self, $other: Self) -> Self {
            self.zip($other, $source::$method)
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident $method:ident($($other:ident)?)),*) => {$(
        impl $operator for Column {
            type Output = Self;

            by_row!($operator: $method($($other)?));
        }
    )*};
}

operators!(Add add(other), Sub sub(other), Div div(other), Neg neg());

impl Zero for Column {
    fn zero() -> Self {
        Self::Known(Same(0.0))
    }

    fn is_zero(&self) -> bool {
        match self.clone().settled() {
            Same(value) => value == 0.0,
            Each(values) => values.iter().all(f64::is_zero),
        }
    }
}

impl One for Column {
    fn one() -> Self {
        Self::Known(Same(1.0))
    }
}

impl Scalar for Column {
    fn constant(value: f64) -> Self {
        Self::Known(Same(value))
    }

    fn pi() -> Self {
        Self::Known(Same(f64::pi()))
    }

    by_row!(Scalar: exp(), ln(), sqrt(), abs(), sin(), cos(), tanh());
    by_row!(Scalar: min(other), max(other), powf(exponent), div_or_zero(divisor));
}
