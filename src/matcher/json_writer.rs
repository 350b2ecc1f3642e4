//! Writing results as JSON, with as much of the text as possible made beforehand.

use rowmatch_ir::graph::Output;
use rowmatch_ir::memo::Memo;
use rowmatch_ir::{Kind, Value};

use super::{Matcher, Record};
use crate::formats::json;

pub(super) struct JsonWriter {
    /// Those of the objects that leave by each output, or of all objects.
    members: Vec<Vec<Member>>,
    /// The objects of the rows that have been results, unless those have computed fields.
    objects: Option<Memo>,
}

struct Member {
    /// The text between the value before and this one.
    lead: Vec<u8>,
    position: usize,
    kind: Kind,
}

impl JsonWriter {
    pub fn new(matcher: &Matcher) -> JsonWriter {
        let members_of = |output: Option<&Output>| {
            let members = matcher.members(output).enumerate().map(|(at, (field, position))| {
                let mut lead = Vec::new();
                json::write_key(&mut lead, at == 0, &field.name);
                Member { lead, position, kind: field.ty.kind.clone() }
            });
            members.collect()
        };
        let members = match matcher.outputs() {
            [] => vec![members_of(None)],
            outputs => outputs.iter().map(Some).map(members_of).collect(),
        };
        let objects = matcher.computed().is_empty().then(|| Memo::new(matcher.table().rows));
        JsonWriter { members, objects: objects.flatten() }
    }

    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, matcher: &Matcher, record: Record<'_>) {
        let (row, start) = (record.row() as usize - 1, out.len());
        if let Some(object) = self.objects.as_ref().and_then(|it| it.get(row)) {
            return out.extend_from_slice(object);
        }
        self.render(out, matcher, record.row(), record.values);
        self.objects.iter().for_each(|it| it.keep(row, &out[start..]));
    }

    fn render(&self, out: &mut Vec<u8>, matcher: &Matcher, row: u32, values: &[Value<'_>]) {
        out.push(b'{');
        for Member { lead, position, kind } in
            self.members.get(row as usize - 1).unwrap_or(&self.members[0])
        {
            out.extend_from_slice(lead);
            json::write(out, matcher.results.value(row, values, *position), kind);
        }
        out.push(b'}');
    }
}
