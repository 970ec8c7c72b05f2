//! The sizes of vectors and matrices: open for a proof, and numbers for a witness.

use std::rc::Rc;

use mercer_formula::syntax::Expr;
use mercer_symbolic::{Exact, Op, Symbol};

use super::tensor::Size;
use super::{Meaning, Result, Scope};

/// How to read the sizes of vectors and matrices.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sizes {
    /// As they are declared.
    Declared,
    /// The same, but with sums over open sizes turned into matrix products wherever they can be.
    Contracted,
    /// With the fixed ones open too. What holds in every size holds in those, and is often shorter.
    Widened,
    /// With a number for each open size, in the order in which they are met. The last one repeats.
    Instance(&'static [usize]),
}

impl Meaning<'_> {
    /// The size that all vectors declared without one share. The first `vector` to ask names it.
    pub(super) fn shared_size(&self, vector: &str) -> Size {
        self.open(self.shared_size.get_or_init(|| format!("dim({vector})").into()).clone())
    }

    /// The open size called `name`, or the number that the instance gives it.
    pub(super) fn open(&self, name: Rc<str>) -> Size {
        let mut sizes = self.sizes.borrow_mut();
        let position = sizes.iter().position(|each| *each == name).unwrap_or_else(|| {
            sizes.push(name.clone());
            sizes.len() - 1
        });
        match self.mode {
            Sizes::Instance(numbers) => Size::Fixed(numbers[position.min(numbers.len() - 1)]),
            _ => Size::Open(name),
        }
    }

    /// The size whose value is `value`, if it is one.
    pub(super) fn as_size(&self, value: &Exact) -> Option<Size> {
        match value.op() {
            Op::Symbol(Symbol::Real(name)) => {
                self.sizes.borrow().contains(name).then(|| Size::Open(name.clone()))
            }
            _ => usize::try_from(value.whole()?).ok().filter(|&n| n > 0).map(Size::Fixed),
        }
    }

    pub fn size(&self, expr: &Expr, scope: Scope<'_>) -> Result<Size> {
        let size = self.as_size(&self.scalar(expr, scope)?).map(|size| match size {
            Size::Fixed(n @ 2..) if self.mode == Sizes::Widened => self.open(n.to_string().into()),
            size => size,
        });
        Ok(size.ok_or_else(|| {
            expr.span.error("a size must be a whole number from 1 up, or a new name")
        })?)
    }
}
