//! Dividing a tape into the statistics that need both points and the cheap steps after them.

use std::sync::Arc;

use mercer_core::tape::{Measure, Statistic, Step};
use mercer_core::{Context, Points, Result, Row, Samples, Side, Tape};
use mercer_simd::{Level, Program, Source};

use crate::layout::Layout;
use crate::measure::Measurement;
use crate::wholes::Wholes;

/// Everything about computing a kernel that does not change from call to call.
pub(crate) struct Plan {
    pub tape: Tape,
    pub level: Level,
    pub layout: Arc<Layout>,
    /// The first inputs of the program.
    pub measurements: Vec<Measurement>,
    /// Its other inputs: steps that depend on one point alone, and so are computed once for it.
    pub own_steps: Vec<(Side, usize)>,
    /// Its last input, if that is x·z and a measurement finds it on the way to ‖x − z‖².
    pub products: Option<Products>,
    pub program: Program,
    /// The data as whole numbers, if that is the quicker way to all of the measurements.
    pub wholes: Option<Arc<Wholes>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Products {
    pub measurement: usize,
    pub input: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Reads {
    Nothing,
    One(Side),
    Both,
}

impl Plan {
    /// The plan for data like `samples`, widened to `width`, or `None` for the rare tape that tiles
    /// cannot run.
    pub fn new(
        tape: &Tape,
        samples: &Samples<'_>,
        width: usize,
        level: Level,
        context: &Context,
    ) -> Result<Option<Self>> {
        let steps = tape.steps();
        // One plain run finds the constants, and whether the kernel suits this many features.
        let constants = step_values(tape, Row::Sparse(&[], &[]), width)?;
        let reads = what_each_reads(steps);
        let mut needed = vec![false; steps.len()];
        needed[steps.len() - 1] = true;
        for (at, step) in steps.iter().enumerate().rev() {
            if needed[at] && reads[at] == Reads::Both && !matches!(step, Step::Statistic(_)) {
                step.operands().into_iter().for_each(|operand| needed[operand] = true);
            }
        }

        let layout = Arc::new(Layout::of(samples, width));
        // Only mostly-zero data is not centred for its distances, and so shares their products.
        let find =
            |measure| (0..steps.len()).find(|&at| needed[at] && is_plain(&steps[at], &measure));
        let shared = find(Measure::Dot).zip(find(Measure::SqDist)).filter(|_| layout.mostly_zero);
        let (mut measurements, mut own_steps) = (Vec::new(), Vec::new());
        let mut sources = vec![Source::Unused; steps.len()];
        for (at, step) in steps.iter().enumerate().filter(|&(at, _)| needed[at]) {
            match (reads[at], step) {
                (Reads::Nothing, _) => sources[at] = Source::Constant(constants[at]),
                (Reads::One(side), _) => own_steps.push((side, at)),
                _ if shared.is_some_and(|(dot, _)| dot == at) => {}
                (Reads::Both, Step::Statistic(statistic)) => {
                    let is_fixed =
                        step.operands().iter().all(|&operand| reads[operand] == Reads::Nothing);
                    let can_fill_in = 8.0 * 64.0 * width as f64 <= context.memory() as f64 / 16.0;
                    let measurement = Measurement::new(statistic, &constants, &layout, can_fill_in);
                    let Some(measurement) = measurement.filter(|_| is_fixed) else {
                        return Ok(None);
                    };
                    sources[at] = Source::Input(measurements.len());
                    measurements.push(measurement);
                }
                (Reads::Both, _) => sources[at] = Source::Computed,
            }
        }
        for (input, &(_, at)) in (measurements.len()..).zip(&own_steps) {
            sources[at] = Source::Input(input);
        }
        let mut products = None;
        if let Some((dot, distance)) = shared
            && let Source::Input(measurement) = sources[distance]
        {
            let input = measurements.len() + own_steps.len();
            (sources[dot], products) =
                (Source::Input(input), Some(Products { measurement, input }));
        }
        let program = Program::new(steps, &sources);
        let wholes = match measurements.first() {
            Some(first) if measurements.iter().all(|each| each.on_wholes(1.0).is_some()) => {
                Wholes::find(samples, width, first.cost(), level, context)?.map(Arc::new)
            }
            _ => None,
        };
        Ok(Some(Self {
            tape: tape.clone(),
            level,
            layout,
            measurements,
            own_steps,
            products,
            program,
            wholes,
        }))
    }

    /// Roughly how many multiplications one value takes, with the data as these `wholes` or as it is.
    pub fn cost(&self, wholes: Option<&Wholes>) -> usize {
        let cost = |measurement: &Measurement| match wholes {
            Some(Wholes { grid, .. }) => grid.digit.cost(grid.width, self.level),
            None => measurement.cost(),
        };
        4 + self.program.cost() + self.measurements.iter().map(cost).sum::<usize>()
    }

    /// Other data on the grid of the plan's own, if it has one.
    pub fn on_grid(&self, samples: &Samples<'_>, context: &Context) -> Result<Option<Arc<Wholes>>> {
        let Some(own) = &self.wholes else { return Ok(None) };
        Ok(Wholes::on(own.grid, samples, context)?.map(Arc::new))
    }

    /// The value of each of `own_steps` for `row`.
    pub fn own_values(&self, row: Row<'_>) -> Result<impl Iterator<Item = f64>> {
        let values = step_values(&self.tape, row, self.layout.width)?;
        Ok(self.own_steps.iter().map(move |&(_, at)| values[at]))
    }
}

/// Whether the tape is x·z and nothing else.
pub(crate) fn is_linear(tape: &Tape) -> bool {
    matches!(tape.steps(), [only] if is_plain(only, &Measure::Dot))
}

/// Whether `step` is this `measure` of the two points, with no length scales.
fn is_plain(step: &Step, measure: &Measure) -> bool {
    matches!(step, Step::Statistic(it)
        if it.measure == *measure && it.points[0] != it.points[1] && it.lengths.is_empty())
}

/// Every step's value on the pair (row, row).
pub(crate) fn step_values(tape: &Tape, row: Row<'_>, width: usize) -> Result<Vec<f64>> {
    Points::evaluate_rows(row, row, width, |pair| tape.replay_steps(&[], pair))
}

fn what_each_reads(steps: &[Step]) -> Vec<Reads> {
    let mut reads: Vec<Reads> = Vec::with_capacity(steps.len());
    for step in steps {
        let own = match step {
            Step::Statistic(Statistic { measure: Measure::Fold { term, .. }, .. })
                if term.iter().any(|step| matches!(step, Step::Statistic(_))) =>
            {
                Reads::Both
            }
            Step::Statistic(Statistic { points: [a, b], .. }) if a == b => Reads::One(*a),
            Step::Statistic(_) => Reads::Both,
            _ => Reads::Nothing,
        };
        reads.push(step.operands().into_iter().fold(own, |so_far, operand| {
            match (so_far, reads[operand]) {
                (Reads::Nothing, other) | (other, Reads::Nothing) => other,
                (a, b) if a == b => a,
                _ => Reads::Both,
            }
        }));
    }
    reads
}
