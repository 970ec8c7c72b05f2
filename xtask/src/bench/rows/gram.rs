//! The Gram engine by itself.

use mercer::gram;
use mercer::kernels::Rbf;

use crate::data::Dataset;
use crate::public;
use crate::row::Row;
use crate::score::Score;

pub fn rows() -> Vec<Row> {
    let gram = Row::new("gram", public::housing().first(10_000), |run, Dataset { train, .. }| {
        let (kernel, context) = (Rbf::with_gamma(0.5)?, run.context.clone());
        let matrix = run.time("matrix", || gram::matrix(&kernel, &train.x, &train.x, &context))?;
        run.score(Score::Value(matrix.sum()));
        Ok(())
    });
    vec![gram.peers("kernel_matrix(0.5)")]
}
