//! Checking a model against its training data.

use mercer_core::{Certificate, Context};
use mercer_models::Verification;
use serde_json::json;

use super::{Facts, Pipeline};
use crate::columns::drop_totals;
use crate::{Data, Error, Result};

impl Pipeline {
    /// Recomputes the optimality certificate from the file that the model was fitted to, with the
    /// same scaling and weights, and without the rows that the fit left out.
    pub fn verify(&self, mut data: Data, ctx: &Context) -> Result<Verification> {
        let Some(origin) = &self.origin else {
            return Err(Error::Usage("the model does not record what it was fitted to".into()));
        };
        if self.settings.landmarks.is_some() {
            let cause = "a model with --landmarks is not meant to be optimal for the exact kernel";
            return Err(Error::Usage(cause.into()));
        }
        let (found, fitted) = (data.len(), origin.rows.saturating_add(origin.left_out.len()));
        let other_data =
            |cause| data.file().error(format!("this is not the training data: {cause}"));
        if found != fitted {
            return Err(other_data(format!("it has {found} rows, and that had {fitted}")));
        }
        let lacks_targets = other_data("rows that had a target have none".into());

        drop_totals(&mut data);
        let dataset = self.parser().training(data)?;
        let was_used =
            |&row: &usize| origin.left_out.binary_search(&dataset.positions()[row]).is_err();
        let dataset = dataset.select(&(0..dataset.len()).filter(was_used).collect::<Vec<_>>());
        if dataset.len() != origin.rows {
            return Err(lacks_targets);
        }
        let examples = self.preprocessor.examples(&dataset, ctx)?;
        let training = examples.training(&self.preprocessor, self.model.kernel(), origin.seed, ctx);
        self.model.verify(&training, &self.settings)?.ok_or_else(|| {
            let (name, others) = (self.kind.name, "the SVMs, ridge, logistic and representer do");
            Error::Usage(format!("{name} has no certificate to verify; {others}"))
        })
    }
}

/// The verdict of [`Pipeline::verify`] and its figures.
pub fn verification_facts(Verification { optimal, certificate }: &Verification) -> Facts {
    [vec![("optimal", json!(optimal))], certificate_facts(certificate)].concat()
}

pub(super) fn certificate_facts(certificate: &Certificate) -> Facts {
    let Certificate { primal, dual, kkt_violation } = certificate;
    vec![("primal", json!(primal)), ("dual", json!(dual)), ("kkt_violation", json!(kkt_violation))]
}
