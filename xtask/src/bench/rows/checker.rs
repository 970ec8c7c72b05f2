//! The checker: one large proof, and the slowest of the shipped verdicts.

use std::fs;
use std::path::Path;
use std::time::Instant;

use mercer::ToSamples;
use mercer::check::{
    Inputs, Outcome, check_derivation, check_formula, check_map, refuse_indefinite,
};
use mercer::features::PolynomialMap;
use mercer::kernels::Polynomial;

use crate::Result;
use crate::data::{Dataset, Source, Split};
use crate::row::Row;
use crate::run::Run;

/// The formulas whose verdicts the tests know, as `verdict inputs formula`.
const KERNELS: &str = include_str!("../../../../crates/mercer-check/tests/cases/kernels.txt");

const BLOW_UPS: [(&str, &str); 3] = [
    ("a huge power", "scalar a, b, c claim it: (a + b + c)^100000 = (c + b + a)^100000"),
    ("a power that is tried", "scalar a, b, c claim it: (a + b + c)^1000 = (c + b + a)^1000"),
    ("a let that calls itself", "let f(t) = f(t) + 1 claim it: f(0) = 0"),
];

/// Two formulas that pass at sight, and one that needs the checker.
const TYPED: [(&str, &str); 3] = [
    ("named", "rbf(gamma=0.1) * poly(degree=2) + 0.5*laplacian(gamma=0.1)"),
    ("cauchy", "1/(1 + sqdist(x, z)/4)"),
    ("by coordinate", "prod(k = 1..dim(x), 1/(1 + (x[k] - z[k])^2))"),
];

pub fn rows() -> Vec<Row> {
    let map = Row::new("check-map", no_data(), |run, _| {
        let (map, kernel) = (PolynomialMap::of_degree(6), Polynomial::of_degree(6));
        let verdict = run.time("prove", || check_map(&map, &kernel, 6))?;
        run.require(verdict.outcome() == Outcome::Proved, verdict.to_string());
        run.note("degree 6 in 6 dimensions");
        Ok(())
    });
    vec![
        map.peers("polynomial_identity(degree=6, dimension=6)"),
        Row::new("check-derivations", no_data(), |run, _| derivations(run)),
        Row::new("check-kernels", no_data(), |run, _| kernels(run)),
        Row::new("check-before-a-fit", no_data(), |run, _| before_a_fit(run)),
        Row::new("check-blow-ups", no_data(), |run, _| blow_ups(run)),
    ]
}

fn derivations(run: &mut Run<'_>) -> Result<()> {
    let mut cases = Vec::new();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/derivations"))? {
        let file = file?;
        cases.push((file.file_name().display().to_string(), fs::read_to_string(file.path())?));
    }
    slowest(run, &cases, |name, text| {
        let expected = if name == "slips.drv" { Outcome::Refuted } else { Outcome::Proved };
        Ok(check_derivation(text)?.claims.iter().all(|claim| claim.outcome() == expected))
    })
}

fn kernels(run: &mut Run<'_>) -> Result<()> {
    let case = |line: &'static str| {
        let (verdict, rest) = line.split_once(' ').filter(|_| !line.starts_with('#'))?;
        let (on, formula) = rest.split_once(' ')?;
        let inputs = Inputs { dimension: on.parse().ok(), non_negative: on == "+" };
        Some((formula.to_owned(), (inputs, verdict)))
    };
    slowest(run, &Vec::from_iter(KERNELS.lines().filter_map(case)), |formula, (inputs, verdict)| {
        Ok(check_formula(&formula.parse()?, *inputs)?.name() == *verdict)
    })
}

/// Reading each formula is timed too, since a fit does both.
fn before_a_fit(run: &mut Run<'_>) -> Result<()> {
    let rows = [[0.5; 8], [-0.5; 8]];
    let x = rows.to_samples()?;
    for (name, text) in TYPED {
        let note = run.time(name, || refuse_indefinite(&text.parse()?, &x))?;
        run.require(note.is_none(), format!("{text} does not pass"));
    }
    Ok(())
}

fn blow_ups(run: &mut Run<'_>) -> Result<()> {
    let mut cases = BLOW_UPS.map(|(name, text)| (name.to_owned(), text.to_owned())).to_vec();
    let brackets = format!("claim it: {}1{} = 1", "(".repeat(10_000), ")".repeat(10_000));
    cases.push(("10,000 brackets".into(), brackets));
    slowest(run, &cases, |_, text| {
        let ending = check_derivation(text).map_or_else(|e| e.to_string(), |it| it.to_string());
        Ok(ending.contains("limit"))
    })
}

/// Requires that every case `is_right`, and times the one that takes longest.
fn slowest<T>(
    run: &mut Run<'_>,
    cases: &[(String, T)],
    is_right: impl Fn(&str, &T) -> Result<bool>,
) -> Result<()> {
    let mut timed = Vec::new();
    for (name, case) in cases {
        let start = Instant::now();
        run.require(is_right(name, case)?, format!("the verdict on {name} is wrong"));
        timed.push((start.elapsed(), name, case));
    }
    let (_, name, case) = timed.into_iter().max_by_key(|it| it.0).ok_or("there are no cases")?;
    run.time("slowest", || is_right(name, case))?;
    run.note(format!("of {}: {name}", cases.len()));
    Ok(())
}

fn no_data() -> Source {
    let origin = || Split::dense(1, vec![0.0], vec![0.0]);
    Source::seeded(move |_| Ok(Dataset { train: origin()?, test: origin()? }))
}
