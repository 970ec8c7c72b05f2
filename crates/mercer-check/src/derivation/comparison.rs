//! A relation between two vectors or matrices, as conditions on real numbers.

use mercer_formula::syntax::{Chain, Expr, Link, Relation};
use mercer_symbolic::{Condition, Exact, Signs};
use num_traits::Zero;

use crate::meaning::tensor::{ONE, Tensor};
use crate::meaning::{Meaning, Result, wrong};

/// Two sides and a relation between them.
pub(super) struct Comparison {
    pub sides: [Tensor; 2],
    /// For each side, an expression that is defined just where it is.
    pub defined: [Exact; 2],
    /// Lists of conditions, any one of which gives the relation. In a fixed size there is one
    /// list, and the relation gives it too.
    pub ways: Vec<Vec<Condition>>,
    pub is_equation: bool,
}

impl Comparison {
    /// What follows from the relation.
    pub fn consequences(mut self) -> Vec<Condition> {
        // The first way for an equation of open size is enough for it, but does not follow from it.
        let skipped = usize::from(self.is_equation && !self.sides[0].is_fixed());
        self.ways.drain(skipped..).flatten().collect()
    }
}

/// Two sides of one shape, and the signs that their difference may have.
pub(super) type Related = ([Tensor; 2], Signs);

pub(super) fn relations(meaning: &Meaning<'_>, chain: &Chain) -> Result<Vec<Related>> {
    let sides = [&chain.first].into_iter().chain(chain.links.iter().map(|link| &link.right));
    let sides = sides.map(|side: &Expr| meaning.value(side, None)).collect::<Result<Vec<_>>>()?;
    sides
        .windows(2)
        .zip(&chain.links)
        .map(|(pair, link)| relate(pair[0].clone(), link, pair[1].clone()))
        .collect()
}

/// Spreads a scalar over the other side where that has one meaning: 0, or a bound on each entry.
pub(super) fn relate(left: Tensor, link: &Link, right: Tensor) -> Result<Related> {
    let signs = match link.relation {
        Relation::Equal => Signs::ZERO,
        Relation::Unequal => Signs::NON_ZERO,
        Relation::Less => Signs::NEGATIVE,
        Relation::AtMost => Signs::NON_POSITIVE,
        Relation::Greater => Signs::POSITIVE,
        Relation::AtLeast => Signs::NON_NEGATIVE,
    };
    let is_order = signs != -signs;
    let spread = |side: &Tensor, other: &Tensor| match side.scalar() {
        Some(value) if value.is_zero() && other.scalar().is_none() => other.map(|_| value.clone()),
        // In a cell of open size, the empty word then stands for a column of ones.
        Some(value) if is_order => {
            Tensor { shape: other.shape.clone(), ..Tensor::column(vec![value; other.cells.len()]) }
        }
        _ => side.clone(),
    };
    let sides = [spread(&left, &right), spread(&right, &left)];
    if sides[0].shape != sides[1].shape || (is_order && !sides[0].is_column()) {
        return wrong(link.span, format!("`{}` cannot compare {left} with {right}", link.relation));
    }
    Ok((sides, signs))
}

pub(super) fn compare(
    meaning: &Meaning<'_>,
    sides: &[Tensor; 2],
    signs: Signs,
) -> Result<Comparison> {
    let Meaning { words, budget, .. } = meaning;
    let difference = sides[0].clone().minus(&sides[1]);
    let all = |values: Vec<Exact>| -> Result<Vec<Condition>> {
        values
            .iter()
            .map(|value| Ok(Condition { value: words.rewritten_number(value, budget)?, signs }))
            .collect()
    };
    let column =
        if difference.shape[0] == ONE { difference.transposed(words) } else { difference.clone() };
    let length = || -> Result<Exact> {
        Ok(match &column {
            _ if column.is_fixed() => column.coefficients().map(|c| c.clone() * c.clone()).sum(),
            _ if column.is_column() => column.dot(&column, words, budget)?.squares(""),
            _ => Exact::beyond("a matrix of open size is compared with `!=`"),
        })
    };
    let ways = match signs {
        Signs::NON_ZERO if difference.scalar().is_none() => vec![all(vec![length()?])?],
        _ if difference.is_fixed() => vec![all(difference.coefficients().cloned().collect())?],
        Signs::ZERO => {
            let mut coefficients = Vec::new();
            for cell in &difference.cells {
                coefficients.extend(
                    words
                        .rewritten(cell, budget)?
                        .into_values()
                        .map(|value| Condition { value, signs }),
                );
            }
            [coefficients]
                .into_iter()
                .chain(column.is_column().then(|| all(vec![length()?])).transpose()?)
                .collect()
        }
        _ => vec![all(vec![column.coordinate(None, words)])?],
    };
    let [left, right] = sides.each_ref().map(|side| words.rewritten_number(&side.whole(), budget));
    Ok(Comparison {
        sides: sides.clone(),
        defined: [left?, right?],
        ways,
        is_equation: signs == Signs::ZERO,
    })
}
