//! What is known of input fields that nobody has declared. A dialect gathers it from their uses.

use rowmatch_ir::{Field, Kind, Type};

use super::kinds::{check_size, common_kind, described, rank};

/// The input that an expression needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inference {
    /// The fields that it reads. One is nullable only if the expression tests it for null.
    pub input: Vec<Field>,
    /// For each part whose type neither its use nor the sample settles, a sentence that says so.
    pub guesses: Vec<String>,
}

/// The event, or a field or element somewhere inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot(usize);

/// In every kind here, [`Kind::Nothing`] stands for "not known".
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Evidence {
    slots: Vec<Facts>,
}

#[derive(Clone, Debug, PartialEq)]
struct Facts {
    sampled: Kind,
    /// The scalar kind that uses call for.
    used_as: Kind,
    /// What to take for want of anything better, and what else it could be.
    guess: Option<(Kind, String)>,
    nullable: bool,
    element: Option<Slot>,
    fields: Vec<(String, Slot)>,
}

impl Evidence {
    pub(super) const EVENT: Slot = Slot(0);

    /// Starts from the fields of sample events.
    pub(super) fn new(sample: &[Field]) -> Evidence {
        let mut evidence = Evidence { slots: Vec::new() };
        evidence.add(Kind::Record(sample.into()));
        evidence
    }

    fn add(&mut self, sampled: Kind) -> Slot {
        let (used_as, fields) = (Kind::Nothing, Vec::new());
        self.slots.push(Facts {
            sampled,
            used_as,
            guess: None,
            nullable: false,
            element: None,
            fields,
        });
        Slot(self.slots.len() - 1)
    }

    /// The slot of a field, which shows that `record` is one.
    pub(super) fn field(&mut self, record: Slot, name: &str) -> Slot {
        if let Some(&(_, slot)) =
            self.slots[record.0].fields.iter().find(|(known, _)| known == name)
        {
            return slot;
        }
        let slot =
            self.add(field_kind(&self.slots[record.0].sampled, name).unwrap_or(Kind::Nothing));
        self.slots[record.0].fields.push((name.into(), slot));
        slot
    }

    /// The slot of the elements, which shows that `list` is one.
    pub(super) fn element(&mut self, list: Slot) -> Slot {
        let slot = self.slots[list.0]
            .element
            .unwrap_or_else(|| self.add(element_kind(&self.slots[list.0].sampled)));
        *self.slots[list.0].element.insert(slot)
    }

    pub(super) fn allow_null(&mut self, slot: Slot) {
        self.slots[slot.0].nullable = true;
    }

    /// Notes that `slot` is used as a `kind`. Where uses conflict, the checker will say so.
    pub(super) fn learn(&mut self, slot: Slot, kind: &Kind) {
        // A field that is compared with a list of itself would grow without end.
        if check_size(kind).is_ok() {
            self.learn_parts(slot, kind);
        }
    }

    fn learn_parts(&mut self, slot: Slot, kind: &Kind) {
        match kind {
            Kind::List(element) => {
                let inner = self.element(slot);
                self.learn_parts(inner, &element.kind);
            }
            Kind::Record(fields) => fields.iter().for_each(|field| {
                let inner = self.field(slot, &field.name);
                self.learn_parts(inner, &field.ty.kind);
            }),
            Kind::Nominal(_) if !matches!(kind.plain(), Kind::String | Kind::Double) => {}
            _ => {
                let used_as = &mut self.slots[slot.0].used_as;
                *used_as = common_kind(used_as, kind.plain()).unwrap_or_else(|| used_as.clone());
            }
        }
    }

    /// Notes that `slot` is probably a `kind`, but could be what `doubt` says.
    pub(super) fn guess(&mut self, slot: Slot, kind: Kind, doubt: String) {
        self.slots[slot.0].guess.get_or_insert((kind, doubt));
    }

    /// The kind of `slot`, as far as it is certain.
    pub(super) fn kind(&self, slot: Slot) -> Kind {
        self.built(slot, &mut |facts, _| facts.settled(), "").kind
    }

    /// The types of the fields, with guesses for what is still open.
    pub(super) fn finish(&self) -> Inference {
        let mut guesses = Vec::new();
        let mut leaf = |facts: &Facts, path: &str| {
            let (kind, doubt) = match (facts.settled(), &facts.guess) {
                (Kind::Nothing, Some((kind, doubt))) => (kind.clone(), &**doubt),
                (Kind::Nothing, None) => (Kind::String, "nothing shows its type"),
                // Whole numbers divide differently, so a use as one does not show that it is one.
                (kind, Some((Kind::Double, doubt)))
                    if kind.is_integer() && facts.sampled == Kind::Nothing =>
                {
                    (kind, &**doubt)
                }
                (kind, _) => return completed(&kind),
            };
            let kind = completed(&kind);
            guesses.push(format!(
                "`{}` is taken to be {}, but {doubt}",
                &path[1..],
                described(&kind)
            ));
            kind
        };
        let fields = self.slots[0].fields.iter();
        let input = fields.map(|(name, slot)| {
            Field::new(name, self.built(*slot, &mut leaf, &format!(".{name}")))
        });
        Inference { input: input.collect(), guesses }
    }

    fn built(&self, slot: Slot, leaf: &mut dyn FnMut(&Facts, &str) -> Kind, path: &str) -> Type {
        let facts = &self.slots[slot.0];
        let kind = match facts.element {
            Some(element) => Kind::list(self.built(element, leaf, &format!("{path}[]"))),
            None if facts.fields.is_empty() => leaf(facts, path),
            None => {
                let field = |(name, slot): &(String, Slot)| {
                    Field::new(name, self.built(*slot, leaf, &format!("{path}.{name}")))
                };
                Kind::Record(facts.fields.iter().map(field).collect())
            }
        };
        Type { kind, nullable: facts.nullable }
    }
}

impl Facts {
    /// Use comes first, since a sample cannot tell a date or a code from other text or numbers.
    fn settled(&self) -> Kind {
        match (&self.used_as, &self.sampled) {
            (Kind::Nothing, sampled) => sampled.clone(),
            (used, sampled) if rank(used).is_some() && rank(used) < rank(sampled) => {
                sampled.clone()
            }
            (used, _) => used.clone(),
        }
    }
}

/// `kind` with nothing nullable, and with strings for whatever is not known.
fn completed(kind: &Kind) -> Kind {
    match kind {
        Kind::Nothing => Kind::String,
        Kind::List(element) => Kind::list(completed(&element.kind)),
        Kind::Record(fields) => Kind::Record(
            fields.iter().map(|field| Field::new(&field.name, completed(&field.ty.kind))).collect(),
        ),
        _ => kind.clone(),
    }
}

pub(super) fn field_kind(record: &Kind, name: &str) -> Option<Kind> {
    let Kind::Record(fields) = record else { return None };
    fields.iter().find(|field| field.name == name).map(|field| field.ty.kind.clone())
}

pub(super) fn element_kind(list: &Kind) -> Kind {
    if let Kind::List(element) = list { element.kind.clone() } else { Kind::Nothing }
}
