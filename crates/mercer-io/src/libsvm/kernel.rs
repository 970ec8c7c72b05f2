//! LIBSVM's four kernels, as lines of its header.

use mercer_kernels::{AnyKernel, Linear, Polynomial, Rbf, Sigmoid};

use super::text::{Header, entry};
use crate::Result;
use crate::error::quoted;

pub(super) fn read(header: &Header<'_>) -> Result<AnyKernel> {
    let line = header.line("kernel_type")?;
    let (gamma, coef0) = (|| header.number("gamma"), || header.number("coef0"));
    let kernel = match line.words[..] {
        ["linear"] => Ok(AnyKernel::new(&Linear)),
        ["polynomial"] => Polynomial::new(header.number("degree")?, gamma()?, coef0()?)
            .map(|it| AnyKernel::new(&it)),
        ["rbf"] => Rbf::with_gamma(gamma()?).map(|it| AnyKernel::new(&it)),
        ["sigmoid"] => Sigmoid::new(gamma()?, coef0()?).map(|it| AnyKernel::new(&it)),
        ["precomputed"] => {
            return Err(line.error("a precomputed kernel's model holds no vectors to predict with"));
        }
        _ => return Err(line.error(format!("{} is not a kernel", quoted(&line.words.join(" "))))),
    };
    kernel.map_err(|cause| line.error(cause))
}

/// The lines for the kernel with this formula, if it is one of the four by itself.
pub(super) fn write(formula: &str) -> Option<String> {
    if formula == "linear" {
        return Some("kernel_type linear\n".into());
    }
    let (name, arguments) = formula.strip_suffix(')')?.split_once('(')?;
    let argument = |text| {
        let (key, value) = str::split_once(text, '=')?;
        Some((key, value.parse::<f64>().ok()?))
    };
    let arguments: Vec<_> = arguments.split(", ").map(argument).collect::<Option<_>>()?;
    let (kind, gamma, rest) = match (name, &arguments[..]) {
        ("rbf", &[("gamma", gamma)]) => ("rbf", gamma, String::new()),
        ("rbf", &[("sigma", sigma)]) => {
            ("rbf", Rbf::with_sigma(sigma).ok()?.gamma(), String::new())
        }
        ("sigmoid", &[("gamma", gamma), ("coef0", coef0)]) => {
            ("sigmoid", gamma, entry("coef0", [coef0]))
        }
        ("poly", &[("degree", degree), ("gamma", gamma), ("coef0", coef0)]) => {
            ("polynomial", gamma, entry("coef0", [coef0]) + &entry("degree", [degree as u16]))
        }
        _ => return None,
    };
    Some(format!("kernel_type {kind}\n{}{rest}", entry("gamma", [gamma])))
}
