//! The scalar that counts what is done to it.

use std::cell::Cell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use mercer_core::{One, Scalar, Zero};

/// An `f64` whose arithmetic is counted. See [`Counted::operations`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counted(pub f64);

/// What a formula cost. Changing a sign is free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operations {
    /// Multiplications and divisions.
    pub products: u64,
    /// Additions and subtractions.
    pub sums: u64,
    /// Calls of `sqrt`, `exp` and the other functions.
    pub functions: u64,
}

thread_local! {
    static SO_FAR: Cell<Operations> = Cell::default();
}

impl Counted {
    /// Runs `formula`, and counts the operations that this thread does on `Counted`s meanwhile.
    pub fn operations<T>(formula: impl FnOnce() -> T) -> (T, Operations) {
        let (before, value, after) = (SO_FAR.get(), formula(), SO_FAR.get());
        let operations = Operations {
            products: after.products - before.products,
            sums: after.sums - before.sums,
            functions: after.functions - before.functions,
        };
        (value, operations)
    }
}

macro_rules! count {
    ($kind:ident, $source:ident: $($method:ident($($other:ident)?)),*) => {$(
        fn $method(self $(, $other: Self)?) -> Self {
            SO_FAR.set(Operations { $kind: SO_FAR.get().$kind.saturating_add(1), ..SO_FAR.get() });
            Self($source::$method(self.0 $(, $other.0)?))
        }
    )*};
}

macro_rules! count_operators {
    ($($operator:ident $method:ident $kind:ident),*) => {$(
        impl $operator for Counted {
            type Output = Self;

            count!($kind, $operator: $method(other));
        }
    )*};
}

count_operators!(Add add sums, Sub sub sums, Mul mul products, Div div products);

impl Neg for Counted {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Zero for Counted {
    fn zero() -> Self {
        Self(0.0)
    }

    fn is_zero(&self) -> bool {
        self.0 == 0.0
    }
}

impl One for Counted {
    fn one() -> Self {
        Self(1.0)
    }
}

impl Scalar for Counted {
    fn constant(value: f64) -> Self {
        Self(value)
    }

    fn pi() -> Self {
        Self(f64::pi())
    }

    count!(products, Scalar: div_or_zero(divisor));
    count!(functions, Scalar: exp(), ln(), sqrt(), abs(), sin(), cos(), tanh());
    count!(functions, Scalar: min(other), max(other), powf(exponent));
}
