//! Running the steps of a tape over tiles of values.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use mercer_core::tape::{Binary, Step, Unary};

use crate::elementary::{double_line, exp_lines};
use crate::line::vectors;
use crate::{Level, Line, Real, Vector};

/// Steps compiled to a few in-place loops over tiles.
#[derive(Clone, Debug)]
pub struct Program {
    /// Each operation with the tile that it overwrites.
    operations: Vec<(usize, Operation)>,
    tiles: usize,
    result: usize,
}

/// Where the value of a step comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// It is the same for all pairs.
    Constant(f64),
    /// The caller puts it in this tile before each run. Inputs are numbered from 0, without gaps.
    Input(usize),
    /// The program computes it from its operands.
    Computed,
    /// Nothing reads it.
    Unused,
}

/// The working memory of a [`Program`].
pub struct Tiles<T>(Vec<Vec<Line<T>>>);

#[derive(Clone, Copy, Debug)]
enum Operation {
    Fill(f64),
    Copy(usize),
    /// scale × value + shift.
    Affine(f64, f64),
    /// exp(scale × value).
    Exp(f64),
    Unary(Unary),
    Power(i32),
    /// The value with that of another tile on its right.
    Binary(Binary, usize),
}

impl Program {
    /// Compiles `steps`, given one of `sources` for each.
    pub fn new(steps: &[Step], sources: &[Source]) -> Self {
        let mut reads = vec![0; steps.len()];
        let computed =
            || steps.iter().enumerate().filter(|&(at, _)| sources[at] == Source::Computed);
        computed().flat_map(|(_, step)| step.operands()).for_each(|operand| reads[operand] += 1);
        let home =
            sources.iter().map(|source| if let Source::Input(tile) = source { *tile } else { 0 });
        let tiles = sources.iter().filter(|source| matches!(source, Source::Input(_))).count();
        let program = Self { operations: Vec::new(), tiles, result: 0 };
        let mut compiler =
            Compiler { program, sources, reads, home: home.collect(), free: Vec::new() };
        for (at, step) in computed() {
            compiler.home[at] = compiler.compile(step);
        }
        let last = steps.len() - 1;
        compiler.reads[last] = 1;
        let result = compiler.overwritable(last);
        Self { result, ..compiler.program }
    }

    /// Working memory for runs of up to `lines` lines.
    pub fn tiles<T: Real>(&self, lines: usize) -> Tiles<T> {
        Tiles(vec![vec![Line::splat(0.0); lines]; self.tiles])
    }

    /// Runs on the first `lines` lines of the inputs, which it may overwrite.
    pub fn run<'a, T: Real>(
        &self,
        level: Level,
        tiles: &'a mut Tiles<T>,
        lines: usize,
    ) -> &'a [Line<T>] {
        for &(target, operation) in &self.operations {
            let mut values = std::mem::take(&mut tiles.0[target]);
            dispatch!(level, simd => perform(simd, operation, &mut values[..lines], &tiles.0));
            tiles.0[target] = values;
        }
        &tiles.0[self.result][..lines]
    }

    /// Roughly how many multiplications one value takes.
    pub fn cost(&self) -> usize {
        let cost = |(_, operation): &(usize, Operation)| match operation {
            Operation::Binary(Binary::Powf, _) => 64,
            Operation::Unary(Unary::Abs) => 2,
            Operation::Exp(_)
            | Operation::Unary(_)
            | Operation::Binary(Binary::Div | Binary::DivOrZero, _) => 16,
            _ => 2,
        };
        self.operations.iter().map(cost).sum()
    }
}

impl<T> Tiles<T> {
    /// The tile of [`Source::Input`] number `index`.
    pub fn input(&mut self, index: usize) -> &mut [Line<T>] {
        &mut self.0[index]
    }

    /// Gives one input the values of another.
    pub fn copy(&mut self, from: usize, to: usize)
    where
        T: Copy,
    {
        if let Ok([from, to]) = self.0.get_disjoint_mut([from, to]) {
            to.copy_from_slice(from);
        }
    }
}

struct Compiler<'a> {
    program: Program,
    sources: &'a [Source],
    /// How many more times each step is read. Its last reader may overwrite it.
    reads: Vec<usize>,
    /// The tile that holds each step.
    home: Vec<usize>,
    free: Vec<usize>,
}

impl Compiler<'_> {
    /// Emits `step` and returns the tile that then holds it.
    fn compile(&mut self, step: &Step) -> usize {
        let (operand, operation) = match *step {
            Step::Unary(Unary::Neg, a) => (a, Operation::Affine(-1.0, 0.0)),
            Step::Unary(Unary::Exp, a) => (a, Operation::Exp(1.0)),
            Step::Unary(function, a) => (a, Operation::Unary(function)),
            Step::Power(a, exponent) => (a, Operation::Power(exponent)),
            Step::Binary(function, a, b) => match (function, self.sources[a], self.sources[b]) {
                (Binary::Add, Source::Constant(c), _) => (b, Operation::Affine(1.0, c)),
                (Binary::Add, _, Source::Constant(c)) => (a, Operation::Affine(1.0, c)),
                (Binary::Sub, Source::Constant(c), _) => (b, Operation::Affine(-1.0, c)),
                (Binary::Sub, _, Source::Constant(c)) => (a, Operation::Affine(1.0, -c)),
                (Binary::Mul, Source::Constant(c), _) => (b, Operation::Affine(c, 0.0)),
                (Binary::Mul, _, Source::Constant(c)) => (a, Operation::Affine(c, 0.0)),
                (Binary::Div, _, Source::Constant(c)) if c.recip().is_normal() => {
                    (a, Operation::Affine(c.recip(), 0.0))
                }
                _ => return self.binary(function, a, b),
            },
            _ => return self.fresh(Operation::Fill(f64::NAN)),
        };
        let tile = self.overwritable(operand);
        self.emit(tile, operation);
        tile
    }

    fn binary(&mut self, function: Binary, a: usize, b: usize) -> usize {
        let left = self.overwritable(a);
        let is_spent = self.reads[b] == 1 || matches!(self.sources[b], Source::Constant(_));
        let right = if is_spent {
            let tile = self.overwritable(b);
            self.free.push(tile);
            tile
        } else {
            self.reads[b] -= 1;
            self.home[b]
        };
        self.emit(left, Operation::Binary(function, right));
        left
    }

    /// Reads `step` into a tile that nothing else needs.
    fn overwritable(&mut self, step: usize) -> usize {
        self.reads[step] -= 1;
        match self.sources[step] {
            Source::Constant(constant) => self.fresh(Operation::Fill(constant)),
            _ if self.reads[step] == 0 => self.home[step],
            _ => self.fresh(Operation::Copy(self.home[step])),
        }
    }

    fn fresh(&mut self, operation: Operation) -> usize {
        let tile = self.free.pop().unwrap_or(self.program.tiles);
        self.program.tiles = self.program.tiles.max(tile + 1);
        self.emit(tile, operation);
        tile
    }

    /// A scaling joins the operation after it, which saves a pass over the tile.
    fn emit(&mut self, tile: usize, operation: Operation) {
        if let Some((previous_tile, previous)) = self.program.operations.last_mut()
            && let (true, Operation::Affine(scale, 0.0)) = (*previous_tile == tile, *previous)
        {
            match operation {
                Operation::Exp(1.0) => return *previous = Operation::Exp(scale),
                Operation::Affine(sign @ (1.0 | -1.0), shift) => {
                    return *previous = Operation::Affine(sign * scale, shift);
                }
                _ => {}
            }
        }
        self.program.operations.push((tile, operation));
    }
}

/// Sets each vector `$a` of `$lines`, with `$b` from `$others`, to `$value`. A macro, because a
/// closure that is not inlined loses the vector instructions.
macro_rules! update {
    ($simd:ident, $lines:ident $(, $others:ident)?, |$a:ident $(, $b:ident)?| $value:expr) => {
        for (_at, line) in $lines.iter_mut().enumerate() {
            for index in 0..vectors::<T, S>() {
                let $a = line.load($simd, index);
                $(let $b = $others[_at].load($simd, index);)?
                line.store::<S>(index, $value);
            }
        }
    };
}

#[simd]
fn perform<S: Simd, T: Real>(
    simd: S,
    operation: Operation,
    lines: &mut [Line<T>],
    tiles: &[Vec<Line<T>>],
) {
    match operation {
        Operation::Fill(constant) => lines.fill(Line::splat(constant)),
        Operation::Copy(tile) => lines.copy_from_slice(&tiles[tile][..lines.len()]),
        Operation::Affine(scale, shift) => {
            update!(simd, lines, |a| a.mul_add(T::of(scale), T::of(shift)))
        }
        Operation::Exp(scale) => exp_lines(simd, scale, lines),
        Operation::Unary(function) => unary(simd, function, lines),
        Operation::Power(0) => lines.fill(Line::splat(1.0)),
        Operation::Power(2) => update!(simd, lines, |a| a * a),
        Operation::Power(3) => update!(simd, lines, |a| a * a * a),
        Operation::Power(exponent) => update!(simd, lines, |a| power::<S, T>(a, exponent)),
        Operation::Binary(function, tile) => {
            binary(simd, function, lines, &tiles[tile][..lines.len()])
        }
    }
}

#[simd]
pub(crate) fn unary<S: Simd, T: Real>(simd: S, function: Unary, lines: &mut [Line<T>]) {
    match function {
        Unary::Neg => update!(simd, lines, |a| -a),
        Unary::Sqrt => update!(simd, lines, |a| a.sqrt()),
        Unary::Abs => update!(simd, lines, |a| a.abs()),
        Unary::Exp => exp_lines(simd, 1.0, lines),
        Unary::Ln | Unary::Sin | Unary::Cos | Unary::Tanh => {
            for line in lines {
                let mut double = line.cast();
                double_line(simd, function, &mut double);
                *line = double.cast();
            }
        }
    }
}

#[simd]
fn binary<S: Simd, T: Real>(simd: S, function: Binary, lines: &mut [Line<T>], others: &[Line<T>]) {
    let zero = Vector::<T, S>::splat(simd, T::of(0.0));
    match function {
        Binary::Add => update!(simd, lines, others, |a, b| a + b),
        Binary::Sub => update!(simd, lines, others, |a, b| a - b),
        Binary::Mul => update!(simd, lines, others, |a, b| a * b),
        Binary::Div => update!(simd, lines, others, |a, b| a / b),
        Binary::DivOrZero => {
            update!(simd, lines, others, |a, b| b.simd_eq(zero).select(zero, a / b))
        }
        Binary::Min => {
            update!(simd, lines, others, |a, b| (a.simd_lt(b) | a.is_nan()).select(a, b))
        }
        Binary::Max => {
            update!(simd, lines, others, |a, b| (a.simd_gt(b) | a.is_nan()).select(a, b))
        }
        Binary::Powf => {
            for (line, exponents) in lines.iter_mut().zip(others) {
                *line = real_power(simd, &line.cast(), &exponents.cast()).cast();
            }
        }
    }
}

#[inline(always)]
fn power<S: Simd, T: Real>(base: Vector<T, S>, exponent: i32) -> Vector<T, S> {
    let (mut power, magnitude) = (base, exponent.unsigned_abs());
    for bit in (0..magnitude.ilog2()).rev() {
        power = if magnitude >> bit & 1 == 1 { power * power * base } else { power * power };
    }
    if exponent < 0 { power.recip() } else { power }
}

/// exp(exponent × ln base), but for the lanes where that logarithm is not finite.
#[simd]
fn real_power<S: Simd>(simd: S, bases: &Line<f64>, exponents: &Line<f64>) -> Line<f64> {
    let mut logarithms = *bases;
    double_line(simd, Unary::Ln, &mut logarithms);
    logarithms.0.iter_mut().zip(&exponents.0).for_each(|(value, exponent)| *value *= exponent);
    let mut powers = [logarithms];
    exp_lines(simd, 1.0, &mut powers);
    if logarithms.0.iter().fold(false, |any, value| any | !value.is_finite()) {
        for lane in (0..crate::LANES).filter(|&lane| !logarithms.0[lane].is_finite()) {
            powers[0].0[lane] = bases.0[lane].powf(exponents.0[lane]);
        }
    }
    powers[0]
}
