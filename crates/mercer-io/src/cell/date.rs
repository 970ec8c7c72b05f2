//! Dates and times as numbers: days since the start of 1970.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use serde::{Deserialize, Serialize};

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

const UNAMBIGUOUS: [&str; 12] = [
    "%Y/%m/%d",
    "%Y-%m-%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
];
const DAY_FIRST: [&str; 3] = ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// A cell that is a date under one order or both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dated {
    day_first: Option<f64>,
    month_first: Option<f64>,
}

impl Dated {
    pub fn new(cell: &str) -> Option<Self> {
        let could_be = cell.len() < 64 && cell.bytes().filter(u8::is_ascii_digit).count() >= 3;
        // ISO 8601 also allows 20240131, which in a table is a number.
        if !could_be || super::number::plain(cell).is_some() {
            return None;
        }
        let certain = iso(cell).or_else(|| days(cell, &UNAMBIGUOUS)).or_else(|| time_of_day(cell));
        let day_first = certain.or_else(|| days(cell, &DAY_FIRST));
        let month_first = certain.or_else(|| days(cell, &MONTH_FIRST));
        day_first.or(month_first).map(|_| Self { day_first, month_first })
    }

    pub fn value(self, order: DateOrder) -> Option<f64> {
        match order {
            DateOrder::DayFirst => self.day_first,
            DateOrder::MonthFirst => self.month_first,
        }
    }

    /// The value, if it does not depend on the order.
    pub fn certain_value(self) -> Option<f64> {
        self.day_first.filter(|_| self.day_first == self.month_first)
    }

    /// The order, if only one makes this a date.
    pub fn shows(self) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (Some(_), None) => Some(DateOrder::DayFirst),
            (None, Some(_)) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

/// A time with no offset counts as UTC, so the machine's time zone never matters.
fn iso(cell: &str) -> Option<f64> {
    let pieces = Pieces::parse(cell.strip_suffix(" UTC").unwrap_or(cell)).ok()?;
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    let time = pieces.time().map_or(0.0, share_of_day) - f64::from(offset) / 86_400.0;
    Some(since_1970(pieces.date()) + time)
}

fn days(cell: &str, formats: &[&str]) -> Option<f64> {
    formats.iter().find_map(|format| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, cell).ok()?;
        // `%Y` takes any number of digits, so it would read 1/2/24 as the year 24.
        let date = parts.to_date().ok().filter(|date| date.year() >= 1000)?;
        let time = match cell.get(length..)? {
            "" => 0.0,
            rest => time_of_day(rest.strip_prefix([' ', ',', 'T'])?.trim_start())?,
        };
        Some(since_1970(date) + time)
    })
}

fn time_of_day(text: &str) -> Option<f64> {
    TIMES.iter().find_map(|format| Time::strptime(format, text).ok()).map(share_of_day)
}

fn since_1970(date: Date) -> f64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_secs_f64() / 86_400.0
}

fn share_of_day(time: Time) -> f64 {
    time.duration_since(Time::midnight()).as_secs_f64() / 86_400.0
}
