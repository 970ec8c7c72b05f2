//! Text into tokens.

use winnow::ascii::{digit0, digit1, till_line_ending};
use winnow::combinator::{alt, not, opt, repeat};
use winnow::error::EmptyError;
use winnow::token::{one_of, take_while};
use winnow::{Parser, Result};

use super::Span;
use crate::SourceError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Number,
    Name,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
}

/// The tokens of `text`, the last being [`Class::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>, SourceError> {
    let mut tokens: Vec<Token<'_>> = Vec::new();
    let mut rest = text;
    while blank(&mut rest).is_ok() {
        let start = text.len() - rest.len();
        let Some(first) = rest.chars().next() else { break };
        let classes =
            (number.value(Class::Number), name.value(Class::Name), symbol.value(Class::Symbol));
        let (class, text) = alt(classes).with_taken().parse_next(&mut rest).map_err(|_| {
            let hint = spelling(first).map(|it| format!("; write {it}")).unwrap_or_default();
            Span { start, end: start + first.len_utf8() }
                .error(format!("`{}` is not part of the language{hint}", first.escape_debug()))
        })?;
        tokens.push(Token { class, text, span: Span { start, end: start + text.len() } });
    }
    let end = tokens.last().map_or(0, |token| token.span.end);
    tokens.push(Token { class: Class::End, text: "", span: Span { start: end, end } });
    Ok(tokens)
}

/// How the language spells what a textbook means by `sign`.
fn spelling(sign: char) -> Option<&'static str> {
    Some(match sign {
        '!' => "`factorial(n)`",
        '|' | '‖' => "`abs(a)` or `norm(x)`",
        '.' | '·' | '⋅' | '×' | '@' | '⟨' => "`a*b` or `dot(x, z)`",
        '−' | '–' => "a plain `-`",
        '’' | '′' => "a plain `'`",
        '²' | '³' => "a power with `^`",
        '√' => "`sqrt(a)`",
        '≤' | '≥' | '≠' => "`<=`, `>=` or `!=`",
        '{' | '}' => "round brackets",
        _ => return None,
    })
}

fn blank(input: &mut &str) -> Result<(), EmptyError> {
    let space = take_while(1.., |c: char| c.is_whitespace() || c == '\u{feff}');
    repeat(0.., alt((space, ('#', till_line_ending).take()))).parse_next(input)
}

fn number(input: &mut &str) -> Result<(), EmptyError> {
    // In `1..n` the dots belong to the range.
    let digits = alt(((digit1, opt(('.', not('.'), digit0))).void(), ('.', digit1).void()));
    (digits, opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1))).void().parse_next(input)
}

fn name(input: &mut &str) -> Result<(), EmptyError> {
    let first = one_of(|c: char| c.is_alphabetic() || c == '_');
    let rest = take_while(0.., |c: char| c.is_alphabetic() || c.is_ascii_digit() || c == '_');
    (first, rest).void().parse_next(input)
}

fn symbol(input: &mut &str) -> Result<(), EmptyError> {
    let single = one_of(|c| "+-*/^'()[],=<>:".contains(c));
    // No rule takes these. They are tokens so that the parser can say what to write.
    let slips = alt(("**", "==", "=<", "=>", "//"));
    alt((alt(("..", "<=", ">=", "!=", slips)).void(), single.void())).parse_next(input)
}
