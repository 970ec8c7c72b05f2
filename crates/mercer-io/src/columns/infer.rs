//! Deciding what each column holds.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use mercer_models::threads;

use super::names::{names_a_code, names_a_counter};
use super::{Column, ColumnOptions, Goal, Parser, Reading, Reason, Schema, Task};
use crate::cell::date::Dated;
use crate::cell::number::{self, Written};
use crate::cell::words;
use crate::error::{listed, quoted};
use crate::{Data, Error, Gaps, Result};

/// Cells looked at to choose a column's type. Any others that disagree are errors when read.
const SAMPLED_CELLS: usize = 200;

/// With more distinct values than this, numbers are measurements and not codes or classes.
const FEW: usize = 20;

impl Schema {
    /// Works out how to read `data`.
    pub fn infer(data: &Data, options: &ColumnOptions, goal: Goal) -> Result<Self> {
        let sparse = data.sparse().is_some();
        let target = data.column_of(&options.target)?.or(sparse.then_some(0));
        let (weight, group) = (data.column_of(&options.weight)?, data.column_of(&options.group)?);
        let roles = [("--target", target), ("--weight", weight), ("--group", group)];
        let given = overrides(data, options, &roles)?;

        let name = |column: usize| data.names()[column].clone();
        let mut schema = Self {
            sparse,
            target: None,
            weight: weight.map(name),
            group: group.map(name),
            gaps: options.gaps.clone(),
            raw: options.raw,
            ..Self::libsvm(Task::Describe)
        };
        match (target, goal) {
            (Some(column), _) => schema.set_target(data, column, goal)?,
            (None, Goal::Only(Task::Describe)) => {}
            (None, _) => {
                let names = listed(data.names(), 20);
                return Err(Error::Usage(format!(
                    "--target must name the column to predict: {names}"
                )));
            }
        }
        // A delimiter at the end of each line makes a column that is not worth a mention.
        let is_blank = |&k: &usize| data.names()[k].is_empty() && data.cells(k).all(str::is_empty);
        let has_role = |&k: &usize| roles.iter().any(|role| role.1 == Some(k));
        let features =
            Vec::from_iter((0..data.names().len()).filter(|k| !has_role(k) && !is_blank(k)));
        let may_lose_first = schema.task == Task::Classify && features.len() > 1;
        let of_column = |&column: &usize| {
            let reading = match given.get(&column) {
                Some(Reading::Number { .. }) => as_number(&sample(data, column, &options.gaps)),
                Some(reading) => reading.clone(),
                None => feature(data, column, options, may_lose_first && column == 0),
            };
            Column { name: name(column), reading }
        };
        let work = 128 * features.len() * data.len().min(2 * SAMPLED_CELLS);
        let of_run = |run: &[usize]| Ok(Vec::from_iter(run.iter().map(of_column)));
        let runs = threads::map(&data.heading.ctx, work, features.chunks(64), of_run)?;
        schema.columns = runs.into_iter().flatten().collect();
        schema.check_target_is_single(data, |column| given.contains_key(&column))?;
        Ok(schema)
    }

    /// A join can leave a copy of the target, which as a feature would give the answer away.
    fn check_target_is_single(&self, data: &Data, is_given: impl Fn(usize) -> bool) -> Result<()> {
        let Some(Column { name, .. }) = &self.target else { return Ok(()) };
        let twin = crate::read::repeated_name(name, 2);
        match data.names().iter().position(|name| *name == twin) {
            Some(column) if !is_given(column) && self.columns.iter().any(|it| it.name == twin) => {
                let (name, twin) = (quoted(name), quoted(&twin));
                let cause =
                    format!("two columns are named {name}; rename one, or give --drop {twin}");
                Err(data.file().error(cause))
            }
            _ => Ok(()),
        }
    }

    fn set_target(&mut self, data: &Data, column: usize, goal: Goal) -> Result<()> {
        let cells = sample(data, column, &self.gaps);
        let reading = as_number(&cells);
        let filled = || data.cells(column).filter(|cell| !self.gaps.in_text(cell));
        let refuse = |cause: &str| Err(data.file().column(&data.names()[column]).error(cause));
        let is_long = cells.len() > FEW;
        let is_measured = || is_long && are_measurements(&cells) && text(filled()).is_dropped();
        let never_repeats = || {
            let mut seen = HashSet::default();
            is_long && filled().all(|cell| seen.insert(cell))
        };
        self.task = match (goal, &kind(&cells)) {
            (Goal::Only(Task::Classify), _) if is_measured() => {
                return refuse(
                    "the target holds measurements, not classes; use a model that regresses",
                );
            }
            (Goal::Only(Task::Regress), Reading::Category)
                if cells.iter().all(|it| unit_of(it).is_none()) =>
            {
                return refuse("the target holds no numbers to regress on; use a classifier");
            }
            (Goal::Only(task), _) => task,
            (Goal::NumbersFirst, Reading::Number { .. }) => Task::Regress,
            (Goal::ByTarget, Reading::Number { unit }) => {
                let hint = "if the column holds labels, name a classifier with --model";
                let values = Parser::new(self).numbers.read(data, column, unit, hint)?;
                if are_classes(&values) { Task::Classify } else { Task::Regress }
            }
            // Such as prices in several currencies, whose error comes when they are read.
            _ if is_measured() => Task::Regress,
            _ if never_repeats() => {
                return refuse(
                    "no two rows have the same target, so there are no classes to learn",
                );
            }
            _ => Task::Classify,
        };
        let is_number = |cell: &str| number::plain(cell).is_some_and(f64::is_finite);
        let are_numbers = || {
            // One number and one mark, such as 1 and `-`, are two labels.
            let mut numbers = filled().filter(|cell| !self.gaps.in_numbers(cell));
            numbers.clone().all(is_number)
                && numbers.next().is_some_and(|first| numbers.any(|it| it != first))
        };
        let reading =
            if self.task == Task::Regress || are_numbers() { reading } else { Reading::Category };
        self.target = Some(Column { name: data.names()[column].clone(), reading });
        Ok(())
    }
}

/// The readings that the user chose, having checked that no column has two jobs.
fn overrides(
    data: &Data,
    options: &ColumnOptions,
    roles: &[(&'static str, Option<usize>)],
) -> Result<HashMap<usize, Reading>> {
    let lists = [
        ("--drop", &options.drop, Reading::Dropped(Reason::Asked)),
        ("--number", &options.number, Reading::number()),
        ("--category", &options.category, Reading::Category),
        ("--date", &options.date, Reading::Date),
    ];
    let mut jobs: Vec<_> = roles.iter().filter_map(|&(role, at)| Some((at?, role))).collect();
    let mut readings = HashMap::default();
    for (option, names, reading) in lists {
        if options.raw && !names.is_empty() && matches!(option, "--category" | "--date") {
            return Err(Error::Usage(format!("{option} does not apply with --raw")));
        }
        for column in data.columns(&names.iter().map(String::as_str).collect::<Vec<_>>())? {
            jobs.push((column, option));
            readings.insert(column, reading.clone());
        }
    }
    jobs.sort_unstable();
    match jobs.windows(2).find(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1) {
        Some([(column, one), (_, other)]) => {
            let name = quoted(&data.names()[*column]);
            Err(Error::Usage(format!("the column {name} cannot be both {one} and {other}")))
        }
        _ => Ok(readings),
    }
}

/// In a file that is sorted by class, row numbers give the answer away whatever their heading, so
/// `may_number_rows` has the values alone decide.
fn feature(data: &Data, column: usize, options: &ColumnOptions, may_number_rows: bool) -> Reading {
    let name = &data.names()[column];
    let cells = sample(data, column, &options.gaps);
    if name.is_empty() {
        return Reading::Dropped(Reason::Unnamed);
    } else if options.raw {
        return as_number(&cells);
    } else if cells.is_empty() {
        return Reading::Dropped(Reason::Empty);
    }
    let values = || data.cells(column).filter(|cell| !options.gaps.in_text(cell));
    let is_whole = |cell: &&str| number::plain(cell).is_some_and(|value| value.fract() == 0.0);
    if are_answers(&cells) {
        return Reading::YesNo;
    }
    let numbers_rows = || {
        let counts_from =
            |first| values().zip(first..).all(|(cell, k)| cell.parse() == Ok::<u64, _>(k));
        may_number_rows && data.len() > FEW && (counts_from(0) || counts_from(1))
    };
    match kind(&cells) {
        Reading::Category => match text(values()) {
            // Such as weights in several units: an error says more than dropping them would.
            Reading::Dropped(Reason::Identifier) if are_measurements(&cells) => as_number(&cells),
            reading => reading,
        },
        // Numbers can name things too, but only the heading tells them from a measurement.
        Reading::Number { .. } if names_a_code(name) && cells.iter().all(is_whole) => {
            text(values())
        }
        Reading::Number { .. }
            if (names_a_counter(name) || numbers_rows()) && counts_rows(values()) =>
        {
            Reading::Dropped(Reason::Identifier)
        }
        reading => reading,
    }
}

/// Cells that are not gaps, spread over the column if it has enough of them.
fn sample<'a>(data: &'a Data, column: usize, gaps: &Gaps) -> Vec<&'a str> {
    let every = |step: usize| -> Vec<&str> {
        let cells = (0..data.len()).step_by(step).map(|row| data.cell(row, column));
        cells.filter(|cell| !gaps.in_text(cell)).take(2 * SAMPLED_CELLS).collect()
    };
    // A stride would keep step with rows that come in a cycle, so the first rows count too.
    let step = data.len() / SAMPLED_CELLS;
    if step < 2 { every(1) } else { [every(1), every(step)].concat() }
}

/// Numbers or dates if the cells are that but for a few strays, which must then be errors: a type
/// that changed for one stray word would silently ruin the column.
fn kind(cells: &[&str]) -> Reading {
    if cells.iter().all(|cell| number::plain(cell).is_some()) {
        return Reading::number();
    }
    let markers = Gaps::default();
    let holds = |is_member: &dyn Fn(&str) -> bool| {
        let (members, strays): (Vec<&str>, Vec<&str>) =
            cells.iter().filter(|cell| !markers.in_numbers(cell)).partition(|cell| is_member(cell));
        let distinct = |cells: &[&str]| cells.iter().collect::<HashSet<_>>().len();
        let are_rare = strays.len() < members.len() && strays.len() <= 2.max(members.len() / 9);
        are_rare || (distinct(&strays) <= 3 && distinct(&members) > FEW)
    };
    let unit = usual_unit(cells);
    let is_number = |cell: &str| unit_of(cell).is_some_and(|own| own.is_empty() || own == unit);
    if holds(&is_number) {
        Reading::Number { unit }
    } else if holds(&|cell| Dated::new(cell).is_some()) {
        Reading::Date
    } else {
        Reading::Category
    }
}

/// Whether the cells say yes and no in words, and say nothing else.
fn are_answers(cells: &[&str]) -> bool {
    let has = |letter: &str| cells.iter().any(|cell| cell.eq_ignore_ascii_case(letter));
    let is_said = |answer| {
        let mut words = cells.iter().filter(|cell| cell.starts_with(char::is_alphabetic));
        words.any(|cell| words::answer(cell) == Some(answer))
    };
    // Beside F, an N is more likely a third value than another way to say no.
    let are_initials = || (has("f") && has("n")) || (has("t") && has("y"));
    let is_answer = |cell: &&str| words::answer(cell).is_some();
    is_said("yes") && is_said("no") && cells.iter().all(is_answer) && !are_initials()
}

/// Whether most cells are numbers, and some have a fraction.
fn are_measurements(cells: &[&str]) -> bool {
    let numbers = || cells.iter().filter(|cell| unit_of(cell).is_some());
    2 * numbers().count() > cells.len() && numbers().any(|cell| cell.contains(['.', ',']))
}

fn as_number(cells: &[&str]) -> Reading {
    Reading::Number { unit: usual_unit(cells) }
}

fn unit_of(cell: &str) -> Option<String> {
    number::plain(cell).map(|_| String::new()).or_else(|| Some(Written::new(cell)?.unit))
}

/// The unit that most of the numbers carry.
fn usual_unit(cells: &[&str]) -> String {
    let mut counts = BTreeMap::new();
    for unit in cells.iter().filter(|&&cell| cell != "0").filter_map(|cell| unit_of(cell)) {
        *counts.entry(unit).or_insert(0) += 1;
    }
    counts.into_iter().rev().max_by_key(|entry| entry.1).map(|entry| entry.0).unwrap_or_default()
}

/// Categories, unless the values repeat too seldom to learn from.
fn text<'a>(cells: impl Iterator<Item = &'a str>) -> Reading {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    cells.for_each(|cell| *counts.entry(cell).or_default() += 1);
    let (distinct, filled) = (counts.len(), counts.values().sum::<usize>());
    let singles = counts.values().filter(|&&count| count == 1).count();
    let words: usize = counts.keys().map(|cell| cell.split_whitespace().count()).sum();

    let are_sentences = words >= 5 * distinct;
    let seldom_repeat =
        2 * distinct > filled && (distinct > FEW || singles == filled && filled >= 8);
    if are_sentences && (seldom_repeat || singles >= 3 && 3 * singles >= distinct) {
        Reading::Dropped(Reason::FreeText)
    } else if seldom_repeat {
        Reading::Dropped(Reason::Identifier)
    } else {
        Reading::Category
    }
}

/// Whether the cells are distinct whole numbers with few left out between them.
fn counts_rows<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let numbers: Option<Vec<u64>> = cells.map(|cell| cell.parse().ok()).collect();
    let Some(mut numbers) = numbers.filter(|numbers| numbers.len() >= 8) else { return false };
    numbers.sort_unstable();
    let span = numbers[numbers.len() - 1] - numbers[0];
    numbers.is_sorted_by(|a, b| a < b) && span < 2 * numbers.len() as u64
}

/// A few whole numbers, with most rows sharing theirs with another row. Gaps are NaN.
fn are_classes(values: &[f64]) -> bool {
    let mut counts: HashMap<u64, usize> = HashMap::default();
    for value in values.iter().filter(|value| !value.is_nan()) {
        *counts.entry((value + 0.0).to_bits()).or_default() += 1;
        if value.fract() != 0.0 || counts.len() > FEW {
            return false;
        }
    }
    let singles = counts.values().filter(|&&count| count == 1).count();
    2 * singles < counts.values().sum()
}
