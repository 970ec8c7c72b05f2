//! Telling English from German by pairs of letters.
#![expect(clippy::print_stdout, reason = "an example prints its result")]

use mercer_features::SpectrumMap;
use mercer_gram::Pairwise;
use mercer_kernels::{Result, Spectrum};
use mercer_models::{Knn, Svc};

fn main() -> Result<()> {
    let words = ["thinking", "weather", "nothing", "schreiben", "zeichnen", "scheinen"];
    let languages = ["English", "English", "English", "German", "German", "German"];
    let (kernel, query) = (Pairwise::<str>::new(Spectrum::new(2)?), ["something", "reichen"]);

    let svm = Svc::new(kernel.clone()).fit(&words, &languages)?;
    let knn = Knn::new(kernel).neighbours(1).fit_labels(&words, &languages, None)?;
    println!(
        "{query:?}: the SVM says {:?}, the nearest word {:?}",
        svm.predict(&query)?,
        knn.predict(&query)?
    );

    let mut weights =
        Vec::from_iter(svm.expansion().explicit_text(SpectrumMap::new(2)?)?.remove(0));
    weights.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    println!("the pairs that count most, positive for German:");
    weights[..4].iter().for_each(|(pair, weight)| println!("{pair} {weight:+.2}"));
    Ok(())
}
