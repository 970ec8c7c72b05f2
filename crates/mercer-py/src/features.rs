//! Feature maps: exact, random, or on landmarks.

use mercer::features::{AnyMap, FeatureMap, RandomFourier, SpectralDensity};
use mercer::formula::Formula;
use mercer::gram::{Indices, Precomputed};
use mercer::io::file;
use mercer::models::{Landmarks, Nystroem, NystroemMap};
use mercer::{Context, DMatrix, Error, Result, Samples, check, require};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{Matrix, Output, Table, to_table};
use crate::kernel::Kernel;
use crate::model::{Bytes, Pickle};
use crate::run::{Resources, exception, file_exception};

/// The features that are held in `f64` at once on their way to `f32`: they stay in the cache.
const BATCH: usize = 1 << 20;

#[pyclass(frozen, module = "mercer._native")]
pub struct Map(pub MapKind);

pub enum MapKind {
    /// With the formula that it is the map of.
    Exact(String, AnyMap),
    Fourier(RandomFourier),
    Landmarks(NystroemMap),
    Precomputed(NystroemMap<Indices>),
}

#[pymethods]
impl Map {
    #[new]
    fn load(name: &str, bytes: &[u8]) -> PyResult<Self> {
        let kind = match name {
            "exact" => file::from_bytes(name, bytes)
                .and_then(|text: String| Ok(exact(&Formula::parse(&text).map_err(Error::from)?)?)),
            "fourier" => file::from_bytes(name, bytes).map(MapKind::Fourier),
            "nystroem" => file::from_bytes(name, bytes).map(MapKind::Landmarks),
            _ => file::from_bytes(name, bytes).map(MapKind::Precomputed),
        };
        kind.map(Self).map_err(file_exception)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Pickle<'py, (&'static str, Bytes<'py>)>> {
        let (name, bytes) = match &self.0 {
            MapKind::Exact(formula, _) => saved("exact", formula),
            MapKind::Fourier(map) => saved("fourier", map),
            MapKind::Landmarks(map) => saved("nystroem", map),
            MapKind::Precomputed(map) => saved("precomputed-nystroem", map),
        }?;
        Ok((py.get_type::<Self>(), (name, PyBytes::new(py, &bytes))))
    }

    #[staticmethod]
    fn exact(kernel: Kernel) -> PyResult<Self> {
        kernel.formula().and_then(|formula| exact(&formula)).map(Self).map_err(exception)
    }

    /// Random features of the RBF kernel.
    #[staticmethod]
    fn fourier(
        py: Python<'_>,
        gamma: f64,
        inputs: usize,
        dimension: usize,
        seed: u64,
    ) -> PyResult<Self> {
        // The RBF kernel's limit at γ = 0 is a constant, whose frequencies are all but 0.
        let density = SpectralDensity::rbf(gamma.max(f64::MIN_POSITIVE)).map_err(exception)?;
        let map = py.detach(|| RandomFourier::new(density, inputs, dimension, seed));
        Ok(Self(MapKind::Fourier(map.map_err(exception)?)))
    }

    /// The Nyström map with every row of `x` as a landmark. With no kernel, `x` is their matrix.
    #[staticmethod]
    fn nystroem(
        py: Python<'_>,
        kernel: Option<Kernel>,
        x: Matrix<'_>,
        symmetric: bool,
        resources: Resources,
    ) -> PyResult<Self> {
        resources.run_fit(py, x.borrowed()?, |x, context| {
            let (all, context) = (Landmarks::Rows((0..x.nrows()).collect()), context.clone());
            Ok(Self(match kernel {
                Some(kernel) => {
                    let settings = Nystroem::new(kernel.formula()?, all);
                    MapKind::Landmarks(settings.symmetric(symmetric).context(context).fit(x)?)
                }
                None => {
                    let settings = Nystroem::new(Precomputed, all);
                    MapKind::Precomputed(settings.symmetric(symmetric).context(context).fit(x)?)
                }
            }))
        })
    }

    fn dimension(&self, inputs: usize) -> PyResult<usize> {
        match &self.0 {
            MapKind::Exact(_, map) => map.dimension(inputs),
            MapKind::Fourier(map) => map.dimension(inputs),
            MapKind::Landmarks(map) => map.dimension(inputs),
            MapKind::Precomputed(map) => Ok(map.support().len()),
        }
        .map_err(exception)
    }

    /// Overwrites `out`, which is in Fortran order, with the features of each row of `x`.
    fn transform(
        &self,
        py: Python<'_>,
        x: Matrix<'_>,
        mut out: Output<'_>,
        resources: Resources,
    ) -> PyResult<()> {
        let (x, (wide, narrow)) = (x.borrowed()?, out.slices()?);
        let (room, nrows) = (wide.len() + narrow.len(), x.nrows.max(1));
        let work_per_value = match &self.0 {
            MapKind::Exact(..) | MapKind::Fourier(_) => x.stored / nrows + 16,
            MapKind::Landmarks(_) | MapKind::Precomputed(_) => (x.stored + room) / nrows,
        };
        resources.run_sized(py, room.saturating_mul(work_per_value), |context| {
            match narrow.is_empty() {
                true => self.0.transform(&x.samples()?, wide, context),
                false => self.0.transform_narrow(&x.samples()?, narrow, context),
            }
        })
    }

    /// The name of each feature of an exact map, given those of the coordinates.
    fn names(&self, py: Python<'_>, inputs: Vec<String>) -> PyResult<Vec<String>> {
        match &self.0 {
            MapKind::Exact(_, map) => py.detach(|| map.names_from(&inputs)).map_err(exception),
            _ => Err(exception(Error::Data("only exact features have names".into()))),
        }
    }

    /// What the map multiplies by: W for landmarks, or each frequency followed by its phase.
    fn matrix<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        let matrix = match &self.0 {
            MapKind::Exact(..) => DMatrix::zeros(0, 0),
            MapKind::Fourier(map) => {
                let (frequencies, phases, _) = map.parts();
                let values = frequencies.iter().chain(phases).copied();
                DMatrix::from_iterator(phases.len(), map.inputs() + 1, values)
            }
            MapKind::Landmarks(map) => map.normalization().clone(),
            MapKind::Precomputed(map) => map.normalization().clone(),
        };
        to_table(py, matrix)
    }
}

impl MapKind {
    fn transform(&self, x: &Samples<'_>, out: &mut [f64], context: &Context) -> Result<()> {
        match self {
            Self::Exact(_, map) => map.transform_into(x, out, context),
            Self::Fourier(map) => map.transform_into(x, out, context),
            Self::Landmarks(map) => map.transform_into(x, out, context),
            Self::Precomputed(map) => {
                let features = map.features(x, context)?;
                require::one_per_row("places for features", out.len(), features.len())?;
                out.copy_from_slice(features.as_slice());
                Ok(())
            }
        }
    }

    fn transform_narrow(&self, x: &Samples<'_>, out: &mut [f32], context: &Context) -> Result<()> {
        let (nrows, mut wide) = (x.nrows(), Vec::new());
        let dimension = out.len() / nrows.max(1);
        let height = (BATCH / dimension.max(1)).max(512);
        for first in (0..nrows).step_by(height) {
            let rows = Vec::from_iter(first..nrows.min(first + height));
            wide.resize(rows.len() * dimension, 0.0);
            self.transform(&x.select(&rows), &mut wide, context).map_err(|error| match error {
                Error::Value { row, column, cause } => {
                    Error::Value { row: first + row, column, cause }
                }
                error => error,
            })?;
            for (column, wide) in out.chunks_mut(nrows).zip(wide.chunks(rows.len())) {
                column[first..].iter_mut().zip(wide).for_each(|(to, &from)| *to = from as f32);
            }
        }
        Ok(())
    }
}

/// `value` as a model file, with the name of its kind.
pub fn saved(name: &'static str, value: &impl file::Stored) -> PyResult<(&'static str, Vec<u8>)> {
    Ok((name, file::to_bytes(name, value).map_err(file_exception)?))
}

fn exact(formula: &Formula) -> Result<MapKind> {
    let map = check::library_map(formula.expr()).ok_or_else(|| {
        Error::Data(format!(
            "no exact map is known for {formula}: use sums and products of numbers, linear, cosine, \
             poly, all_subsets, anova and rbf_series, or approximate it with Nystroem"
        ))
    })?;
    Ok(MapKind::Exact(formula.to_string(), map))
}
