//! When two spellings are the same word.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The text with full-width forms, special spaces and loose accents in their ordinary form.
pub(crate) fn compatible(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() }
}

/// What a class label is known by. Letter case counts: `a` and `A` may be two classes.
pub(crate) fn label_key(label: &str) -> String {
    single_spaced(&label.nfc().collect::<String>())
}

/// What a column is known by. NumPy writes its header as a comment, so a leading `# ` is not part.
pub(crate) fn name_key(name: &str) -> String {
    single_spaced(&compatible(name.strip_prefix("# ").unwrap_or(name))).to_lowercase()
}

/// What a category is known by: `Male`, `male.` and ` MALE` are one, and so are `7` and `7.0`.
pub(crate) fn category_key(category: &str) -> String {
    let mut key = single_spaced(&compatible(category)).to_lowercase();
    let is_whole = |stem: &&str| stem.parse::<i64>().is_ok();
    let stem = key.strip_suffix(".0").filter(is_whole).or(key.strip_suffix('.'));
    key.truncate(stem.filter(|stem| !stem.is_empty()).map_or(key.len(), str::len));
    key
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
