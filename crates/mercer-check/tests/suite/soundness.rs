//! Random claims, whose verdicts are compared with independent evaluators.

use mercer_check::{Assignment, Verdict, Witness, check_derivation};
use mercer_symbolic::rational::{ratio, to_f64};
use mercer_symbolic::{Budget, Condition, Exact, Prover, Rational, Signs};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::seeded;
use crate::tree::{NAMES, Tree, trees};

const PIECEWISE: &[&str] = &["+", "-", "*", "*", "/", "square", "abs", "min", "max"];
const SMOOTH: &[&str] = &["+", "-", "*", "*", "/", "square", "sqrt", "exp", "log"];
const ALL: &[&str] = &[
    "+",
    "+",
    "-",
    "-",
    "*",
    "*",
    "/",
    "square",
    "square",
    "abs",
    "min",
    "max",
    "div_or_zero",
    "sqrt",
    "exp",
    "log",
    "sin",
    "cos",
    "tanh",
];
const RELATIONS: [Signs; 6] = [
    Signs::ZERO,
    Signs::NON_ZERO,
    Signs::POSITIVE,
    Signs::NEGATIVE,
    Signs::NON_NEGATIVE,
    Signs::NON_POSITIVE,
];

fn verdict(left: &Tree, right: &Tree) -> Verdict<String, Witness> {
    let text = format!("scalar a, b, c  claim random: {left} = {right}");
    check_derivation(&text).unwrap().claims[0].verdict()
}

fn rewritten(tree: &Tree, seed: u64) -> Tree {
    tree.rewritten(&mut ChaCha8Rng::seed_from_u64(seed))
}

/// The tree with 10^`power` added to one of its numbers, if it has any.
fn nudged(tree: &Tree, which: Index, power: i32) -> Tree {
    tree.nudged(&mut (which.index(tree.numbers().max(1)) as isize), power)
}

/// Points whose coordinates are exact in floats too.
fn grid() -> impl Iterator<Item = [Rational; 3]> {
    let values = [-12, -4, -1, 0, 2, 4, 9].map(|quarters| ratio(quarters, 4));
    (0..343).map(move |at| [1, 7, 49].map(|stride| values[at / stride % 7].clone()))
}

fn point_of(witness: &Witness) -> [Rational; 3] {
    NAMES.map(|name| match witness.values.iter().find(|(each, _)| each == name) {
        Some((_, Assignment::Number(value))) => value.clone(),
        _ => ratio(0, 1),
    })
}

fn floats(point: &[Rational; 3]) -> [f64; 3] {
    point.each_ref().map(to_f64)
}

/// Whether `tree` has one of `signs` at `point`: exactly where that is possible, and otherwise if
/// floats leave no doubt.
fn surely_has(tree: &Tree, signs: Signs, point: &[Rational; 3]) -> bool {
    let is_clear = |value: f64| {
        let sign = if value > 0.0 { Signs::POSITIVE } else { Signs::NEGATIVE };
        value.is_finite() && value.abs() > 1e-6 && sign.within(signs)
    };
    let nearby = floats(point).map(|value| value * (1.0 + 1e-9));
    match tree.exactly(point) {
        Some(value) => Signs::of(&value).within(signs),
        None => is_clear(tree.on(&floats(point))) && is_clear(tree.on(&nearby)),
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn rewritten_expressions_are_proved_equal(
        tree in prop_oneof![trees(PIECEWISE, true), trees(SMOOTH, true)],
        seed: u64,
    ) {
        let other = rewritten(&tree, seed);
        let verdict = verdict(&tree, &other);
        prop_assert_eq!(verdict.name(), "proved", "{} = {}: {}", tree, other, verdict);
    }

    #[test]
    fn a_faintly_changed_piecewise_identity_is_not_proved_and_its_witness_is_exact(
        tree in trees(PIECEWISE, true),
        seed: u64,
        which: Index,
    ) {
        let other = nudged(&rewritten(&tree, seed), which, -30);
        let differs = |point: &[Rational; 3]| tree.exactly(point) != other.exactly(point);
        match verdict(&tree, &other) {
            Verdict::Refuted(witness) => prop_assert!(differs(&point_of(&witness))),
            // The number may stand in a branch that is never taken.
            Verdict::Proved(_) => prop_assert!(!grid().step_by(11).any(|point| differs(&point))),
            Verdict::Unknown(_) => {}
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_changed_smooth_identity_is_refuted_and_a_faintly_changed_one_is_not_proved(
        tree in trees(SMOOTH, true),
        seed: u64,
        which: Index,
    ) {
        let other = rewritten(&tree, seed);
        let (plain, faint) = (nudged(&other, which, -1), nudged(&other, which, -30));
        let gap = |point: &[Rational; 3]| {
            let [left, right] = [&tree, &plain].map(|side| side.on(&floats(point)));
            (left - right).abs() / (1.0 + left.abs())
        };
        // The sides are analytic in the number, so if it matters at all, so does a faint change.
        if grid().step_by(11).any(|point| gap(&point) > 1e-3) {
            let Verdict::Refuted(witness) = verdict(&tree, &plain) else {
                panic!("{tree} = {plain} is not refuted");
            };
            prop_assert!(gap(&point_of(&witness)) > 1e-13, "{} = {}: {}", tree, plain, witness);
            prop_assert_ne!(verdict(&tree, &faint).name(), "proved");
        }
    }

    #[test]
    fn an_identity_with_poles_is_never_refuted_and_is_proved_only_on_one_domain(
        tree in trees(ALL, false),
        seed: u64,
    ) {
        let other = rewritten(&tree, seed);
        let has_value = |side: &Tree, point: &[Rational; 3]| !side.on(&floats(point)).is_nan();
        match verdict(&tree, &other) {
            Verdict::Refuted(witness) => panic!("{tree} = {other}: {witness}"),
            Verdict::Proved(scope) if scope.is_empty() => {
                let mut small = grid().filter(|point| floats(point).iter().all(|v| v.abs() <= 1.0));
                prop_assert!(small.all(|point| has_value(&tree, &point)), "{}", tree);
            }
            _ => {}
        }
    }
}

proptest! {
    #![proptest_config(seeded(250))]

    /// This asks the prover alone, since the search for a witness would hide most of its faults.
    #[test]
    fn what_the_prover_shows_holds_wherever_the_hypotheses_do(
        goal in trees(ALL, false),
        given in prop::collection::vec((trees(ALL, false), select(&RELATIONS[..])), 0..3),
    ) {
        let unknowns = NAMES.map(Exact::real);
        let hypotheses = given.iter().map(|(tree, signs)| Condition { value: tree.on(&unknowns), signs: *signs });
        let hypotheses: Vec<_> = hypotheses.collect();
        let shows = |signs| {
            Prover::new(&hypotheses, &Budget::new(20_000))?.shows(&goal.on(&unknowns), signs)
        };
        let shown = RELATIONS.into_iter().filter(|&signs| shows(signs) == Ok(true));
        let allowed = shown.fold(Signs::ANY, |all, signs| all & signs);
        for point in grid().step_by(3).filter(|_| allowed != Signs::ANY) {
            let is_broken = surely_has(&goal, !allowed, &point)
                && given.iter().all(|(tree, signs)| surely_has(tree, *signs, &point));
            prop_assert!(!is_broken, "{} given {:?} at {:?}", goal, hypotheses, floats(&point));
        }
    }
}
