//! A small data set, and the ways of presenting it.

use mercer::Result;
use mercer::io::file::{Stored, from_bytes, to_bytes};
use mercer::kernels::AnyKernel;
use mercer::models::input::argmax;
use mercer::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Rbf,
    Laplacian,
    Linear,
}

/// A problem, which is posed in other units if `units` say so. Answers come back in its own.
#[derive(Clone)]
pub struct Case {
    pub family: Family,
    pub x: DMatrix<f64>,
    pub query: DMatrix<f64>,
    pub y: Vec<f64>,
    pub classes: Vec<usize>,
    /// The label of each class.
    pub names: [usize; 3],
    pub weights: Vec<f64>,
    pub landmarks: Landmarks,
    pub sparse: bool,
    /// λ, or 1/C.
    pub penalty: f64,
    pub units: Units,
    pub context: Context,
}

/// What the features, targets and weights are multiplied by.
#[derive(Clone, Copy, Debug)]
pub struct Units {
    pub x: f64,
    pub y: f64,
    pub weight: f64,
}

/// A fit's predictions for the query, and its model file.
#[derive(PartialEq)]
pub struct Answer {
    pub values: DMatrix<f64>,
    pub file: Vec<u8>,
}

/// Scattered points with some zeros, in so few digits that shifting them rounds nothing.
fn points(first: usize, count: usize) -> DMatrix<f64> {
    DMatrix::from_fn(count, 4, |i, j| {
        let value = (((first + i) * (first + i) * (j + 2)) as f64).sin() * (4 - j) as f64 / 4.0;
        if j > 0 && value < -0.1 { 0.0 } else { ((value + 1.0) * 65536.0).round() / 65536.0 }
    })
}

impl Case {
    pub fn new(family: Family, rows: usize) -> Self {
        let x = points(1, rows);
        let target = |i| 2.0 * x[(i, 0)] + (2.0 * x[(i, 1)]).sin() / 3.0 + (i as f64).sin() / 4.0;
        let y = Vec::from_iter((0..rows).map(target));
        Self {
            family,
            query: points(rows + 1, rows / 4),
            classes: y.iter().map(|&y| usize::from(y > 1.2) + usize::from(y > 3.0)).collect(),
            names: [0, 1, 2],
            weights: vec![1.0; rows],
            landmarks: Landmarks::Rows((0..rows).step_by(4).collect()),
            sparse: false,
            penalty: 0.3,
            units: Units { x: 1.0, y: 1.0, weight: 1.0 },
            context: Context::default(),
            x,
            y,
        }
    }

    /// These rows, with whichever of the landmarks are among them.
    pub fn select(&self, rows: &[usize]) -> Self {
        let place = |old: &usize| rows.iter().position(|row| row == old);
        Self {
            x: self.x.select_rows(rows),
            y: rows.iter().map(|&row| self.y[row]).collect(),
            classes: rows.iter().map(|&row| self.classes[row]).collect(),
            weights: rows.iter().map(|&row| self.weights[row]).collect(),
            landmarks: match &self.landmarks {
                Landmarks::Rows(old) => Landmarks::Rows(old.iter().filter_map(place).collect()),
                drawn => drawn.clone(),
            },
            ..self.clone()
        }
    }

    pub fn kernel(&self) -> AnyKernel {
        let unit = self.units.x;
        match self.family {
            Family::Rbf => AnyKernel::new(&Rbf::with_gamma(0.7 / unit / unit).unwrap()),
            Family::Laplacian => AnyKernel::new(&Laplacian::new(0.4 / unit).unwrap()),
            Family::Linear => AnyKernel::new(&Linear),
        }
    }

    /// What the units multiply the kernel by.
    pub fn kernel_unit(&self) -> f64 {
        if self.family == Family::Linear { self.units.x.powi(2) } else { 1.0 }
    }

    /// The λ that leaves the problem as it is in any units.
    pub fn lambda(&self) -> f64 {
        self.penalty * self.units.weight * self.kernel_unit()
    }

    pub fn x(&self) -> Samples<'static> {
        self.samples(&self.x)
    }

    pub fn query(&self) -> Samples<'static> {
        self.samples(&self.query)
    }

    pub fn y(&self) -> Vec<f64> {
        self.y.iter().map(|y| y * self.units.y).collect()
    }

    pub fn labels(&self) -> Vec<usize> {
        self.classes.iter().map(|&class| self.names[class]).collect()
    }

    pub fn weights(&self) -> Vec<f64> {
        self.weights.iter().map(|weight| weight * self.units.weight).collect()
    }

    fn samples(&self, x: &DMatrix<f64>) -> Samples<'static> {
        let values: Vec<f64> = (x * self.units.x).data.into();
        let dense = Samples::column_major(x.nrows(), x.ncols(), values).unwrap();
        if self.sparse { dense.compressed() } else { dense }
    }

    /// Also checks that the model, once saved and loaded, has the same file and predictions.
    pub fn answer<M: Stored>(
        &self,
        model: M,
        predict: impl Fn(&M, &Samples<'_>) -> Result<DMatrix<f64>>,
    ) -> Result<Answer> {
        let (query, file) = (self.query(), to_bytes("model", &model).unwrap());
        let (values, loaded) = (predict(&model, &query)?, from_bytes("model", &file).unwrap());
        assert!(values == predict(&loaded, &query)?, "loading changed {values}");
        assert!(file == to_bytes("model", &loaded).unwrap(), "loading changed the file");
        assert_eq!(values.nrows(), query.nrows());
        Ok(Answer { values, file })
    }

    /// A regressor's predictions in the units of `y`.
    pub fn values(&self, predicted: Vec<f64>) -> Result<DMatrix<f64>> {
        Ok(DMatrix::from_vec(predicted.len(), 1, predicted) / self.units.y)
    }

    /// A classifier's scores with a column for each class. Also checks that the top one is `predicted`.
    pub fn by_class(&self, scores: DMatrix<f64>, predicted: &[usize]) -> Result<DMatrix<f64>> {
        if scores.ncols() != self.names.len() {
            return Ok(scores);
        }
        assert!(scores.row_iter().map(|row| argmax(row.iter().copied())).eq(predicted.to_vec()));
        Ok(scores.select_columns(&self.names))
    }
}
