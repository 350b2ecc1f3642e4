//! The fields of an event that suits every model under analysis.

use hashbrown::{HashMap, HashSet};
use rowmatch_ir::{Field, Kind, Type, Value};

use crate::formats::json;

/// A field, at any depth.
pub struct Member {
    /// The names on the way to it.
    pub path: Vec<String>,
    /// Null is allowed if any model allows it, and of two kinds of number it has the narrower.
    pub ty: Type,
    /// Its type in each model that has it.
    pub declared: Vec<Option<Type>>,
    /// The position after the last of its own members.
    end: usize,
}

/// Every field, each followed by those inside it.
pub struct Fields(pub Vec<Member>);

impl Member {
    pub fn name(&self) -> String {
        self.path.join(".")
    }

    /// Whether the models give it different kinds.
    pub fn is_retyped(&self) -> bool {
        self.declared.iter().flatten().any(|ty| match (&ty.kind, &self.ty.kind) {
            (Kind::Record(_), Kind::Record(_)) => false,
            (own, shared) => own != shared,
        })
    }

    /// Whether one model takes null here and another does not.
    pub fn is_null_disputed(&self) -> bool {
        self.declared.iter().flatten().any(|ty| ty.nullable != self.ty.nullable)
    }
}

impl Fields {
    /// The fields of all `inputs`, matched by name.
    pub fn unite(inputs: &[&[Field]]) -> Fields {
        let mut fields = Fields(Vec::new());
        fields.add(&[], inputs);
        fields
    }

    fn add(&mut self, outer: &[String], inputs: &[&[Field]]) {
        let mut seen = HashSet::new();
        let types =
            inputs.iter().map(|fields| fields.iter().map(|it| (&it.name, &it.ty)).collect());
        let types: Vec<HashMap<_, _>> = types.collect();
        for first in inputs.iter().copied().flatten().filter(|field| seen.insert(&field.name)) {
            let declared: Vec<Option<Type>> =
                types.iter().map(|it| it.get(&first.name).copied().cloned()).collect();
            let ty = declared.iter().flatten().fold(first.ty.clone(), |shared, own| {
                let rank = |kind| {
                    [Kind::Int, Kind::Long, Kind::Double, Kind::Decimal]
                        .iter()
                        .position(|it| it == kind)
                };
                let is_narrower =
                    rank(&own.kind).zip(rank(&shared.kind)).is_some_and(|(a, b)| a < b);
                let kind = if is_narrower { own.kind.clone() } else { shared.kind };
                Type { kind, nullable: shared.nullable || own.nullable }
            });
            let inner = declared.iter().map(|own| match (own, &ty.kind) {
                (Some(Type { kind: Kind::Record(fields), .. }), Kind::Record(_)) => fields.clone(),
                _ => Default::default(),
            });
            let inner: Vec<_> = inner.collect();
            let (at, path) = (self.0.len(), [outer, std::slice::from_ref(&first.name)].concat());
            self.0.push(Member { path: path.clone(), ty, declared, end: 0 });
            self.add(&path, &inner.iter().map(|fields| &**fields).collect::<Vec<_>>());
            self.0[at].end = self.0.len();
        }
    }

    /// The member at `path` in a model's `input`.
    pub fn find(&self, mut input: &[Field], path: &[usize]) -> Option<usize> {
        let mut names = Vec::new();
        for &at in path {
            let field = input.get(at)?;
            names.push(&field.name);
            input = if let Kind::Record(inner) = &field.ty.kind { inner } else { &[] };
        }
        self.0.iter().position(|member| member.path.iter().eq(names.iter().copied()))
    }

    /// Where a member is in a model's `input`, which has it.
    pub fn path(&self, mut input: &[Field], member: usize) -> Vec<usize> {
        let position = |name: &String| {
            let at = input.iter().position(|field| field.name == *name).expect("the model has it");
            input = if let Kind::Record(inner) = &input[at].ty.kind { inner } else { &[] };
            at
        };
        self.0[member].path.iter().map(position).collect()
    }

    /// The event with a value for each member. That of a record only says whether it is null.
    pub fn json(&self, values: &[Value<'_>]) -> String {
        let mut out = Vec::new();
        self.write(&mut out, 0..self.0.len(), values);
        String::from_utf8(out).expect("JSON is text")
    }

    fn write(&self, out: &mut Vec<u8>, members: std::ops::Range<usize>, values: &[Value<'_>]) {
        out.push(b'{');
        let mut at = members.start;
        while at < members.end {
            let Member { path, ty, end, .. } = &self.0[at];
            out.extend((at > members.start).then_some(b','));
            json::write_string(out, &path[path.len() - 1]);
            out.push(b':');
            match values[at] {
                Value::Record(_) => self.write(out, at + 1..*end, values),
                value => json::write(out, value, &ty.kind),
            }
            at = *end;
        }
        out.push(b'}');
    }
}
