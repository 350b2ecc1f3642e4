//! What becomes of an event, as the reply and the audit file have it.

use std::borrow::Cow;

use chrono::{DateTime, SecondsFormat, SubsecRound, Utc};
use rowmatch_ir::EventError;
use serde::Serialize;
use serde_json::value::RawValue;

use super::call::Call;
use super::refusal::Refusal;
use crate::matcher::{Decision, Scratch};

pub type Outcome<'a> = Result<Decision<'a>, EventError>;

type Part = for<'e> fn(&'e EventError) -> Option<Cow<'e, str>>;

/// The parts of an event's error that are text. The other is its `row`.
pub const ERROR_PARTS: [(&str, Part); 6] = [
    ("message", |error| Some(error.to_string().into())),
    ("kind", |error| Some(error.kind().name().into())),
    ("field", |error| error.field().map(Cow::from)),
    ("step", |error| error.step().map(Cow::from)),
    ("table", |error| error.table().map(Cow::from)),
    ("column", |error| error.column().map(Cow::from)),
];

/// The outcomes of some events, which are yet to be recorded and sent.
#[derive(Default)]
pub struct Piece {
    pub reply: Vec<u8>,
    pub audit: Vec<u8>,
    pub events: u64,
    pub failed: u64,
}

impl Call {
    /// Adds the outcome of the event in `json` to a piece, as a line of JSON. Fails if that is no
    /// object, and then leaves the piece as it was.
    pub fn decide_json(
        &self,
        json: &[u8],
        scratch: &mut Scratch,
        piece: &mut Piece,
    ) -> Result<(), String> {
        let event = text(json)?;
        let time = self.site.audit.as_ref().map(|_| now());
        scratch.set_as_of(time);
        let outcome = self.input().matcher.decide_json(event, scratch);
        if outcome.is_err() {
            check_object(event)?;
        }
        self.answer(&outcome, time, event.as_bytes(), piece);
        Ok(())
    }

    /// Adds the failure of a line that is no event. The audit file gets its start, as a string.
    pub fn reject_line(&self, line: &[u8], why: String, piece: &mut Piece) {
        let mut quoted = Vec::new();
        write(&mut quoted, &String::from_utf8_lossy(&line[..line.len().min(1024)]));
        self.answer(&Err(EventError::input(None, why)), Some(now()), &quoted, piece);
    }

    fn answer(
        &self,
        outcome: &Outcome<'_>,
        time: Option<DateTime<Utc>>,
        event: &[u8],
        piece: &mut Piece,
    ) {
        piece.reply.push(b'{');
        write_outcome(&mut piece.reply, outcome, self.query.trace);
        piece.reply.extend(b",\"hash\":");
        piece.reply.extend(self.version.etag.as_bytes());
        piece.reply.extend(b"}\n");
        self.note(outcome, time.map(|time| (time, event)), piece);
    }

    /// Counts an outcome. If there is an audit file, adds a line with the time and the event's JSON.
    pub fn note(
        &self,
        outcome: &Outcome<'_>,
        audited: Option<(DateTime<Utc>, &[u8])>,
        piece: &mut Piece,
    ) {
        piece.events += 1;
        piece.failed += u64::from(outcome.is_err());
        let (Some((time, event)), Some(_)) = (audited, &self.site.audit) else { return };
        let out = &mut piece.audit;
        out.extend(b"{\"time\":");
        write(out, &time.to_rfc3339_opts(SecondsFormat::Micros, true));
        member(out, "request_id", self.id.to_str().unwrap_or_default());
        member(out, "model", &self.entry.name);
        if let Some(stream) = self.version.stream(self.input()) {
            member(out, "stream", stream);
        }
        member(out, "hash", self.version.hash());
        out.extend(b",\"event\":");
        // In JSON, a line break can only be space between the parts.
        out.extend(
            event.iter().map(|&byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }),
        );
        out.push(b',');
        write_outcome(out, outcome, true);
        out.extend(b"}\n");
    }

    /// Records a piece, and only then gives up its part of the reply.
    pub async fn release(
        &self,
        Piece { reply, audit: lines, events, failed }: Piece,
    ) -> Result<Vec<u8>, Refusal> {
        if let Some(audit) = self.site.audit.as_ref().filter(|_| events > 0) {
            audit.write(lines).await?;
        }
        self.entry.meter.note_events(events, failed);
        Ok(reply)
    }
}

/// The time, as exactly as the audit file and Arrow hold it.
pub fn now() -> DateTime<Utc> {
    Utc::now().trunc_subsecs(6)
}

/// The text of an event, without a byte-order mark or space around it.
pub fn text(json: &[u8]) -> Result<&str, String> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json).trim_ascii();
    str::from_utf8(json).map_err(|_| "the event is not text in UTF-8".into())
}

/// Fails unless `json` is one object.
pub fn check_object(json: &str) -> Result<(), String> {
    let advice = "application/json takes one object, and application/x-ndjson one on each line";
    match serde_json::from_str::<&RawValue>(json) {
        Ok(_) if json.starts_with('{') => Ok(()),
        Ok(_) => Err(format!("the event is not a JSON object; {advice}")),
        Err(error) => Err(format!("the event is not JSON: {error}; {advice}")),
    }
}

/// Appends the members `results` and perhaps `rows`, or else `error`.
fn write_outcome(out: &mut Vec<u8>, outcome: &Outcome<'_>, with_rows: bool) {
    match outcome {
        Ok(decision) => {
            out.extend(b"\"results\":");
            decision.write_json(out);
            if let Some(trail) = decision.trail().filter(|_| with_rows) {
                out.extend(b",\"rows\":");
                trail.write_json(out);
            }
        }
        Err(error) => {
            out.extend(b"\"error\":{");
            for (name, part) in ERROR_PARTS {
                write(out, name);
                out.push(b':');
                write(out, &part(error));
                out.push(b',');
            }
            out.extend(b"\"row\":");
            write(out, &error.row());
            out.push(b'}');
        }
    }
}

/// Appends a member that follows another.
fn member(out: &mut Vec<u8>, name: &str, value: &str) {
    out.push(b',');
    write(out, name);
    out.push(b':');
    write(out, value);
}

fn write(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(out, value).expect("writing to memory cannot fail");
}
