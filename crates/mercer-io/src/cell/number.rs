//! Numbers as people write them: `1,234.5`, `1 234,5`, `($12)`, `40%`, `39.1 mm`.

use serde::{Deserialize, Serialize};

use super::words;

const CURRENCIES: [char; 7] = ['$', '€', '£', '¥', '₹', '₩', '₽'];

/// Currencies in letters that stand before an amount. Any other prefix makes a code, as in `INV 12`.
const CURRENCY_NAMES: [&str; 22] = [
    "AUD", "BRL", "CAD", "CHF", "CNY", "DKK", "EUR", "GBP", "INR", "JPY", "MXN", "NOK", "PLN",
    "SEK", "USD", "ZAR", "A$", "C$", "R$", "US$", "Rs.", "Rs ",
];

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
pub(crate) fn short_decimal(cell: &[u8]) -> Option<f64> {
    const POWERS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let is_negative = *cell.first()? == b'-';
    let text = &cell[usize::from(is_negative)..];
    if text.len() > 15 || !text.last()?.is_ascii_digit() {
        return None;
    }
    let (digits, decimals) = digits_at_once(text).or_else(|| digits_in_turn(text))?;
    let size = digits as f64 / POWERS[decimals];
    Some(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))
}

/// The digits as a whole number, and how many of them follow the point.
#[inline]
fn digits_in_turn(text: &[u8]) -> Option<(i64, usize)> {
    let (mut digits, mut decimals) = (0, 0);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = 10 * digits + i64::from(byte - b'0'),
            b'.' if decimals == 0 => decimals = text.len() - 1 - at,
            _ => return None,
        }
    }
    Some((digits, decimals))
}

/// The same for four to eight bytes, held in one word with the first digit lowest.
#[inline]
fn digits_at_once(text: &[u8]) -> Option<(i64, usize)> {
    const EACH_BYTE: u64 = u64::MAX / 255;
    let half = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes) ^ 0x3030_3030);
    let leading_zeros = 8usize.checked_sub(text.len())?;
    let mut word =
        half(text.first_chunk()?) << (8 * leading_zeros) | half(text.last_chunk()?) << 32;
    let (over_nine, mut decimals) =
        ((word.wrapping_add(0x76 * EACH_BYTE) | word) & (0x80 * EACH_BYTE), 0);
    if over_nine != 0 {
        let point = over_nine.trailing_zeros() - 7;
        (over_nine.is_power_of_two() && (word >> point) as u8 == b'.' ^ b'0').then_some(())?;
        let whole = (1 << point) - 1;
        (word, decimals) = ((word & whole) << 8 | word & (!whole << 8), 7 - point as usize / 8);
    }
    // Each product joins neighbours: digits into pairs, those into fours, and those into one.
    let pairs = word.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, decimals))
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
        if !cell.contains(|c: char| c.is_numeric() || CURRENCIES.contains(&c)) {
            return None;
        }
        let cell = words::compatible(cell);
        let (minus, rest) = debit(&cell);
        let (currency, rest) = split_currency(rest);
        let (late_minus, rest) = match rest.trim_start() {
            _ if currency.is_empty() => (false, rest),
            // Accounts write nought as `$ -`.
            "" if cell.ends_with('-') => (false, "0"),
            amount => debit(amount),
        };
        let (digits, rest) = rest.split_at(rest.find(|c| !is_in_number(c)).unwrap_or(rest.len()));
        let (exponent, unit) = split_exponent(rest)?;
        let unit = unit.trim_start();
        if !(unit.is_empty() || currency.is_empty() && is_unit(unit)) {
            return None;
        }
        let exponent = exponent.saturating_sub(if unit == "%" { 2 } else { 0 });
        let is_negative = minus || late_minus;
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

/// Like [`sign`], but accounts also write a debit as `(12)` or `12-`.
fn debit(text: &str) -> (bool, &str) {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let debit = bracketed.or(text.strip_suffix('-'));
    let (minus, rest) = sign(debit.unwrap_or(text));
    (minus || debit.is_some(), rest)
}

fn split_currency(text: &str) -> (&str, &str) {
    let named = CURRENCY_NAMES.iter().find_map(|name| text.strip_prefix(name));
    let amount = named.unwrap_or_else(|| text.trim_start_matches(CURRENCIES));
    (text[..text.len() - amount.len()].trim_end(), amount)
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
