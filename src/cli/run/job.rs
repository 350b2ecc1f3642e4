//! What is done to each chunk of events, and which answers go where.

use super::decide::{Answer, Decider};
use super::formulas;
use super::write::{Part, Writer};
use crate::cli::Stop;
use crate::formats::csv::Dialect;
use crate::formats::events::{Block, Decoder};

/// What is done to every chunk.
pub struct Job {
    pub decoder: Decoder,
    pub decider: Decider,
    /// One for each destination.
    pub routes: Vec<Route>,
    pub fail_fast: bool,
}

/// Which answers go to a destination, and how they are written.
pub struct Route {
    pub takes: Takes,
    pub writer: Box<dyn Writer>,
    /// The dialect of the CSV that it writes, if its formulas are to be escaped.
    pub escapes: Option<Dialect>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    All,
    Matched,
    Unmatched,
    Failed,
    /// Those that leave by the port of this number.
    Port(u32),
}

impl Route {
    fn takes(&self, answer: &Answer<'_>) -> bool {
        match (self.takes, answer.rows) {
            (takes, Err(_)) => takes == Takes::Failed || self.writer.shows_failures(),
            (Takes::All, _) => true,
            (Takes::Matched, _) => answer.is_match(),
            (Takes::Unmatched, _) => !answer.is_match(),
            (Takes::Failed | Takes::Port(_), _) => false,
        }
    }
}

/// What a thread has made and not yet written.
pub struct Held {
    /// One for each destination.
    pub parts: Vec<Part>,
    pub complaints: Vec<String>,
    pub events: usize,
}

impl Job {
    /// The answers of each port that has a destination, found in one pass however many there are.
    fn by_port<'a>(&self, answers: &[Answer<'a>]) -> Vec<Vec<Answer<'a>>> {
        let ports = self.routes.iter().filter(|route| matches!(route.takes, Takes::Port(_)));
        let mut by_port = vec![Vec::<Answer<'_>>::new(); ports.count()];
        for answer in if by_port.is_empty() { &[] } else { answers } {
            for &port in answer.rows.unwrap_or_default() {
                let taken = &mut by_port[port as usize - 1];
                if taken.last().is_none_or(|last| last.event != answer.event) {
                    taken.push(*answer);
                }
            }
        }
        by_port
    }

    /// Writes answers for every destination that takes them.
    pub fn write(
        &self,
        block: &Block<'_>,
        answers: &[Answer<'_>],
        held: &mut Held,
    ) -> Result<(), Stop> {
        let first_failure = answers.iter().position(|answer| answer.rows.is_err());
        let last = first_failure.filter(|_| self.fail_fast);
        let answers = last.map_or(answers, |last| &answers[..=last]);
        held.events += answers.len();
        let failures =
            answers[first_failure.unwrap_or(answers.len())..].iter().filter_map(|a| a.rows.err());
        held.complaints
            .extend(failures.map(|why| format!("error: {}, {why}", self.decoder.schema.origin)));
        let by_port = self.by_port(answers);
        for (route, part) in self.routes.iter().zip(&mut held.parts) {
            let start = part.text.len();
            match (route.takes, first_failure) {
                (Takes::Port(port), _) => match &by_port[port as usize - 1][..] {
                    [] => {}
                    taken => route.writer.write(block, taken, part)?,
                },
                (Takes::All, None) => route.writer.write(block, answers, part)?,
                (Takes::Matched, None) if answers.iter().all(Answer::is_match) => {
                    route.writer.write(block, answers, part)?
                }
                (Takes::Failed, None) => {}
                _ => {
                    // Which answers are taken is hard to predict, so nothing branches on it.
                    let (mut taken, mut count) = (answers.to_vec(), 0);
                    for answer in answers {
                        taken[count] = *answer;
                        count += usize::from(route.takes(answer));
                    }
                    route.writer.write(block, &taken[..count], part)?;
                }
            }
            if let Some(dialect) = route.escapes {
                part.escaped += formulas::escape(&mut part.text, start, dialect);
            }
        }
        if last.is_some() { Err(Stop::Failed) } else { Ok(()) }
    }
}
