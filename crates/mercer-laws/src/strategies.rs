//! Proptest strategies for points, texts, and maps paired with their kernels.

use mercer_core::Result;
use mercer_features::{
    AllSubsetsMap, AnovaMap, AnyMap, FeatureMap, LinearMap, PolynomialMap, RbfSeriesMap, Width,
};
use mercer_kernels::{
    AllSubsets, Anova, AnyKernel, Kernel, Linear, Polynomial, Rbf, RbfSeries, SeriesForm,
};
use proptest::collection::vec;
use proptest::prelude::*;

/// A map and the kernel that is exactly its inner product.
pub type ExactPair = (AnyMap, AnyKernel);

/// `count` points with `inputs` coordinates from −`reach` to `reach`.
///
/// A set has one of several sizes, and half of the sets lie on a small grid, which gives the
/// zeros, repeats and equal spacings that a wrong kernel is most easily caught on.
pub fn points(count: usize, inputs: usize, reach: f64) -> BoxedStrategy<Vec<Vec<f64>>> {
    let scale = move |(on_grid, halvings, mut points): (bool, i32, Vec<Vec<f64>>)| {
        for coordinate in points.iter_mut().flatten() {
            let unit = if on_grid { (*coordinate * 2.0).round() / 2.0 } else { *coordinate };
            *coordinate = unit * reach * 0.5f64.powi(halvings);
        }
        points
    };
    (any::<bool>(), 0..5, vec(vec(-1.0..=1.0, inputs), count)).prop_map(scale).boxed()
}

/// A text of up to `longest` letters, from so few that texts have much in common. The letters take
/// from one to four bytes.
pub fn text(longest: usize) -> BoxedStrategy<String> {
    let letter = prop_oneof![3 => Just('a'), 3 => Just('é'), 1 => Just('語'), 1 => Just('𝜑')];
    vec(letter, 0..=longest).prop_map(String::from_iter).boxed()
}

/// A shipped map with its kernel, for points of any dimension.
pub fn exact_pair() -> BoxedStrategy<ExactPair> {
    let coef0 = prop_oneof![Just(0.0), 0.1..3.0];
    let polynomial = (0..5u16, 0.1..3.0, coef0).prop_map(|(degree, gamma, coef0)| {
        pair(PolynomialMap::new(degree, gamma, coef0)?, Polynomial::new(degree, gamma, coef0)?)
    });
    let series = (0..4u16, 0.5..2.0, any::<[bool; 2]>()).prop_map(|(degree, width, choices)| {
        let (width, rbf) = match choices[0] {
            true => (Width::Sigma(width), Rbf::with_sigma(width)?),
            false => (Width::Gamma(width), Rbf::with_gamma(width)?),
        };
        let form = if choices[1] { SeriesForm::Polynomials } else { SeriesForm::Taylor };
        pair(
            RbfSeriesMap::from_parts(width, degree, choices[1])?,
            RbfSeries::new(rbf, form, degree)?,
        )
    });
    valid(prop_oneof![
        1 => Just(pair(LinearMap, Linear)),
        1 => Just(pair(AllSubsetsMap, AllSubsets)),
        2 => (0..5u16).prop_map(|degree| pair(AnovaMap::of_degree(degree), Anova::of_degree(degree))),
        3 => polynomial,
        3 => series,
    ])
}

/// [Exact pairs](exact_pair) put together by the two algebras side by side, for points of `inputs`
/// coordinates, with at most `most` features.
pub fn composition(inputs: usize, most: usize) -> BoxedStrategy<ExactPair> {
    let nested = exact_pair().prop_recursive(3, 8, 2, move |part| {
        let two = || (part.clone(), part.clone());
        valid(prop_oneof![
            two().prop_map(|((a, k), (b, l))| pair(a.concat(b), k.plus(l))),
            two().prop_map(|((a, k), (b, l))| pair(a.tensor(b), k.times(l))),
            part.clone().prop_map(|(a, k)| pair(a.clone().tensor(a), k.pow(2))),
            part.clone().prop_map(|(a, k)| pair(a.normalized(), k.normalized())),
            (part.clone(), 0.0..4.0).prop_map(|((a, k), c)| pair(a.scaled(c)?, k.scaled(c)?)),
            (part.clone(), vec(0.5..2.0, inputs)).prop_map(|((a, k), lengths)| {
                pair(a.with_length_scales(lengths.clone())?, k.with_length_scales(lengths)?)
            }),
        ])
    });
    let is_small =
        move |(map, _): &ExactPair| map.dimension(inputs).is_ok_and(|count| count <= most);
    nested.prop_filter("too many features", is_small).boxed()
}

fn pair(map: impl Into<AnyMap>, kernel: impl Kernel) -> Result<ExactPair> {
    Ok((map.into(), AnyKernel::new(&kernel)))
}

fn valid(pairs: impl Strategy<Value = Result<ExactPair>> + 'static) -> BoxedStrategy<ExactPair> {
    pairs.prop_filter_map("parameters out of range", Result::ok).boxed()
}
