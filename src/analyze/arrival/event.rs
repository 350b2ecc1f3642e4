//! Makes an event of the model's own input that lies in a case.

use bumpalo::Bump;
use fastrand::Rng;
use hashbrown::HashMap;
use rowmatch_ir::{Kind, Type, Value};

use super::Arrivals;
use super::case::Case;
use super::routes::Route;
use super::variables::{Key, Reading};
use crate::analyze::axis::ordinary;
use crate::analyze::space::{has, scalar};
use crate::formats::{json, text};
use crate::plan::boxes::Coded;

/// The most values of one variable, and the most constants of formulas, that draws start from.
const MOST_SAMPLES: u32 = 12;
const MOST_CONSTANTS: usize = 200;

struct Maker<'m, 'a> {
    arrivals: &'m Arrivals<'a>,
    case: &'m Case<'a>,
    arena: &'m Bump,
    /// The values that variables have if the case lets them.
    preferred: HashMap<usize, Value<'m>>,
    /// For a list whose elements are looked up, the variable of one, and whether the route needs it.
    elements: HashMap<usize, (usize, bool)>,
    /// Without it, each variable has its plainest value.
    rng: Option<&'m mut Rng>,
}

impl<'a> Arrivals<'a> {
    /// An event in JSON, in which the free variables lie in `case`. Where they can, they give the
    /// table of `route` the values of `hint`.
    pub(super) fn event(
        &self,
        route: &Route,
        case: &Case<'a>,
        hint: &[Value<'_>],
        rng: Option<&mut Rng>,
    ) -> String {
        let (arena, free) = (&Bump::new(), |expr| self.variables.free(&self.routes.program, expr));
        let others = self.routes.by_table.iter().flatten().filter(|_| rng.is_some());
        let loops = others.flat_map(|other| &other.loops).map(|it| (it, false));
        let loops = loops.chain(route.loops.iter().map(|it| (it, true)));
        let elements =
            loops.filter_map(|(it, is_needed)| Some((free(it.0)?, (free(it.1)?, is_needed))));
        let (elements, preferred) = (elements.collect(), HashMap::new());
        let mut maker = Maker { arrivals: self, case, arena, preferred, elements, rng };
        for (&argument, &value) in self.routes.sites[route.site].arguments.iter().zip(hint) {
            free(argument).into_iter().for_each(|variable| maker.prefer(variable, value));
        }
        let fields = self.routes.inputs[route.input].iter().filter_map(|&field| free(field));
        let values = Vec::from_iter(fields.map(|variable| maker.value(variable)));
        let mut out = Vec::new();
        json::write_members(
            &mut out,
            self.model.graph().inputs[route.input].fields.iter().zip(values),
        );
        String::from_utf8(out).expect("JSON is text")
    }

    /// The texts of values that the model mentions.
    pub(super) fn mentioned(&self) -> Vec<String> {
        let (program, mut values) = (&self.routes.program, Vec::new());
        let lookups = self.routes.sites.iter().map(|site| site.lookup);
        let needs = self.routes.by_table.iter().flatten().map(|route| route.need);
        let constants = program.in_order(lookups.chain(needs)).into_iter();
        values.extend(constants.filter_map(|it| program.value(it)).take(MOST_CONSTANTS));
        for axis in &self.variables.axes {
            values.extend((0..axis.codes().min(MOST_SAMPLES)).map(|code| axis.sample(code)));
        }
        values.into_iter().filter_map(|it| Some(text::show(it, &it.scalar_kind()?))).collect()
    }
}

impl<'m, 'a: 'm> Maker<'m, 'a> {
    fn prefer(&mut self, variable: usize, value: Value<'m>) {
        self.preferred.insert(variable, value);
        if let Value::Record(fields) = value {
            let members = self.arrivals.variables.terms[variable].members.iter();
            members.zip(fields).for_each(|(&member, &field)| self.prefer(member, field));
        }
    }

    fn value(&mut self, variable: usize) -> Value<'m> {
        let (arrivals, case) = (self.arrivals, self.case);
        let (term, axis) =
            (&arrivals.variables.terms[variable], &arrivals.variables.axes[variable]);
        let set = arrivals.set(case, variable);
        arrivals.meter.count(20);
        let is_random = self.rng.as_mut().is_some_and(|rng| rng.u8(..4) > 0);
        let looped =
            self.elements.remove(&variable).filter(|&(_, is_needed)| is_needed || is_random);
        let looped = looped.map(|(element, _)| self.value(element));
        let looped = looped.map(|it| Value::List(std::slice::from_ref(self.arena.alloc(it))));
        let drawn = is_random.then(|| self.draw(&term.ty)).flatten();
        let part = case.parts.get(&variable).map(|part| part.0);
        let is_in_part = |value: Value<'_>| {
            let [low, high] = part.unwrap_or_default().map(|end| value.compare(end?));
            low.is_none_or(|it| it.is_ge()) && high.is_none_or(|it| it.is_le())
        };
        let code = match &mut self.rng {
            Some(rng) => rng.choice(&set).map(|span| rng.u32(span.start..span.end)),
            None => None,
        };
        let plainest = axis.sample(code.unwrap_or_else(|| axis.typical(&set, false)));
        let mut candidates = (looped.into_iter())
            .chain(self.preferred.get(&variable).copied())
            .chain(self.read_otherwise(&term.key))
            .chain(drawn)
            .chain(self.rng.is_none().then(|| ordinary(&term.ty.kind)))
            .chain([plainest])
            .chain(part.into_iter().flatten().flatten());
        let fits = |&value: &Value<'_>| has(&set, axis.code_of(value)) && is_in_part(value);
        match candidates.find(fits).unwrap_or(plainest) {
            Value::Record(_) if matches!(term.ty.kind, Kind::Record(_)) => {
                let fields = Vec::from_iter(term.members.iter().map(|&member| self.value(member)));
                Value::Record(self.arena.alloc_slice_copy(&fields))
            }
            value => value,
        }
    }

    /// A text that suits a table which ignores its case, or tests its end.
    fn read_otherwise(&mut self, key: &Key) -> Option<Value<'m>> {
        let variables = &self.arrivals.variables;
        [(true, false), (false, true), (true, true)].into_iter().find_map(
            |(is_folded, is_backward)| {
                let reading = Reading { is_calculation: false, is_folded, is_backward };
                let variable = variables.find(&Key { reading, ..key.clone() })?;
                let axis = &variables.axes[variable];
                let limited = self.case.sets.get(&variable).map(|set| axis.typical(set, false));
                Some(axis.sample(limited.or_else(|| Some(self.rng.as_mut()?.u32(..axis.codes())))?))
            },
        )
    }

    fn draw(&mut self, ty: &Type) -> Option<Value<'m>> {
        let (arena, rng) = (self.arena, self.rng.as_deref_mut()?);
        self.arrivals.meter.count(20);
        if ty.nullable && rng.u8(..8) == 0 {
            return Some(Value::Null);
        }
        Some(match &ty.kind {
            Kind::List(element) => {
                let items: Option<Vec<_>> = (0..rng.u8(..3)).map(|_| self.draw(element)).collect();
                Value::List(arena.alloc_slice_copy(&items?))
            }
            Kind::Record(fields) => {
                let fields: Option<Vec<_>> = fields.iter().map(|it| self.draw(&it.ty)).collect();
                Value::Record(arena.alloc_slice_copy(&fields?))
            }
            kind => {
                let hints = self.arrivals.hints.get_or_init(|| self.arrivals.mentioned());
                (0..4).find_map(|_| scalar(ty, hints, rng, arena)).unwrap_or(ordinary(kind))
            }
        })
    }
}
