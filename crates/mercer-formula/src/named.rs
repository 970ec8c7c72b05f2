//! The kernels that have names, and how a call's arguments meet their parameters.

use mercer_core::require;
use mercer_kernels::{
    AllSubsets, Anova, AnyKernel, Chi2, Cosine, Kernel, Laplacian, Linear, Matern, Periodic,
    Polynomial, RationalQuadratic, Rbf, RbfSeries, SeriesForm, Sigmoid,
};

use self::Missing::{Defaults, Open, Refused};
use crate::error::Result;
use crate::syntax::{Argument, Expr, Span};

/// What becomes of a parameter that a call leaves out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Missing {
    Refused,
    Defaults(f64),
    /// A width that the caller chooses.
    Open,
}

/// One way to call a kernel.
pub(crate) struct Named {
    pub name: &'static str,
    pub parameters: &'static [(&'static str, Missing)],
    /// The kernel, from a value for each parameter.
    pub build: Build,
}

type Build = fn(&[f64]) -> mercer_core::Result<AnyKernel>;

const fn named(
    name: &'static str,
    parameters: &'static [(&'static str, Missing)],
    build: Build,
) -> Named {
    Named { name, parameters, build }
}

const DEGREE: (&str, Missing) = ("degree", Refused);
const GAMMA: (&str, Missing) = ("gamma", Open);
const SHIFT: (&str, Missing) = ("shift", Defaults(0.0));
const LENGTH: (&str, Missing) = ("length", Defaults(1.0));

const KERNELS: &[Named] = &[
    named("linear", &[], |_| any(Linear)),
    named("cosine", &[], |_| any(Cosine)),
    named("poly", &[DEGREE, ("gamma", Defaults(1.0)), ("coef0", Defaults(1.0))], |v| {
        any(Polynomial::new(degree(v[0])?, v[1], v[2])?)
    }),
    named("rbf", &[GAMMA], |v| any(Rbf::with_gamma(v[0])?)),
    named("rbf", &[("sigma", Refused)], |v| any(Rbf::with_sigma(v[0])?)),
    named("rbf_series", &[DEGREE, GAMMA, SHIFT], |v| series(Rbf::with_gamma(v[1])?, v)),
    named("rbf_series", &[DEGREE, ("sigma", Refused), SHIFT], |v| {
        series(Rbf::with_sigma(v[1])?, v)
    }),
    named("laplacian", &[GAMMA], |v| any(Laplacian::new(v[0])?)),
    named("matern", &[("nu", Refused), LENGTH], |v| any(Matern::new(v[0], v[1])?)),
    named("rational_quadratic", &[("alpha", Defaults(1.0)), LENGTH], |v| {
        any(RationalQuadratic::new(v[0], v[1])?)
    }),
    named("periodic", &[("period", Refused), LENGTH], |v| any(Periodic::new(v[0], v[1])?)),
    named("chi2", &[GAMMA], |v| any(Chi2::new(v[0])?)),
    named("sigmoid", &[GAMMA, ("coef0", Defaults(0.0))], |v| any(Sigmoid::new(v[0], v[1])?)),
    named("all_subsets", &[], |_| any(AllSubsets)),
    named("anova", &[DEGREE], |v| any(Anova::of_degree(degree(v[0])?))),
];

/// The names of the kernels that a formula may use.
pub fn kernel_names() -> Vec<&'static str> {
    let mut names: Vec<_> = KERNELS.iter().map(|kernel| kernel.name).collect();
    names.dedup();
    names
}

impl Named {
    /// The kernel that `call` names. Of two with one name, the first that knows all its keys.
    pub fn find(call: &Expr) -> Option<&'static Self> {
        let (name, arguments) = call.as_call()?;
        let mut candidates = KERNELS.iter().filter(|kernel| kernel.name == name);
        let keys = || arguments.iter().filter_map(|argument| argument.key.as_deref());
        let fitting = candidates.clone().find(|k| keys().all(|key| k.position(key).is_some()));
        fitting.or_else(|| candidates.next())
    }

    /// The argument that `call` gives for each parameter.
    pub fn arguments<'a>(&self, call: &'a Expr) -> Result<Vec<Option<&'a Expr>>> {
        let (_, arguments) = call.as_call().unwrap_or_default();
        let mut given = vec![None; self.parameters.len()];
        for (position, Argument { key, value }) in arguments.iter().enumerate() {
            let position = key.as_deref().map_or(Some(position), |key| self.position(key));
            match position.and_then(|position| given.get_mut(position)) {
                Some(slot @ None) => *slot = Some(value),
                _ => return Err(self.misused(value.span, "this argument does not fit")),
            }
        }
        Ok(given)
    }

    /// An error that shows how to call this kernel.
    pub fn misused(&self, span: Span, fault: &str) -> crate::SourceError {
        let forms = KERNELS.iter().filter(|kernel| kernel.name == self.name).map(Self::form);
        span.error(format!("{fault}: the kernel is {}", forms.collect::<Vec<_>>().join(" or ")))
    }

    fn form(&self) -> String {
        let describe = |(key, missing): &(&str, Missing)| match missing {
            Defaults(value) => format!("{key}={value}"),
            Open | Refused => format!("{key}=…"),
        };
        match self.parameters.iter().map(describe).collect::<Vec<_>>().join(", ").as_str() {
            "" => format!("`{}`", self.name),
            parameters => format!("`{}({parameters})`", self.name),
        }
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.parameters.iter().position(|(name, _)| *name == key)
    }
}

fn any(kernel: impl Kernel) -> mercer_core::Result<AnyKernel> {
    Ok(AnyKernel::new(&kernel))
}

/// From the degree, the width and the shift.
fn series(rbf: Rbf, values: &[f64]) -> mercer_core::Result<AnyKernel> {
    let shift = require::that("shift", values[2], [0.0, 1.0].contains(&values[2]), "0 or 1")?;
    let form = if shift == 0.0 { SeriesForm::Taylor } else { SeriesForm::Polynomials };
    any(RbfSeries::new(rbf, form, degree(values[0])?)?)
}

fn degree(value: f64) -> mercer_core::Result<u16> {
    let is_whole = f64::from(value as u16) == value;
    Ok(require::that("degree", value, is_whole, "a whole number from 0 to 65535")? as u16)
}
