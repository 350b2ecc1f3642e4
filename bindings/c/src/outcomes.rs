//! The outcomes of a session's last call, as C reads them.

use std::sync::Arc;

use rowmatch::{Decision, Decisions, Matcher, Record, Value};

use crate::call::{Outcome, bad_call, failed, rowmatch_status};
use crate::value::{rowmatch_str, rowmatch_value};

/// What the rules decide for one event. It is valid until its session decides again.
#[repr(C)]
pub struct rowmatch_decision {
    /// The numbers of the matching rows, the ids of the rules that fire, the number of the port, or
    /// the number of the output that each result of a flow leaves by.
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

    #[inline(always)]
    fn of(decision: Decision<'_>, ids: &[i64]) -> Self {
        rowmatch_decision {
            ids: ids.as_ptr(),
            id_count: decision.ids().len(),
            result_count: decision.records().len(),
            version: decision.version(),
            is_default: decision.is_default(),
        }
    }
}

pub struct Outcomes {
    pub decisions: Decisions,
    /// The ids of all of them, and in a batch where those of each event start.
    ids: Vec<i64>,
    id_starts: Vec<usize>,
    /// The position of the one that the caller is reading, unless its last event failed.
    chosen: Option<usize>,
    /// What the caller has been given pointers into.
    lent_items: Vec<Vec<rowmatch_value>>,
    lent_texts: Vec<Vec<u8>>,
}

impl Outcomes {
    pub fn new(matcher: Arc<Matcher>) -> Outcomes {
        let (ids, id_starts, chosen, lent_items, lent_texts) = Default::default();
        let decisions = Decisions::new(matcher);
        Outcomes { decisions, ids, id_starts, chosen, lent_items, lent_texts }
    }

    /// Forgets them all, to make way for those of `matcher`.
    #[inline(always)]
    pub fn restart(&mut self, matcher: &Arc<Matcher>) {
        self.decisions.clear_for(matcher);
        self.ids.clear();
        self.id_starts.clear();
        self.chosen = None;
        if self.lent_items.len() | self.lent_texts.len() != 0 {
            self.take_back_what_was_lent();
        }
    }

    #[inline(never)]
    fn take_back_what_was_lent(&mut self) {
        self.lent_items.clear();
        self.lent_texts.clear();
    }

    /// Keeps the decision on a single event, and makes it the one whose results are read.
    #[inline(always)]
    pub fn keep(&mut self, decision: Decision<'_>) -> rowmatch_decision {
        self.decisions.push(Ok(decision));
        decision.ids().for_each(|id| self.ids.push(id));
        self.chosen = Some(0);
        rowmatch_decision::of(decision, &self.ids)
    }

    /// Notes the ids of a batch whose outcomes have all been added.
    pub fn finish_batch(&mut self) {
        for outcome in self.decisions.iter() {
            self.id_starts.push(self.ids.len());
            outcome.into_iter().flat_map(Decision::ids).for_each(|id| self.ids.push(id));
        }
    }

    /// Makes the event at `position` of the batch the one whose results are read.
    pub fn choose(&mut self, position: usize) -> Outcome<rowmatch_decision> {
        self.chosen = None;
        let starts = &self.id_starts;
        let start = starts.get(position).ok_or_else(|| beyond("event", position, starts.len()))?;
        let decision = self.decisions.get(position).map_err(failed)?;
        self.chosen = Some(position);
        Ok(rowmatch_decision::of(decision, &self.ids[*start..]))
    }

    /// A field of one of the chosen results.
    pub fn value(&mut self, result: usize, field: usize) -> Outcome<rowmatch_value> {
        let record = record(chosen(&self.decisions, self.chosen)?, result)?;
        if field >= record.fields().len() {
            return Err(beyond("field", field, record.fields().len()));
        }
        Ok(rowmatch_value::of(record.value(field), &mut self.lent_items))
    }

    /// The row of a flow's `table` on the way to one of the chosen results.
    pub fn table_row(&mut self, result: usize, table: &str) -> Outcome<rowmatch_value> {
        let record = record(chosen(&self.decisions, self.chosen)?, result)?;
        if self.decisions.matcher().tables().all(|name| name != table) {
            return Err(bad_call(format!("the model is no flow with a table in a step `{table}`")));
        }
        let row = record.table_rows().find(|(name, _)| *name == table).and_then(|(_, row)| row);
        Ok(rowmatch_value::of(Value::from(row), &mut self.lent_items))
    }

    /// The text that `write` makes of the chosen decision, which has a zero after it.
    pub fn text(
        &mut self,
        write: impl FnOnce(Decision<'_>, &mut Vec<u8>) -> Outcome<()>,
    ) -> Outcome<rowmatch_str> {
        let mut out = Vec::new();
        write(chosen(&self.decisions, self.chosen)?, &mut out)?;
        out.push(0);
        let text = rowmatch_str { ptr: out.as_ptr().cast(), len: out.len() - 1 };
        self.lent_texts.push(out);
        Ok(text)
    }
}

#[inline]
fn chosen(decisions: &Decisions, position: Option<usize>) -> Outcome<Decision<'_>> {
    let position = position.ok_or_else(|| bad_call("the session has no decision to read"))?;
    decisions.get(position).map_err(failed)
}

#[inline]
fn record(decision: Decision<'_>, position: usize) -> Outcome<Record<'_>> {
    decision.get(position).ok_or_else(|| beyond("result", position, decision.records().len()))
}

fn beyond(what: &str, position: usize, count: usize) -> rowmatch_status {
    bad_call(format!("there is no {what} at position {position}, as there are {count}"))
}
