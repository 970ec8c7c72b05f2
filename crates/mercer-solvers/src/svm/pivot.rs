//! An active-set method for blocks so ill-conditioned that moving two variables at a time crawls.
//!
//! A *basis* of variables is kept at equal slopes. The worst violator outside it is driven, with the
//! basis adjusting so that it stays level, until the violator draws level and joins, or meets its
//! bound. A basis variable that meets a bound on the way leaves. Each step is exact however badly K
//! is scaled, and the basis is never larger than the rank of K (compare Scheinberg, 2006).
//!
//! Fixed sums are met by one *anchor* in each group, which moves against the rest.

use mercer_core::{Context, Error, Result};
use mercer_simd::{add_scaled, dot};

use super::block::Block;
use super::problem::advance;
use super::smo::Effort;

/// Solves `block` until no gap exceeds `goal`, if rounding allows. Also gives the multiplications
/// that it took.
pub(super) fn solve(
    block: &mut Block,
    kernel: &[f64],
    goal: f64,
    context: &Context,
) -> Result<(Effort, u64)> {
    let (len, groups) = (block.len(), block.groups.len());
    let mut pivoting = Pivoting {
        block,
        kernel,
        anchors: vec![None; groups],
        basis: Vec::new(),
        factor: Vec::new(),
        work: 0,
    };
    let mut steps = 0;
    while let Some((entering, sign)) = pivoting.worst_violator(goal) {
        if steps > 100 + 8 * len as u64 {
            return Ok((Effort { steps, reached_goal: false }, pivoting.work));
        }
        loop {
            context.checkpoint()?;
            steps += 1;
            if pivoting.drive(entering, sign)? {
                break;
            }
        }
    }
    Ok((Effort { steps, reached_goal: true }, pivoting.work))
}

/// The error for an objective that falls without limit.
pub(super) fn unbounded() -> Error {
    Error::Numerical(
        "no hard margin exists: this kernel cannot separate the classes; use a finite C".into(),
    )
}

/// A variable on one smooth piece of its range.
#[derive(Clone, Copy)]
struct Member {
    slot: usize,
    group: usize,
    /// Its slope less its residual.
    offset: f64,
    floor: f64,
    ceiling: f64,
}

struct Pivoting<'a> {
    block: &'a mut Block,
    kernel: &'a [f64],
    anchors: Vec<Option<Member>>,
    basis: Vec<Member>,
    /// The rows of the Cholesky factor of the curvature among the basis.
    factor: Vec<Vec<f64>>,
    work: u64,
}

impl Pivoting<'_> {
    /// The variable whose slope is farthest from its anchor's, and the way it should go.
    fn worst_violator(&mut self, goal: f64) -> Option<(Member, f64)> {
        let mut is_member = vec![false; self.block.len()];
        self.basis.iter().for_each(|member| is_member[member.slot] = true);
        let (mut worst, mut violation) = (None, goal / 2.0);
        for group in 0..self.anchors.len() {
            let (mut top, mut least) = ((f64::NEG_INFINITY, 0), (f64::INFINITY, 0));
            for slot in self.block.groups[group].clone().filter(|&slot| !is_member[slot]) {
                let (rise, fall) = self.block.variables[slot].offsets(self.block.beta[slot]);
                let (rise, fall) =
                    (self.block.residuals[slot] + rise, self.block.residuals[slot] + fall);
                top = if rise > top.0 { (rise, slot) } else { top };
                least = if fall < least.0 { (fall, slot) } else { least };
            }
            if top.0 - least.0 <= goal {
                continue;
            }
            let first_anchor = self.member(top.1, group, 1.0);
            let anchor = *self.anchors[group].get_or_insert(first_anchor);
            for ((slope, slot), sign) in [(top, 1.0), (least, -1.0)] {
                if sign * (slope - self.slope(anchor)) > violation {
                    (worst, violation) = (
                        Some((self.member(slot, group, sign), sign)),
                        sign * (slope - self.slope(anchor)),
                    );
                }
            }
        }
        self.work += 8 * self.block.len() as u64;
        worst
    }

    /// Takes one step with `entering`, and tells whether that is its last.
    fn drive(&mut self, entering: Member, sign: f64) -> Result<bool> {
        let Some(anchor) = self.anchors[entering.group] else {
            self.anchors[entering.group] = Some(entering);
            return Ok(true);
        };
        let (mut new_row, bend) = self.eliminate(entering);
        let moves = self.direction(entering, sign, &new_row);
        let reach: f64 = moves
            .iter()
            .map(|(member, rate)| rate.abs() * self.entry(member.slot, member.slot).abs().sqrt())
            .sum();
        let rounding = (f64::EPSILON * reach * reach).max(1e-200);
        let limit = |&(member, rate): &(Member, f64)| {
            if rate > 0.0 { member.ceiling } else { member.floor }
        };
        let room = |at: usize| {
            ((limit(&moves[at]) - self.block.beta[moves[at].0.slot]) / moves[at].1).abs()
        };
        let blocker = (0..moves.len())
            .filter(|&at| moves[at].1 != 0.0)
            .min_by(|&a, &b| room(a).total_cmp(&room(b)))
            .unwrap_or(0);
        let room = room(blocker);
        if bend <= rounding && room.is_infinite() {
            return Err(unbounded());
        }
        let level_at =
            (sign * (self.slope(entering) - self.slope(anchor))).max(0.0) / bend.max(rounding);
        let step = level_at.min(room);
        for movement @ &(member, rate) in moves.iter().filter(|(_, rate)| *rate != 0.0) {
            let before = self.block.beta[member.slot];
            let after = advance(before, step * rate, limit(movement));
            self.block.beta[member.slot] = after;
            let row = &self.kernel[member.slot * self.block.len()..];
            add_scaled(&mut self.block.residuals, before - after, row);
        }
        self.work += (moves.len() * (self.block.len() + 2 * moves.len() + 200)) as u64;
        if level_at < room {
            if bend > rounding {
                new_row.push(bend.sqrt());
                self.factor.push(new_row);
                self.basis.push(entering);
            }
            return Ok(true);
        }
        let leaving = moves[blocker].0;
        if leaving.slot != entering.slot {
            self.remove(leaving);
        }
        Ok(leaving.slot == entering.slot)
    }

    /// The row that `member` would add to the factor, and the curvature left for its diagonal.
    fn eliminate(&self, member: Member) -> (Vec<f64>, f64) {
        let mut new_row = Vec::with_capacity(self.basis.len() + 1);
        for (row, &other) in self.factor.iter().zip(&self.basis) {
            new_row.push((self.curvature(member, other) - dot(row, &new_row)) / row[new_row.len()]);
        }
        let bend = self.curvature(member, member) - dot(&new_row, &new_row);
        (new_row, bend)
    }

    /// How fast everything moves when `entering`, which comes first, moves at the rate `sign`.
    fn direction(&self, entering: Member, sign: f64, new_row: &[f64]) -> Vec<(Member, f64)> {
        let mut rates: Vec<f64> = new_row.iter().map(|value| -sign * value).collect();
        for (at, row) in self.factor.iter().enumerate().rev() {
            let rate = rates[at] / row[at];
            rates[at] = rate;
            add_scaled(&mut rates[..at], -rate, row);
        }
        let mut moves: Vec<_> =
            [(entering, sign)].into_iter().chain(self.basis.iter().copied().zip(rates)).collect();
        for &anchor in self.anchors.iter().flatten() {
            let in_group = moves.iter().filter(|(member, _)| member.group == anchor.group);
            moves.push((anchor, -in_group.map(|(_, rate)| rate).sum::<f64>()));
        }
        moves
    }

    fn remove(&mut self, leaving: Member) {
        let Some(at) = self.basis.iter().position(|member| member.slot == leaving.slot) else {
            return self.replace_anchor(leaving.group);
        };
        self.basis.remove(at);
        self.factor.remove(at);
        // Each later row is now one too long. Plane rotations fold its last entry into its diagonal.
        let mut rotations: Vec<(f64, f64)> = Vec::new();
        for (index, row) in self.factor.iter_mut().enumerate().skip(at) {
            for (k, &(cos, sin)) in (at..).zip(&rotations) {
                (row[k], row[k + 1]) =
                    (cos * row[k] + sin * row[k + 1], cos * row[k + 1] - sin * row[k]);
            }
            let length = row[index].hypot(row[index + 1]);
            rotations.push((row[index] / length, row[index + 1] / length));
            row[index] = length;
            row.pop();
        }
    }

    /// Curvature is measured from the anchors, so a new one needs a new factor.
    fn replace_anchor(&mut self, group: usize) {
        let mut members = std::mem::take(&mut self.basis);
        self.anchors[group] =
            members.iter().position(|member| member.group == group).map(|at| members.remove(at));
        self.factor.clear();
        self.work += members.len().pow(3) as u64 / 3;
        for member in members {
            let (mut row, bend) = self.eliminate(member);
            if bend > 0.0 {
                row.push(bend.sqrt());
                self.factor.push(row);
                self.basis.push(member);
            }
        }
    }

    /// The piece of the slot's range that it moves on when it goes the way of `sign`.
    fn member(&self, slot: usize, group: usize, sign: f64) -> Member {
        let (variable, value) = (self.block.variables[slot], self.block.beta[slot]);
        let inside = if sign > 0.0 { value.next_up() } else { value.next_down() };
        let offset = if sign > 0.0 { variable.offsets(value).0 } else { variable.offsets(value).1 };
        let inside = if inside == 0.0 { value } else { inside };
        Member {
            slot,
            group,
            offset,
            floor: variable.floor(inside),
            ceiling: variable.ceiling(inside),
        }
    }

    fn slope(&self, member: Member) -> f64 {
        self.block.residuals[member.slot] + member.offset
    }

    /// The second derivative between two members, each moving against its anchor.
    fn curvature(&self, a: Member, b: Member) -> f64 {
        let anchor = |member: Member| self.anchors[member.group].unwrap_or(member).slot;
        (self.entry(a.slot, b.slot) - self.entry(a.slot, anchor(b)))
            - (self.entry(anchor(a), b.slot) - self.entry(anchor(a), anchor(b)))
    }

    fn entry(&self, row: usize, column: usize) -> f64 {
        self.kernel[row * self.block.len() + column]
    }
}
