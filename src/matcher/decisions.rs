//! The outcomes of many events, kept for later.

use std::fmt;
use std::sync::Arc;

use rowmatch_ir::batch::Batch;
use rowmatch_ir::graph::Answer;
use rowmatch_ir::{EventError, Pool};

use super::{Decision, Matcher, Scratch};

/// The outcome of each of many events: a [`Decision`] or an [`EventError`].
///
/// They are copies, which outlive the events and the scratch. Only what was worked out for an
/// event is copied, while constants stay in the matcher's table. Once it has been
/// [cleared](Self::clear), filling it again allocates nothing.
///
/// ```
/// use std::sync::Arc;
///
/// use rowmatch::{Decisions, Model, Scratch};
///
/// let matcher = Arc::new(Model::load("examples/trades/model.toml")?.compile()?);
/// let (mut scratch, mut decisions) = (Scratch::default(), Decisions::new(matcher.clone()));
/// for event in [r#"{"symbol": "SAP", "quantity": 25000}"#, r#"{"symbol": "SAP"}"#] {
///     decisions.push(matcher.decide_json(event, &mut scratch));
/// }
/// assert_eq!(decisions.get(0).unwrap().to_json(), r#"[{"port":"BigTrades"}]"#);
/// assert!(decisions.get(1).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Decisions {
    matcher: Arc<Matcher>,
    /// Where the rows and the values of each event end. One that failed has none.
    ends: Vec<(usize, usize)>,
    rows: Vec<u32>,
    values: Pool,
    /// By the position of the event.
    errors: Vec<(usize, EventError)>,
}

impl Decisions {
    /// An empty list for the outcomes that `matcher` gives.
    pub fn new(matcher: Arc<Matcher>) -> Decisions {
        let (ends, rows, values, errors) = Default::default();
        Decisions { matcher, ends, rows, values, errors }
    }

    /// The matcher that the outcomes come from.
    #[inline]
    pub fn matcher(&self) -> &Arc<Matcher> {
        &self.matcher
    }

    /// Forgets the outcomes, and keeps their memory for the next.
    #[inline]
    pub fn clear(&mut self) {
        self.ends.clear();
        self.rows.clear();
        self.errors.clear();
        if !self.values.values().is_empty() {
            self.values.clear();
        }
    }

    /// [Clears](Self::clear) the list for the outcomes of `matcher`, such as newer rules.
    #[inline]
    pub fn clear_for(&mut self, matcher: &Arc<Matcher>) {
        if !Arc::ptr_eq(&self.matcher, matcher) {
            self.matcher = matcher.clone();
        }
        self.clear();
    }

    /// Adds the outcome of one event.
    ///
    /// # Panics
    ///
    /// If another matcher has made the decision.
    #[inline(always)]
    pub fn push(&mut self, outcome: Result<Decision<'_>, EventError>) {
        match outcome {
            Ok(Decision { matcher, answer }) => {
                assert!(std::ptr::eq(matcher, &*self.matcher), "another matcher has decided this");
                // There are few, for which this is quicker than `extend`.
                answer.rows.iter().for_each(|&row| self.rows.push(row));
                answer.values.iter().for_each(|&value| _ = self.values.push(value));
            }
            Err(error) => self.errors.push((self.ends.len(), error)),
        }
        self.ends.push((self.rows.len(), self.values.values().len()));
    }

    /// Decides the events of `batch`, and adds their outcomes.
    pub fn decide_batch(&mut self, batch: &Batch<'_>, scratch: &mut Scratch) {
        self.matcher.clone().decide_batch(batch, scratch, |_, outcome| self.push(outcome));
    }

    /// How many events there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The outcome of the event at `position`.
    ///
    /// # Panics
    ///
    /// If there is no such event.
    #[inline]
    pub fn get(&self, position: usize) -> Result<Decision<'_>, &EventError> {
        if let Ok(at) = self.errors.binary_search_by_key(&position, |(failed, _)| *failed) {
            return Err(&self.errors[at].1);
        }
        let end = self.ends[position];
        let start = position.checked_sub(1).map_or((0, 0), |before| self.ends[before]);
        let (rows, values) = (&self.rows[start.0..end.0], &self.values.values()[start.1..end.1]);
        Ok(Decision { matcher: &self.matcher, answer: Answer { rows, values } })
    }

    /// The outcomes, in the order of the events.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Result<Decision<'_>, &EventError>> {
        (0..self.len()).map(|position| self.get(position))
    }

    /// The position of each event that failed, and its error.
    pub fn failures(&self) -> &[(usize, EventError)] {
        &self.errors
    }
}

impl fmt::Debug for Decisions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
