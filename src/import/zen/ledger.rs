//! What one pass over a graph finds out and writes down.

use std::cell::{Cell, RefCell};

use hashbrown::{HashMap, HashSet};
use heck::ToSnakeCase;

use super::code::{Code, Rank, Test, is_word};
use super::helpers::Helper;
use super::input::{Input, Lesson};
use super::shape::{Kind, Place};
use super::value::{Field, Object, Term, Value};
use crate::import::decision::{Block, Formula, Function};

pub type Outcome<T = Value> = Result<T, Halt>;

/// How deeply lists and objects may nest.
pub const DEEPEST: usize = 64;

const DOUBT: &str = "this depends on the type of a value, and an earlier one has several types";

/// Why something has no translation.
#[derive(Clone, Debug)]
pub enum Halt {
    /// ZEN fails whenever it gets here.
    Fails(String),
    /// ZEN may have an answer, which a model cannot give.
    Refused(String),
}

impl Halt {
    pub fn refused<T>(why: impl Into<String>) -> Outcome<T> {
        Err(Halt::Refused(why.into()))
    }

    pub fn mixed(a: &Kind, b: &Kind) -> Halt {
        let what = match a.is_like(b) {
            true => format!("the {}s here hold values of different types", a.name()),
            false => {
                format!("a value is sometimes of type {} and sometimes {}", a.name(), b.name())
            }
        };
        Halt::Refused(what + ", but every value of a model has one type")
    }

    /// The same, saying where.
    pub fn at(self, place: &str) -> Halt {
        match self {
            Halt::Fails(why) => Halt::Fails(format!("{place}: {why}")),
            Halt::Refused(why) => Halt::Refused(format!("{place}: {why}")),
        }
    }
}

/// How a pass translates, as earlier passes have found to be needed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Manner {
    /// Whether numbers are rounded to as many digits as ZEN has.
    pub rounds_like_zen: bool,
    /// Whether the decimal places of numbers are worked out, to write them as ZEN does.
    pub counts_places: bool,
    /// Whether the model is one rule table, which has no values or functions.
    pub is_lone_table: bool,
}

#[derive(Default)]
pub struct Ledger {
    pub manner: Manner,
    /// The manner that this pass has found to be needed.
    pub needed: Cell<Manner>,
    pub uses_time_zone: Cell<bool>,
    /// The parts of the input that the graph reads, but that events spell otherwise.
    misspelt: Vec<Place>,
    pub lessons: RefCell<Vec<Lesson>>,
    /// The code of each value that the graph tests for null.
    pub optional: RefCell<HashSet<String>>,
    pub notes: RefCell<Vec<String>>,
    /// The kinds that some value has on most events, but not on all.
    pub doubtful: RefCell<HashSet<&'static str>>,
    /// The node or expression that is being translated, for notes.
    pub place: RefCell<String>,
    /// The tables and values of the decision, or of the function that is being written.
    pub block: RefCell<Block>,
    pub functions: RefCell<Vec<Function>>,
    /// Each name that is taken, with the last number that was put after it.
    names: RefCell<HashMap<String, usize>>,
    /// How many more steps the translation may take.
    steps: Cell<usize>,
}

impl Ledger {
    pub fn new(manner: Manner, input: &Input) -> Ledger {
        let names = input.record().fields.iter().map(|(name, _)| (name.clone(), 1)).collect();
        let misspelt = input.misspelt.clone();
        let (needed, steps) = (Cell::new(manner), Cell::new(1 << 20));
        Ledger { manner, needed, misspelt, names: RefCell::new(names), steps, ..Ledger::default() }
    }

    /// Asks for another pass in a changed manner.
    pub fn find(&self, change: impl FnOnce(&mut Manner)) {
        let mut needed = self.needed.get();
        change(&mut needed);
        self.needed.set(needed);
    }

    /// Allows the work that a graph of this many bytes may need.
    pub fn allow(&self, bytes: usize) {
        self.steps.update(|steps| steps + 20 * bytes);
    }

    pub fn spend(&self, steps: usize) -> Outcome<()> {
        let left = self.steps.get().checked_sub(steps);
        self.steps.set(left.unwrap_or(0));
        let why = "written out for every way through it, the graph is too large to import";
        left.map(drop).ok_or_else(|| Halt::Refused(why.into()))
    }

    /// Counts a value that has been made against the limits.
    pub fn admit(&self, value: &Value) -> Outcome<()> {
        self.spend(value.size())?;
        match value.depth() > DEEPEST {
            true => {
                Halt::refused(format!("a value nests deeper than the limit of {DEEPEST} levels"))
            }
            false => Ok(()),
        }
    }

    pub fn note(&self, what: &str) {
        self.notes.borrow_mut().push(format!("{}: {what}", self.place.borrow()));
    }

    /// Notes an error that ZEN always has here, and gives a value that has it too.
    pub fn failure(&self, why: &str) -> Value {
        self.note(&format!("{why}, so an event that gets there fails, as it does in ZEN"));
        Value::never(why)
    }

    /// A part of the input that the graph reads, but that has no type yet.
    pub fn unknown(&self, place: Place) -> Value {
        if self.misspelt.contains(&place) {
            return Value::null();
        }
        self.learn(&place, Kind::Null, true);
        Term::nullable(Code::name("unknown"), Kind::Open(place)).into()
    }

    /// Says that a value is about to be judged by its kind alone, without being evaluated.
    pub fn rely_on(&self, kind: &Kind) -> Outcome<()> {
        match self.doubtful.borrow().contains(kind.name()) {
            true => Halt::refused(DOUBT),
            false => Ok(()),
        }
    }

    /// An error of types is certain only if each value has one type.
    pub fn confirmed(&self, halt: Halt) -> Halt {
        match halt {
            Halt::Fails(_) if !self.doubtful.borrow().is_empty() => Halt::Refused(DOUBT.into()),
            halt => halt,
        }
    }

    /// Records the kind that a part of the input is used as.
    pub fn learn(&self, place: &Place, kind: Kind, is_sure: bool) {
        self.lessons.borrow_mut().push(Lesson { place: place.clone(), kind, is_sure });
    }

    /// The name of the variable of a loop inside `depth` others. Nothing else gets such a name.
    pub fn variable(&self, depth: usize) -> String {
        let mut name = if depth == 0 { "item".into() } else { format!("item{}", depth + 1) };
        while self.names.borrow().contains_key(&name) {
            name.push('_');
        }
        name
    }

    /// Takes a name for what is at the end of a path: the last key if that is free, or else more.
    pub fn fresh(&self, path: &[&str]) -> String {
        let mut names = self.names.borrow_mut();
        let word = |keys: &[&str]| {
            let name = keys.join("_");
            let snake = || deunicode::deunicode(&name).to_snake_case();
            let is_variable = |name: &str| {
                name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_') == "item"
            };
            let is_free = |name: &String| {
                is_word(name) && !is_variable(name) && !name.starts_with(Helper::PREFIX)
            };
            let spellings = [name.clone(), snake(), format!("the_{}", snake())];
            spellings.into_iter().find(is_free).unwrap_or_else(|| "value".into())
        };
        let suffixes = (1..=path.len().min(2)).map(|length| word(&path[path.len() - length..]));
        let mut name = suffixes.clone().find(|name| !names.contains_key(name));
        while name.as_ref().is_none_or(|name| names.contains_key(name)) {
            let stem = suffixes.clone().next().unwrap_or_else(|| "value".into());
            let number = names.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = Some(format!("{stem}_{number}"));
        }
        let name = name.expect("the loop ends on one");
        names.insert(name.clone(), 1);
        name
    }

    /// Gives each formula in a value a name under `[values]`, so that it is written only once.
    pub fn named(&self, path: &[&str], value: &Value) -> Value {
        match value {
            _ if self.manner.is_lone_table => value.clone(),
            Value::Term(term) if term.code.rank >= Rank::Path => value.clone(),
            Value::Term(term) => {
                let name = self.fresh(path);
                // A type without `?` fails the event on a null, as ZEN's arithmetic does.
                let typed =
                    term.shortcut.as_ref().filter(|it| it.spreads_null && term.null.is(false));
                let ty = typed.map(|_| term.kind.clone().shape(false).declared());
                let value = typed.map_or(&term.code, |it| &it.code).to_string();
                let code = Code::name(&name);
                self.block.borrow_mut().values.push(Formula { name, ty, value });
                let null = if term.null.is(false) { false.into() } else { Test::null(&code) };
                Term { null, ..Term::new(code, term.kind.clone()) }.into()
            }
            Value::Object(object) => match (&object.whole, value.shape()) {
                (Some(whole), _) if whole.rank >= Rank::Path => value.clone(),
                (Some(whole), Ok(shape)) => {
                    let whole = Term::new(whole.clone(), Kind::Null).into();
                    Value::of(self.named(path, &whole).code(), &shape)
                }
                _ => {
                    let fields =
                        object.fields.iter().map(|it| self.named_field(path, it)).collect();
                    let (null, origin) = (object.null.clone(), object.origin.clone());
                    Object { fields, null, origin, whole: None, ..**object }.into()
                }
            },
            Value::Items(items) => match value.shape() {
                _ if items.iter().all(|(test, it)| test.is(true) && it.is_literal()) => {
                    value.clone()
                }
                Ok(shape) => self.named(path, &Value::of(value.code(), &shape)),
                Err(_) => value.clone(),
            },
        }
    }

    fn named_field(&self, path: &[&str], field: &Field) -> Field {
        let value = self.named(&[path, &[&field.key]].concat(), &field.value);
        let present = match field.present == Some(field.value.is_null().not()) {
            true => Some(value.is_null().not()),
            false => field.present.clone(),
        };
        Field { key: field.key.clone(), value, present }
    }
}
