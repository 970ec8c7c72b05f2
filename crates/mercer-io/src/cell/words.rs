//! When two spellings are the same word.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::number::{self, Written};

/// The text with full-width forms, special spaces and loose accents in their ordinary form.
pub(crate) fn compatible(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() }
}

/// What a class label is known by. Letter case counts: `a` and `A` may be two classes.
pub(crate) fn label_key(label: &str) -> String {
    single_spaced(&label.nfc().collect::<String>())
}

/// What a column is known by: `body_mass`, `bodyMass` and `Body Mass` are one. NumPy writes its
/// header as a comment, so a leading `# ` is not part.
pub(crate) fn name_key(name: &str) -> String {
    let name = compatible(name.strip_prefix("# ").unwrap_or(name));
    name.replace(|c: char| c.is_whitespace() || c == '_', "").to_lowercase()
}

/// What a category is known by: `Male`, `male.` and ` MALE` are one, and so are `7` and `7.0`.
pub(crate) fn category_key(category: &str) -> String {
    let mut key = single_spaced(&compatible(category)).to_lowercase();
    let is_whole = |stem: &&str| stem.parse::<i64>().is_ok();
    let stem = key.strip_suffix(".0").filter(is_whole).or(key.strip_suffix('.'));
    key.truncate(stem.filter(|stem| !stem.is_empty()).map_or(key.len(), str::len));
    key
}

/// The answer that a cell spells, if it is yes or no.
pub(crate) fn answer(cell: &str) -> Option<&'static str> {
    match category_key(cell).as_str() {
        "yes" | "y" | "true" | "t" | "1" => Some("yes"),
        "no" | "n" | "false" | "f" | "0" => Some("no"),
        _ => None,
    }
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text, behind an apostrophe if a spreadsheet would run it as a formula. Numbers such as `-1`
/// and `+1`, and a sign on its own, are left alone.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    let openers = ['=', '+', '-', '@', '＝', '＋', '－', '＠', '\t', '\r', '\n'];
    let could_run = text.starts_with(openers) && !matches!(text, "+" | "-");
    let is_number = || {
        number::plain(text).is_some_and(f64::is_finite)
            || Written::new(text).is_some_and(|it| !it.unit.contains(char::is_alphabetic))
    };
    if could_run && !is_number() { format!("'{text}").into() } else { text.into() }
}
