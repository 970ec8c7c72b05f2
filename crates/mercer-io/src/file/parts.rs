//! The pieces that models are made of, in a model file.

use mercer_core::{Certificate, DMatrix, Ending, Report, Row, Samples, Term};
use mercer_models::{Affine, Basis, Coefficients, Expansion, Indices, Scaler, Scaling, Vectors};

use super::kernel::spelt;
use super::{Node, Stored, damaged};
use crate::Result;

spelt!(Ending {
    Converged = "converged", IterationLimit = "iteration_limit", TimeLimit = "time_limit",
    Stalled = "stalled"
});
spelt!(Scaling { None = "none", Standard = "standard", MinMax = "minmax", MaxAbs = "maxabs" });

/// Row after row, and compressed if the data is sparse.
impl Stored for Samples<'static> {
    fn store(&self) -> Node {
        let (mut starts, mut indices) = (vec![0], Vec::<u32>::new());
        let mut values: Vec<f64> = Vec::with_capacity(self.stored());
        self.for_each_row(|_, row| {
            values.extend(row.values());
            if let Row::Sparse(columns, _) = row {
                indices.extend(columns);
                starts.push(values.len());
            }
        });
        let node = Node::record().with("columns", &self.ncols()).with("values", &values);
        match self.is_sparse() {
            true => node.with("starts", &starts).with("indices", &indices),
            false => node.with("rows", &self.nrows()),
        }
    }

    fn restore(node: &Node) -> Result<Self> {
        let (columns, values) = (node.get("columns")?, node.get::<Vec<f64>>("values")?);
        Ok(match node.get::<Option<Vec<usize>>>("starts")? {
            Some(starts) => {
                Self::sparse(columns, starts, node.get::<Vec<u32>>("indices")?, values)?
            }
            None => Self::row_major(node.get("rows")?, columns, values)?,
        })
    }
}

/// Column after column.
impl Stored for DMatrix<f64> {
    fn store(&self) -> Node {
        let shape = Node::record().with("rows", &self.nrows()).with("columns", &self.ncols());
        shape.with("values", self.as_slice())
    }

    fn restore(node: &Node) -> Result<Self> {
        let (rows, columns): (usize, usize) = (node.get("rows")?, node.get("columns")?);
        let values: Vec<f64> = node.get("values")?;
        if rows.checked_mul(columns) != Some(values.len()) {
            return Err(damaged(format!("{} values do not fill {rows} × {columns}", values.len())));
        }
        Ok(Self::from_vec(rows, columns, values))
    }
}

impl Stored for Report {
    fn store(&self) -> Node {
        Node::record()
            .with("method", &self.method)
            .with("ending", &self.ending)
            .with("iterations", &self.iterations)
            .with("objective", &self.objective)
            .with("gap", &self.gap)
            .with("certificate", &self.certificate)
            .with("notes", &self.notes)
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self {
            method: node.get("method")?,
            ending: node.get("ending")?,
            iterations: node.get("iterations")?,
            objective: node.get("objective")?,
            gap: node.get("gap")?,
            certificate: node.get("certificate")?,
            notes: node.get("notes")?,
        })
    }
}

impl Stored for Certificate {
    fn store(&self) -> Node {
        let bounds = Node::record().with("primal", &self.primal).with("dual", &self.dual);
        bounds.with("kkt_violation", &self.kkt_violation)
    }

    fn restore(node: &Node) -> Result<Self> {
        let (primal, dual) = (node.get("primal")?, node.get("dual")?);
        Ok(Self { primal, dual, kkt_violation: node.get("kkt_violation")? })
    }
}

impl Stored for Affine {
    fn store(&self) -> Node {
        Node::record().with("shift", &self.shift).with("scale", &self.scale)
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self::new(node.get("shift")?, node.get("scale")?)?)
    }
}

impl Stored for Scaler {
    fn store(&self) -> Node {
        let (shifts, scales): (Vec<f64>, Vec<f64>) =
            self.columns().iter().map(|map| (map.shift, map.scale)).unzip();
        Node::record().with("shifts", &shifts).with("scales", &scales)
    }

    fn restore(node: &Node) -> Result<Self> {
        let (shifts, scales): (Vec<f64>, Vec<f64>) = (node.get("shifts")?, node.get("scales")?);
        mercer_core::require::one_per_row("scales", scales.len(), shifts.len())?;
        let maps = shifts.into_iter().zip(scales).map(|(shift, scale)| Affine { shift, scale });
        Ok(Self::from_parts(maps.collect())?)
    }
}

impl Stored for Vectors {
    fn store(&self) -> Node {
        Node::record().with("kernel", self.kernel()).with("rows", self.samples())
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self::new(node.get("kernel")?, node.get("rows")?)?)
    }
}

impl Stored for Indices {
    fn store(&self) -> Node {
        let positions = Node::record().with("positions", self.positions());
        positions.with("training_rows", &self.training_rows())
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self::new(node.get("positions")?, node.get("training_rows")?)?)
    }
}

/// Only the coefficients that are not zero: of many classes' pairs, few use any one row.
impl<B: Basis + Stored> Stored for Expansion<B> {
    fn store(&self) -> Node {
        let terms = || self.terms().iter();
        Node::record()
            .with("basis", self.basis())
            .with("support", self.support())
            .with("term_rows", &Vec::from_iter(terms().map(|term| term.row)))
            .with("term_outputs", &Vec::from_iter(terms().map(|term| term.output)))
            .with("term_weights", &Vec::from_iter(terms().map(|term| term.weight)))
            .with("intercepts", self.intercepts())
    }

    fn restore(node: &Node) -> Result<Self> {
        let (rows, outputs): (Vec<usize>, Vec<usize>) =
            (node.get("term_rows")?, node.get("term_outputs")?);
        let weights: Vec<f64> = node.get("term_weights")?;
        if rows.len() != weights.len() || outputs.len() != weights.len() {
            return Err(damaged("its coefficients are of different lengths"));
        }
        let terms = rows.into_iter().zip(outputs).zip(weights);
        let terms = terms.map(|((row, output), weight)| Term { row, output, weight }).collect();
        let coefficients = Coefficients { terms, intercepts: node.get("intercepts")? };
        Ok(Self::from_parts(node.get("basis")?, node.get("support")?, coefficients)?)
    }
}
