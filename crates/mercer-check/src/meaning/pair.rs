//! Two exact vectors, of a fixed length or of any, as a kernel's [`Pair`].

use mercer_core::{Fold, Pair, Scalar, Side};
use mercer_formula::syntax::{Expr, Kind};
use mercer_formula::{Leaves, SourceError};
use mercer_symbolic::{Budget, Exact, Op, Symbol, rational};

use super::tensor::{ONE, Size, Tensor};
use super::words::Words;

#[derive(Clone)]
pub(crate) struct ExactPair<'a> {
    points: [Tensor; 2],
    sides: [Side; 2],
    /// A factor on x·z, wherever it occurs, in whose powers a kernel can be expanded.
    dial: Option<Exact>,
    /// Whether the points are the plain `x` and `z`.
    is_plain: bool,
    words: &'a Words,
    budget: &'a Budget,
}

/// Reads literals exactly, and looks up other names with the function that it holds.
pub(crate) struct ExactLeaves<F>(pub F);

impl<'a> ExactPair<'a> {
    /// The two points must be columns of one size.
    pub fn new(points: [Tensor; 2], words: &'a Words, budget: &'a Budget) -> Self {
        Self { points, sides: [Side::X, Side::Z], dial: None, is_plain: false, words, budget }
    }

    /// The unknown points `x` and `z`.
    pub fn unknown(size: &Size, words: &'a Words, budget: &'a Budget) -> Self {
        let points = ["x", "z"].map(|name| Tensor::unknown(name, [size.clone(), ONE]));
        Self { is_plain: true, ..Self::new(points, words, budget) }
    }

    pub fn with_dial(self, dial: Exact) -> Self {
        Self { dial: Some(dial), ..self }
    }

    fn size(&self) -> &Size {
        &self.points[0].shape[0]
    }

    fn product(&self, a: &Tensor, b: &Tensor) -> Exact {
        a.dot(b, self.words, self.budget).unwrap_or_else(|stuck| Exact::beyond(&stuck.0))
    }
}

impl Pair<Exact> for ExactPair<'_> {
    fn dot(&self) -> Exact {
        let dot = self.product(&self.points[0], &self.points[1]);
        match &self.dial {
            _ if self.sides[0] == self.sides[1] => dot.squares(""),
            Some(dial) => dial.clone() * dot,
            None => dot,
        }
    }

    fn sq_dist(&self) -> Exact {
        if self.dial.is_some() {
            let (xx, zz) = self.sq_norms();
            return xx + zz - Exact::from(2) * self.dot();
        }
        let difference = self.points[0].clone().minus(&self.points[1]);
        let is_plain = self.sides[0] != self.sides[1] && self.is_plain;
        self.product(&difference, &difference).squares(if is_plain { "sqdist(x, z)" } else { "" })
    }

    fn l1_dist(&self) -> Exact {
        self.sum(|x, z| (x - z).abs())
    }

    fn coordinate(&self, k: usize) -> (Exact, Exact) {
        let of = |point: &Tensor| match self.size() {
            Size::Fixed(n) if k >= *n => Exact::beyond("the kernel reads past the last coordinate"),
            _ => point.coordinate(Some(k + 1), self.words),
        };
        (of(&self.points[0]), of(&self.points[1]))
    }

    fn fold(&self, fold: Fold, term: &dyn Fn(Exact, Exact) -> Exact) -> Exact {
        let Size::Fixed(n) = *self.size() else {
            let [x, z] = self.points.each_ref().map(|point| point.coordinate(None, self.words));
            return folded(term(x, z), Some(fold), self.size());
        };
        let width = if let Fold::Subsets(size) = fold { size.min(n) } else { 1 };
        match self.budget.spend(n.saturating_mul(20 + 2 * width)) {
            Ok(()) => fold.apply((0..n).map(|k| self.coordinate(k)).map(|(x, z)| term(x, z))),
            Err(stuck) => Exact::beyond(&stuck.0),
        }
    }

    fn with_points(&self, sides: [Side; 2]) -> Self {
        let points = sides.map(|side| self.points[side as usize].clone());
        Self {
            points,
            sides: sides.map(|side| self.sides[side as usize]),
            dial: self.dial.clone(),
            ..*self
        }
    }

    fn with_lengths(&self, lengths: &[Exact]) -> Self {
        let varies =
            |length: &Exact| length.symbols().iter().any(|s| !matches!(s, Symbol::Real(_)));
        let is_fit = *self.size() == Size::Fixed(lengths.len()) && !lengths.iter().any(varies);
        let scaled = |point: &Tensor| {
            if !is_fit {
                return Tensor::beyond(
                    point.shape.clone(),
                    "length scales must be constants, one for each coordinate of a fixed number",
                );
            }
            Tensor::column(
                point
                    .coefficients()
                    .zip(lengths)
                    .map(|(c, length)| c.clone() / length.clone())
                    .collect(),
            )
        };
        Self { points: self.points.each_ref().map(scaled), is_plain: false, ..self.clone() }
    }
}

/// `term` over all coordinates. Folds share one index, so one inside another has no meaning.
pub(crate) fn folded(term: Exact, fold: Option<Fold>, size: &Size) -> Exact {
    if term.parts().iter().any(|part| matches!(part.op(), Op::Fold(_))) {
        return Exact::beyond("one sum over an open size stands inside another");
    }
    term.folded(fold, size.value())
}

pub(crate) fn literal(expr: &Expr) -> Result<Exact, SourceError> {
    let number = if let Kind::Number(text) = &expr.kind { rational::parse(text) } else { None };
    number
        .map(Exact::from)
        .ok_or_else(|| expr.span.error("this number passes the limit of 4000 digits"))
}

/// The float whose shortest decimal is exactly `value`, if there is one.
pub(crate) fn as_float(value: &Exact) -> Option<f64> {
    let near = rational::to_f64(value.number()?);
    (rational::shortest(near).as_ref() == value.number()).then_some(near)
}

impl<F: Fn(&str) -> Option<Exact>> Leaves<Exact> for ExactLeaves<F> {
    fn literal(&self, expr: &Expr, _: f64, _: Option<&str>) -> Result<Exact, SourceError> {
        literal(expr)
    }

    fn name(&self, name: &str) -> Option<(Exact, Option<f64>)> {
        self.0(name).map(|value| (value.clone(), as_float(&value)))
    }
}
