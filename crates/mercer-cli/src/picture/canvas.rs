//! What every picture shares: its size, headings, colours and text.

use mercer::io::{Error, Result};
use plotters::coord::Shift;
use plotters::prelude::*;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub const INK: RGBColor = RGBColor(34, 38, 46);
pub const FAINT: RGBColor = RGBColor(110, 116, 128);

/// The palette of Okabe and Ito, which people with any common colour blindness can tell apart.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(213, 94, 0),
    RGBColor(86, 180, 233),
    RGBColor(200, 185, 30),
];

/// A picture with two lines of heading. `draw` gets the area for the chart, and that for its key.
pub fn render(
    title: &str,
    subtitle: &str,
    draw: impl FnOnce(&Area<'_>, &Area<'_>) -> Drawn,
) -> Result<String> {
    let mut svg = String::new();
    let drawn = {
        let root = SVGBackend::with_string(&mut svg, (900, 600)).into_drawing_area();
        let (heading, body) = root.split_vertically(66);
        let (chart, key) = body.split_horizontally(700);
        root.fill(&WHITE)
            .and_then(|()| heading.draw_text(&label(title, 80), &font(24, INK), (78, 16)))
            .and_then(|()| heading.draw_text(&label(subtitle, 120), &font(16, FAINT), (78, 43)))
            .and_then(|()| draw(&chart, &key))
            .and_then(|()| root.present())
    };
    drawn.map(|()| svg).map_err(|cause| Error::io("the picture", std::io::Error::other(cause)))
}

pub fn font(size: u32, colour: RGBColor) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&colour)
}

/// A colour for each of `count` classes.
pub fn colour(class: usize, count: usize) -> RGBColor {
    if count <= PALETTE.len() {
        return PALETTE[class];
    }
    // Steps of the golden angle keep neighbouring classes far apart.
    let (red, green, blue) =
        HSLColor((class as f64 * 0.382).fract(), 0.65, [0.36, 0.55][class % 2]).rgb();
    RGBColor(red, green, blue)
}

/// `share` of the way from one colour to another.
pub fn blend(from: RGBColor, to: RGBColor, share: f64) -> RGBColor {
    let mix = |a: u8, b: u8| (f64::from(a) + share * (f64::from(b) - f64::from(a))).round() as u8;
    RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
}

/// A user's text, cut to `most` characters. The back end escapes markup, but not the characters
/// that XML forbids outright.
pub fn label(text: &str, most: usize) -> String {
    let allowed =
        |c: char| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c };
    let cut = text.chars().nth(most).map(|_| '…');
    text.chars().take(most).map(allowed).chain(cut).collect()
}
