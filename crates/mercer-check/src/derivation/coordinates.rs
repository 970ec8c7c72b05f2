//! What ties the coordinates of a vector of open size to its sums and dot products.

use std::collections::{BTreeMap, BTreeSet};

use mercer_core::{Fold, Scalar};
use mercer_symbolic::{Condition, Exact, Op, Signs, Symbol};

use crate::meaning::words::Words;

/// A condition on one coordinate that gives `goal` when it is summed over all `size` of them.
/// Every vector must have that size.
pub(super) fn termwise(goal: &Condition, size: &Exact) -> Option<Condition> {
    let term = |sum: &Exact| match sum.op() {
        Op::Fold(Some(Fold::Sum)) => Some(sum.operands()[0].clone()),
        Op::Symbol(Symbol::Dot(a, b)) => Some(
            [a, b].map(|name| Exact::from(Symbol::Element(name.clone()))).into_iter().product(),
        ),
        _ => None,
    };
    let terms = goal.value.collect(|part| term(part).is_some())?;
    terms.iter().any(|(sums, _)| !sums.is_empty()).then_some(())?;
    let each = |(sums, c): (Vec<Exact>, Exact)| match &sums[..] {
        [] => Some(c / size.clone()),
        [sum] => Some(c * term(sum)?),
        _ => None,
    };
    Some(Condition { value: terms.into_iter().map(each).sum::<Option<_>>()?, signs: goal.signs })
}

/// Facts about the single entries among `symbols`: they are no longer than their vector, and each
/// of the `hypotheses` about all coordinates holds of them.
pub(super) fn of_entries(
    symbols: &BTreeSet<Symbol>,
    hypotheses: &[Condition],
    words: &Words,
) -> Vec<Condition> {
    let (mut facts, mut rests) = (Vec::new(), BTreeMap::new());
    for symbol in symbols.iter().filter(|symbol| !words.behind(symbol).is_empty()) {
        let Symbol::Entry(name, k) = symbol else { continue };
        let rest = rests.remove(name).unwrap_or_else(|| Exact::from(Symbol::dot(name, name)));
        rests.insert(name, rest - Exact::from(symbol.clone()).powi(2));
        for Condition { value, signs } in hypotheses {
            let has_fold = value.parts().iter().any(|part| matches!(part.op(), Op::Fold(_)));
            if !has_fold && value.symbols().contains(&Symbol::Element(name.clone())) {
                let value = value.substitute(|each| match each {
                    Symbol::Element(name) => Some(Symbol::Entry(name.clone(), *k).into()),
                    _ => None,
                });
                facts.push(Condition { value, signs: *signs });
            }
        }
    }
    facts.extend(rests.into_values().map(|value| Condition { value, signs: Signs::NON_NEGATIVE }));
    facts
}
