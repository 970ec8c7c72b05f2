//! Judging a typed formula before the fit. The judge is given, since this crate has no checker.

use mercer_core::{Context, Samples};
use mercer_formula::Formula;

use super::FitOptions;
use crate::{Dataset, Error, Preprocessor, Result};

/// Judges a kernel for the scaled training rows. An error refuses it, and a text is a note.
pub type Screen = fn(&Formula, &Samples<'_>) -> mercer_core::Result<Option<String>>;

impl FitOptions {
    /// Runs the [`screen`](Self::screen) on a formula, with open widths at their starting values.
    pub(super) fn screen_kernel(&self, dataset: &Dataset, ctx: &Context) -> Result<Option<String>> {
        let typed = self.kernel.as_ref().filter(|template| template.needs_screening());
        let Some(template) = typed else { return Ok(None) };
        let Some(screen) = self.screen else {
            let fix = "set FitOptions::screen to mercer::check::refuse_indefinite";
            return Err(Error::Usage(format!("a typed formula may be no kernel; {fix}")));
        };
        let examples = Preprocessor::fit(dataset, self)?.examples(dataset, ctx)?;
        Ok(screen(&template.bind(&examples.widths(template.open_widths())?)?, &examples.x)?)
    }
}
