//! Support vector machines.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use mercer::kernels::{self, AnyKernel};
use mercer::models::Verification;
use mercer::models::{self, Expansion};
use mercer::{DVector, Draft, Report, Samples, Term};

use crate::data::{Dataset, Source};
use crate::row::Row;
use crate::run::Run;
use crate::score::Score;
use crate::{Result, libsvm, public, synthetic};

use self::Kernel::{Linear, Poly, Rbf};
use self::Machine::{NuSvc, NuSvr, OneClass, Svc, Svr};

/// Also scikit-learn's default.
const TOLERANCE: f64 = 1e-3;
const SINGLE_ROWS: usize = 50;

pub fn rows() -> Vec<Row> {
    // The known objectives were solved to 1e-5. The known scores break tied votes as LIBSVM does,
    // which can move an accuracy over many classes by 0.002.
    let workload = |name, source, machine, gamma, objective, score| {
        svm(name, source, machine, Rbf(gamma)).objective(objective).score(score, 0.002).headline()
    };
    let medium = || synthetic::two_classes(20_000, 20);
    let smooth = || synthetic::regression(20_000, 8);
    let text = || synthetic::text(20_000, 50_000);
    vec![
        svm("svmguide1-raw", public::svmguide1(), Svc { c: 1.0 }, Rbf(0.25)).score(0.66925, 1e-9),
        svm("svmguide1", public::svmguide1().in_unit_range(), Svc { c: 2.0 }, Rbf(2.0))
            .objective(595.596)
            .score(0.96875, 1e-9),
        workload("adult", public::adult(), Svc { c: 1.0 }, 0.05, 10725.852, 0.8509),
        workload("adult100", public::adult(), Svc { c: 100.0 }, 0.02, 940541.12, 0.8463),
        workload("letter", public::letter(), Svc { c: 10.0 }, 0.25, 20179.900, 0.9755),
        workload("shuttle", public::shuttle(), Svc { c: 100.0 }, 1.0, 1234.863, 0.9986),
        workload("housing", public::housing(), Svr { c: 10.0 }, 0.5, 35604.035, 0.5405),
        workload(
            "fashion20k",
            public::fashion().first(20_000),
            Svc { c: 10.0 },
            0.02,
            21810.339,
            0.8835,
        ),
        workload("fashion", public::fashion(), Svc { c: 10.0 }, 0.02, 65252.346, 0.9043),
        // Standardised pixels are no longer bytes, so this row takes the floating-point tiles.
        svm(
            "fashion20k-std",
            public::fashion().first(20_000).standardised(),
            Svc { c: 10.0 },
            Rbf(1.0 / 784.0),
        ),
        svm("svc-200", synthetic::two_classes(200, 20), Svc { c: 1.0 }, Rbf(0.05)),
        svm("svc-20k", medium(), Svc { c: 1.0 }, Rbf(0.05)),
        svm("svc-200k", synthetic::noisy(200_000, 20), Svc { c: 1.0 }, Rbf(0.05)),
        svm("svc-large-gamma", medium(), Svc { c: 1.0 }, Rbf(0.5)),
        svm("svc-poly", medium(), Svc { c: 1.0 }, Poly(0.05)),
        svm("svc-100-classes", synthetic::clouds(20_000, 32, 100), Svc { c: 1.0 }, Rbf(0.02)),
        svm("svc-text", text(), Svc { c: 1.0 }, Rbf(1.0)),
        svm("svc-text-linear", text(), Svc { c: 1.0 }, Linear),
        svm("svr-20k", smooth(), Svr { c: 1.0 }, Rbf(0.125)),
        svm("nu-svc", medium(), NuSvc { nu: 0.3 }, Rbf(0.05)),
        svm("nu-svr", smooth(), NuSvr { nu: 0.5, c: 1.0 }, Rbf(0.125)),
        svm("one-class", synthetic::outliers(20_000, 20), OneClass { nu: 0.1 }, Rbf(0.05)),
        Row::new("svc-cancel", synthetic::noisy(200_000, 20), cancel),
    ]
}

/// ε is 0.1 for `Svr`.
#[derive(Clone, Copy)]
enum Machine {
    Svc { c: f64 },
    NuSvc { nu: f64 },
    Svr { c: f64 },
    NuSvr { nu: f64, c: f64 },
    OneClass { nu: f64 },
}

/// Each with its γ. `Poly` is (γ x·z + 1)³.
#[derive(Clone, Copy)]
enum Kernel {
    Linear,
    Poly(f64),
    Rbf(f64),
}

fn svm(name: &str, source: Source, machine: Machine, kernel: Kernel) -> Row {
    let arguments = match kernel {
        Linear => "kernel='linear'".into(),
        Poly(gamma) => format!("kernel='poly', degree=3, coef0=1, gamma={gamma}"),
        Rbf(gamma) => format!("gamma={gamma}"),
    };
    let estimator = match machine {
        Svc { c } => format!("SVC(C={c}, {arguments})"),
        NuSvc { nu } => format!("NuSVC(nu={nu}, {arguments})"),
        Svr { c } => format!("SVR(C={c}, epsilon=0.1, {arguments})"),
        NuSvr { nu, c } => format!("NuSVR(nu={nu}, C={c}, {arguments})"),
        OneClass { nu } => format!("OneClassSVM(nu={nu}, {arguments})"),
    };
    Row::new(name, source, move |run, data| measure(run, data, machine, kernel))
        .peers(format!("supervised({estimator})"))
}

fn measure(run: &mut Run<'_>, data: &Dataset, machine: Machine, kernel: Kernel) -> Result<()> {
    let kernel = match kernel {
        Linear => AnyKernel::new(&kernels::Linear),
        Poly(gamma) => AnyKernel::new(&kernels::Polynomial::new(3, gamma, 1.0)?),
        Rbf(gamma) => AnyKernel::new(&kernels::Rbf::with_gamma(gamma)?),
    };
    let (svc, svr) = (models::Svc::new(&kernel), models::Svr::new(&kernel));
    match machine {
        Svc { c } => classify(run, data, svc.c(c)),
        NuSvc { nu } => classify(run, data, svc.nu(nu)),
        Svr { c } => regress(run, data, svr.c(c).epsilon(0.1)),
        NuSvr { nu, c } => regress(run, data, svr.c(c).nu(nu)),
        OneClass { nu } => detect(run, data, models::OneClassSvm::new(&kernel).nu(nu)),
    }
}

fn classify(run: &mut Run<'_>, data: &Dataset, svc: models::Svc<&AnyKernel>) -> Result<()> {
    let (Dataset { train, test }, labels) = (data, data.train.labels());
    let svc = svc.tolerance(TOLERANCE).context(run.context.clone());
    let model = run.time("fit", || svc.fit(&train.x, &labels))?;
    let predicted = predict(run, &test.x, |x| model.predict(x))?;
    run.score(Score::accuracy(&predicted, &test.labels()));
    certify(run, model.report(), model.expansion(), || model.verify(&train.x, &labels, None))?;
    let classes = model.labels().len();
    floor(run, &train.x, model.expansion(), pairs_met(&labels, classes, model.expansion()))?;
    if run.for_libsvm {
        libsvm::write(run.folder, "svc", model, classes, train.x.ncols())?;
    }
    Ok(())
}

fn regress(run: &mut Run<'_>, data: &Dataset, svr: models::Svr<&AnyKernel>) -> Result<()> {
    let Dataset { train, test } = data;
    // Ours is relative to at most the targets' deviation, and the peers' is absolute.
    let deviation = DVector::from_column_slice(&train.y).variance().sqrt();
    let svr = svr.tolerance(TOLERANCE / deviation).context(run.context.clone());
    let model = run.time("fit", || svr.fit(&train.x, &train.y))?;
    let predicted = predict(run, &test.x, |x| model.predict(x))?;
    run.score(Score::rmse(&predicted, &test.y));
    certify(run, model.report(), model.expansion(), || model.verify(&train.x, &train.y, None))?;
    floor(run, &train.x, model.expansion(), train.y.len() * model.expansion().support().len())?;
    if run.for_libsvm {
        libsvm::write(run.folder, "svr", model, 0, train.x.ncols())?;
    }
    Ok(())
}

fn detect(run: &mut Run<'_>, data: &Dataset, svm: models::OneClassSvm<&AnyKernel>) -> Result<()> {
    let Dataset { train, test } = data;
    let svm = svm.tolerance(TOLERANCE).context(run.context.clone());
    let model = run.time("fit", || svm.fit(&train.x))?;
    let predicted = predict(run, &test.x, |x| model.predict(x))?;
    run.score(Score::accuracy(&predicted, &Vec::from_iter(test.y.iter().map(|&y| y > 0.0))));
    certify(run, model.report(), model.expansion(), || model.verify(&train.x, None))
}

/// Cancels a long fit at several moments, and notes the longest that it then took to return.
fn cancel(run: &mut Run<'_>, Dataset { train, .. }: &Dataset) -> Result<()> {
    let (labels, mut longest) = (train.labels(), Duration::ZERO);
    for milliseconds in [1, 10, 100, 1000, 2000] {
        let flag = Arc::new(AtomicBool::new(false));
        let svc = models::Svc::new(kernels::Rbf::with_gamma(0.05)?)
            .context(run.context.clone().with_monitor(flag.clone()));
        let timer = thread::spawn(move || {
            thread::sleep(Duration::from_millis(milliseconds));
            flag.store(true, Ordering::Relaxed);
            Instant::now()
        });
        let (outcome, returned) = (svc.fit(&train.x, &labels), Instant::now());
        run.require(matches!(outcome, Err(mercer::Error::Cancelled)), "the fit was not cancelled");
        longest = longest.max(returned - timer.join().map_err(|_| "the timer failed")?);
    }
    run.record("cancel", longest.as_secs_f64());
    Ok(())
}

/// Times the whole batch, and then its first rows one at a time.
fn predict<T>(
    run: &mut Run<'_>,
    x: &Samples<'_>,
    predict: impl Fn(&Samples<'_>) -> mercer::Result<T>,
) -> Result<T> {
    let predicted = run.time("predict", || predict(x))?;
    let rows = Vec::from_iter((0..SINGLE_ROWS).map(|row| x.select(&[row])));
    run.time_each("one row", rows.len() as f64, || {
        rows.iter().try_for_each(|row| predict(row).map(drop))
    })?;
    Ok(predicted)
}

/// Records the least that a fit could take: the time of the fastest tiles, on all threads, for as
/// many kernel `values` as show that its answer is optimal.
fn floor(run: &mut Run<'_>, x: &Samples<'_>, expansion: &Expansion, values: usize) -> Result<()> {
    let (context, rows) = (run.context.clone(), expansion.support().iter().take(1000));
    let exact = mercer::gram::gram(expansion.basis().kernel(), x, &context)?;
    let Some(Draft { gram, .. }) = exact.draft() else { return Ok(()) };
    let (terms, mut sums) = (Term::of_vector(rows.map(|&row| (row, 1.0))), vec![0.0; x.nrows()]);
    let share = (terms.len() * sums.len()) as f64 / values as f64;
    Ok(run.time_each("floor", share, || gram.combine(&terms, &mut sums))?)
}

/// How many times a row meets a support vector of one of its class's pairs.
fn pairs_met(labels: &[usize], classes: usize, expansion: &Expansion) -> usize {
    let (pairs, mut sizes) =
        (Vec::from_iter(models::votes::class_pairs(classes)), vec![0; classes]);
    labels.iter().for_each(|&class| sizes[class] += 1);
    let met = expansion
        .terms()
        .iter()
        .flat_map(|term| <[usize; 2]>::from(pairs[term.output]).map(|class| (term.row, class)));
    BTreeSet::from_iter(met).into_iter().map(|(_, class)| sizes[class]).sum()
}

fn certify(
    run: &mut Run<'_>,
    report: &Report,
    expansion: &Expansion,
    verify: impl FnOnce() -> mercer::Result<Verification>,
) -> Result<()> {
    run.report(report);
    run.digest(&Vec::from_iter(expansion.terms().iter().map(|term| term.weight)));
    run.note(format!("{} support vectors", expansion.support().len()));
    if run.verify {
        let Verification { optimal, certificate } = verify()?;
        run.require(optimal, "verify does not find it optimal");
        run.violation(certificate.kkt_violation, 2.0 * TOLERANCE);
    }
    Ok(())
}
