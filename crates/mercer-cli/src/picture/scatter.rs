//! Draws points in a plane, over decision regions or a diagonal.

use std::ops::Range;

use mercer::io::Result;
use plotters::prelude::*;

use super::canvas::{self, Area, Drawn, FAINT, INK, blend, colour, font, label};

/// The cells of [`Backdrop::Regions`] across and up: each is two pixels square.
pub const GRID: [usize; 2] = [308, 236];

const KEY_ENTRIES: usize = 26;
const KEY_LINE: i32 = 18;

pub type Point = (f64, f64);

pub struct Scatter {
    pub title: String,
    pub subtitle: String,
    pub axes: [String; 2],
    pub ranges: [Range<f64>; 2],
    pub backdrop: Backdrop,
    /// The name of each class, if the points have classes.
    pub classes: Vec<String>,
    pub points: Vec<(Point, usize)>,
    pub support_vectors: Vec<Point>,
    pub mistakes: Vec<Point>,
}

pub enum Backdrop {
    Plain,
    /// The line where both coordinates are equal.
    Diagonal,
    /// The class of each cell of the [`GRID`], row by row from the bottom.
    Regions(Vec<usize>),
}

impl Scatter {
    /// A picture of nothing yet, whose axes hold all of `points` with a margin.
    pub fn around(points: impl Iterator<Item = Point> + Clone) -> Self {
        Self {
            title: String::new(),
            subtitle: String::new(),
            axes: Default::default(),
            ranges: [span(points.clone().map(|(x, _)| x)), span(points.map(|(_, y)| y))],
            backdrop: Backdrop::Plain,
            classes: Vec::new(),
            points: Vec::new(),
            support_vectors: Vec::new(),
            mistakes: Vec::new(),
        }
    }

    /// The point at this place on the [`GRID`], counted in cells.
    pub fn on_grid(&self, across: f64, up: f64) -> Point {
        let along = |axis: usize, cells: f64| {
            let Range { start, end } = self.ranges[axis];
            start + (end - start) * (cells / GRID[axis] as f64)
        };
        (along(0, across), along(1, up))
    }

    pub fn svg(&self) -> Result<String> {
        if !self.ranges.iter().all(|range| (range.end - range.start).is_normal()) {
            return Err(mercer::Error::Numerical("the values are too large to draw".into()).into());
        }
        canvas::render(&self.title, &self.subtitle, |chart, key| {
            self.draw(chart).and_then(|()| self.draw_key(key))
        })
    }

    fn colour(&self, class: usize) -> RGBColor {
        colour(class, self.classes.len())
    }

    fn draw(&self, area: &Area<'_>) -> Drawn {
        let [across, up] = self.ranges.clone();
        let mut chart = ChartBuilder::on(area)
            .margin(6)
            .x_label_area_size(50)
            .y_label_area_size(72)
            .build_cartesian_2d(across.clone(), up.clone())?;
        match &self.backdrop {
            Backdrop::Plain => {}
            Backdrop::Diagonal => {
                let ends = [(across.start, up.start), (across.end, up.end)];
                chart.draw_series([PathElement::new(ends, FAINT)])?;
            }
            Backdrop::Regions(cells) => drop(chart.draw_series(self.regions(cells))?),
        }
        let (x_ticks, y_ticks) = (|x: &f64| tick(*x, &across), |y: &f64| tick(*y, &up));
        chart
            .configure_mesh()
            .disable_mesh()
            .axis_style(FAINT)
            .label_style(font(15, FAINT))
            .axis_desc_style(font(17, INK))
            .x_labels(8)
            .y_labels(8)
            .x_label_formatter(&x_ticks)
            .y_label_formatter(&y_ticks)
            .x_desc(label(&self.axes[0], 60))
            .y_desc(label(&self.axes[1], 50))
            .draw()?;

        let (radius, opacity) = if self.points.len() > 600 { (2, 0.6) } else { (3, 0.9) };
        let dot = |&(at, class): &(Point, usize)| {
            Circle::new(at, radius, self.colour(class).mix(opacity).filled())
        };
        chart.draw_series(self.points.iter().map(dot))?;
        chart.draw_series(
            self.support_vectors
                .iter()
                .map(|&at| Circle::new(at, radius + 2, INK.mix(opacity - 0.25))),
        )?;
        chart.draw_series(self.mistakes.iter().map(|&at| Cross::new(at, radius + 1, INK)))?;
        Ok(())
    }

    /// A rectangle for each run of equal cells. Each reaches under the next, which hides the seams.
    fn regions(&self, cells: &[usize]) -> Vec<Rectangle<Point>> {
        let mut rectangles = Vec::new();
        for (row, cells) in cells.chunks(GRID[0]).enumerate() {
            let mut start = 0;
            for run in cells.chunk_by(|a, b| a == b) {
                let end = start + run.len();
                let far = self.on_grid(GRID[0].min(end + 1) as f64, GRID[1].min(row + 2) as f64);
                let shade = blend(WHITE, self.colour(run[0]), 0.2).filled();
                rectangles
                    .push(Rectangle::new([self.on_grid(start as f64, row as f64), far], shade));
                start = end;
            }
        }
        rectangles
    }

    fn draw_key(&self, area: &Area<'_>) -> Drawn {
        let mut top = 6;
        let mut entry = |text: &str| {
            top += KEY_LINE;
            area.draw_text(&label(text, 24), &font(15, INK), (28, top - KEY_LINE))
                .map(|()| (16, top - 13))
        };
        for (class, name) in self.classes.iter().enumerate().take(KEY_ENTRIES) {
            area.draw(&Circle::new(entry(name)?, 4, self.colour(class).filled()))?;
        }
        if self.classes.len() > KEY_ENTRIES {
            entry(&format!("and {} more", self.classes.len() - KEY_ENTRIES))?;
        }
        if !self.support_vectors.is_empty() {
            area.draw(&Circle::new(entry("support vector")?, 5, INK))?;
        }
        if !self.mistakes.is_empty() {
            area.draw(&Cross::new(entry("misclassified")?, 4, INK))?;
        }
        Ok(())
    }
}

/// The margin also keeps the range wide enough for its ticks to be distinct numbers.
fn span(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let (low, high) =
        (values.clone().fold(f64::INFINITY, f64::min), values.fold(f64::NEG_INFINITY, f64::max));
    let margin = if high > low { 0.05 * (high - low) } else { 0.5 };
    let margin = margin.max(1e-12 * high.abs()).max(1e-300);
    low - margin..high + margin
}

/// With just enough digits to tell the ticks of `range` apart.
fn tick(value: f64, range: &Range<f64>) -> String {
    let step = ((range.end - range.start) / 8.0).log10().floor();
    let value = if value.abs() < 10f64.powf(step - 3.0) { 0.0 } else { value };
    match range.start.abs().max(range.end.abs()).log10().floor() {
        -4.0..7.0 => format!("{value:.*}", -step as usize),
        size => format!("{value:.*e}", (size - step) as usize),
    }
}
