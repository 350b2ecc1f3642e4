//! The outcomes of a session's last call, copied so that they outlive the caller's event.

use std::ops::Range;
use std::sync::Arc;

use rowmatch::formats::json;
use rowmatch::{Decision, EventError, Matcher, Value};
use rowmatch_ir::Pool;

use crate::call::rowmatch_status::ROWMATCH_EVENT_FAILED;
use crate::call::{Outcome, bad_call, rowmatch_status};
use crate::value::{rowmatch_str, rowmatch_value};

/// What the rules decide for one event. It is valid until its session decides again.
#[repr(C)]
pub struct rowmatch_decision {
    /// The numbers of the matching rows, the ids of the rules that fire, or the number of the port.
    pub ids: *const i64,
    /// Zero if nothing matched.
    pub id_count: usize,
    /// How many results there are. It differs from `id_count` for defaults and totals.
    pub result_count: usize,
    /// The version of the rules that decided.
    pub version: u64,
    /// Whether no rule fired, and the result holds a rule table's default actions.
    pub is_default: bool,
}

impl rowmatch_decision {
    /// What the caller finds after a failure.
    pub(crate) const NONE: Self =
        Self { ids: std::ptr::null(), id_count: 0, result_count: 0, version: 0, is_default: false };
}

pub struct Outcomes {
    /// The version that they come from.
    pub matcher: Arc<Matcher>,
    pub kept: Kept,
    /// Those of `kept.rows` that the caller is reading, unless its last event failed.
    chosen: Option<Range<usize>>,
    /// What the caller has been given pointers into.
    lent_items: Vec<Vec<rowmatch_value>>,
    lent_texts: Vec<Vec<u8>>,
}

/// The parts of some decisions, one after another.
#[derive(Default)]
pub struct Kept {
    ids: Vec<i64>,
    /// For each result, its row of the matcher's table.
    rows: Vec<u32>,
    /// Result after result, the values of the computed fields.
    computed: Pool,
    /// The outcome of each event of a batch.
    pub batch: Vec<Result<Place, Box<EventError>>>,
}

/// Where one decision is among those that are kept.
#[derive(Clone)]
pub struct Place {
    ids: Range<usize>,
    rows: Range<usize>,
    is_default: bool,
}

impl Kept {
    /// Copies a decision, whose fields at `computed` are not in a table.
    #[inline(always)]
    pub fn add(&mut self, decision: Decision<'_>, computed: &[usize]) -> Place {
        let (first_id, first_row) = (self.ids.len(), self.rows.len());
        // There are few, for which this is quicker than `extend`.
        decision.ids().for_each(|id| self.ids.push(id));
        decision.records().for_each(|record| self.rows.push(record.row()));
        if !computed.is_empty() {
            for record in decision.records() {
                computed.iter().for_each(|&field| _ = self.computed.push(record.value(field)));
            }
        }
        let (ids, rows) = (first_id..self.ids.len(), first_row..self.rows.len());
        Place { ids, rows, is_default: decision.is_default() }
    }
}

impl Outcomes {
    pub fn new(matcher: Arc<Matcher>) -> Outcomes {
        let (kept, chosen, lent_items, lent_texts) = Default::default();
        Outcomes { matcher, kept, chosen, lent_items, lent_texts }
    }

    /// Forgets them all, to make way for those of `matcher`.
    #[inline]
    pub fn restart(&mut self, matcher: &Arc<Matcher>) {
        if !Arc::ptr_eq(&self.matcher, matcher) {
            self.matcher = matcher.clone();
        }
        self.chosen = None;
        self.kept.ids.clear();
        self.kept.rows.clear();
        let lengths = [self.kept.computed.values().len(), self.kept.batch.len()];
        if lengths[0] | lengths[1] | self.lent_items.len() | self.lent_texts.len() != 0 {
            self.clear_the_rest();
        }
    }

    #[inline(never)]
    fn clear_the_rest(&mut self) {
        self.kept.computed.clear();
        self.kept.batch.clear();
        self.lent_items.clear();
        self.lent_texts.clear();
    }

    /// Makes the decision at `place` the one whose results are read.
    #[inline]
    pub fn choose(&mut self, Place { ids, rows, is_default }: Place) -> rowmatch_decision {
        let (ids, result_count, version) =
            (&self.kept.ids[ids], rows.len(), self.matcher.version());
        self.chosen = Some(rows);
        rowmatch_decision {
            ids: ids.as_ptr(),
            id_count: ids.len(),
            result_count,
            version,
            is_default,
        }
    }

    /// [`choose`](Self::choose) for the event at `position` of the batch.
    pub fn choose_of_batch(&mut self, position: usize) -> Outcome<rowmatch_decision> {
        self.chosen = None;
        match self.kept.batch.get(position) {
            Some(Ok(place)) => Ok(self.choose(place.clone())),
            Some(Err(error)) => Err(ROWMATCH_EVENT_FAILED.because(error)),
            None => Err(beyond("event", position, self.kept.batch.len())),
        }
    }

    /// A field of one of the chosen results.
    pub fn value(&mut self, result: usize, field: usize) -> Outcome<rowmatch_value> {
        let (chosen, fields) = (self.chosen()?, self.matcher.output().len());
        let result =
            chosen.clone().nth(result).ok_or_else(|| beyond("result", result, chosen.len()))?;
        if field >= fields {
            return Err(beyond("field", field, fields));
        }
        Ok(rowmatch_value::of(read(&self.matcher, &self.kept, result, field), &mut self.lent_items))
    }

    /// The chosen results as a JSON array, which has a zero after it.
    pub fn json(&mut self) -> Outcome<rowmatch_str> {
        let (chosen, fields, mut out) = (self.chosen()?, self.matcher.output(), vec![b'[']);
        for result in chosen.clone() {
            out.extend((result > chosen.start).then_some(b','));
            let values = (0..fields.len()).map(|at| read(&self.matcher, &self.kept, result, at));
            json::write_object(&mut out, fields, values);
        }
        out.extend(b"]\0");
        let text = rowmatch_str { ptr: out.as_ptr().cast(), len: out.len() - 1 };
        self.lent_texts.push(out);
        Ok(text)
    }

    fn chosen(&self) -> Outcome<Range<usize>> {
        self.chosen.clone().ok_or_else(|| bad_call("the session has no decision to read"))
    }
}

fn read<'a>(matcher: &'a Matcher, kept: &'a Kept, result: usize, field: usize) -> Value<'a> {
    match matcher.computed().binary_search(&field) {
        Ok(at) => kept.computed.values()[result * matcher.computed().len() + at],
        Err(_) => matcher.table().columns[field].get(kept.rows[result] as usize - 1),
    }
}

fn beyond(what: &str, position: usize, count: usize) -> rowmatch_status {
    bad_call(format!("there is no {what} at position {position}, as there are {count}"))
}
