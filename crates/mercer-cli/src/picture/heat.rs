//! Draws the scores of a tuning search, a cell for each setting that it tried.

use mercer::io::{Error, Pipeline, Result, Trial, Validation};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{self, Area, Drawn, FAINT, INK, blend, colour, font, label};
use crate::print::significant;

/// The room for the axes' labels, left of the cells and below them.
const MARGINS: (i32, i32) = (78, 56);

/// Cells narrower than this have no room for their score.
const LEGIBLE: i32 = 44;

struct HeatMap<'a> {
    validation: &'a Validation,
    cells: Vec<Trial>,
    /// The values across and up, rising. Nothing goes up if one setting was tuned.
    ticks: [Vec<f64>; 2],
}

/// The picture of the search that chose the model's settings.
pub fn of_tuning(model: &Pipeline) -> Result<String> {
    let untuned = || Error::Usage("--tuning needs a model whose settings were tuned".into());
    let validation = model.validation.as_ref().filter(|it| !it.grid.axes.is_empty());
    let validation = validation.ok_or_else(untuned)?;
    let cells = validation.surface();
    let rows = cells.first().ok_or_else(untuned)?.rows;
    let ticks = [0, 1].map(|axis| {
        let mut values = Vec::from_iter(cells.iter().filter_map(|it| it.point.get(axis).copied()));
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    });
    let chosen = validation.grid.axes.iter().zip(&validation.grid.best);
    let chosen = chosen.map(|(name, &value)| format!("{name} {}", significant(value, 3)));
    let (kind, chosen) = (model.kind.name, Vec::from_iter(chosen).join(", "));
    let title = format!("Cross-validated {}", validation.scores.metric);
    let subtitle = format!("{kind}, fitted to {rows} rows at a time; chose {chosen}");
    let map = HeatMap { validation, cells, ticks };
    canvas::render(&title, &subtitle, |chart, key| map.draw(chart).and_then(|()| map.draw_key(key)))
}

impl HeatMap<'_> {
    fn draw(&self, area: &Area<'_>) -> Drawn {
        let (width, height) = area.dim_in_pixel();
        let (left, bottom) = (MARGINS.0, height as i32 - MARGINS.1);
        let counts = self.ticks.each_ref().map(|ticks| ticks.len().max(1) as i32);
        let size = ((width as i32 - left) / counts[0], (bottom / counts[1]).min(120));
        let bottom = size.1 * counts[1];
        let corners = |[across, up]: [i32; 2]| {
            let (x, y) = (left + across * size.0, bottom - up * size.1);
            [(x, y - size.1), (x + size.0 - 1, y - 1)]
        };
        let centre = |cell| (corners(cell)[0].0 + size.0 / 2, corners(cell)[0].1 + size.1 / 2);
        let text = |size, ink, side| font(size, ink).pos(Pos::new(side, VPos::Center));

        for Trial { point, score, .. } in &self.cells {
            let (cell, merit) = (self.nearest(point), self.merit(*score));
            area.draw(&Rectangle::new(corners(cell), shade(merit).filled()))?;
            if size.0 >= LEGIBLE {
                let style = text(14, if merit > 0.8 { WHITE } else { INK }, HPos::Center);
                area.draw_text(&significant(*score, 3), &style, centre(cell))?;
            }
        }
        area.draw(&outline(corners(self.nearest(&self.validation.grid.best))))?;

        for (at, &value) in
            (0..).zip(&self.ticks[0]).step_by((1 + LEGIBLE / size.0.max(1)) as usize)
        {
            let place = (centre([at, 0]).0, bottom + 14);
            area.draw_text(&significant(value, 3), &text(15, FAINT, HPos::Center), place)?;
        }
        for (at, &value) in (0..).zip(&self.ticks[1]) {
            let place = (left - 6, centre([0, at]).1);
            area.draw_text(&significant(value, 3), &text(15, FAINT, HPos::Right), place)?;
        }
        let (names, style) = (&self.validation.grid.axes, text(17, INK, HPos::Center));
        let middle = left + size.0 * counts[0] / 2;
        area.draw_text(&label(&names[0], 60), &style, (middle, bottom + 40))?;
        if let [_, .., last] = &names[..] {
            let upright = style.transform(FontTransform::Rotate270);
            area.draw_text(&label(last, 50), &upright, (14, bottom / 2))?;
        }
        Ok(())
    }

    fn draw_key(&self, area: &Area<'_>) -> Drawn {
        let swatch = |line: i32| [(14, 24 * line), (28, 24 * line + 14)];
        area.draw(&Rectangle::new(swatch(0), shade(1.0).filled()))?;
        area.draw(&Rectangle::new(swatch(1), shade(0.0).filled()))?;
        area.draw(&outline(swatch(2)))?;
        (0..)
            .zip(["better", "worse", "chosen"])
            .try_for_each(|(line, name)| area.draw_text(name, &font(15, INK), (36, 24 * line + 2)))
    }

    /// The cell of a point, by its first setting and its last.
    fn nearest(&self, point: &[f64]) -> [i32; 2] {
        let along = |ticks: &[f64], value: f64| {
            let distance = |at: usize| (ticks[at] / value).ln().abs();
            (0..ticks.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
                as i32
        };
        [along(&self.ticks[0], point[0]), along(&self.ticks[1], point[point.len() - 1])]
    }

    /// The share of cells that are no better. Ranks keep a few hopeless settings from making all
    /// the good ones look alike.
    fn merit(&self, score: f64) -> f64 {
        let sign = if self.validation.maximises() { 1.0 } else { -1.0 };
        let better = self.cells.iter().filter(|cell| sign * cell.score > sign * score).count();
        1.0 - better as f64 / self.cells.len() as f64
    }
}

fn shade(merit: f64) -> RGBColor {
    blend(WHITE, colour(0, 1), 0.06 + 0.94 * merit * merit)
}

/// A path, since the back end draws a rectangle's edge one pixel wide whatever its style.
fn outline([(left, top), (right, bottom)]: [(i32, i32); 2]) -> PathElement<(i32, i32)> {
    let around = [(left, top), (right, top), (right, bottom), (left, bottom)];
    PathElement::new([around, around].concat(), colour(1, 2).stroke_width(3))
}
