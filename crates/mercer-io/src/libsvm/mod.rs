//! LIBSVM's model files, in and out, with scaling as the range files of its `svm-scale`.
//!
//! ```
//! use mercer_core::Context;
//! use mercer_io::kinds::{Predicted, Wanted};
//! use mercer_io::{Data, libsvm};
//!
//! let text = "svm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho -1\nSV\n2 1:3\n";
//! let (model, _notes) = libsvm::import(("line.model", text), None)?;
//! let outputs = model.predict(&Data::parse("0 1:10")?, Wanted::default(), &Context::default())?;
//! assert_eq!(outputs.predicted, Predicted::Values(vec![61.0]));
//! # Ok::<(), mercer_io::Error>(())
//! ```

mod export;
mod import;
mod kernel;
mod range;
mod text;

pub use export::{Exported, export};
pub use import::import;

/// Each `svm_type`, and our name for it.
const TYPES: [(&str, &str); 5] = [
    ("c_svc", "svc"),
    ("nu_svc", "nu-svc"),
    ("one_class", "one-class"),
    ("epsilon_svr", "svr"),
    ("nu_svr", "nu-svr"),
];
