//! k-nearest neighbours. The RBF kernel orders rows as Euclidean distance does.

use mercer::kernels::Rbf;
use mercer::models::Knn;

use crate::data::{Dataset, Source};
use crate::row::Row;
use crate::score::Score;
use crate::{public, synthetic};

pub fn rows() -> Vec<Row> {
    vec![
        regress("knn-housing", public::housing()),
        regress("knn-tree", synthetic::regression(200_000, 4))
            .peers(peer("KNeighborsRegressor", "kd_tree")),
        classify("knn-letter", public::letter()),
        classify("knn-small", synthetic::two_classes(200, 20)),
        classify("knn-wide", synthetic::clouds(20_000, 200, 10)),
    ]
}

fn regress(name: &str, source: Source) -> Row {
    Row::new(name, source, |run, Dataset { train, test }| {
        let knn = Knn::new(Rbf::with_gamma(0.5)?).context(run.context.clone());
        let model = run.time("fit", || knn.fit(&train.x, &train.y))?;
        let predicted = run.time("predict", || model.predict(&test.x))?;
        run.score(Score::rmse(&predicted, &test.y));
        Ok(())
    })
    .peers(peer("KNeighborsRegressor", "brute"))
}

fn classify(name: &str, source: Source) -> Row {
    Row::new(name, source, |run, Dataset { train, test }| {
        let (knn, labels) =
            (Knn::new(Rbf::with_gamma(0.5)?).context(run.context.clone()), train.labels());
        let model = run.time("fit", || knn.fit_labels(&train.x, &labels, None))?;
        let predicted = run.time("predict", || model.predict(&test.x))?;
        run.score(Score::accuracy(&predicted, &test.labels()));
        Ok(())
    })
    .peers(peer("KNeighborsClassifier", "brute"))
}

fn peer(estimator: &str, algorithm: &str) -> String {
    format!(
        "only(SKLEARN, partial(fit_and_predict, {estimator}(algorithm='{algorithm}', n_jobs=-1), np.float64, False))"
    )
}
