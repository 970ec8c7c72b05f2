//! Verdicts on derivations, kernels and feature maps.
//!
//! Each is [proved](Verdict::Proved) exactly, [refuted](Verdict::Refuted) by a witness that exact or
//! interval arithmetic confirms, or [unknown](Verdict::Unknown) for a stated reason. Sampling never
//! proves, and a failed proof never refutes.
//!
//! ```
//! use mercer_check::{Inputs, Outcome, Verdict, check_derivation, check_formula, check_map};
//! use mercer_features::PolynomialMap;
//! use mercer_kernels::Polynomial;
//!
//! let report = check_derivation("scalar a, b  claim slip: (a + b)^2 = a^2 + b^2")?;
//! assert_eq!(report.outcome(), Outcome::Refuted);
//! assert!(report.to_string().contains("off by 2*a*b"));
//!
//! let cubed = "exp(-dist(x, z)^3)".parse()?;
//! assert!(matches!(check_formula(&cubed, Inputs::default())?, Verdict::Refuted(_)));
//!
//! let verdict = check_map(&PolynomialMap::of_degree(3), &Polynomial::of_degree(3), 4)?;
//! assert_eq!(verdict.to_string(), "proved in dimension 4");
//! # Ok::<(), mercer_kernels::Error>(())
//! ```

mod derivation;
mod kernel;
mod maps;
mod meaning;
mod screen;
mod verdict;

pub use derivation::{
    Assignment, Claim, MAX_BYTES, Report, Step, Witness, check_derivation, check_source,
};
pub use kernel::{Indefinite, Inputs, KernelProof, KernelVerdict, check_formula, check_kernel};
pub use maps::{DerivedMap, MapSettings, Truncation, check_map, derive_map, library_map};
pub use screen::{note_indefinite, refuse_indefinite};
pub use verdict::{Outcome, Verdict};
