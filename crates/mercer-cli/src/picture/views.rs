//! What there is to show of a model on some rows.

use mercer::io::kinds::{Predicted, Wanted};
use mercer::io::{Data, Dataset, Error, Pipeline, Result, Surprises, Target, Task};
use mercer::kernels::{AnyKernel, Kernel, Linear};
use mercer::models::{Affine, KernelPca};
use mercer::{Context, DMatrix, Samples};

use super::scatter::{Backdrop, GRID, Point, Scatter};
use crate::print;

/// More points than this only make a picture darker and its file larger.
const MOST_POINTS: usize = 2000;

/// The picture that suits the model, and what the user should know about the data.
pub fn of_data(model: &Pipeline, data: Data, ctx: &Context) -> Result<(Scatter, Vec<String>)> {
    let (mut parser, mut surprises) = (model.parser(), Surprises::default());
    let all = match model.preprocessor.encoder.schema().task {
        Task::Describe => parser.queries(&data)?,
        _ => parser.examples(data)?,
    };
    if all.is_empty() {
        return Err(all.file().error("there are no rows to draw"));
    }
    let rows = all.select(&spread(all.len()));
    let predicted = model.predict_dataset(&rows, Wanted::default(), &mut surprises, ctx)?.predicted;
    let mut scatter = match (predicted, rows.target()) {
        (Predicted::Values(predicted), Target::Values(actual)) => {
            predicted_against_actual(model, &predicted, actual)
        }
        (Predicted::Classes(predicted), _) => classes(model, &rows, &predicted, ctx)?,
        (Predicted::Components(scores), _) => components(&scores),
        _ => {
            return Err(Error::Usage(format!(
                "there is no picture of a {} model",
                model.kind.name
            )));
        }
    };
    let shown = if rows.len() < all.len() { format!("{} of ", rows.len()) } else { String::new() };
    let kernel = model.model.kernel().spelling().unwrap_or_default();
    let (kind, kernel) = (model.kind.name, shorten(&kernel));
    scatter.subtitle = format!("{kind}, {kernel}; {shown}{} rows", all.len());
    if *rows.target() != Target::None {
        let (name, score) = model.evaluate_dataset(&rows, ctx)?.score();
        scatter.subtitle += &format!(", {name} {}", print::significant(score, 3));
    }
    Ok((scatter, [parser.notes(), surprises.notes()].concat()))
}

fn predicted_against_actual(model: &Pipeline, predicted: &[f64], actual: &[f64]) -> Scatter {
    let target =
        model.preprocessor.encoder.schema().target.as_ref().map_or("", |column| &column.name);
    let pairs = actual.iter().copied().zip(predicted.iter().copied());
    Scatter {
        title: format!("Predicted against actual {target}"),
        axes: ["actual".into(), "predicted".into()],
        backdrop: Backdrop::Diagonal,
        points: pairs.map(|point| (point, 0)).collect(),
        ..Scatter::around(actual.iter().chain(predicted).map(|&value| (value, value)))
    }
}

fn components(scores: &DMatrix<f64>) -> Scatter {
    let points = first_two(scores);
    Scatter {
        title: "Kernel principal components".into(),
        axes: ["component 1".into(), "component 2".into()],
        points: points.iter().map(|&point| (point, 0)).collect(),
        ..Scatter::around(points.iter().copied())
    }
}

fn classes(
    model: &Pipeline,
    rows: &Dataset,
    predicted: &[usize],
    ctx: &Context,
) -> Result<Scatter> {
    let encoder = model.preprocessor.encoder.clone().dropping_unseen(true);
    let x = encoder.encode(rows, &mut Surprises::default(), ctx)?;
    let support = model.support_vectors().map(|expansion| expansion.basis().samples());
    // Rings around more than this many points would hide the points.
    let support = support.filter(|vectors| vectors.nrows() <= MOST_POINTS / 4);
    let mut scatter = match encoder.affine_maps().as_deref() {
        Some(&[across, up]) => regions(model, &x, support, [across, up], ctx)?,
        _ => principal_view(model.model.kernel(), &x, support, ctx)?,
    };
    let (names, actual) = actual_classes(model, rows, predicted);
    for (((point, class), actual), &predicted) in
        scatter.points.iter_mut().zip(actual).zip(predicted)
    {
        *class = actual;
        scatter.mistakes.extend((actual != predicted).then_some(*point));
    }
    Ok(Scatter { classes: names, ..scatter })
}

/// The names of the classes, and the class of each row: the predicted one if it has no label.
fn actual_classes(
    model: &Pipeline,
    rows: &Dataset,
    predicted: &[usize],
) -> (Vec<String>, Vec<usize>) {
    let Target::Labels(labels) = rows.target() else {
        return (vec!["outlier".into(), "inlier".into()], predicted.to_vec());
    };
    let mut names = model.classes().to_vec();
    let (positions, other) = (labels.positions_in(&names), names.len());
    let actual: Vec<_> =
        labels.codes.iter().map(|&code| positions[code].unwrap_or(other)).collect();
    names.extend(actual.contains(&other).then(|| "unknown to the model".into()));
    (names, actual)
}

/// The plane of the two features, in their own units, shaded by what the model predicts there.
fn regions(
    model: &Pipeline,
    x: &Samples<'_>,
    support: Option<&Samples<'_>>,
    [across, up]: [Affine; 2],
    ctx: &Context,
) -> Result<Scatter> {
    let unscale = |x: &Samples<'_>| {
        Vec::from_iter(
            first_two(&x.to_matrix()).into_iter().map(|(x, y)| (across.invert(x), up.invert(y))),
        )
    };
    let mut scatter = with_support(unscale(x), support.map(unscale).unwrap_or_default());
    // A kernel such as chi2 has no value left of zero or below it.
    let least = if model.model.kernel().properties().non_negative_input { 0.0 } else { f64::MIN };
    let centre = |cell: usize| {
        let (x, y) = scatter.on_grid((cell % GRID[0]) as f64 + 0.5, (cell / GRID[0]) as f64 + 0.5);
        [across.apply(x).max(least), up.apply(y).max(least)]
    };
    let cells = GRID[0] * GRID[1];
    let grid = Samples::row_major(cells, 2, Vec::from_iter((0..cells).flat_map(centre)))?;
    if let Predicted::Classes(classes) =
        model.model.predict(&grid, Wanted::default(), ctx)?.predicted
    {
        scatter.backdrop = Backdrop::Regions(classes);
    }
    let encoder = &model.preprocessor.encoder;
    let prefix = if encoder.schema().sparse { "feature " } else { "" };
    let names = encoder.feature_names();
    Ok(Scatter {
        title: "Decision regions".into(),
        axes: [0, 1].map(|k| format!("{prefix}{}", names[k])),
        ..scatter
    })
}

/// The two directions in the kernel's feature space along which the rows vary most.
fn principal_view(
    kernel: &AnyKernel,
    x: &Samples<'_>,
    support: Option<&Samples<'_>>,
    ctx: &Context,
) -> Result<Scatter> {
    let (kernel, space) = match kernel.properties().indefinite {
        true => (&AnyKernel::new(&Linear), "the features"),
        false => (kernel, "the kernel's feature space"),
    };
    let pca = KernelPca::new(kernel)
        .components(x.nrows().min(2))
        .tolerance(1e-4)
        .context(ctx.clone())
        .fit(x)?;
    let project = |x: &Samples<'_>| pca.transform(x).map(|scores| first_two(&scores));
    Ok(Scatter {
        title: format!("Principal components of {space}"),
        axes: ["component 1".into(), "component 2".into()],
        ..with_support(project(x)?, support.map(project).transpose()?.unwrap_or_default())
    })
}

fn with_support(points: Vec<Point>, support_vectors: Vec<Point>) -> Scatter {
    let frame = Scatter::around(points.iter().chain(&support_vectors).copied());
    Scatter {
        points: points.into_iter().map(|point| (point, 0)).collect(),
        support_vectors,
        ..frame
    }
}

fn first_two(matrix: &DMatrix<f64>) -> Vec<Point> {
    let at = |row: usize, column: usize| matrix.get((row, column)).copied().unwrap_or(0.0);
    (0..matrix.nrows()).map(|row| (at(row, 0), at(row, 1))).collect()
}

/// At most [`MOST_POINTS`] of `count` rows, one from each stretch of the file. Its place in the
/// stretch varies, so that a file whose classes take turns is not seen as one class.
fn spread(count: usize) -> Vec<usize> {
    let shown = count.min(MOST_POINTS);
    let pick = |k: usize| {
        let (start, end) = (k * count / shown, (k + 1) * count / shown);
        start
            + ((k as f64 * std::f64::consts::GOLDEN_RATIO).fract() * (end - start) as f64) as usize
    };
    (0..shown).map(pick).collect()
}

/// A formula with its numbers rounded for reading.
fn shorten(formula: &str) -> String {
    let round = |piece: &str| {
        let (number, rest) = piece.split_at(piece.find([',', ')']).unwrap_or(0));
        number
            .parse()
            .map_or_else(|_| piece.to_owned(), |value| print::significant(value, 3) + rest)
    };
    formula.split('=').map(round).collect::<Vec<_>>().join("=")
}
