//! Judging a derivation, step by step.

mod comparison;
mod coordinates;
mod reading;
mod report;
mod search;
mod witness;

use std::cell::OnceCell;

use mercer_formula::SourceError;
use mercer_formula::syntax::{Declared, Derivation, Kind, Link, Span, Statement};
use mercer_symbolic::{Budget, Condition, Exact, Prover, Signs, Stuck};
pub use report::{Claim, Report, Step};
pub(crate) use witness::list;
pub use witness::{Assignment, Witness};

use self::reading::{Reading, Text};
pub(crate) use self::search::{Effort, Search};
use crate::Verdict;
use crate::meaning::{Definition, Definitions, Meaning, Sizes, Stop};

/// The sizes tried for a witness, smallest first.
const INSTANCES: [&[usize]; 9] = [&[1], &[2], &[3], &[1, 2], &[2, 1, 3], &[4], &[5], &[12], &[24]];

/// The most bytes that a derivation may have.
pub const MAX_BYTES: usize = 1 << 20;

/// Judges every claim in `text`. Fails if the text cannot be read: syntax, names or shapes.
pub fn check_derivation(text: &str) -> Result<Report, SourceError> {
    check_source(text, None)
}

/// Like [`check_derivation`], but errors and the report name the `path` that the text came from.
pub fn check_source(text: &str, path: Option<&str>) -> Result<Report, SourceError> {
    if text.len() > MAX_BYTES {
        let name = path.unwrap_or("the text");
        return Err(Span::default().error(format!("{name} passes the limit of {MAX_BYTES} bytes")));
    }
    let claims = Derivation::parse(text).and_then(|derivation| judge_all(&derivation));
    Ok(Report::new(claims.map_err(|error| error.in_text(text, path))?, text, path))
}

fn judge_all(derivation: &Derivation) -> Result<Vec<Claim>, SourceError> {
    // Everything is read before anything is judged, so that a slip at the end is reported at once.
    each_claim(derivation, |_, text| match Reading::new(text, Sizes::Declared) {
        Err(Stop::Error(error)) => Err(error),
        _ => Ok(()),
    })?;
    let mut claims = Vec::new();
    each_claim(derivation, |name, text| {
        claims.push(Claim { name: name.into(), steps: judge(text) });
        Ok(())
    })?;
    if claims.is_empty() {
        return Err(
            Span::default().error("there is no claim to check; write one as `claim name: a = b`")
        );
    }
    Ok(claims)
}

/// Calls `visit` on each claim with what has been declared before it.
fn each_claim(
    derivation: &Derivation,
    mut visit: impl FnMut(&str, Text<'_>) -> Result<(), SourceError>,
) -> Result<(), SourceError> {
    let mut definitions = Definitions::new();
    let mut bounds: Vec<(&str, &[Link])> = Vec::new();
    for (span, statement) in &derivation.statements {
        let (name, definition) = match statement {
            Statement::Let { name, parameters, body } => (name, Definition::Let(parameters, body)),
            Statement::Declare(name, declared) => (name, Definition::Unknown(declared)),
            Statement::Claim { name, given, chain } => {
                visit(name, Text { definitions: &definitions, bounds: &bounds, given, chain })?;
                continue;
            }
        };
        if definitions.insert(name, definition).is_some() {
            return Err(span.error(format!("`{name}` is already defined")));
        }
        let sizes = match definition {
            Definition::Unknown(Declared::Vector(Some(size))) => vec![size],
            Definition::Unknown(Declared::Matrix(rows, columns)) => vec![rows, columns],
            Definition::Unknown(Declared::Scalar(links)) if !links.is_empty() => {
                bounds.push((name, links));
                continue;
            }
            _ => continue,
        };
        for size in sizes {
            if let Kind::Name(name) = &size.kind {
                definitions.entry(name).or_insert(Definition::Size);
            }
            if let Err(Stop::Error(error)) =
                Meaning::new(&definitions, Sizes::Declared).size(size, None)
            {
                return Err(error);
            }
        }
    }
    Ok(())
}

fn judge(text: Text<'_>) -> Vec<Step> {
    let judge = Judge {
        text,
        declared: Reading::new(text, Sizes::Declared),
        contracted: OnceCell::new(),
        widened: OnceCell::new(),
        instances: Default::default(),
    };
    let step = |(position, link): (usize, &Link)| Step::new(link.span, judge.step(position));
    text.chain.links.iter().enumerate().map(step).collect()
}

/// One claim in each of its readings, which are made as they are needed.
struct Judge<'a> {
    text: Text<'a>,
    declared: Result<Reading, Stop>,
    contracted: OnceCell<Option<Reading>>,
    widened: OnceCell<Option<Reading>>,
    instances: [OnceCell<Option<Reading>>; INSTANCES.len()],
}

impl Judge<'_> {
    fn step(&self, position: usize) -> Verdict<String, Witness> {
        if let Some(witness) = self.refute(position, Effort::Glance) {
            return Verdict::Refuted(witness);
        }
        if let Some(scope) = self.prove_contracted(position) {
            return Verdict::Proved(scope);
        }
        let proof = match &self.declared {
            Ok(reading) => prove(reading, position),
            Err(Stop::Stuck(stuck)) => Err(stuck.clone()),
            Err(Stop::Error(error)) => Err(Stuck(error.message().into())),
        };
        match proof.or_else(|stuck| self.prove_widened(position).ok_or(stuck)) {
            Ok(scope) => Verdict::Proved(scope),
            Err(Stuck(reason)) => self
                .refute(position, Effort::Full)
                .map_or(Verdict::Unknown(reason), Verdict::Refuted),
        }
    }

    fn prove_contracted(&self, position: usize) -> Option<String> {
        self.declared.as_ref().ok().filter(|declared| declared.has_open_sums)?;
        let reading =
            self.contracted.get_or_init(|| Reading::new(self.text, Sizes::Contracted).ok());
        prove(reading.as_ref()?, position).ok()
    }

    fn prove_widened(&self, position: usize) -> Option<String> {
        let has_size = |definition: &Definition<'_>| {
            matches!(
                definition,
                Definition::Unknown(Declared::Vector(Some(_)) | Declared::Matrix(..))
            )
        };
        self.text.definitions.values().any(has_size).then_some(())?;
        let reading =
            self.widened.get_or_init(|| Reading::new(self.text, Sizes::Widened).ok()).as_ref()?;
        let is_wider =
            self.declared.as_ref().map_or(true, |declared| declared.sizes != reading.sizes);
        is_wider.then(|| prove(reading, position).ok())?
    }

    fn refute(&self, position: usize, effort: Effort) -> Option<Witness> {
        let (declared, budget) = (self.declared.as_ref().ok()?, effort.budget());
        let count = if declared.has_sizes { effort.instances(INSTANCES.len()) } else { 1 };
        let instances = self.instances.iter().zip(INSTANCES);
        let instances = instances.filter(|(_, all)| all.iter().all(|&n| n >= declared.least_size));
        let witness = instances.take(count).find_map(|(slot, sizes)| {
            budget.spend(0).ok()?;
            let read = || match Reading::new(self.text, Sizes::Instance(sizes)) {
                // If this size is too much, so are the larger ones.
                Err(Stop::Stuck(_)) => budget.spend(usize::MAX).ok().and(None),
                reading => reading.ok(),
            };
            Witness::find(slot.get_or_init(read).as_ref()?, position, effort, &budget)
        })?;
        Some(Witness { difference: declared.difference(position), ..witness })
    }
}

/// The scope of the proof, or why there is none.
fn prove(reading: &Reading, position: usize) -> Result<String, Stuck> {
    let (step, budget) = (&reading.steps[position], Budget::default());
    let prover = Prover::new(&reading.hypotheses, &budget)?;
    let sides = step.defined.clone().map(|side| prover.gaps(&side));
    let gaps = [sides[0].clone()?, sides[1].clone()?];
    // A hypothesis that is hard to reason about must not use up the proof's budget.
    if Prover::new(&reading.hypotheses, &Budget::new(100_000))
        .and_then(|prover| prover.is_contradictory())
        == Ok(true)
    {
        return Err(Stuck(
            "the hypotheses contradict each other, so the claim says nothing".into(),
        ));
    }
    let within_domain = prover.assuming(&gaps.concat())?;
    let shows_all = |goals: &[Condition]| {
        goals.iter().try_fold(true, |all, goal| {
            Ok::<_, Stuck>(all && within_domain.shows(&goal.value, goal.signs)?)
        })
    };
    if !step.ways.iter().try_fold(false, |any, goals| Ok::<_, Stuck>(any || shows_all(goals)?))? {
        let gap = reading.difference(position).map(|text| format!("; the sides differ by {text}"));
        return Err(Stuck(format!(
            "found no proof and no counterexample{}",
            gap.unwrap_or_default()
        )));
    }
    let mut scope = reading.scope(position);
    if gaps.iter().any(|gaps| !gaps.is_empty()) {
        let mut needs: Vec<String> = Vec::new();
        gaps.iter()
            .flatten()
            .map(|gap| tidy(gap, &budget))
            .for_each(|need| needs.extend((!needs.contains(&need)).then_some(need)));
        let needs = needs.join(" and ");
        if within_domain.is_contradictory()? {
            return Err(Stuck(format!(
                "a side has no value, or is a series that is not known to converge: it needs {needs}"
            )));
        }
        if !(step.is_equation
            && have_one_domain(&prover, &step.defined)?
            && reading.is_ever_defined(position))
        {
            return Err(Stuck(format!(
                "it holds where both sides are defined, but that needs {needs}, \
                 which is not shown to follow from the hypotheses"
            )));
        }
        scope.push(format!("where {needs} (elsewhere neither side is defined)"));
    }
    Ok(scope.join("; "))
}

/// Whether each side is defined wherever the other is.
fn have_one_domain(prover: &Prover, [left, right]: &[Exact; 2]) -> Result<bool, Stuck> {
    let follows = |from: &Exact, to: &Exact| {
        let defined = Condition { value: from.clone(), signs: Signs::ANY };
        Ok(from.has_sharp_domain() && prover.assuming(&[defined])?.gaps(to)?.is_empty())
    };
    Ok(follows(left, right)? && follows(right, left)?)
}

/// The condition as text, in normal form if that is shorter.
fn tidy(condition: &Condition, budget: &Budget) -> String {
    let normal = mercer_symbolic::Ring::new(budget)
        .tidy(&condition.value)
        .ok()
        .filter(|value| value.number().is_none());
    let texts = normal
        .map(|value| Condition { value, ..*condition })
        .into_iter()
        .chain([condition.clone()]);
    texts.map(|condition| condition.to_string()).min_by_key(String::len).unwrap_or_default()
}
