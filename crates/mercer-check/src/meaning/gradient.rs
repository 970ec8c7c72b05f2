//! `grad(expression, variable)`.

use mercer_formula::syntax::{Declared, Expr, Kind};
use mercer_symbolic::{Exact, Signs, Symbol};
use num_traits::Zero;

use super::tensor::{ONE, Tensor};
use super::words::{Combination, Letter, add_term};
use super::{Bound, Definition, Local, Meaning, Result, Scope, local, wrong};

impl Meaning<'_> {
    pub(super) fn gradient(&self, call: &Expr, scope: Scope<'_>) -> Result<Tensor> {
        let [function, variable] = call.arguments()?;
        let root = if let Kind::Index(base, _) = &variable.kind { base } else { variable };
        let misused =
            || variable.span.error("expected a declared variable, an entry of one, or a parameter");
        let Kind::Name(name) = &root.kind else { return Err(misused().into()) };
        let Some(Bound::Value(value)) = local(scope, name) else {
            let is_declared = match self.definitions.get(name.as_str()) {
                Some(Definition::Unknown(kind)) => !matches!(kind, Declared::Function),
                _ => false,
            };
            let unknown =
                is_declared.then(|| self.value(variable, scope)).ok_or_else(misused)??;
            let gradient = self.differentiate(&self.value(function, scope)?, &unknown, function)?;
            if self.is_ambiguous(function, name, scope)? {
                let reason = format!(
                    "`{name}` reaches `{call}` both directly and through an argument, which may or \
                     may not vary with it; take the gradient in a parameter"
                );
                return Ok(Tensor::beyond(gradient.shape, &reason));
            }
            return Ok(gradient);
        };
        // A parameter may stand for any expression, so move it by h and differentiate at h = 0.
        let fresh = self.fresh_name("h");
        let step = self.unknown(&fresh, value.shape.clone())?;
        let [moved, alone] = [value.clone().plus(step.clone()), step].map(|value| Local {
            name,
            value: Bound::Value(value),
            outer: scope,
        });
        let mut gradient = self.differentiate(
            &self.value(function, Some(&moved))?,
            &self.value(variable, Some(&alone))?,
            function,
        )?;
        for (word, coefficient) in gradient.cells.iter_mut().flatten() {
            self.budget.spend(coefficient.parts().len())?;
            let at_zero =
                coefficient.substitute(|symbol| self.is_about(symbol, &fresh).then(Exact::zero));
            *coefficient = if has_letter(word, &fresh) { Exact::zero() * at_zero } else { at_zero };
        }
        Ok(gradient)
    }

    /// Whether `function` depends on the declared `name` both through a parameter and otherwise.
    fn is_ambiguous(&self, function: &Expr, name: &str, scope: Scope<'_>) -> Result<bool> {
        let carries = |each: &&Local<'_>| match local(scope, each.name) {
            Some(Bound::Value(value)) => self.mentions(value, name),
            _ => false,
        };
        let mut locals = std::iter::successors(scope, |local| local.outer);
        let Some(Local { name: parameter, value: Bound::Value(value), .. }) = locals.find(carries)
        else {
            return Ok(false);
        };
        let value = Bound::Value(self.unknown(&self.fresh_name(parameter), value.shape.clone())?);
        let held = Local { name: parameter, value, outer: scope };
        if locals.any(|each| each.name != held.name && carries(&each)) {
            return self.is_ambiguous(function, name, Some(&held));
        }
        Ok(self.mentions(&self.value(function, Some(&held))?, name))
    }

    fn mentions(&self, value: &Tensor, name: &str) -> bool {
        value.cells.iter().flat_map(Combination::keys).any(|word| has_letter(word, name))
            || value.whole().symbols().iter().any(|symbol| self.is_about(symbol, name))
    }

    /// Whether `symbol` is the unknown `name`, an entry of it, or a product that it is in.
    fn is_about(&self, symbol: &Symbol, name: &str) -> bool {
        matches!(symbol, Symbol::Real(own) | Symbol::Entry(own, _) if is_part_of(own, name))
            || self.words.behind(symbol).iter().any(|word| has_letter(word, name))
    }

    /// For a scalar function it has the shape of `unknown`; for a scalar unknown, the function's;
    /// and for two vectors it is the Jacobian, with a row for each entry of the function.
    fn differentiate(&self, function: &Tensor, unknown: &Tensor, at: &Expr) -> Result<Tensor> {
        let shape = match (function.shape == [ONE; 2], unknown.shape == [ONE; 2]) {
            (_, true) => function.shape.clone(),
            (true, _) => unknown.shape.clone(),
            _ if function.is_column() && unknown.is_column() => {
                self.has_open_jacobian.update(|has| has || !function.is_fixed());
                [function.shape[0].clone(), unknown.shape[0].clone()]
            }
            _ => {
                return wrong(
                    at.span,
                    format!("this is {function}, which has no gradient in {unknown}"),
                );
            }
        };
        self.budget.spend(
            (4 * function.whole().parts().len())
                .saturating_mul(function.cells.len() * unknown.cells.len()),
        )?;
        // An entry of a vector of open size is no free variable: dot products move with it.
        let free =
            |entry: &Exact| entry.symbol().filter(|s| self.words.behind(s).is_empty()).cloned();
        let symbols: Option<Vec<Symbol>> = unknown.coefficients().map(free).collect();
        Ok(match (symbols.as_deref(), function.scalar()) {
            (Some(symbols), _) => {
                let slope = |cell: &Combination, symbol| {
                    cell.iter().map(|(word, c)| (word.clone(), c.derivative(symbol))).collect()
                };
                let slopes = |cell| symbols.iter().map(move |symbol| slope(cell, symbol));
                Tensor { shape, cells: function.cells.iter().flat_map(slopes).collect() }
            }
            (None, Some(function)) if unknown.is_column() && !unknown.is_fixed() => {
                let cells = unknown.cells[0]
                    .keys()
                    .flatten()
                    .map(|letter| self.open_gradient(&function, letter));
                Tensor { shape, cells: cells.collect::<Result<_>>()? }
            }
            (None, None)
                if unknown.is_column()
                    && let Some([letter]) = unknown.cells[0].keys().next().map(Vec::as_slice) =>
            {
                let rows = function.cells.iter().map(|cell| self.open_jacobian(cell, letter));
                Tensor { shape, cells: rows.collect::<Result<_>>()? }
            }
            _ => Tensor::beyond(shape, "in an open size, `grad` takes a whole vector to vary"),
        })
    }

    /// The product rule on each term: c·M·w has the Jacobian c·M + M·w·∇c'.
    fn open_jacobian(&self, column: &Combination, unknown: &Letter) -> Result<Combination> {
        let mut jacobian = Combination::new();
        for (word, c) in column {
            if let Some((_, matrices)) = word.split_last().filter(|(last, _)| *last == unknown) {
                add_term(&mut jacobian, matrices.to_vec(), c.clone());
            }
            for (direction, slope) in self.open_gradient(c, unknown)? {
                let outer = [word.clone(), self.words.transposed(&direction)].concat();
                add_term(&mut jacobian, outer, slope);
            }
        }
        Ok(jacobian)
    }

    /// The chain rule through each dot product: the gradient of a·(M·w) in w is M'·a.
    fn open_gradient(&self, function: &Exact, unknown: &Letter) -> Result<Combination> {
        let opaque = || Exact::beyond("in an open size, `grad` sees through dot products only");
        let start = match self.words.is_packed(unknown) {
            true => opaque(),
            false => Exact::zero().provided(function.clone(), Signs::ANY),
        };
        let mut gradient = Combination::from([(vec![unknown.clone()], start)]);
        for symbol in function.symbols() {
            let columns = self.words.behind(&symbol);
            for (at, column) in columns.iter().enumerate() {
                let Some((_, matrices)) = column.split_last().filter(|(last, _)| *last == unknown)
                else {
                    continue;
                };
                self.budget.spend(4 * function.parts().len())?;
                let (word, slope) = match columns.get(1 - at) {
                    Some(other) => (
                        [self.words.transposed(matrices), other.clone()].concat(),
                        function.derivative(&symbol),
                    ),
                    None => (vec![unknown.clone()], opaque()),
                };
                add_term(&mut gradient, word, slope);
            }
        }
        Ok(gradient)
    }
}

fn has_letter(word: &[Letter], name: &str) -> bool {
    word.iter().any(|letter| is_part_of(&letter.name, name))
}

fn is_part_of(part: &str, name: &str) -> bool {
    part.split('[').next() == Some(name)
}
