//! Splits a cell into marks and operands. An operand is a whole run of words, such as `New York`,
//! `2025-03-01 12:00` or `max(a, b) * 2`.

use logos::Logos;

use super::{Comparison, Operand};
use crate::{MAX_NESTING, Span, SyntaxError};

#[derive(Clone, Copy, Debug)]
pub enum Token<'a> {
    Operand(Operand<'a>),
    Comparison(Comparison),
    Not,
    And,
    Or,
    Comma,
    Dots,
    Bracket(char),
}

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"\s+")]
enum Piece {
    #[regex("==?", |_| Comparison::Equal)]
    #[regex("!=|<>|≠", |_| Comparison::NotEqual)]
    #[token("<", |_| Comparison::Less)]
    #[regex("<=|≤", |_| Comparison::LessOrEqual)]
    #[token(">", |_| Comparison::Greater)]
    #[regex(">=|≥", |_| Comparison::GreaterOrEqual)]
    Comparison(Comparison),
    #[token("&&")]
    And,
    #[token("||")]
    Or,
    #[token(",")]
    Comma,
    #[regex(r"\.\.+")]
    Dots,
    #[regex(r"[()\[\]]", |lexer| lexer.slice().chars().next())]
    Bracket(char),
    #[regex(r#""([^"\\]|\\(.|\n))*"|'([^'\\]|\\(.|\n))*'"#)]
    Quoted,
    /// An apostrophe inside a word opens no string.
    #[regex(r#"[^\s,()\[\]<>=≠≤≥!&|."'][^\s,()\[\]<>=≠≤≥!&|."]*|[.!&|]"#)]
    Word,
}

/// Whether all of `text` is one quoted string.
pub fn is_quoted(text: &str) -> bool {
    text.starts_with(['"', '\'']) && {
        let mut lexer = Piece::lexer(text);
        lexer.next() == Some(Ok(Piece::Quoted)) && lexer.remainder().is_empty()
    }
}

pub fn tokens(cell: &str) -> Result<Vec<(usize, Token<'_>, usize)>, SyntaxError> {
    let pieces = Piece::lexer(cell).spanned().map(|(piece, span)| match piece {
        Ok(piece) => Ok((piece, span)),
        Err(()) => {
            let help = r#"close it; a quote inside text is written as in `"12\" pipe"`"#;
            Err(SyntaxError::new(span, "this quote is not closed", help))
        }
    });
    let cell = Pieces { text: cell, pieces: pieces.collect::<Result<_, _>>()? };
    let mut tokens: Vec<(usize, Token<'_>, usize)> = Vec::with_capacity(cell.pieces.len());
    let (mut at, mut depth) = (0, 0usize);
    while let Some((piece, span)) = cell.pieces.get(at) {
        let before = tokens.last().map(|&(_, token, _)| token);
        let mut next = at + 1;
        let token = match *piece {
            Piece::Comparison(comparison) => Token::Comparison(comparison),
            Piece::And => Token::And,
            Piece::Or => Token::Or,
            Piece::Comma => Token::Comma,
            Piece::Dots if span.len() == 2 => Token::Dots,
            Piece::Dots => {
                let help = "a range has two, as in `[1..5]`; put text with dots in quotes";
                return Err(SyntaxError::new(span.clone(), "there are too many dots", help));
            }
            Piece::Bracket(mark) if mark != '(' || !cell.opens_operand(at, before) => {
                Token::Bracket(mark)
            }
            _ => cell.keyword(at, before).unwrap_or_else(|| {
                next = cell.operand_end(at, matches!(before, Some(Token::Dots)));
                let text = &cell.text[span.start..cell.pieces[next - 1].1.end];
                Token::Operand(Operand { text, start: span.start })
            }),
        };
        // The brackets of a range need not be alike, and enclose no test.
        depth = match (tokens.iter().nth_back(1).map(|&(_, token, _)| token), token) {
            (Some(Token::Dots), Token::Bracket(')')) => depth,
            (Some(Token::Bracket('(')), Token::Dots) | (_, Token::Bracket(')')) => {
                depth.saturating_sub(1)
            }
            (_, Token::Bracket('(')) => depth + 1,
            _ => depth,
        };
        if depth > MAX_NESTING {
            return Err(SyntaxError::too_deep(span.clone()));
        }
        tokens.push((span.start, token, cell.pieces[next - 1].1.end));
        at = next;
    }
    Ok(tokens)
}

struct Pieces<'a> {
    text: &'a str,
    pieces: Vec<(Piece, Span)>,
}

impl<'a> Pieces<'a> {
    fn piece(&self, at: usize) -> Option<Piece> {
        self.pieces.get(at).map(|&(piece, _)| piece)
    }

    fn is_word(&self, at: usize, word: &str) -> bool {
        self.pieces
            .get(at)
            .is_some_and(|(_, span)| self.text[span.clone()].eq_ignore_ascii_case(word))
    }

    fn is_not(&self, at: usize) -> bool {
        self.is_word(at, "not") && self.piece(at + 1) == Some(Piece::Bracket('('))
    }

    /// `and` and `or` join tests only beside something that is plainly one, so that
    /// `Trinidad and Tobago` stays a name.
    fn joining_word(&self, at: usize) -> Option<Token<'a>> {
        let token = match () {
            () if self.is_word(at, "and") => Token::And,
            () if self.is_word(at, "or") => Token::Or,
            () => return None,
        };
        let is_plain = |piece| !matches!(piece, Piece::Word);
        let (before, after) = (self.piece(at.checked_sub(1)?)?, self.piece(at + 1)?);
        let is_apart =
            !matches!(after, Piece::Comma | Piece::And | Piece::Or | Piece::Bracket(')'));
        (is_apart && (is_plain(before) || is_plain(after) || self.is_not(at + 1))).then_some(token)
    }

    fn keyword(&self, at: usize, before: Option<Token<'_>>) -> Option<Token<'a>> {
        match before {
            Some(Token::Operand(_) | Token::Bracket(')' | ']' | '[')) => self.joining_word(at),
            Some(Token::Comparison(_) | Token::Dots) => None,
            _ => self.is_not(at).then_some(Token::Not),
        }
    }

    /// Whether a `(` belongs to an expression, as in `(a + b) / 2 < 5`, and not to a test.
    fn opens_operand(&self, at: usize, before: Option<Token<'_>>) -> bool {
        match before {
            Some(Token::Comparison(_) | Token::Dots | Token::Bracket('[' | ']')) => true,
            Some(Token::Not) => false,
            _ => self.closing(at).is_some_and(|close| match self.piece(close + 1) {
                Some(Piece::Word) => self.joining_word(close + 1).is_none(),
                after => matches!(after, Some(Piece::Comparison(_) | Piece::Dots)),
            }),
        }
    }

    /// The bracket that closes the one at `open`, unless a range lies between them.
    fn closing(&self, open: usize) -> Option<usize> {
        let is_round = self.piece(open) == Some(Piece::Bracket('('));
        let (partner, mut depth) = (Piece::Bracket(if is_round { ')' } else { ']' }), 0);
        for (at, &(piece, _)) in self.pieces.iter().enumerate().skip(open) {
            match piece {
                Piece::Bracket('(' | '[') if depth < MAX_NESTING => depth += 1,
                Piece::Bracket(')' | ']') if depth == 1 => return (piece == partner).then_some(at),
                Piece::Bracket(')' | ']') => depth -= 1,
                Piece::Bracket(_) | Piece::Dots => break,
                _ => {}
            }
        }
        None
    }

    /// The position after the operand that starts at `first`.
    fn operand_end(&self, first: usize, ends_range: bool) -> usize {
        let is_digit = |at: usize| self.text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let mut at = first;
        while let Some((piece, span)) = self.pieces.get(at) {
            match piece {
                Piece::Word if at > first && self.joining_word(at).is_some() => break,
                Piece::Word | Piece::Quoted => {}
                // Whether `1,000` is one number or two is for the checker to say.
                Piece::Comma if is_digit(span.start - 1) && is_digit(span.end) => {}
                Piece::Bracket('[') if ends_range => break,
                Piece::Bracket('(' | '[') => match self.closing(at) {
                    Some(close) => at = close,
                    None if at == first => {}
                    None => break,
                },
                _ => break,
            }
            at += 1;
        }
        at
    }
}
