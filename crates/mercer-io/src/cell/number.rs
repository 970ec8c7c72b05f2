//! Numbers as people write them: `1,234.5`, `1 234,5`, `($12)`, `40%`, `39.1 mm`.

use serde::{Deserialize, Serialize};

use super::words;

const CURRENCIES: [char; 7] = ['$', '€', '£', '¥', '₹', '₩', '₽'];

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// A number as a program writes it, which may be infinite or NaN.
#[inline]
pub(crate) fn plain(cell: &str) -> Option<f64> {
    short_decimal(cell.as_bytes()).or_else(|| cell.parse().ok())
}

/// Most numbers in files are too short to repay the general parser's set-up. Fifteen digits and a
/// power of ten that small are both exact, so their quotient is rounded correctly (Clinger, 1990).
#[inline]
fn short_decimal(cell: &[u8]) -> Option<f64> {
    const POWERS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let is_negative = *cell.first()? == b'-';
    let text = &cell[usize::from(is_negative)..];
    if text.len() > 15 || !text.last()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut decimals) = (0, 0);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = 10 * digits + i64::from(byte - b'0'),
            b'.' if decimals == 0 => decimals = text.len() - 1 - at,
            _ => return None,
        }
    }
    let size = digits as f64 / POWERS[decimals];
    Some(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))
}

/// A cell that is a number under one decimal mark or both.
#[derive(Debug)]
pub(crate) struct Written {
    with_point: Option<f64>,
    with_comma: Option<f64>,
    /// The currency, `%` or unit beside it, or nothing.
    pub unit: String,
}

impl Written {
    pub fn new(cell: &str) -> Option<Self> {
        if !cell.chars().any(char::is_numeric) {
            return None;
        }
        let cell = words::compatible(cell);
        // Accounts write a debit as `(12)` or `12-`.
        let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let debit = bracketed.or(cell.strip_suffix('-'));
        let (minus, rest) = sign(debit.unwrap_or(&cell));
        let (currency, rest) =
            rest.split_at(rest.len() - rest.trim_start_matches(CURRENCIES).len());
        let (late_minus, rest) =
            if currency.is_empty() { (false, rest) } else { sign(rest.trim()) };
        let (digits, rest) = rest.split_at(rest.find(|c| !is_in_number(c)).unwrap_or(rest.len()));
        let (exponent, unit) = split_exponent(rest)?;
        let unit = unit.trim_start();
        if !(unit.is_empty() || currency.is_empty() && is_unit(unit)) {
            return None;
        }
        let exponent = exponent.saturating_sub(if unit == "%" { 2 } else { 0 });
        let is_negative = minus || late_minus || debit.is_some();
        let value = |mark| {
            let size = magnitude(digits.trim_end(), mark, exponent)?;
            Some(if is_negative { -size } else { size })
        };
        let (with_point, with_comma) = (value('.'), value(','));
        with_point.or(with_comma)?;
        Some(Self { with_point, with_comma, unit: [currency, unit].concat() })
    }

    pub fn value(&self, decimal: Decimal) -> Option<f64> {
        match decimal {
            Decimal::Point => self.with_point,
            Decimal::Comma => self.with_comma,
        }
    }

    /// The value, if it does not depend on the decimal mark.
    pub fn certain_value(&self) -> Option<f64> {
        self.with_point.filter(|_| self.with_point == self.with_comma)
    }

    /// The decimal mark, if only one makes this a number.
    pub fn shows(&self) -> Option<Decimal> {
        match (self.with_point, self.with_comma) {
            (Some(_), None) => Some(Decimal::Point),
            (None, Some(_)) => Some(Decimal::Comma),
            _ => None,
        }
    }
}

fn sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '−']) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn is_in_number(character: char) -> bool {
    matches!(character, '0'..='9' | '.' | ',' | ' ' | '\'' | '’')
}

fn split_exponent(text: &str) -> Option<(i32, &str)> {
    let Some((is_negative, rest)) = text.strip_prefix(['e', 'E']).map(sign) else {
        return Some((0, text));
    };
    match rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count()) {
        ("", _) => Some((0, text)),
        (digits, rest) => {
            let size: i32 = digits.parse().ok()?;
            Some((if is_negative { -size } else { size }, rest))
        }
    }
}

/// Short, and starting with no digit: `mm`, `°C`, `m2`, `km/h`, `€`, `%`.
fn is_unit(text: &str) -> bool {
    let is_symbol = |c: char| c.is_alphabetic() || CURRENCIES.contains(&c) || "%°/".contains(c);
    let stem = text.strip_suffix(['2', '3']).unwrap_or(text);
    matches!(stem.chars().count(), 1..=8) && stem.chars().all(is_symbol) && !stem.starts_with('/')
}

/// The value of digits with `mark` before their fraction, if any other marks group thousands.
fn magnitude(digits: &str, mark: char, exponent: i32) -> Option<f64> {
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let all_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) {
        let (first, rest) = whole.split_once(separator)?;
        let (middle, last) =
            rest.rsplit_once(separator).map_or((None, rest), |(m, l)| (Some(m), l));
        // India groups by twos above the thousands.
        let is_group = |group: &str| group.len() == 3 || (group.len() == 2 && separator == ',');
        let is_grouped = matches!(first.len(), 1..=3)
            && !first.starts_with('0')
            && middle.is_none_or(|middle| middle.split(separator).all(is_group))
            && last.len() == 3
            && rest.split(separator).all(all_digits);
        is_grouped.then_some(())?;
    }
    all_digits(fraction).then_some(())?;
    let mut text = String::with_capacity(digits.len() + 1);
    text.extend(whole.chars().filter(char::is_ascii_digit));
    text.extend([".", fraction]);
    if exponent != 0 {
        text.extend(["e", &exponent.to_string()]);
    }
    text.parse().ok()
}
