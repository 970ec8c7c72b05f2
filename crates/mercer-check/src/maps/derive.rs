//! The explicit map of a formula: multiply out, and factor the matrix of coefficients.

use std::fmt;

use mercer_core::{Error, Result, require};
use mercer_features::FeatureMap;
use mercer_formula::syntax::Expr;
use mercer_formula::{Formula, evaluate};
use mercer_symbolic::{Budget, Exact, Stuck};

use super::truncation::{Series, Truncation};
use super::{MAX_FEATURES, library_map, prove_zero};
use crate::Verdict;
use crate::kernel::rules::Rules;
use crate::kernel::shape::{SWAPPED, Sides, on, sides};
use crate::kernel::{Inputs, Subject};
use crate::meaning::pair::{ExactLeaves, ExactPair};
use crate::meaning::tensor::Size;
use crate::meaning::words::Words;

/// The degree at which a series is cut when none is given.
const DEFAULT_DEGREE: u16 = 3;

/// What map to derive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MapSettings {
    /// How many coordinates a point has.
    pub inputs: usize,
    /// The highest power of x·z to keep. By default a finite map is whole, and a series stops at 3.
    pub degree: Option<u16>,
    /// The length of the points that an error bound must cover. By default it is 1, or less if the
    /// series needs that.
    pub radius: Option<f64>,
}

/// A feature map as text, which the checker has read back and proved.
#[derive(Clone, Debug, PartialEq)]
pub struct DerivedMap {
    /// Each feature, as a formula in `x[1]`, `x[2]`, ….
    pub features: Vec<String>,
    /// What is left out, if the map is not exact.
    pub truncation: Option<Truncation>,
}

/// The weighted features of a polynomial kernel, or the first features of a power series in x·z.
pub fn derive_map(formula: &Formula, settings: MapSettings) -> Result<DerivedMap> {
    let MapSettings { inputs, degree, radius } = settings;
    require::that(
        "the dimension",
        inputs,
        inputs <= MAX_FEATURES,
        &format!("at most {MAX_FEATURES}"),
    )?;
    radius.map(|radius| require::length("radius", radius)).transpose()?;
    if formula.is_named()
        && let Some(map) = library_map(formula.expr())
        && let size = map.dimension(inputs)?
        && size > MAX_FEATURES
    {
        return Err(Error::Data(format!(
            "the map has {size} features, past the limit of {MAX_FEATURES} that are written out"
        )));
    }
    let subject = Subject::new(formula, Some(formula.expr()));
    let domain = subject.narrowed(Inputs { dimension: Some(inputs), non_negative: false })?;
    derive(&subject, &Size::Fixed(inputs), degree, radius).map_err(|Stuck(reason)| {
        Error::Data(match subject.judge(domain) {
            Ok(Verdict::Refuted(witness)) => {
                format!("it has no feature map because it is not a kernel: {witness}")
            }
            _ => format!("no map was derived: {reason}"),
        })
    })
}

fn derive(
    subject: &Subject<'_>,
    size: &Size,
    degree: Option<u16>,
    radius: Option<f64>,
) -> std::result::Result<DerivedMap, Stuck> {
    let budget = Budget::new(8_000_000);
    let whole = subject.in_size(size, &budget);
    if degree.is_none()
        && let Some(features) = exact_features(&whole, &budget)?
    {
        return Ok(DerivedMap {
            features: proved(&features, &whole, size, &budget)?,
            truncation: None,
        });
    }
    let degree = degree.unwrap_or(DEFAULT_DEGREE);
    let head = Series::new(subject, size, &budget).head(degree)?;
    let features = exact_features(&head, &budget)?.ok_or_else(|| {
        let reason = "it is neither a finite sum of terms f(x)·f(z), \
                      nor a power series in dot(x, z) with such coefficients";
        Stuck(reason.into())
    })?;
    let features = proved(&features, &head, size, &budget)?;
    let is_exact = prove_zero(&(whole - head), &[], &Budget::new(1_000_000)).is_ok();
    let truncation =
        (!is_exact).then(|| Truncation::new(subject, size, degree, radius)).transpose()?;
    Ok(DerivedMap { features, truncation })
}

/// Features, in the coordinates of `x`, of a kernel that is a finite sum of terms f(x)·f(z).
pub(crate) fn exact_features(
    kernel: &Exact,
    budget: &Budget,
) -> std::result::Result<Option<Vec<Exact>>, Stuck> {
    let rules = Rules::new(&[], None, budget)?;
    let features = || {
        let groups = rules.separate(kernel)?;
        let each = groups.iter().map(|group| {
            (sides(&group.shared) == Sides::Neither)
                .then(|| rules.features(group, &group.shared))?
        });
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    };
    let features =
        features().map(|features| if features.is_empty() { vec![0.into()] } else { features });
    budget.spend(0)?;
    Ok(features)
}

/// The features as text, once that text has been parsed and shown to give `kernel`.
fn proved(
    features: &[Exact],
    kernel: &Exact,
    size: &Size,
    budget: &Budget,
) -> std::result::Result<Vec<String>, Stuck> {
    let words = Words::default();
    let pair = ExactPair::unknown(size, &words, budget);
    let (mut texts, mut product) = (Vec::new(), Exact::from(0));
    for feature in features {
        let text = feature
            .text(20_000)
            .ok_or_else(|| Stuck("a feature passes the limit of 20000 operations".into()))?;
        let read = Expr::parse(&text)
            .and_then(|expr| evaluate(&expr, &pair, &ExactLeaves(|_: &str| None)));
        let (value, _) = read
            .map_err(|error| Stuck(format!("a feature cannot be written: {}", error.message())))?;
        product = product + value.clone() * on(&value, SWAPPED);
        texts.push(text);
    }
    prove_zero(&(product - kernel.clone()), &[], budget)?;
    Ok(texts)
}

impl fmt::Display for DerivedMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = match self.features.len() {
            1 => "1 feature".into(),
            n => format!("{n} features"),
        };
        match &self.truncation {
            None => write!(f, "{count}, proved exact: ⟨φ(x), φ(z)⟩ = K(x, z)")?,
            Some(Truncation { degree, radius, error }) => write!(
                f,
                "{count}, proved equal to the series up to degree {degree}\n\
                 |K(x, z) − ⟨φ(x), φ(z)⟩| ≤ {error:?} when ‖x‖ and ‖z‖ are at most {radius}"
            )?,
        }
        self.features.iter().try_for_each(|feature| write!(f, "\n  {feature}"))
    }
}
