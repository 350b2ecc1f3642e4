//! Deciding on single events, and reading results.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use rowmatch::{Arena, Decision, LiveReader, Matcher, Scratch};

use crate::call::{
    Outcome, bad_call, call, failed, free, given, make, put, rowmatch_status, slice, text,
};
use crate::matcher::rowmatch_matcher;
use crate::outcomes::{Outcomes, rowmatch_decision};
use crate::value::{rowmatch_moment, rowmatch_str, rowmatch_value};

/// A matcher's working memory, and its last results. Only one thread may use it at a time.
pub struct rowmatch_session {
    pub reader: LiveReader,
    pub scratch: Scratch,
    /// The values of an event.
    arena: Arena,
    pub outcomes: Outcomes,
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
        let rowmatch_session { reader, scratch, arena, outcomes } = given(session, "session")?;
        let matcher = reader.current();
        outcomes.restart(matcher);
        *out = outcomes.keep(decide(matcher, arena.cleared(), scratch)?);
        Ok(())
    })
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

/// Decides on an event, which has a value for each field of the input, in order.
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
        let event = matcher.event_builder().build(arena, |event| {
            // SAFETY: the header's condition. What is kept of the decision is a copy.
            event.items(count, |at, field| unsafe { values[at].build(field) })
        });
        event.and_then(|event| matcher.decide(event, scratch)).map_err(|error| failed(&error))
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
        let json = unsafe { json.read() };
        json.and_then(|json| matcher.decide_json(json, scratch)).map_err(|error| failed(&error))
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

/// The row number or rule id that the table in the step `table` of a flow gave on the way to one of
/// those results, as a long. It is null if the table gave none, or gave its defaults or a total.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rowmatch_result_row(
    session: Option<&mut rowmatch_session>,
    result: usize,
    table: *const c_char,
    out: Option<&mut MaybeUninit<rowmatch_value>>,
) -> rowmatch_status {
    call(|| {
        // SAFETY: the header's condition.
        let table = unsafe { text(table, "table") }?;
        put(out, given(session, "session")?.outcomes.table_row(result, table)?)
    })
}

/// The results of the decision that the session gave last, as a JSON array of objects. The text
/// has a zero after it, and is valid until the session decides again.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_results_json(
    session: Option<&mut rowmatch_session>,
    out: Option<&mut MaybeUninit<rowmatch_str>>,
) -> rowmatch_status {
    put_text(session, out, |decision, text| {
        decision.write_json(text);
        Ok(())
    })
}

/// The trail of that decision: a JSON object with the rows of each table that was looked up. The
/// model must come from `rowmatch_model_with_trail`. The text lasts as that of the results does.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_trail_json(
    session: Option<&mut rowmatch_session>,
    out: Option<&mut MaybeUninit<rowmatch_str>>,
) -> rowmatch_status {
    put_text(session, out, |decision, text| {
        let unkept = || bad_call("the model keeps no trail; call rowmatch_model_with_trail");
        decision.trail().ok_or_else(unkept).map(|trail| trail.write_json(text))
    })
}

/// The hash of the model that made that decision. The text lasts as that of the results does.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_decision_hash(
    session: Option<&mut rowmatch_session>,
    out: Option<&mut MaybeUninit<rowmatch_str>>,
) -> rowmatch_status {
    put_text(session, out, |decision, text| {
        text.extend(decision.model_hash().as_bytes());
        Ok(())
    })
}

fn put_text(
    session: Option<&mut rowmatch_session>,
    out: Option<&mut MaybeUninit<rowmatch_str>>,
    write: impl FnOnce(Decision<'_>, &mut Vec<u8>) -> Outcome<()>,
) -> rowmatch_status {
    call(|| put(out, given(session, "session")?.outcomes.text(write)?))
}
