//! The types that a DMN file declares.

use rowmatch_ir::functions::Special;
use rowmatch_ir::{Field, Kind};

use super::files::{Files, Node, name, spaced, text};
use super::formula::{self, spelt};
use crate::check::feel::is_called;
use crate::import::xml::Element;

/// Item definitions may multiply each other. Past these limits, a part may be of any type.
const MOST_PARTS: usize = 10_000;
const MOST_LEVELS: usize = 32;

#[derive(Clone, Default)]
pub struct Shape {
    pub form: Form,
    /// The unary tests that a value has to pass.
    pub allowed: Vec<String>,
}

#[derive(Clone, Default)]
pub enum Form {
    #[default]
    Any,
    /// A built-in type, by its name in FEEL, and the kind that is nearest to it.
    Simple(&'static str, Kind),
    List(Box<Shape>),
    Context(Vec<(String, Shape)>),
    /// A function, and what it gives.
    Function(Box<Shape>),
}

impl From<Form> for Shape {
    fn from(form: Form) -> Shape {
        Shape { form, allowed: Vec::new() }
    }
}

impl Shape {
    /// The type that the `typeRef` of an element in `owner` names.
    pub fn of(files: &Files, owner: Node, typed: Option<&Element>) -> Shape {
        Shape::named(files, owner, typed.and_then(reference).unwrap_or_default())
    }

    /// The type of the variable that an element fills.
    pub fn of_variable(files: &Files, owner: Node, element: &Element) -> Shape {
        Shape::of(files, owner, element.child("variable"))
    }

    pub fn named(files: &Files, owner: Node, name: &str) -> Shape {
        Reader { files, open: Vec::new(), parts: 0 }.named(owner, name)
    }

    /// The kind of its values. What it leaves open is [`Kind::Nothing`].
    pub fn kind(&self) -> Kind {
        match &self.form {
            Form::Any | Form::Function(_) => Kind::Nothing,
            Form::Simple(_, kind) => kind.clone(),
            Form::List(element) => Kind::list(element.kind().or_null()),
            Form::Context(parts) => Kind::Record(
                parts.iter().map(|(name, part)| Field::new(name, part.kind().or_null())).collect(),
            ),
        }
    }

    /// Whether every value of `kind` is of this type, whatever values it allows.
    pub fn holds(&self, kind: &Kind) -> bool {
        match (&self.form, kind) {
            (Form::Any, _) | (_, Kind::Nothing) => true,
            (Form::Simple(name, _), _) => is_called(kind, name),
            (Form::List(shape), Kind::List(element)) => shape.holds(&element.kind),
            (Form::Context(parts), Kind::Record(fields)) => parts.iter().all(|(name, part)| {
                fields.iter().any(|field| field.name == *name && part.holds(&field.ty.kind))
            }),
            _ => false,
        }
    }

    /// The type as FEEL writes it.
    pub fn feel(&self) -> String {
        match &self.form {
            Form::Any => "Any".into(),
            Form::Simple(name, _) => (*name).into(),
            Form::List(element) => format!("list<{}>", element.feel()),
            Form::Context(parts) => {
                let parts =
                    parts.iter().map(|(name, it)| format!("{}: {}", spelt(name), it.feel()));
                format!("context<{}>", Vec::from_iter(parts).join(", "))
            }
            Form::Function(_) => "function".into(),
        }
    }

    /// The shape of the part called `name`, or of that part of each element.
    pub fn part(&self, name: &str) -> Option<&Shape> {
        match &self.form {
            Form::List(element) => element.part(name),
            Form::Context(parts) => parts.iter().find(|part| part.0 == name).map(|part| &part.1),
            _ => None,
        }
    }

    /// The shape of each element, or else this one.
    pub fn element(&self) -> &Shape {
        if let Form::List(element) = &self.form { element } else { self }
    }

    /// The condition that `value` is null or allowed, unless all values are.
    pub fn allows(&self, value: &str) -> Option<String> {
        let passes = |tests: &String| formula::passes(value, &format!("null, {tests}"));
        let mut all = Vec::from_iter(self.allowed.iter().map(passes));
        match &self.form {
            Form::List(element) => all.extend(element.allows("element").map(|test| {
                let list = formula::operand(value);
                format!("({list} = null or (every element in {list} satisfies {test}))")
            })),
            Form::Context(parts) => all.extend(
                parts.iter().filter_map(|(name, part)| part.allows(&formula::member(value, name))),
            ),
            _ => {}
        }
        (!all.is_empty()).then(|| all.join(" and "))
    }
}

fn reference(typed: &Element) -> Option<&str> {
    typed.attribute("typeRef").or_else(|| Some(&typed.child("typeRef")?.text))
}

/// The built-in type of this name, or of one that some modeler has for it.
pub fn built_in(name: &str) -> Option<Form> {
    let (name, kind) = match name.rsplit([':', '}']).next()? {
        "Any" => return Some(Form::Any),
        "list" => return Some(Form::List(Box::default())),
        "function" => return Some(Form::Function(Box::default())),
        "context" => ("context", Kind::Nothing),
        "range" => ("range", Kind::Nothing),
        "string" => ("string", Kind::String),
        "boolean" => ("boolean", Kind::Bool),
        "number" => ("number", Kind::Decimal),
        "integer" => ("number", Kind::Int),
        "long" => ("number", Kind::Long),
        "double" => ("number", Kind::Double),
        "date" => ("date", Kind::Date),
        "time" => ("time", Kind::Time),
        "dateTime" | "date and time" => ("date and time", Kind::DateTime),
        "dayTimeDuration" | "days and time duration" => ("days and time duration", Kind::Duration),
        "yearMonthDuration" | "years and months duration" => {
            ("years and months duration", Special::Months.kind())
        }
        _ => return None,
    };
    Some(Form::Simple(name, kind))
}

struct Reader<'f> {
    files: &'f Files,
    /// The definitions that are being read. One that holds itself holds anything there.
    open: Vec<Node>,
    parts: usize,
}

impl Reader<'_> {
    fn named(&mut self, owner: Node, name: &str) -> Shape {
        let name = spaced(name);
        let is_within_limits = self.open.len() < MOST_LEVELS && self.parts < MOST_PARTS;
        match self.files.definition(owner, &name) {
            Some(node) if is_within_limits && !self.open.contains(&node) => {
                self.open.push(node);
                let shape = self.definition(node, self.files.element(node));
                self.open.pop();
                shape
            }
            _ => built_in(&name).unwrap_or_default().into(),
        }
    }

    fn definition(&mut self, owner: Node, item: &Element) -> Shape {
        self.parts += 1;
        let parts =
            item.all("itemComponent").map(|it| (name(it).into(), self.definition(owner, it)));
        let parts = Vec::from_iter(parts);
        let mut shape = match item.child("functionItem") {
            Some(function) => {
                let result = function.attribute("outputTypeRef").unwrap_or_default();
                Form::Function(self.named(owner, result).into()).into()
            }
            None if parts.is_empty() => self.named(owner, reference(item).unwrap_or_default()),
            None => Form::Context(parts).into(),
        };
        let tests = |kind| item.child(kind).and_then(tests);
        shape.allowed.extend(tests("allowedValues"));
        if item.attribute("isCollection") == Some("true") {
            shape = Form::List(shape.into()).into();
        }
        shape.allowed.extend(tests("typeConstraint"));
        shape
    }
}

/// The unary tests inside an element, unless they let everything pass.
pub fn tests(element: &Element) -> Option<String> {
    Some(text(element)).filter(|text| !matches!(*text, "" | "-")).map(Into::into)
}
