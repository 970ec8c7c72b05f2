//! Sines and cosines, with the sign and the quarter turns taken out of the angle.

use num_traits::Zero;

use super::{Atom, Form, Ring};
use crate::poly::{Monomial, Poly, UNIT};
use crate::rational::{self, ratio};
use crate::{Rational, Result};

impl Ring {
    /// The sine or the cosine of `angle`.
    pub(super) fn wave(&mut self, is_sine: bool, angle: &Form) -> Result<Poly> {
        let mut angle = self.simplify(angle)?;
        if !is_sine
            && angle.top.len() == 1
            && let Some((at, inner)) =
                angle.top.atoms().into_iter().find_map(|at| match &self.atoms[at].atom {
                    Atom::Abs(inner) if angle.top.common_monomial().exponent(at) == UNIT => {
                        Some((at, inner.clone()))
                    }
                    _ => None,
                })
        {
            // cos |a| = cos a.
            angle.top =
                self.times(&angle.top.shifted(&Monomial::power(at, UNIT), Monomial::over), &inner)?;
        }
        let pi = Monomial::power(self.intern(Atom::Pi)?, UNIT);
        let mut turn = if angle.bottom.is_empty() {
            angle.top.0.remove(&pi).unwrap_or_default()
        } else {
            Rational::zero()
        };
        if is_sine {
            turn -= ratio(1, 2);
        }
        // From here on it is cos(angle + turn·π), which is even.
        if angle.top.leads_negative() {
            (angle, turn) = (angle.negated(), -turn);
        }
        let turn = &turn - (&turn / ratio(2, 1)).floor() * ratio(2, 1);
        let quarters = (&turn * ratio(2, 1)).floor();
        let rest = turn - &quarters / ratio(2, 1);
        let quarters = rational::to_whole(&quarters).unwrap_or(0);
        let (is_sine, sign) = (quarters % 2 == 1, if matches!(quarters, 1 | 2) { -1 } else { 1 });
        let twelfths =
            rational::to_whole(&(&rest * ratio(12, 1))).map(|n| if is_sine { 6 - n } else { n });
        let square = match twelfths.filter(|_| angle.is_zero()) {
            Some(0) => ratio(1, 1),
            Some(2) => ratio(3, 4),
            Some(3) => ratio(1, 2),
            Some(4) => ratio(1, 4),
            Some(6) => ratio(0, 1),
            _ => {
                angle.top.add_term(rest, pi);
                let atom =
                    self.intern(if is_sine { Atom::Sin(angle) } else { Atom::Cos(angle) })?;
                return Ok(Poly::default().plus(sign, &Poly::atom(atom)));
            }
        };
        Ok(Poly::default()
            .plus(sign, &self.magnitude(&Poly::from(square).into(), UNIT / 2, true)?.top))
    }
}
