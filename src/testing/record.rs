//! Turns events and their present answers into examples.

use bumpalo::Bump;
use chrono::{DateTime, Utc};
use rowmatch_ir::graph::ModelKind;
use rowmatch_ir::{EventError, Kind, Value};
use serde_json::value::RawValue;

use crate::formats::{Notation, json};
use crate::matcher::{CompileError, Decision, Matcher, Scratch};
use crate::model::Model;

/// Writes examples that expect what a model gives now, each as a line of JSON. A `.jsonl` file of
/// them can be the model's `examples`, or be given to [`Model::with_examples`].
///
/// ```
/// use rowmatch::examples::Recorder;
///
/// let model = rowmatch::Model::load("examples/parcels/model.toml")?;
/// let line = Recorder::new(&model, chrono::Utc::now())?.example_json(r#"{"region": "NO", "weight": 5}"#)?;
/// assert_eq!(line, r#"{"input":{"region":"NO","weight":5.0},"output":[]}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Recorder {
    model: Model,
    matcher: Matcher,
    scratch: Scratch,
    /// What every line begins with.
    start: Vec<u8>,
}

impl Recorder {
    /// Compiles the model. If its answers depend on the time, each example names `now`.
    pub fn new(model: &Model, now: DateTime<Utc>) -> Result<Recorder, CompileError> {
        let (matcher, mut scratch, mut start) = (model.compile()?, Scratch::default(), vec![b'{']);
        scratch.set_as_of(Some(now));
        let stream =
            model.inputs().nth(model.compiled_input()?).filter(|_| model.inputs().len() > 1);
        let stream = stream.map(|name| ("stream", Value::String(name), Kind::String));
        let as_of = model.graph().reads_clock().then(|| ("as_of", now.into(), Kind::Instant));
        for (key, value, kind) in stream.into_iter().chain(as_of) {
            start.extend(format!("\"{key}\":").bytes());
            json::write(&mut start, value, &kind);
            start.push(b',');
        }
        start.extend(b"\"input\":");
        Ok(Recorder { model: model.clone(), matcher, scratch, start })
    }

    /// The example of an event, which has a value of the right type for each field of the input.
    pub fn example(&mut self, event: &[Value<'_>]) -> String {
        let mut line = self.start.clone();
        json::write_object(&mut line, self.model.input(), event.iter().copied());
        match self.matcher.decide(event, &mut self.scratch) {
            Ok(decision) => write_answer(&mut line, &self.model, decision),
            Err(error) => write_error(&mut line, &error),
        }
        finished(line)
    }

    /// The example of the event in a JSON object. One that does not fit the input is expected to
    /// fail. It is an error if the text is no JSON object at all.
    pub fn example_json(&mut self, event: &str) -> Result<String, EventError> {
        let (arena, event) = (Bump::new(), event.trim());
        let notation = Notation { timezone: self.model.timezone(), ..Notation::default() };
        // Valid JSON has line breaks only between its tokens.
        let is_object = event.starts_with('{') && serde_json::from_str::<&RawValue>(event).is_ok();
        let event = if is_object { &event.replace(['\r', '\n'], " ") } else { event };
        match json::event(event, self.model.input(), &notation, &arena) {
            Ok(values) => Ok(self.example(values)),
            Err(error) if is_object => {
                let mut line = [&self.start, event.as_bytes()].concat();
                write_error(&mut line, &error);
                Ok(finished(line))
            }
            Err(error) => Err(error),
        }
    }
}

fn finished(mut line: Vec<u8>) -> String {
    line.push(b'}');
    String::from_utf8(line).expect("JSON is text")
}

fn write_error(line: &mut Vec<u8>, error: &EventError) {
    line.extend(b",\"error\":");
    json::write_string(line, &error.to_string());
}

/// The numbers of rows are left out, since a new row would change them all and no answer.
fn write_answer(line: &mut Vec<u8>, model: &Model, decision: Decision<'_>) {
    let name = |id: i64| match model.kind() {
        ModelKind::Flow => &*model.outputs()[id as usize - 1].name,
        _ => &*model.ports()[id as usize - 1],
    };
    let is_filter = !model.ports().is_empty();
    if is_filter || model.kind() == ModelKind::Flow {
        line.extend(if is_filter { &b",\"port\":"[..] } else { b",\"outputs\":" });
        let names = Vec::from_iter(decision.ids().map(|id| Value::String(name(id))));
        json::write(line, Value::List(&names), &Kind::list(Kind::String));
    }
    if is_filter {
        return;
    }
    let is_list = decision.records().len() != 1;
    line.extend(if is_list { &b",\"output\":["[..] } else { b",\"output\":" });
    for (at, record) in decision.records().enumerate() {
        line.extend((at > 0).then_some(b','));
        match record.output() {
            Some(it) => {
                json::write_object(line, &it.fields, it.columns.iter().map(|&at| record.value(at)))
            }
            None => json::write_members(line, record.members()),
        }
    }
    line.extend(is_list.then_some(b']'));
}
