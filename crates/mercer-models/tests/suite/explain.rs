//! A prediction as the training rows that made it.

use mercer_core::Result;
use mercer_kernels::Kernel;
use mercer_models::votes::class_pairs;
use mercer_models::{Svc, Svr, votes};

use crate::least_squares::{assert_near, assert_refused, bands, rbf, uniform, wave};

#[test]
fn the_largest_terms_the_rest_and_the_intercept_make_the_score() -> Result<()> {
    let ((x, y), query, kernel) = (wave(60, 1), uniform(70, 2, 2), rbf(2.0));
    let model = Svr::new(kernel).fit(&x, &y)?;
    let (expansion, predicted) = (model.expansion(), model.predict(&query)?);
    for (at, explanation) in expansion.explain(&query, 3)?.iter().enumerate() {
        let similarity = |row| {
            kernel.eval(&[x[(row, 0)], x[(row, 1)]], &[query[(at, 0)], query[(at, 1)]]).unwrap()
        };
        let mut terms = Vec::from_iter(
            expansion.training_terms().map(|it| (it.row, it.weight, similarity(it.row))),
        );
        terms.sort_by(|a, b| (b.1 * b.2).abs().total_cmp(&(a.1 * a.2).abs()));
        assert_eq!(explanation.contributions.len(), 3);
        for (part, (row, coefficient, value)) in explanation.contributions.iter().zip(terms) {
            assert_eq!((part.row, part.coefficient), (row, coefficient));
            assert_near(&[part.kernel, part.amount], &[value, coefficient * value], 1e-13);
        }
        assert_eq!(explanation.intercept, expansion.intercepts()[0]);
        assert_near(&[explanation.score()], &[predicted[at]], 1e-12);
    }
    let whole = &expansion.explain(&query, usize::MAX)?[0];
    assert_eq!((whole.contributions.len(), whole.rest), (expansion.support().len(), 0.0));
    Ok(())
}

#[test]
fn a_pair_of_classes_is_explained_by_its_own_rows() -> Result<()> {
    let ((x, y), query) = (wave(80, 3), uniform(6, 2, 4));
    let labels = bands(&y, 4);
    let model = Svc::new(rbf(2.0)).fit(&x, &labels)?;
    let pairs = Vec::from_iter(class_pairs(4));
    let outputs = Vec::from_iter(pairs.iter().map(|&(a, b)| votes::output_of_pair(4, [b, a])));
    assert_eq!(outputs, [0, 1, 2, 3, 4, 5]);
    let scores = model.pair_scores(&query)?;
    for (at, explanation) in
        model.expansion().explain_outputs(&query, &outputs, 99)?.iter().enumerate()
    {
        assert_near(&[explanation.score()], &[scores[(at, at)]], 1e-12);
        for part in &explanation.contributions {
            assert_eq!(
                labels[part.row],
                if part.coefficient > 0.0 { pairs[at].1 } else { pairs[at].0 }
            );
        }
    }
    assert_refused(model.expansion().explain(&query, 1), "6 outputs");
    assert_refused(model.expansion().explain_outputs(&query, &[6; 6], 1), "below 6");
    Ok(())
}
