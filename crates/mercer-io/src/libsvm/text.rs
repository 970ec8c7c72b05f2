//! The text of a model file: a header of keys with their values, then a line for each vector.

use std::collections::HashMap;
use std::str::FromStr;

use mercer_core::Samples;

use crate::error::{counted, quoted};
use crate::read::libsvm::SparseRows;
use crate::{Error, Place, Result};

const KEYS: &str = "svm_type kernel_type degree gamma coef0 nr_class total_sv rho label probA probB \
    prob_density_marks nr_sv";

/// The words of one line, with the place for errors about them.
pub(super) struct Line<'a> {
    pub place: Place,
    pub words: Vec<&'a str>,
}

pub(super) struct Header<'a> {
    file: Place,
    lines: HashMap<&'a str, Line<'a>>,
}

/// The lines of a file that are not blank.
pub(super) fn lines<'a>((name, text): (&str, &'a str)) -> impl Iterator<Item = Line<'a>> {
    let (file, text) = (Place::file(name), text.trim_start_matches('\u{feff}'));
    let line = move |(number, line): (u64, &'a str)| Line {
        place: file.clone().line(number),
        words: line.split_ascii_whitespace().collect(),
    };
    (1..).zip(text.lines()).map(line).filter(|line| !line.words.is_empty())
}

impl Line<'_> {
    /// The words as finite numbers, of which there must be `count`.
    pub fn numbers<T: FromStr>(&self, count: usize) -> Result<Vec<T>> {
        if self.words.len() != count {
            let (expected, found) = (counted(count, "number"), self.words.len());
            return Err(self.error(format!("expected {expected}, but found {found}")));
        }
        let number = |word: &&str| {
            let refuse = |kind| self.error(format!("{} is not {kind}", quoted(word)));
            match word.parse::<f64>() {
                Ok(value) if value.is_finite() => {
                    word.parse().map_err(|_| refuse("a whole number in range"))
                }
                _ => Err(refuse("a finite number")),
            }
        };
        self.words.iter().map(number).collect()
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.place.clone().error(cause)
    }
}

impl<'a> Header<'a> {
    /// Takes the lines up to and including `SV`.
    pub fn read(name: &str, lines: &mut impl Iterator<Item = Line<'a>>) -> Result<Self> {
        let mut header = Self { file: Place::file(name), lines: HashMap::new() };
        for mut line in lines {
            let key = line.words.remove(0);
            if key == "SV" {
                return Ok(header);
            }
            if !KEYS.split(' ').any(|known| known == key) || header.has(key) {
                return Err(
                    line.error(format!("a LIBSVM model has no place here for {}", quoted(key)))
                );
            }
            header.lines.insert(key, line);
        }
        Err(header.file.error("this is not a whole LIBSVM model: no line says SV"))
    }

    pub fn has(&self, key: &str) -> bool {
        self.lines.contains_key(key)
    }

    pub fn line(&self, key: &str) -> Result<&Line<'a>> {
        self.lines
            .get(key)
            .ok_or_else(|| self.file.clone().error(format!("the header has no {key}")))
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<T> {
        Ok(self.line(key)?.numbers(1)?.remove(0))
    }

    /// The `total_sv` lines that follow: `width` coefficients for each, and the vectors, whose
    /// columns are their indices.
    pub fn read_vectors(
        &self,
        lines: impl Iterator<Item = Line<'a>>,
        width: usize,
    ) -> Result<(Vec<f64>, Samples<'static>)> {
        let (mut coefficients, mut rows) = (Vec::new(), SparseRows::default());
        for mut line in lines {
            let pairs = line.words.split_off(width.min(line.words.len()));
            coefficients.extend(line.numbers::<f64>(width)?);
            rows.push(pairs.into_iter(), &|| line.place.clone())?;
        }
        let (vectors, total) = (rows.into_samples()?, self.number::<usize>("total_sv")?);
        match vectors.nrows() {
            found if found == total => Ok((coefficients, vectors)),
            found => Err(self
                .line("total_sv")?
                .error(format!("total_sv is {total}, but the file has {found}"))),
        }
    }
}

/// A line of a header, with each float in the shortest form that reads back the same.
pub(super) fn entry<T: std::fmt::Debug>(key: &str, values: impl IntoIterator<Item = T>) -> String {
    let values: String = values.into_iter().map(|value| format!(" {value:?}")).collect();
    format!("{key}{values}\n")
}
