//! Divides events by the value of a field or a name.

use rowmatch_ir::graph::ModelKind;
use rowmatch_ir::{Field, Kind, Value};

use super::hybrid::{self, NEW, OLD};
use super::numbers::member;
use super::version::Version;
use crate::diagnostic::did_you_mean;
use crate::formats::json;
use crate::formats::names::same_name;
use crate::formats::text::quoted;
use crate::matcher::{Decision, Scratch};
use crate::model::Model;

/// Where the value that divides events comes from.
pub struct Segmenter {
    /// The model that has it.
    side: usize,
    source: Source,
    /// The position of a member in each record on the way from there.
    members: Vec<usize>,
    kind: Kind,
}

enum Source {
    /// The field at this position of the event.
    Input(usize),
    /// That of the first result.
    Result(usize),
    /// The one result of a decision that works out only this name.
    Probe(Version),
}

/// The members that the rest of `name` leads to in `field`, and the kind of the last.
fn follow(field: &Field, name: &str) -> Option<(Vec<usize>, Kind)> {
    if same_name(&field.name, name) {
        return Some((Vec::new(), field.ty.kind.clone()));
    }
    let (rest, Kind::Record(fields)) =
        (name.strip_prefix(&field.name)?.strip_prefix('.')?, field.ty.kind.plain())
    else {
        return None;
    };
    let (at, (members, kind)) = find(fields, rest)?;
    Some(([&[at], &members[..]].concat(), kind))
}

/// The one of `fields` at which `name` begins. An exact name counts before a like one.
fn find(fields: &[Field], name: &str) -> Option<(usize, (Vec<usize>, Kind))> {
    let exact = fields.iter().position(|field| field.name == name);
    exact.into_iter().chain(0..fields.len()).find_map(|at| Some((at, follow(&fields[at], name)?)))
}

/// The tables and values of a decision, with their expressions.
fn named(model: &Model) -> (Vec<Field>, Vec<rowmatch_ir::Expr>) {
    let graph = model.graph();
    let names = hybrid::names(graph).into_iter().filter(|_| graph.kind == ModelKind::Decision);
    let names = names.filter(|((role, _), _)| *role != "result");
    names.map(|((_, name), expr)| (Field::new(name, graph.program.ty(expr).clone()), expr)).unzip()
}

impl Segmenter {
    /// For the input, result or name of the new model, or else of the old. It may lead into a record.
    pub fn new(models: &[Model; 2], name: &str) -> Result<Segmenter, String> {
        let of_side = |side: usize| {
            let (model, (names, exprs)) = (&models[side], named(&models[side]));
            let probe =
                |at: usize| Version::of_graph(hybrid::probe(model.graph(), exprs[at]), model, &[]);
            let (source, (members, kind)) = None
                .or_else(|| find(model.input(), name).map(|(at, rest)| (Source::Input(at), rest)))
                .or_else(|| {
                    find(&model.output(), name).map(|(at, rest)| (Source::Result(at), rest))
                })
                .or_else(|| {
                    find(&names, name).map(|(at, rest)| (Source::Probe(probe(at)), rest))
                })?;
            Some(Segmenter { side, source, members, kind })
        };
        of_side(NEW).or_else(|| of_side(OLD)).ok_or_else(|| {
            let fields =
                [models[NEW].input(), &models[NEW].output(), &named(&models[NEW]).0].concat();
            let with_members = |Field { name, ty }: &Field| match ty.kind.plain() {
                Kind::Record(members) => {
                    members.iter().map(|it| format!("{name}.{}", it.name)).collect()
                }
                _ => vec![name.clone()],
            };
            let known = Vec::from_iter(fields.iter().flat_map(with_members));
            let help = did_you_mean(name, known.iter().map(String::as_str));
            let help = help.unwrap_or_else(|| format!("the model has `{}`", known.join("`, `")));
            format!("there is nothing called {} to divide the events by; {help}", quoted(name))
        })
    }

    /// Appends the value of one event as JSON. `field` gives one of its fields for either model.
    #[inline]
    pub fn write<'a>(
        &self,
        out: &mut Vec<u8>,
        field: impl Fn(usize, usize) -> Option<Value<'a>>,
        decisions: [Option<Decision<'_>>; 2],
        scratch: &mut Scratch,
    ) {
        let first = |decision: Option<Decision<'_>>, at, out: &mut Vec<u8>| {
            self.write_member(out, decision.and_then(Decision::first).map(|it| it.value(at)));
        };
        match &self.source {
            &Source::Input(at) => self.write_member(out, field(self.side, at)),
            &Source::Result(at) => first(decisions[self.side], at, out),
            Source::Probe(probe) => {
                let event = (0..).map_while(|at| field(self.side, at));
                first(
                    probe.decide(&smallvec::SmallVec::<[_; 16]>::from_iter(event), scratch).ok(),
                    0,
                    out,
                );
            }
        }
    }

    fn write_member(&self, out: &mut Vec<u8>, value: Option<Value<'_>>) {
        match member(value.unwrap_or(Value::Null), &self.members) {
            Value::Decimal(number) => {
                let least = number.without_trailing_zeros();
                let whole = least.rounded(least.scale().max(0), rowmatch_ir::Rounding::HalfEven);
                json::write(out, Value::Decimal(whole.unwrap_or(number)), &self.kind)
            }
            value => json::write(out, value, &self.kind),
        }
    }
}
