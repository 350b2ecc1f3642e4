//! What a host needs to know of a model: its types, its names and its files.

use rowmatch::{Arena, EventBuilder, Field, Kind, ModelKind, Type};
use serde_json::{Value, json};

use crate::Loaded;
use crate::format::{Reader, Writer, tag};
use crate::results::{Member, selected_type};

impl Loaded {
    pub(crate) fn describe(&self) -> Value {
        let (matcher, is_flow) = (&self.matcher, self.matcher.kind() == ModelKind::Flow);
        let outputs = matcher.outputs().iter().filter(|_| is_flow);
        let outputs = outputs.map(|it| json!({ "name": it.name, "type": record(&it.fields) }));
        let layout = |members: &Vec<Member>| {
            let fields = Vec::from_iter(members.iter().map(|member| member.field.clone()));
            let constant = Vec::from_iter(members.iter().map(|member| member.is_constant));
            json!({ "type": record(&fields), "constant": constant })
        };
        json!({
            "hash": matcher.model_hash(),
            "warnings": self.model.warnings().to_string().trim_end(),
            "input": record(matcher.input()),
            "output": record(matcher.output()),
            "outputs": Vec::from_iter(outputs),
            "ports": self.model.ports(),
            "layouts": Vec::from_iter(self.results.layouts.iter().map(layout)),
            "keptRows": self.results.kept_rows,
        })
    }

    /// The text of the model, and then an object with the content of each table.
    pub(crate) fn write_files(&self, out: &mut Writer) {
        out.blob(self.bundle.text()).byte(tag::OBJECT).count(self.bundle.files().count());
        for (name, content) in self.bundle.files() {
            out.blob(name).byte(tag::BYTES).blob(content);
        }
    }
}

fn record(fields: &[Field]) -> Value {
    describe(&Kind::Record(fields.into()).into())
}

fn describe(ty: &Type) -> Value {
    let mut described = match ty.kind.plain() {
        _ if let Some(value) = selected_type(&ty.kind) => {
            json!({ "kind": "map", "element": describe(value) })
        }
        Kind::List(element) => json!({ "kind": "list", "element": describe(element) }),
        Kind::Record(fields) => json!({
            "kind": "record",
            "names": Vec::from_iter(fields.iter().map(|field| &field.name)),
            "fields": Vec::from_iter(fields.iter().map(|field| describe(&field.ty))),
        }),
        scalar => json!({ "kind": scalar.to_string() }),
    };
    described["text"] = ty.to_string().into();
    described["optional"] = ty.nullable.into();
    described
}

/// The position of the name that a key nearly is, or -1. `request` has the names and then the key.
pub fn field_meant(request: &[u8]) -> i32 {
    let mut from = Reader(request);
    let fields = Vec::from_iter(from.texts().into_iter().map(|name| Field::new(name, Kind::Bool)));
    let mut meant = None;
    // Only the rule for names is asked, so the event is never finished.
    let _ = EventBuilder::new(&fields, Default::default()).build(&Arena::default(), |event| {
        meant = event.record()?.meant_by(from.text());
        Ok(())
    });
    meant.map_or(-1, |at| at as i32)
}
