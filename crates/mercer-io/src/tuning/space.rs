//! The values that each setting is tuned over. They are placed by the scale of the data alone.

use mercer_core::{Context, DMatrix};
use mercer_formula::{OpenWidth, Template};
use mercer_kernels::AnyKernel;
use mercer_models::Domain;
use mercer_models::selection::{Axis, Search};

use crate::kinds::{Knob, Settings};
use crate::{Examples, FitOptions, Result, Target};

/// The rows whose distances stand for those of all.
const PROBED: usize = 48;
const NEIGHBOURS: [f64; 10] = [151.0, 81.0, 45.0, 25.0, 15.0, 9.0, 5.0, 3.0, 2.0, 1.0];

/// The settings that are open to a search.
#[derive(Default)]
pub(super) struct Space {
    /// The kernel and an axis for each of its open widths, if those are tuned.
    widths: Option<(Template, Vec<Axis>)>,
    knobs: Vec<(Knob, Axis)>,
}

/// All the training rows, as a model would take them.
pub(super) struct Scales<'a> {
    pub examples: &'a Examples,
    /// With those of the classes multiplied in.
    pub weights: &'a [f64],
    /// The deviation of the target, or of its logarithm.
    pub unit: f64,
}

impl Space {
    /// Those of `knobs` that `options` leave open.
    pub fn new(
        knobs: &[Knob],
        options: &FitOptions,
        scales: &Scales<'_>,
        ctx: &Context,
    ) -> Result<Self> {
        let tunes_widths = knobs.contains(&Knob::Width);
        let template = options.template()?;
        let template = if tunes_widths { template.with_open_lengths() } else { template };
        let widths = scales.examples.widths(template.open_widths())?;
        let stiffness = scales.stiffness(&AnyKernel::new(&template.bind(&widths)?), ctx);
        let open = knobs.iter().filter(|knob| !knob.is_given(&options.settings));
        let knobs = open.filter_map(|&knob| Some((knob, knob.axis(scales, stiffness)?))).collect();
        let axes = width_axes(&template, &widths);
        Ok(Self { widths: (tunes_widths && !axes.is_empty()).then_some((template, axes)), knobs })
    }

    pub fn is_empty(&self) -> bool {
        self.widths.is_none() && self.knobs.is_empty()
    }

    /// `search` over these axes.
    pub fn spanning(&self, search: Search) -> Search {
        let widths = self.widths.iter().flat_map(|(_, axes)| axes).cloned();
        let knobs = self.knobs.iter().map(|(_, axis)| axis.clone());
        knobs.fold(widths.fold(search, Search::kernel_axis), Search::axis)
    }

    /// `options` with the values of `point` filled in.
    pub fn at(&self, point: &[f64], options: &FitOptions) -> Result<FitOptions> {
        let (widths, values) = point.split_at(point.len() - self.knobs.len());
        let mut options = options.clone();
        if let Some((template, _)) = &self.widths {
            options.kernel = Some(template.bind(widths)?.into());
        }
        for ((knob, _), &value) in self.knobs.iter().zip(values) {
            knob.set(&mut options.settings, value);
        }
        Ok(options)
    }
}

impl Knob {
    fn is_given(self, settings: &Settings) -> bool {
        match self {
            Self::Width => false,
            Self::Epsilon => settings.epsilon.is_some(),
            Self::C => settings.c.is_some(),
            Self::Lambda => settings.lambda.is_some(),
            Self::Nu => settings.nu.is_some(),
            Self::Neighbours => settings.neighbours.is_some(),
        }
    }

    fn set(self, settings: &mut Settings, value: f64) {
        match self {
            Self::Width => {}
            Self::Epsilon => settings.epsilon = Some(value),
            Self::C => settings.c = Some(value),
            Self::Lambda => settings.lambda = Some(value),
            Self::Nu => settings.nu = Some(value),
            Self::Neighbours => settings.neighbours = Some(value as usize),
        }
    }

    /// The kernel's widths have axes of their own.
    fn axis(self, scales: &Scales<'_>, stiffness: f64) -> Option<Axis> {
        Some(match self {
            Self::Width => return None,
            Self::Epsilon => ladder("epsilon", 0.1 * scales.unit, 0.25, [-1, 0, 0, 4]),
            Self::C => ladder("C", 1.0 / stiffness, 4.0, [-5, -1, 3, 8]),
            Self::Lambda => ladder("lambda", stiffness, 0.25, [-5, 0, 4, 12]),
            Self::Nu => match scales.largest_nu() {
                Some(largest) => ladder("nu", 0.8 * largest, 0.5, [0, 0, 4, 9]),
                None => Axis::given("nu", [0.1, 0.25, 0.5, 0.75, 0.9]).starting_with(2..=2),
            },
            Self::Neighbours => {
                // Neighbours are counted by weight, and a fold may have only half of the rows.
                let most = (scales.weights.len() as f64 / 3.0).max(1.0);
                let counts = NEIGHBOURS.into_iter().filter(|&count| count <= most);
                let each = scales.mean_weight().max(1.0);
                Axis::given("neighbours", counts.map(|count| (count * each).round()))
            }
        })
    }
}

impl Scales<'_> {
    fn mean_weight(&self) -> f64 {
        self.weights.iter().sum::<f64>() / self.weights.len() as f64
    }

    /// Multiplying the kernel or the weights by a number acts as multiplying C by it. So this is the
    /// mean weight times half the median squared distance between rows in the kernel's space, to the
    /// nearest power of 4. It is 1 for an RBF kernel of the usual width.
    fn stiffness(&self, kernel: &AnyKernel, ctx: &Context) -> f64 {
        let x = &self.examples.x;
        let probed = Vec::from_iter((0..x.nrows()).step_by(x.nrows().div_ceil(PROBED)));
        let (probed, count) = (x.select(&probed), probed.len());
        // A kernel that fails on these rows fails again in the fit, which can say where.
        let k =
            kernel.gram(&probed, ctx).and_then(|k| k.multiply(&DMatrix::identity(count, count)));
        let k = k.unwrap_or_default();
        let pairs = (0..k.nrows()).flat_map(|i| (0..i).map(move |j| (i, j)));
        let halves = pairs.map(|(i, j)| k[(i, i)].midpoint(k[(j, j)]) - k[(i, j)]);
        let mut halves = Vec::from_iter(halves.filter(|&half| half > 0.0));
        halves.sort_by(f64::total_cmp);
        let typical = halves.get(halves.len() / 2).unwrap_or(&1.0) * self.mean_weight();
        4f64.powf(typical.log(4.0).round().clamp(-400.0, 400.0))
    }

    /// For labels, the largest ν that every pair of classes allows.
    fn largest_nu(&self) -> Option<f64> {
        let Target::Labels(labels) = &self.examples.y else { return None };
        let mut totals = vec![0.0; labels.classes.len()];
        labels.codes.iter().zip(self.weights).for_each(|(&class, weight)| totals[class] += weight);
        totals.sort_by(f64::total_cmp);
        let (least, most) = (totals.first()?, totals.last()?);
        Some(2.0 * least / (least + most))
    }
}

/// Only the first width gets a whole row of the first grid, or the points would multiply.
fn width_axes(template: &Template, widths: &[f64]) -> Vec<Axis> {
    let axis = |(position, (open, &width)): (usize, (&OpenWidth, &f64))| {
        let name = match widths.len() {
            1 => open.parameter.to_owned(),
            _ => format!("{} {}", open.parameter, position + 1),
        };
        let ratio = if open.is_length() { 3f64.sqrt().recip() } else { 3.0 };
        let reach = if position == 0 { 2 } else { 0 };
        ladder(&name, width, ratio, [-6, -reach, reach, 7])
    };
    template.open_widths().iter().zip(widths).enumerate().map(axis).collect()
}

/// origin × ratioⁱ for i from `least` to `most`, starting with those from `from` to `to`. Values have
/// three digits, so that the ones printed are the ones used.
fn ladder(name: &str, origin: f64, ratio: f64, [least, from, to, most]: [i32; 4]) -> Axis {
    let value = |i: i32| {
        let value = (origin * ratio.powi(i)).clamp(1e-300, 1e300);
        format!("{value:.2e}").parse().unwrap_or(value)
    };
    Axis::given(name, (least..=most).map(value))
        .starting_with((from - least) as usize..=(to - least) as usize)
}
