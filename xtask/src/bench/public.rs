//! The public data sets. `docs/benchmark.md` credits them and gives their files.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::GzDecoder;

use crate::Result;
use crate::data::{Dataset, Source, Split};

/// Where Debian's `dataset-fashion-mnist` puts its files.
const DEBIAN_FASHION: &str = "/usr/share/datasets/fashion-mnist";

/// Census records as 123 binary features, in two classes.
pub fn adult() -> Source {
    Source::public(|folder| libsvm_pair(folder, "adult", 123))
}

/// Astroparticle data, unscaled: 4 features, two classes.
pub fn svmguide1() -> Source {
    Source::public(|folder| libsvm_pair(folder, "svmguide1", 4))
}

/// 16 features of printed letters, standardised: 26 classes.
pub fn letter() -> Source {
    Source::public(|folder| table_pair(folder, "letter", "letter")).standardised()
}

/// 9 readings from a space shuttle, standardised: 7 classes.
pub fn shuttle() -> Source {
    Source::public(|folder| table_pair(folder, "shuttle", "Class")).standardised()
}

/// California's house prices in units of 100,000 dollars, from 8 standardised features.
pub fn housing() -> Source {
    Source::public(|folder| {
        let path = folder.join("housing.csv");
        let (columns, values, prices) = table(&path, "median_house_value", "ocean_proximity")?;
        let y = prices.iter().map(|price| Ok(price.parse::<f64>()? / 1e5));
        let all = Split::dense(columns, values, y.collect::<Result<_>>()?)?;
        Ok(Dataset { train: all.keep(|row| row % 5 != 4), test: all.keep(|row| row % 5 == 4) })
    })
    .standardised()
}

/// Pictures of clothes, 784 pixels in [0, 1]: 10 classes.
pub fn fashion() -> Source {
    Source::public(|folder| {
        let has_own = folder.join("train-images-idx3-ubyte.gz").exists();
        let folder = if has_own { folder } else { Path::new(DEBIAN_FASHION) };
        let read = |name: String, header: usize| -> Result<Vec<u8>> {
            let mut bytes = Vec::new();
            GzDecoder::new(open(&folder.join(name))?).read_to_end(&mut bytes)?;
            Ok(bytes.into_iter().skip(header).collect())
        };
        let split = |part: &str| {
            let pixels = read(format!("{part}-images-idx3-ubyte.gz"), 16)?;
            let classes = read(format!("{part}-labels-idx1-ubyte.gz"), 8)?;
            let values = pixels.into_iter().map(|pixel| f64::from(pixel) / 255.0).collect();
            Split::dense(784, values, classes.into_iter().map(f64::from).collect())
        };
        Ok(Dataset { train: split("train")?, test: split("t10k")? })
    })
}

fn libsvm_pair(folder: &Path, name: &str, columns: usize) -> Result<Dataset> {
    let split = |part: &str| {
        let text = io::read_to_string(open(&folder.join(format!("{name}.{part}.svm")))?)?;
        let entry = |word: &str| {
            let (index, value) = word.split_once(':')?;
            Some((index.parse::<u32>().ok()?.checked_sub(1)?, value.parse().ok()?))
        };
        let row = |line: &str| {
            let mut words = line.split_whitespace();
            Some((words.next()?.parse::<f64>().ok()?, words.map(entry).collect::<Option<_>>()?))
        };
        let parsed: Option<(Vec<_>, Vec<_>)> = text.lines().map(row).collect();
        let (y, rows) = parsed.ok_or(format!("{name}.{part}.svm is not in LIBSVM's format"))?;
        Split::sparse(columns, &rows, y)
    };
    Ok(Dataset { train: split("train")?, test: split("test")? })
}

fn table_pair(folder: &Path, name: &str, target: &str) -> Result<Dataset> {
    let read = |part: &str| table(&folder.join(format!("{name}.{part}.csv")), target, "");
    let (train, test) = (read("train")?, read("test")?);
    let classes: BTreeSet<String> = train.2.iter().chain(&test.2).cloned().collect();
    let split = |(columns, values, labels): (usize, Vec<f64>, Vec<String>)| {
        let class = |label| classes.range(..label).count() as f64;
        Split::dense(columns, values, labels.into_iter().map(class).collect())
    };
    Ok(Dataset { train: split(train)?, test: split(test)? })
}

/// The number of features, their values and the targets, of the rows that have no empty cell.
fn table(path: &Path, target: &str, dropped: &str) -> Result<(usize, Vec<f64>, Vec<String>)> {
    let mut reader = csv::Reader::from_reader(open(path)?);
    let header = reader.headers()?.clone();
    let (mut values, mut targets) = (Vec::new(), Vec::new());
    for record in reader.records() {
        let record = record?;
        if record.iter().any(str::is_empty) {
            continue;
        }
        for (name, cell) in header.iter().zip(&record) {
            if name == target {
                targets.push(cell.to_owned());
            } else if name != dropped {
                values.push(cell.parse()?);
            }
        }
    }
    Ok((values.len() / targets.len().max(1), values, targets))
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| format!("{}: {error}", path.display()).into())
}
