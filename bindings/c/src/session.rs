//! Deciding on single events, and reading results.

use std::mem::MaybeUninit;

use rowmatch::{Arena, Decision, EventError, LiveReader, Matcher, Scratch, Value};

use crate::call::rowmatch_status::ROWMATCH_EVENT_FAILED;
use crate::call::{Outcome, bad_call, call, free, given, make, put, rowmatch_status, slice};
use crate::matcher::rowmatch_matcher;
use crate::outcomes::{Outcomes, rowmatch_decision};
use crate::value::{rowmatch_moment, rowmatch_str, rowmatch_value};

/// A matcher's working memory, and its last results. Only one thread may use it at a time.
pub struct rowmatch_session {
    reader: LiveReader,
    pub scratch: Scratch,
    /// The values of an event.
    arena: Arena,
    pub outcomes: Outcomes,
}

impl rowmatch_session {
    /// Takes up the current version of the rules, and forgets the last results.
    #[inline(always)]
    pub fn restart(session: Option<&mut Self>) -> Outcome<&mut Self> {
        let session = given(session, "session")?;
        session.outcomes.restart(session.reader.current());
        Ok(session)
    }
}

/// Keeps the outcome of `decide`, and describes it in `out`, which says "nothing" if it fails.
#[inline(always)]
fn decide_one(
    session: Option<&mut rowmatch_session>,
    out: Option<&mut MaybeUninit<rowmatch_decision>>,
    decide: impl for<'a> FnOnce(&'a Matcher, &'a Arena, &'a mut Scratch) -> Outcome<Decision<'a>>,
) -> rowmatch_status {
    call(|| {
        let out = given(out, "out")?.write(rowmatch_decision::NONE);
        let rowmatch_session { scratch, arena, outcomes, .. } = rowmatch_session::restart(session)?;
        let decision = decide(&outcomes.matcher, arena.cleared(), scratch)?;
        let place = outcomes.kept.add(decision, outcomes.matcher.computed());
        *out = outcomes.choose(place);
        Ok(())
    })
}

fn failed(error: EventError) -> rowmatch_status {
    ROWMATCH_EVENT_FAILED.because(error)
}

/// Starts a session. Make one for each thread, and keep it: a warm one allocates nothing.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_session_new(
    matcher: Option<&rowmatch_matcher>,
    out: Option<&mut MaybeUninit<Option<Box<rowmatch_session>>>>,
) -> rowmatch_status {
    make(out, || {
        let (mut reader, (scratch, arena)) =
            (given(matcher, "matcher")?.0.reader(), Default::default());
        let outcomes = Outcomes::new(reader.current().clone());
        Ok(rowmatch_session { reader, scratch, arena, outcomes })
    })
}

/// Fixes the time that rules see as "now". Null returns to the system clock.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_session_set_as_of(
    session: Option<&mut rowmatch_session>,
    now: Option<&rowmatch_moment>,
) -> rowmatch_status {
    call(|| {
        let now =
            now.map(|now| now.read().and_then(|now| now.to_utc()).ok_or("`now` is out of range"));
        given(session, "session")?.scratch.set_as_of(now.transpose().map_err(bad_call)?);
        Ok(())
    })
}

/// Frees a session, and with it its results.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_session_free(session: Option<Box<rowmatch_session>>) {
    free(session);
}

/// Decides on an event, which has a value of the right kind for each field of the input, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rowmatch_decide(
    session: Option<&mut rowmatch_session>,
    values: *const rowmatch_value,
    count: usize,
    out: Option<&mut MaybeUninit<rowmatch_decision>>,
) -> rowmatch_status {
    decide_one(session, out, |matcher, arena, scratch| {
        // SAFETY: the header's condition.
        let (values, input) = (given(unsafe { slice(values, count) }, "values")?, matcher.input());
        if count != input.len() {
            return Err(bad_call(format!("there are {count} values for {} fields", input.len())));
        }
        let event = arena.values(values.iter().map(|_| Value::Null));
        for ((value, field), out) in values.iter().zip(input).zip(event.iter_mut()) {
            // SAFETY: the header's condition. What is kept of the decision is a copy.
            unsafe { value.read(&field.ty.kind, arena, out) }.map_err(|flaw| {
                ROWMATCH_EVENT_FAILED.because(format_args!("field `{}` {flaw}", field.name))
            })?;
        }
        matcher.decide(&*event, scratch).map_err(failed)
    })
}

/// Decides on the event in a JSON object, which is read as `rowmatch run` reads it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rowmatch_decide_json(
    session: Option<&mut rowmatch_session>,
    json: rowmatch_str,
    out: Option<&mut MaybeUninit<rowmatch_decision>>,
) -> rowmatch_status {
    decide_one(session, out, |matcher, _, scratch| {
        // SAFETY: the header's condition. What is kept of the decision is a copy.
        let json = unsafe { json.read() }
            .map_err(|flaw| ROWMATCH_EVENT_FAILED.because(format_args!("the event {flaw}")))?;
        matcher.decide_json(json, scratch).map_err(failed)
    })
}

/// A field of a result of the decision that the session gave last. Both positions count from 0.
/// The value is valid until the session decides again.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_result_value(
    session: Option<&mut rowmatch_session>,
    result: usize,
    field: usize,
    out: Option<&mut MaybeUninit<rowmatch_value>>,
) -> rowmatch_status {
    call(|| put(out, given(session, "session")?.outcomes.value(result, field)?))
}

/// The results of the decision that the session gave last, as a JSON array of objects. The text
/// has a zero after it, and is valid until the session decides again.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_results_json(
    session: Option<&mut rowmatch_session>,
    out: Option<&mut MaybeUninit<rowmatch_str>>,
) -> rowmatch_status {
    call(|| put(out, given(session, "session")?.outcomes.json()?))
}
