//! Verdicts on derivations, kernels and feature maps.
//!
//! Each is [proved](Verdict::Proved) exactly, [refuted](Verdict::Refuted) by a witness that exact or
//! interval arithmetic confirms, or [unknown](Verdict::Unknown) for a stated reason. Sampling never
//! proves, and a failed proof never refutes.
//!
//! ```
//! use mercer_check::{Inputs, Verdict, check_derivation, check_formula, check_map};
//! use mercer_features::PolynomialMap;
//! use mercer_kernels::Polynomial;
//!
//! let claims = check_derivation("scalar a, b  claim slip: (a + b)^2 = a^2 + b^2")?;
//! assert_eq!(claims[0].verdict().name(), "refuted");
//!
//! let cubed = "exp(-dist(x, z)^3)".parse()?;
//! assert!(matches!(check_formula(&cubed, Inputs::default())?, Verdict::Refuted(_)));
//!
//! let verdict = check_map(&PolynomialMap::of_degree(3), &Polynomial::of_degree(3), 4)?;
//! assert_eq!(verdict.name(), "proved");
//! # Ok::<(), mercer_kernels::Error>(())
//! ```

mod derivation;
mod kernel;
mod maps;
mod meaning;
mod verdict;

pub use derivation::{Assignment, Claim, Step, Witness, check_derivation};
pub use kernel::{Indefinite, Inputs, KernelProof, KernelVerdict, check_formula, check_kernel};
pub use maps::{DerivedMap, MapSettings, Truncation, check_map, derive_map};
pub use verdict::Verdict;
