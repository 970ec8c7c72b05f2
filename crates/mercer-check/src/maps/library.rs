//! The library's own map for a formula.

use mercer_features::{
    AllSubsetsMap, AnovaMap, AnyMap, FeatureMap, LinearMap, PolynomialMap, RbfSeriesMap, Width,
};
use mercer_formula::syntax::{Expr, Kind, Operator};

use crate::meaning::pair::{as_float, literal};

/// The map in `mercer-features` that mirrors a formula of named kernels and plain numbers.
pub fn library_map(formula: &Expr) -> Option<AnyMap> {
    let number = |expr: &Expr| as_float(&literal(expr).ok()?);
    let (name, arguments) = match &formula.kind {
        Kind::Number(_) => {
            return AnyMap::from(PolynomialMap::homogeneous(0))
                .scaled(number(formula)?)
                .ok()
                .map(AnyMap::from);
        }
        // Each operation adds a level to the map, which is walked by recursion.
        Kind::Operations(first, rest) if rest.len() <= 8 => {
            return rest.iter().try_fold(library_map(first)?, |left, (operator, right)| {
                match operator {
                    Operator::Add => Some(left.concat(library_map(right)?).into()),
                    Operator::Mul => Some(left.tensor(library_map(right)?).into()),
                    Operator::Sub | Operator::Div => None,
                }
            });
        }
        _ => formula.as_call()?,
    };
    let values =
        || arguments.iter().map(|argument| number(&argument.value)).collect::<Option<Vec<_>>>();
    let inner = || library_map(&arguments.first()?.value);
    Some(match (name, values().as_deref()) {
        ("linear", _) => LinearMap.into(),
        ("cosine", _) => AnyMap::from(LinearMap).normalized().into(),
        ("all_subsets", _) => AllSubsetsMap.into(),
        ("anova", Some(&[degree])) => AnovaMap::of_degree(degree as u16).into(),
        ("poly", Some(&[degree, gamma, coef0])) => {
            PolynomialMap::new(degree as u16, gamma, coef0).ok()?.into()
        }
        ("rbf_series", Some(&[degree, width, shift])) => {
            let is_gamma = arguments[1].key.as_deref() == Some("gamma");
            let width = if is_gamma { Width::Gamma(width) } else { Width::Sigma(width) };
            RbfSeriesMap::from_parts(width, degree as u16, shift == 1.0).ok()?.into()
        }
        ("normalize", _) => inner()?.normalized().into(),
        ("length_scales", _) if let Kind::List(lengths) = &arguments.get(1)?.value.kind => inner()?
            .with_length_scales(lengths.iter().map(number).collect::<Option<Vec<_>>>()?)
            .ok()?
            .into(),
        _ => return None,
    })
}
