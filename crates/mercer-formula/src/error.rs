//! Errors that point at a spot in the text.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::syntax::Span;

pub(crate) type Result<T> = std::result::Result<T, SourceError>;

/// What is wrong with a text, and where. It prints as the message, then the line with the spot
/// underlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceError {
    message: String,
    span: Span,
    excerpt: Option<String>,
}

impl Span {
    /// An error here. It has no excerpt until [`SourceError::in_text`] gives it one.
    pub fn error(self, message: impl Into<String>) -> SourceError {
        SourceError { message: message.into(), span: self, excerpt: None }
    }
}

impl SourceError {
    /// Quotes the spot from `text`, which was read from `path` if that is given.
    #[must_use]
    pub fn in_text(self, text: &str, path: Option<&str>) -> Self {
        Self { excerpt: Some(excerpt(text, path, self.span, "")), ..self }
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where.
    pub fn span(&self) -> Span {
        self.span
    }
}

/// The lines of `text` that `span` covers, numbered, with the span underlined and labelled.
pub fn excerpt(text: &str, path: Option<&str>, span: Span, label: &str) -> String {
    let range = text.floor_char_boundary(span.start)..text.floor_char_boundary(span.end);
    let mark = AnnotationKind::Primary.span(range).label((!label.is_empty()).then_some(label));
    let snippet = Snippet::source(text).path(path).annotation(mark);
    Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)])
}

impl fmt::Display for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.excerpt.iter().try_for_each(|excerpt| write!(f, "\n{excerpt}"))
    }
}

impl std::error::Error for SourceError {}

impl From<SourceError> for mercer_core::Error {
    fn from(error: SourceError) -> Self {
        Self::Data(error.to_string())
    }
}
