//! The explicit maps of the kernels on text. A letter is a Unicode scalar value.

use std::collections::{BTreeMap, BTreeSet};

use mercer_core::{Context, Result, require};

/// The features of one text that are not 0, each named by the string that it stands for.
pub type TextFeatures = BTreeMap<String, f64>;

/// About what one entry of [`TextFeatures`] takes up beside its letters.
pub(crate) const ENTRY_BYTES: f64 = 64.0;

/// A map with a feature for every possible string, of which any one text has few. A
/// [`Vocabulary`](crate::Vocabulary) makes a sparse matrix of them.
pub trait TextMap: Sync {
    /// Gives `add` each term of φ(text), with its string. Terms of the same string add up. Fails at
    /// once if the features might not fit the memory budget.
    fn terms(&self, text: &str, ctx: &Context, add: &mut dyn FnMut(&str, f64)) -> Result<()>;

    /// φ(text).
    fn features(&self, text: &str, ctx: &Context) -> Result<TextFeatures> {
        let mut features = TextFeatures::new();
        self.terms(text, ctx, &mut |name, term| *features.entry(name.into()).or_default() += term)?;
        Ok(features)
    }
}

/// φᵤ(text) is how often u occurs in it, for the strings u of one length. Its kernel is the
/// spectrum kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpectrumMap {
    length: usize,
}

impl SpectrumMap {
    /// Counts substrings of `length` letters, which must be at least 1.
    pub fn new(length: usize) -> Result<Self> {
        Ok(Self { length: require::that("length", length, length > 0, "at least 1")? })
    }
}

impl TextMap for SpectrumMap {
    fn terms(&self, text: &str, ctx: &Context, add: &mut dyn FnMut(&str, f64)) -> Result<()> {
        let ways = (text.chars().count() + 1).saturating_sub(self.length);
        afford(ctx, text, self.length, ways as f64)?;
        let boundaries = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
        for (count, (start, end)) in boundaries().zip(boundaries().skip(self.length)).enumerate() {
            if count % 1024 == 0 {
                ctx.checkpoint()?;
            }
            add(&text[start..end], 1.0);
        }
        Ok(())
    }
}

/// φᵤ(text) = Σ λ^span over the occurrences of u as a subsequence, for the strings u of one length.
/// A span runs from the first letter used to the last. Its kernel is the gap-weighted subsequence
/// kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SubsequenceMap {
    length: usize,
    decay: f64,
}

/// Where a subsequence can end, in rising order, each with Σ λ^span over the ways to end there.
type Endings = Vec<(usize, f64)>;

impl SubsequenceMap {
    /// Weighs subsequences of `length` letters, at least 1, with 0 < λ = `decay` ≤ 1.
    pub fn new(length: usize, decay: f64) -> Result<Self> {
        let length = SpectrumMap::new(length)?.length;
        require::that("decay", decay, decay > 0.0 && decay <= 1.0, "in (0, 1]")?;
        Ok(Self { length, decay })
    }

    /// The endings of each subsequence that is one letter longer than the one with `endings`.
    fn extend(&self, letters: &[char], endings: &Endings) -> BTreeMap<char, Endings> {
        let (mut longer, mut weight) = (BTreeMap::<char, Endings>::new(), 0.0);
        let mut endings = endings.iter().peekable();
        let first = endings.peek().map_or(letters.len(), |&&(position, _)| position);
        for (previous, &letter) in letters.iter().skip(1).enumerate().skip(first) {
            let ended = endings.next_if(|&&(position, _)| position == previous);
            weight = self.decay * (weight + ended.map_or(0.0, |&(_, weight)| weight));
            longer.entry(letter).or_default().push((previous + 1, weight));
        }
        longer
    }
}

impl TextMap for SubsequenceMap {
    fn terms(&self, text: &str, ctx: &Context, add: &mut dyn FnMut(&str, f64)) -> Result<()> {
        let letters: Vec<char> = text.chars().collect();
        let Some(spare) = letters.len().checked_sub(self.length) else {
            return Ok(());
        };
        let choices = (1..=self.length).map(|i| (spare + i) as f64 / i as f64).product();
        afford(ctx, text, self.length, choices)?;
        // Letter i of a subsequence is looked for only where the rest still fits after it.
        let room_for = |i: usize| &letters[..=spare + i];
        let mut first_letters = BTreeMap::<char, Endings>::new();
        for (position, &letter) in room_for(0).iter().enumerate() {
            first_letters.entry(letter).or_default().push((position, self.decay));
        }
        let mut word = Vec::new();
        let mut pending: Vec<_> = first_letters.into_iter().map(|next| (0, next)).collect();
        while let Some((i, (letter, endings))) = pending.pop() {
            ctx.checkpoint()?;
            word.truncate(i);
            word.push(letter);
            if word.len() == self.length {
                add(&String::from_iter(&word), endings.iter().map(|ending| ending.1).sum());
            } else {
                let longer = self.extend(room_for(word.len()), &endings);
                pending.extend(longer.into_iter().map(|next| (word.len(), next)));
            }
        }
        Ok(())
    }
}

/// There are no more features than ways to pick them out of the text, or words in its alphabet.
fn afford(ctx: &Context, text: &str, length: usize, ways: f64) -> Result<()> {
    let fits = |most: f64| {
        let job = format_args!("a text with up to {most:.1e} features");
        ctx.afford(job, most * (ENTRY_BYTES + length as f64))
    };
    fits(ways).or_else(|_| {
        let mut alphabet = BTreeSet::new();
        alphabet.extend(text.chars());
        fits(ways.min((alphabet.len() as f64).powf(length as f64)))
    })
}
