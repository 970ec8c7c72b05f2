//! Putting columns on a common scale, so that none decides the distances alone.

use std::fmt;

use mercer_core::{Context, Error, Result, Samples, ToSamples, require};

use crate::Summary;

/// A way to scale a column. A constant column is never stretched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// Leave it as it is.
    None,
    /// To mean 0 and standard deviation 1, with divisor n.
    Standard,
    /// To the range [−1, 1].
    MinMax,
    /// Over its largest magnitude, which keeps zeros and signs.
    MaxAbs,
}

/// The map x ↦ (x − shift)/scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    /// What is taken away.
    pub shift: f64,
    /// What the rest is divided by.
    pub scale: f64,
}

/// A fitted [`Scaling`] of every column.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaler {
    columns: Vec<Affine>,
}

impl Scaling {
    /// Every way.
    pub const ALL: [Self; 4] = [Self::Standard, Self::MinMax, Self::MaxAbs, Self::None];

    /// The name, as the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Standard => "standard",
            Self::MinMax => "minmax",
            Self::MaxAbs => "maxabs",
        }
    }

    /// The map that scales a column with this summary.
    pub fn affine(self, column: &Summary) -> Affine {
        let Summary { min, max, mean, deviation } = *column;
        let (shift, scale) = match self {
            Self::None => return Affine::IDENTITY,
            Self::MaxAbs => (0.0, min.abs().max(max.abs())),
            _ if column.is_constant() => (mean, 1.0),
            Self::Standard => (mean, deviation),
            Self::MinMax => (min.midpoint(max), max / 2.0 - min / 2.0),
        };
        Affine { shift, scale: if scale > 0.0 { scale } else { 1.0 } }
    }

    /// Learns the map of each column of `x`.
    pub fn fit(self, x: &impl ToSamples, weights: Option<&[f64]>) -> Result<Scaler> {
        let columns = Summary::of_columns(x, weights)?;
        Scaler::from_parts(columns.iter().map(|column| self.affine(column)).collect())
    }
}

impl std::str::FromStr for Scaling {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|scaling| scaling.name() == name);
        require::that("the scaling", name, found.is_some(), "standard, minmax, maxabs or none")?;
        Ok(found.unwrap_or(Self::None))
    }
}

impl fmt::Display for Scaling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Affine {
    /// The map that changes nothing.
    pub const IDENTITY: Self = Self { shift: 0.0, scale: 1.0 };

    /// Needs a finite shift and a positive scale.
    pub fn new(shift: f64, scale: f64) -> Result<Self> {
        let shift = require::finite("a shift", shift)?;
        Ok(Self { shift, scale: require::positive("a scale", scale)? })
    }

    /// The scaled value.
    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        (value - self.shift) / self.scale
    }

    /// The value that scales to `scaled`.
    #[inline]
    pub fn invert(self, scaled: f64) -> f64 {
        scaled * self.scale + self.shift
    }
}

impl Scaler {
    /// A scaler with a map for each column.
    pub fn from_parts(columns: Vec<Affine>) -> Result<Self> {
        columns.iter().try_for_each(|map| Affine::new(map.shift, map.scale).map(drop))?;
        Ok(Self { columns })
    }

    /// The map of each column.
    pub fn columns(&self) -> &[Affine] {
        &self.columns
    }

    /// A scaled copy of `x`. Sparse data stays sparse unless a column is shifted, and may be wider
    /// than the data that was fitted: its further columns are left as they are.
    pub fn transform(&self, x: &impl ToSamples, ctx: &Context) -> Result<Samples<'static>> {
        self.transform_samples(&x.to_samples()?, ctx)
    }

    fn transform_samples(&self, x: &Samples<'_>, ctx: &Context) -> Result<Samples<'static>> {
        let width = self.columns.len();
        if !x.is_sparse() && x.ncols() != width {
            let found = x.ncols();
            return Err(Error::Data(format!(
                "the data has {found} features, but {width} are expected"
            )));
        }
        let keeps_zeros = x.is_sparse() && self.columns.iter().all(|map| map.shift == 0.0);
        let filled = if keeps_zeros { 0 } else { width };
        if x.is_sparse() {
            ctx.afford("centring sparse data", 8.0 * x.nrows() as f64 * filled as f64)?;
        }
        let is_dense = !keeps_zeros && x.ncols() <= width;
        let mut values = Vec::with_capacity(x.stored().max(x.nrows() * filled));
        let (mut starts, mut columns) = (vec![0], Vec::new());
        x.for_each_row(|_, row| {
            let start = values.len();
            values.extend(self.columns[..filled].iter().map(|map| map.apply(0.0)));
            columns.extend(0..if is_dense { 0 } else { filled as u32 });
            for (column, value) in row.entries() {
                let scaled = self.columns.get(column).map_or(value, |map| map.apply(value));
                if column < filled {
                    values[start + column] = scaled;
                } else {
                    columns.push(column as u32);
                    values.push(scaled);
                }
            }
            starts.push(values.len());
        });
        match is_dense {
            true => Samples::row_major(x.nrows(), width, values),
            false => Samples::sparse(width.max(x.ncols()), starts, columns, values),
        }
    }
}
