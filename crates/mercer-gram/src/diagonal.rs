//! k(x, x) for many x at once. Every distance is then 0, and x·x needs no tiles.

use mercer_core::tape::{Measure, Statistic, Step};
use mercer_core::{Error, Result, Row, RowBuffer, Samples, Tape};
use mercer_simd::{LANES, Program, Source, dot, level};

use crate::plain::plain_entry;
use crate::plan::step_values;
use crate::sweep::Selection;

/// k(x, x) for the `chosen` rows x of `samples`.
pub(crate) fn diagonal(tape: &Tape, samples: &Samples<'_>, chosen: &Selection) -> Result<Vec<f64>> {
    let rows = (0..chosen.len()).map(|at| chosen.get(at));
    let values: Vec<f64> = match of_sq_norm(tape, samples.ncols())? {
        Some((program, inputs)) => {
            let (lines, mut buffer) = (chosen.len().div_ceil(LANES), RowBuffer::default());
            let mut tiles = program.tiles(lines);
            if inputs > 0 {
                for (slot, row) in tiles.input(0).iter_mut().flat_map(|line| &mut line.0).zip(rows)
                {
                    let values = samples.row(row, &mut buffer).values();
                    *slot = dot(values, values);
                }
            }
            (1..inputs).for_each(|input| tiles.copy(0, input));
            let lines = program.run(level(), &mut tiles, lines);
            lines.iter().flat_map(|line| line.0).take(chosen.len()).collect()
        }
        None => {
            rows.map(|row| plain_entry(tape, samples, row, samples, row)).collect::<Result<_>>()?
        }
    };
    Error::unless_finite(&values).map(|()| values)
}

/// k(x, x) as a program whose inputs are all x·x, and their number, if it depends on nothing else.
fn of_sq_norm(tape: &Tape, width: usize) -> Result<Option<(Program, usize)>> {
    let at_origin = step_values(tape, Row::Sparse(&[], &[]), width)?;
    let (mut sources, mut products) = (Vec::new(), 0);
    for (step, value) in tape.steps().iter().zip(at_origin) {
        let is_fixed = |at: &usize| matches!(sources[*at], Source::Constant(_));
        sources.push(match step {
            Step::Statistic(Statistic { measure: Measure::SqDist | Measure::L1Dist, .. }) => {
                Source::Constant(0.0)
            }
            Step::Statistic(Statistic { measure: Measure::Dot, lengths, .. })
                if lengths.is_empty() =>
            {
                products += 1;
                Source::Input(products - 1)
            }
            Step::Statistic(_) => return Ok(None),
            _ if step.operands().iter().all(is_fixed) => Source::Constant(value),
            _ => Source::Computed,
        });
    }
    Ok(Some((Program::new(tape.steps(), &sources), products)))
}
