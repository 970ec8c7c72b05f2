//! Which columns a model reads, and as what.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{DateOrder, Decimal, Gaps};

/// What the user says about the columns. The rest is inferred.
#[derive(Clone, Debug, Default)]
pub struct ColumnOptions {
    /// The column to predict. A LIBSVM file's is its label.
    pub target: Option<String>,
    /// The column of row weights.
    pub weight: Option<String>,
    /// The column whose equal values keep rows together in a fold.
    pub group: Option<String>,
    /// Columns to leave out.
    pub drop: Vec<String>,
    /// Columns to read as numbers.
    pub number: Vec<String>,
    /// Columns to read as categories.
    pub category: Vec<String>,
    /// Columns to read as dates.
    pub date: Vec<String>,
    /// Which cells are gaps.
    pub gaps: Gaps,
    /// Every column is numbers with no gaps; nothing is imputed, encoded or dropped unasked.
    pub raw: bool,
}

/// What is to be learnt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A label.
    Classify,
    /// A number.
    Regress,
    /// The shape of the data, with no target.
    Describe,
}

/// How the [`Task`] is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// It is given.
    Only(Task),
    /// A target of text, or of a few whole numbers that repeat, is classified; any other is
    /// regressed on.
    ByTarget,
    /// A target of numbers is regressed on, and only text is classified.
    NumbersFirst,
}

/// How the columns of a file are read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// The columns besides the target, weights and groups. LIBSVM data has none.
    pub columns: Vec<Column>,
    /// Whether the features are those of a LIBSVM file.
    pub sparse: bool,
    /// What is learnt.
    pub task: Task,
    /// The column to predict. Labels that are read as numbers have the gaps that numbers have.
    pub target: Option<Column>,
    /// The column of row weights.
    pub weight: Option<String>,
    /// The column of groups.
    pub group: Option<String>,
    /// Which cells are gaps.
    pub gaps: Gaps,
    /// Whether a gap is an error.
    pub raw: bool,
    /// The training file's decimal mark, for a later file that does not show its own.
    pub decimal: Option<Decimal>,
    /// Likewise for the order of day and month.
    pub dates: Option<DateOrder>,
}

/// One column of a [`Schema`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name in the training file.
    pub name: String,
    /// What its cells are read as.
    pub reading: Reading,
}

/// What the cells of a column are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    /// Numbers.
    Number {
        /// The currency or unit that they may carry, if not empty. `%` divides by 100.
        unit: String,
    },
    /// Dates or times, as days since the start of 1970.
    Date,
    /// Words from a set.
    Category,
    /// Categories in which `Y`, `true` and `1` are all yes, and likewise for no.
    YesNo,
    /// Not read, so later files need not have the column.
    Dropped(Reason),
}

/// Why a column is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The user said so.
    Asked,
    /// The header gives it no name.
    Unnamed,
    /// It holds only gaps.
    Empty,
    /// It holds one value.
    Constant,
    /// Its values name rows and do not describe them.
    Identifier,
    /// It holds sentences that seldom repeat.
    FreeText,
}

impl Schema {
    /// The schema of a LIBSVM file.
    pub fn libsvm(task: Task) -> Self {
        let reading = if task == Task::Regress { Reading::number() } else { Reading::Category };
        Self {
            columns: Vec::new(),
            sparse: true,
            task,
            target: Some(Column { name: "label".into(), reading }),
            weight: None,
            group: None,
            gaps: Gaps::default(),
            raw: false,
            decimal: None,
            dates: None,
        }
    }
}

impl Reading {
    /// Numbers with no unit.
    pub fn number() -> Self {
        Self::Number { unit: String::new() }
    }

    /// Whether the column is left unread.
    pub fn is_dropped(&self) -> bool {
        matches!(self, Self::Dropped(_))
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number { unit } if !unit.is_empty() => return write!(f, "number ({unit})"),
            Self::Number { .. } => "number",
            Self::Date => "date",
            Self::Category => "category",
            Self::YesNo => "yes or no",
            Self::Dropped(_) => "dropped",
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Asked => "as asked",
            Self::Unnamed => "it has no name",
            Self::Empty => "it is empty",
            Self::Constant => "it is constant",
            Self::Identifier => "an identifier",
            Self::FreeText => "free text",
        })
    }
}
