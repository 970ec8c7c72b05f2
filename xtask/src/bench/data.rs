//! The arrays that a row works on.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use mercer::Samples;

use crate::Result;

pub struct Dataset {
    pub train: Split,
    pub test: Split,
}

/// Samples and their targets. A class is a whole number.
pub struct Split {
    pub x: Samples<'static>,
    pub y: Vec<f64>,
}

type Load = dyn Fn(&Path, u64) -> Result<Dataset>;

/// A recipe for a [`Dataset`], followed only if its row is run.
pub struct Source {
    load: Box<Load>,
    public: bool,
}

impl Source {
    /// Data that is made on the spot, from a seed.
    pub fn seeded(make: impl Fn(u64) -> Result<Dataset> + 'static) -> Self {
        Self { load: Box::new(move |_, seed| make(seed)), public: false }
    }

    /// Data that is read from the `--data` folder.
    pub fn public(read: impl Fn(&Path) -> Result<Dataset> + 'static) -> Self {
        Self { load: Box::new(move |folder, _| read(folder)), public: true }
    }

    pub fn is_public(&self) -> bool {
        self.public
    }

    pub fn load(&self, folder: Option<&Path>, seed: u64) -> Result<Dataset> {
        (self.load)(folder.unwrap_or(Path::new(".")), seed)
    }

    /// The same data after `change`.
    pub fn map(self, change: impl Fn(Dataset) -> Result<Dataset> + 'static) -> Self {
        Self {
            load: Box::new(move |folder, seed| change((self.load)(folder, seed)?)),
            public: self.public,
        }
    }

    /// Only the first `count` training rows.
    pub fn first(self, count: usize) -> Self {
        self.map(move |data| Ok(Dataset { train: data.train.keep(|row| row < count), ..data }))
    }

    /// Each column less its training mean, over its training deviation.
    pub fn standardised(self) -> Self {
        self.rescaled(|column| {
            let count = column.len() as f64;
            let mean = column.iter().sum::<f64>() / count;
            (mean, (column.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
        })
    }

    /// Each column mapped so that its training range is [−1, 1].
    pub fn in_unit_range(self) -> Self {
        self.rescaled(|column| {
            let low = column.iter().copied().fold(f64::INFINITY, f64::min);
            let high = column.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            ((high + low) / 2.0, (high - low) / 2.0)
        })
    }

    fn rescaled(self, centre_and_scale: fn(&[f64]) -> (f64, f64)) -> Self {
        self.map(move |Dataset { train, test }| {
            let columns = train.x.to_matrix();
            let moves: Vec<_> =
                columns.as_slice().chunks(columns.nrows()).map(centre_and_scale).collect();
            let rescale = |split: Split| {
                let rows = split.x.to_matrix().transpose();
                let moved = rows.iter().zip(moves.iter().cycle());
                let values = moved.map(|(value, (centre, scale))| (value - centre) / scale);
                Split::dense(moves.len(), values.collect(), split.y)
            };
            Ok(Dataset { train: rescale(train)?, test: rescale(test)? })
        })
    }
}

impl Split {
    /// From values stored row after row.
    pub fn dense(columns: usize, values: Vec<f64>, y: Vec<f64>) -> Result<Self> {
        Ok(Self { x: Samples::row_major(y.len(), columns, values)?, y })
    }

    /// From each row's entries, in rising order of column.
    pub fn sparse(columns: usize, rows: &[Vec<(u32, f64)>], y: Vec<f64>) -> Result<Self> {
        let mut starts = vec![0];
        rows.iter().for_each(|row| starts.push(starts[starts.len() - 1] + row.len()));
        let (indices, values): (Vec<u32>, Vec<f64>) = rows.iter().flatten().copied().unzip();
        Ok(Self { x: Samples::sparse(columns, starts, indices, values)?, y })
    }

    pub fn labels(&self) -> Vec<usize> {
        self.y.iter().map(|&class| class as usize).collect()
    }

    /// Writes dense rows as CSV, with the target `y`, and sparse ones in LIBSVM's format.
    pub fn write<D: Display>(&self, mut out: impl Write, show: impl Fn(f64) -> D) -> Result<()> {
        if !self.x.is_sparse() {
            writeln!(out, "y{}", String::from_iter((0..self.x.ncols()).map(|k| format!(",x{k}"))))?;
        }
        self.write_rows(out, show)
    }

    /// The same without a header.
    pub fn write_rows<D: Display>(
        &self,
        mut out: impl Write,
        show: impl Fn(f64) -> D,
    ) -> Result<()> {
        let mut buffer = Default::default();
        for (row, &target) in self.y.iter().enumerate() {
            write!(out, "{}", show(target))?;
            for (column, value) in self.x.row(row, &mut buffer).entries() {
                match self.x.is_sparse() {
                    true => write!(out, " {}:{}", column + 1, show(value))?,
                    false => write!(out, ",{}", show(value))?,
                }
            }
            writeln!(out)?;
        }
        Ok(out.flush()?)
    }

    /// The rows whose index is `wanted`.
    pub fn keep(&self, wanted: impl Fn(usize) -> bool) -> Self {
        let rows: Vec<_> = (0..self.y.len()).filter(|&row| wanted(row)).collect();
        Self { x: self.x.select(&rows), y: rows.iter().map(|&row| self.y[row]).collect() }
    }
}
