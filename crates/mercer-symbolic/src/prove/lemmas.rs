//! Standard inequalities about the functions that occur in a problem.

use std::collections::BTreeSet;

use super::combination::{Inequality, inequalities_of};
use crate::poly::{Monomial, Poly, UNIT};
use crate::rational::ratio;
use crate::ring::Atom;
use crate::{Exact, Form, Result, Ring, Signs, Symbol};

/// How many exponentials, or logarithms, are compared in pairs.
const MAX_PAIRED: usize = 6;

impl Ring {
    pub(super) fn lemmas(&mut self, atoms: BTreeSet<usize>) -> Result<Vec<Inequality>> {
        let one = Form::from(Poly::whole(1));
        // Points (t, eᵗ) on the graph of the exponential. A logarithm is one too.
        let mut graph = vec![(Form::default(), one.clone())];
        let mut known: Vec<(Form, Signs)> = Vec::new();
        let logs = atoms
            .iter()
            .map(|&at| &self.atoms[at])
            .filter(|entry| matches!(entry.atom, Atom::Log(_)));
        for at in &atoms | &logs.flat_map(|entry| entry.inner.clone()).collect() {
            let atom = Poly::atom(at);
            match self.atoms[at].atom.clone() {
                Atom::Exp(t) => graph.push((t, atom.into())),
                Atom::Log(p) => match self.linear_signs(&p)? {
                    signs if signs.within(Signs::NON_NEGATIVE) => {
                        graph.push((atom.into(), p.into()))
                    }
                    signs if signs.within(Signs::NON_POSITIVE) => {
                        graph.push((atom.into(), p.negated().into()))
                    }
                    _ => {}
                },
                Atom::Abs(p) => known.extend(
                    [1, -1].map(|s| (atom.clone().plus(s, &p).into(), Signs::NON_NEGATIVE)),
                ),
                Atom::Sin(_) | Atom::Cos(_) => {
                    known.extend(
                        [1, -1]
                            .map(|s| (Poly::whole(1).plus(s, &atom).into(), Signs::NON_NEGATIVE)),
                    );
                }
                // ‖a ± b‖² ≥ 0.
                Atom::Symbol(Symbol::Dot(a, b)) if a != b => {
                    let [a, b] = [a, b].map(|name| Exact::from(Symbol::dot(&name, &name)));
                    let lengths = self.normal(&(a + b))?.top;
                    known.extend(
                        [2, -2]
                            .map(|s| (lengths.clone().plus(s, &atom).into(), Signs::NON_NEGATIVE)),
                    );
                }
                _ => {}
            }
            if self.atoms[at].is_constant {
                let power = Poly::from(Monomial::power(
                    at,
                    if matches!(self.atoms[at].atom, Atom::Root(_)) { UNIT / 2 } else { UNIT },
                ));
                if let Some([low, high]) =
                    self.express_poly(&power).value(&self.budget).and_then(|value| value.bounds(24))
                {
                    known.push((power.clone().plus(-1, &low.into()).into(), Signs::NON_NEGATIVE));
                    known.push((power.plus(-1, &high.into()).into(), Signs::NON_POSITIVE));
                }
            }
        }
        for (i, (s, exp_s)) in graph.iter().enumerate() {
            for (j, (t, exp_t)) in graph
                .iter()
                .enumerate()
                .filter(|&(j, _)| i != j && (i.min(j) == 0 || i.max(j) <= MAX_PAIRED))
            {
                // The graph rises, and lies above its tangents: eˢ ≥ eᵗ(1 + s − t).
                let (run, rise) = (self.sub(s, t)?, self.sub(exp_s, exp_t)?);
                let signs = self.evident_signs(&run)? & self.evident_signs(&rise)?;
                let tangent = self.mul(exp_t, &run)?;
                let excess = self.sub(&rise, &tangent)?;
                if j == 0 && exp_s.top.len() == 1 && run.top.len() <= 4 {
                    // Taylor's theorem: what follows the cubic is not negative, and the cubic term
                    // and all after it have the sign of s.
                    let [square, cube] = [self.powi(&run, 2)?, self.powi(&run, 3)?];
                    let tail = self.sub(&excess, &square.scaled(&ratio(1, 2)))?;
                    known.push((self.sub(&tail, &cube.scaled(&ratio(1, 6)))?, Signs::NON_NEGATIVE));
                    known.push((tail, signs));
                }
                known.extend([(excess, signs.abs()), (run, signs), (rise, signs)]);
            }
        }
        let mut lemmas = Vec::new();
        for (form, signs) in known.into_iter().filter(|(_, signs)| signs.is_definite()) {
            lemmas.extend(inequalities_of(&self.cleared(&form)?, signs));
        }
        Ok(lemmas)
    }
}
