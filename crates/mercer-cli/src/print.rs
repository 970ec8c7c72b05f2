//! Standard output: results for people, or as JSON.

use std::io::{Write, stdout};

use mercer::io::kinds::Settings;
use mercer::io::{Error, Facts, Result, Scores, Treatment};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::terminal;

/// What standard output is called in messages.
pub const STDOUT: &str = "stdout";

/// A list longer than this is cut short for people.
const LISTED: usize = 12;

/// Prints `text` as it is.
pub fn text(text: &str) -> Result<()> {
    terminal::clear();
    let mut out = stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(|e| Error::io(STDOUT, e))
}

/// Prints one JSON object.
pub fn json(facts: Facts) -> Result<()> {
    text(&format!("{}\n", Value::from_iter(facts)))
}

/// Prints the sections that are not empty, with a blank line between them.
pub fn sections(sections: &[String]) -> Result<()> {
    let filled = sections.iter().filter(|section| !section.is_empty());
    text(&filled.map(String::as_str).collect::<Vec<_>>().join("\n"))
}

/// A line for each fact that has a value and is not one of `except`.
pub fn facts(facts: &Facts, except: &[&str]) -> String {
    let shown = facts.iter().filter(|(key, _)| !except.contains(key));
    let lines = shown.map(|(key, value)| vec![key.replace('_', " "), spell(key, value)]);
    table(lines.filter(|line| !line[1].is_empty()).collect(), usize::MAX)
}

/// What became of each column. Past `most` lines, those that are only scaled share one.
pub fn treatments(mut treatments: Vec<Treatment>, most: usize) -> String {
    let line = |cells: [&str; 3]| cells.map(str::to_owned).to_vec();
    let mut rest = Vec::new();
    if treatments.len() > most {
        let plain =
            treatments.extract_if(.., |it| it.kind == "number" && it.remark.is_empty()).count();
        let more = treatments.drain(most.min(treatments.len())..).count();
        rest.extend((plain > 0).then(|| line([&format!("{plain} columns"), "number", ""])));
        rest.extend((more > 0).then(|| line([&format!("{more} more"), "", "see mercer inspect"])));
    }
    let mut lines: Vec<_> =
        treatments.iter().map(|it| line([&it.name, &it.kind, &it.remark])).collect();
    lines.extend(rest);
    if !lines.is_empty() {
        lines.insert(0, line(["column", "read as", ""]));
    }
    table(lines, usize::MAX)
}

/// Aligned columns: the first `left` of them to the left, and the rest to the right.
pub fn table(mut lines: Vec<Vec<String>>, left: usize) -> String {
    let mut widths = vec![0; lines.iter().map(Vec::len).max().unwrap_or(0)];
    for (cell, width) in lines.iter_mut().flat_map(|line| line.iter_mut().zip(0..)) {
        // A name in a file must not be able to move the terminal's cursor.
        *cell = cell.replace(char::is_control, " ");
        widths[width] = cell.width().max(widths[width]);
    }
    let aligned = |(column, cell): (usize, &String)| {
        let padding = " ".repeat(widths[column] - cell.width());
        if column < left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
    };
    let line = |cells: &Vec<String>| {
        let cells: Vec<_> = cells.iter().enumerate().map(aligned).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    lines.iter().map(line).collect()
}

/// A number to six significant digits.
pub fn number(value: f64) -> String {
    significant(value, 6)
}

/// A number to this many significant digits.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

fn cross_validation(scores: Scores) -> String {
    let Scores { metric, score, baseline, folds, scored_rows, fitted_rows, sampled } = scores;
    let basis = match sampled {
        true => format!("on {scored_rows} rows held out from fits to {fitted_rows}"),
        false => format!("over {folds} folds"),
    };
    format!("{metric} {} (a constant: {}) {basis}", number(score), number(baseline))
}

fn spell(key: &str, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.into(),
        Value::String(text) => text.clone(),
        Value::Number(value) => match value.as_f64().filter(|_| value.is_f64()) {
            Some(seconds) if key.ends_with("seconds") => format!("{seconds:.3}"),
            Some(value) => number(value),
            None => value.to_string(),
        },
        Value::Array(items) => {
            let mut shown: Vec<_> =
                items.iter().take(LISTED).map(|item| spell(key, item)).collect();
            shown.extend((items.len() > LISTED).then(|| format!("… ({} in all)", items.len())));
            shown.join(", ")
        }
        Value::Object(_) if key == "cross_validation" => {
            serde_json::from_value(value.clone()).map_or_else(|_| String::new(), cross_validation)
        }
        Value::Object(fields) if key == "tuned" => {
            let setting =
                |(name, value): (&String, &Value)| format!("{name} {}", spell(name, value));
            fields.iter().map(setting).collect::<Vec<_>>().join(", ")
        }
        Value::Object(fields) if key == "settings" => {
            let option = |(field, value): (&String, &Value)| match value {
                Value::Bool(true) => Settings::option(field),
                _ => format!("{} {}", Settings::option(field), spell(field, value)),
            };
            fields.iter().map(option).collect::<Vec<_>>().join(" ")
        }
        Value::Object(fields) => {
            let field =
                |(field, value): (&String, &Value)| format!("{field}={}", spell(field, value));
            fields.iter().map(field).collect::<Vec<_>>().join(",")
        }
    }
}
