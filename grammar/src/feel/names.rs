//! Joins words into names, and tells apart the marks that only their place distinguishes.

use std::collections::HashSet;

use logos::Logos;

use super::Spanned;
use super::token::Token::{self, *};
use crate::{Span, SyntaxError};

/// The most words and marks in a name that is not written between backticks.
const MOST_PARTS: usize = 32;

/// The built-in names that have a keyword in them. They are names only as functions or as types.
const BUILT_IN: [&str; 4] =
    ["date and time", "days and time duration", "years and months duration", "get or else"];

/// What the parser reads.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Joined {
    Name(String),
    Mark(Token),
}

impl Joined {
    /// Whether a whole value may end with it.
    pub(super) fn ends_value(&self) -> bool {
        let ends =
            [Number, Text, True, False, Null, CloseParen, CloseBracket, CloseBrace, CloseRange];
        match self {
            Joined::Name(_) => true,
            Joined::Mark(token) => ends.contains(token),
        }
    }
}

/// Whether `name` is read as one name even if it is not known.
pub fn is_plain_name(name: &str) -> bool {
    matches!(tokens(name, &|_| false).as_deref(), Ok([(_, Joined::Name(only), _)]) if only == name)
}

pub(super) fn tokens(
    source: &str,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<Vec<Spanned>, SyntaxError> {
    SyntaxError::check_length(source)?;
    let pieces = Token::lexer(source).spanned().map(|(token, span)| (token.unwrap_or(Stray), span));
    let mut joiner = Joiner {
        source,
        pieces: pieces.collect(),
        is_known,
        declared: HashSet::new(),
        tokens: Vec::new(),
        place: Place::Operand,
        open_types: 0,
        is_in_parameters: false,
    };
    let mut at = 0;
    while at < joiner.pieces.len() {
        let (token, count) = joiner.next(at);
        if joiner.open_types > crate::MAX_NESTING {
            return Err(SyntaxError::too_deep(joiner.pieces[at].1.clone()));
        }
        let (start, end) = (joiner.pieces[at].1.start, joiner.pieces[at + count - 1].1.end);
        joiner.place = joiner.place_after(&token);
        joiner.tokens.push((start, token, end));
        at += count;
    }
    Ok(joiner.tokens)
}

/// What comes next.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Operand,
    Operator,
    Member,
    Type,
    /// After the name of a type, which may take others.
    TypeArguments,
}

struct Joiner<'a> {
    source: &'a str,
    pieces: Vec<(Token, Span)>,
    is_known: &'a dyn Fn(&str) -> bool,
    /// The keys and parameters so far.
    declared: HashSet<String>,
    tokens: Vec<Spanned>,
    place: Place,
    open_types: usize,
    is_in_parameters: bool,
}

impl Joiner<'_> {
    /// The token that starts at the piece `at`, and how many pieces it takes.
    fn next(&mut self, at: usize) -> (Joined, usize) {
        let follows_value = matches!(self.place, Place::Operator | Place::TypeArguments);
        let mark = match self.pieces[at].0 {
            QuotedName => return (Joined::Name(self.text(at).trim_matches('`').to_owned()), 1),
            Word if follows_value && let Some(keyword) = self.infix(at) => {
                return (Joined::Mark(keyword), if keyword == InstanceOf { 2 } else { 1 });
            }
            Word => return self.word(at),
            Less if self.place == Place::TypeArguments => OpenType,
            OpenBracket if follows_value && !self.starts_value(at + 1) => CloseRange,
            CloseBracket if !follows_value && self.starts_range(at + 1) => OpenRange,
            token => token,
        };
        (Joined::Mark(mark), 1)
    }

    fn place_after(&mut self, token: &Joined) -> Place {
        let is_typed = self.open_types > 0;
        let token = match token {
            Joined::Name(name) if self.place == Place::Type => {
                let is_generic = ["list", "range", "context", "function"].contains(&&**name);
                return if is_generic { Place::TypeArguments } else { Place::Operator };
            }
            Joined::Name(_) => return Place::Operator,
            Joined::Mark(token) => *token,
        };
        match token {
            Dot => Place::Member,
            InstanceOf | Arrow => Place::Type,
            Colon if is_typed || self.is_in_parameters => Place::Type,
            Comma if is_typed => Place::Type,
            OpenType => {
                self.open_types += 1;
                Place::Type
            }
            Greater if is_typed => {
                self.open_types -= 1;
                Place::Operator
            }
            Function => {
                self.is_in_parameters = true;
                Place::Operand
            }
            CloseParen if std::mem::take(&mut self.is_in_parameters) => Place::Operand,
            _ if Joined::Mark(token).ends_value() => Place::Operator,
            _ => Place::Operand,
        }
    }

    /// The name or keyword that starts with the word at `at`.
    fn word(&mut self, at: usize) -> (Joined, usize) {
        if let Some(count) = self.declaration(at) {
            let name = self.phrases(at).nth(count - 1).unwrap_or_default();
            self.declared.insert(name.clone());
            return (Joined::Name(name), count);
        }
        let keyword = match self.text(at) {
            _ if self.place != Place::Operand => None,
            "function" => (self.piece(at + 1) == OpenParen).then_some(Function),
            word => Token::prefix(word).or(self.infix(at).filter(|&it| it != InstanceOf)),
        };
        let is_known = |name: &str, count: usize| {
            let may_be_built_in = self.place == Place::Type || self.piece(at + count) == OpenParen;
            (may_be_built_in && BUILT_IN.contains(&name))
                || self.declared.contains(name)
                || (self.is_known)(name)
        };
        let is_plain =
            |&next: &usize| matches!(self.piece(next), Word | Number) && self.infix(next).is_none();
        let plain = 1 + (at + 1..).take(MOST_PARTS - 1).take_while(is_plain).count();
        let longest = self.phrases(at).zip(1..).filter(|(name, count)| match keyword {
            Some(_) => *count > 1 && is_known(name, *count),
            None => *count == plain || (*count > plain && is_known(name, *count)),
        });
        match longest.last() {
            Some((name, count)) => (Joined::Name(name), count),
            None => (Joined::Mark(keyword.unwrap_or(Stray)), 1),
        }
    }

    /// How many pieces from `at` are a key, a parameter or the name of an argument, if they are.
    fn declaration(&self, at: usize) -> Option<usize> {
        let (_, Joined::Mark(OpenBrace | OpenParen | OpenType | Comma), _) = self.tokens.last()?
        else {
            return None;
        };
        let is_part = |&at: &usize| {
            matches!(self.piece(at), Word | Number | Dot | Slash | Minus | Plus | Star)
        };
        let count = (at..).take(MOST_PARTS).take_while(is_part).count();
        let is_parameter = self.is_in_parameters && self.open_types == 0;
        (is_parameter || self.piece(at + count) == Colon).then_some(count)
    }

    /// The text of ever more pieces from `at`, with one space wherever there is any between them.
    fn phrases(&self, at: usize) -> impl Iterator<Item = String> {
        let may_be_part = |at: &usize| {
            *at < self.pieces.len()
                && !matches!(self.piece(*at), Text | Comma | OpenBracket | Colon)
        };
        (at..).take(MOST_PARTS).take_while(may_be_part).scan(
            Default::default(),
            move |name: &mut String, next| {
                let is_apart = next > at && self.pieces[next - 1].1.end < self.pieces[next].1.start;
                name.extend([if is_apart { " " } else { "" }, self.text(next)]);
                Some(name.clone())
            },
        )
    }

    fn infix(&self, at: usize) -> Option<Token> {
        match self.text(at) {
            "instance" => (self.text(at + 1) == "of").then_some(InstanceOf),
            word => Token::infix(word),
        }
    }

    fn starts_value(&self, at: usize) -> bool {
        match self.piece(at) {
            Word => self.infix(at).is_none() || self.phrases(at).any(|it| (self.is_known)(&it)),
            token => [QuotedName, Number, Text, Minus, At, OpenParen, OpenBracket, OpenBrace]
                .contains(&token),
        }
    }

    /// Whether a `]` before `at` opens a range. After `[`, it may also end an empty list.
    fn starts_range(&self, at: usize) -> bool {
        let ends_list = matches!(self.tokens.last(), Some((_, Joined::Mark(OpenBracket), _)));
        let mut ahead = (at..).take(MOST_PARTS).map(|at| self.piece(at));
        !ends_list
            || (self.starts_value(at)
                && ahead.find(|it| matches!(it, Dots | OpenBracket | CloseBracket)) == Some(Dots))
    }

    fn piece(&self, at: usize) -> Token {
        self.pieces.get(at).map_or(Stray, |(token, _)| *token)
    }

    fn text(&self, at: usize) -> &str {
        self.pieces.get(at).and_then(|(_, span)| self.source.get(span.clone())).unwrap_or_default()
    }
}
