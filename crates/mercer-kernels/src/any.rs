//! One type for every kernel.

use mercer_core::{Pair, Result, Scalar, Tape};

use crate::{Kernel, Properties};

/// Any [`Kernel`], with its type forgotten: what a fitted model holds, and how to choose a kernel
/// at run time. It is as fast as the original.
#[derive(Clone, Debug, PartialEq)]
pub struct AnyKernel {
    tape: Tape,
    properties: Properties,
    spelling: Option<String>,
}

impl AnyKernel {
    /// Records `kernel`.
    pub fn new(kernel: &impl Kernel) -> Self {
        Self::from_parts(kernel.tape(), kernel.properties(), kernel.spelling())
    }

    /// A kernel from what [`Kernel`]'s methods returned.
    pub fn from_parts(tape: Tape, properties: Properties, spelling: Option<String>) -> Self {
        Self { tape, properties, spelling }
    }

    /// The same formula with other hyperparameter values; see [`Tape::with_params`].
    pub fn with_params(&self, values: &[f64]) -> Result<Self> {
        Ok(Self::from_parts(self.tape.with_params(values)?, self.properties, None))
    }

    /// The tape, without the copy that [`Kernel::tape`] makes.
    pub fn as_tape(&self) -> &Tape {
        &self.tape
    }
}

impl Kernel for AnyKernel {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        self.tape.replay(pair)
    }

    fn properties(&self) -> Properties {
        self.properties
    }

    fn spelling(&self) -> Option<String> {
        self.spelling.clone()
    }

    fn tape(&self) -> Tape {
        self.tape.clone()
    }
}
