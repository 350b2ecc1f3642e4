//! What the names in an expression refer to.

use std::collections::BTreeMap;
use std::fmt;

use chrono_tz::Tz;
use hashbrown::HashMap;
use rowmatch_ir::functions::{Definition, Host};
use rowmatch_ir::lazy::OnceBox;
use rowmatch_ir::{Allowed, Constant, Expr, Field, Kind, Node, Program};

use super::Dialect;

/// Values by their names.
pub type Constants = BTreeMap<String, (Kind, Constant)>;

/// Expressions by their names.
pub type Locals = BTreeMap<String, Expr>;

/// What the names in an expression can refer to.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// The language of the expression.
    pub dialect: Dialect,
    /// The fields of an event.
    pub input: &'a [Field],
    /// Finds them by name. Without it, they are searched one by one.
    pub input_index: Option<&'a FieldIndex>,
    /// The limits on their values.
    pub allowed: &'a [Allowed],
    /// The columns of the table, if there is one.
    pub columns: Option<&'a [Field]>,
    /// Named values.
    pub constants: &'a Constants,
    /// Named expressions of the same program, which hide fields and constants.
    pub locals: &'a Locals,
    /// How many loops enclose the expression. Its locals may read their elements.
    pub loops: u8,
    /// Named kinds of record, which StreamBase calls like functions.
    pub schemas: &'a [(String, Vec<Field>)],
    /// The functions of the program that loads the model. The last of a name counts.
    pub functions: &'a [Host],
    /// The model's own functions, which hide all others.
    pub own_functions: &'a dyn OwnFunctions,
    /// The zone of times that have no offset.
    pub timezone: Tz,
}

impl<'a> Scope<'a> {
    /// The fields of an event, with no table and no other names, in SpEL and UTC.
    pub fn new(input: &'a [Field]) -> Scope<'a> {
        static NO_CONSTANTS: Constants = Constants::new();
        static NO_LOCALS: Locals = Locals::new();
        Scope {
            dialect: Dialect::Spel,
            input,
            input_index: None,
            allowed: &[],
            columns: None,
            constants: &NO_CONSTANTS,
            locals: &NO_LOCALS,
            loops: 0,
            schemas: &[],
            functions: &[],
            own_functions: &(),
            timezone: Tz::UTC,
        }
    }

    /// The host's function of this name.
    pub(super) fn function(&self, name: &str) -> Option<&'a Definition> {
        self.functions.iter().rfind(|function| function.name() == name).map(Host::definition)
    }

    /// The position of the input field called `name`.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        match self.input_index {
            Some(index) if self.input.len() > FieldIndex::FEW => index.position(self.input, name),
            _ => self.input.iter().position(|field| field.name == name),
        }
    }

    /// Whether a local, a field or a constant is called `name`.
    pub(crate) fn knows(&self, name: &str) -> bool {
        self.locals.contains_key(name)
            || self.position(name).is_some()
            || self.constants.contains_key(name)
    }

    /// The local, or else the field, or else the constant that is called `name`.
    pub(crate) fn named(&self, name: &str, program: &mut Program) -> Option<Expr> {
        if let Some(&local) = self.locals.get(name) {
            return Some(local);
        }
        if let Some(at) = self.position(name) {
            return Some(program.add(Node::Input(at as u32), self.input[at].ty.clone()));
        }
        let (kind, value) = self.constants.get(name)?;
        Some(program.constant(value.get(), kind.clone()))
    }

    /// The kind of what is [named](Self::named) so.
    pub(super) fn kind_of<'k>(&self, name: &str, program: &'k Program) -> Option<&'k Kind>
    where
        'a: 'k,
    {
        let local = self.locals.get(name).map(|&local| &program.ty(local).kind);
        let field = || self.position(name).map(|at| &self.input[at].ty.kind);
        local.or_else(field).or_else(|| self.constants.get(name).map(|(kind, _)| kind))
    }

    /// The names of all fields, constants and locals.
    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let fields = self.input.iter().map(|field| &field.name);
        fields.chain(self.constants.keys()).chain(self.locals.keys()).map(String::as_str)
    }
}

/// The positions of one list of fields, worked out on first use. A clone is free for another list.
#[derive(Debug, Default)]
pub struct FieldIndex(OnceBox<HashMap<String, usize>>);

impl FieldIndex {
    /// Up to this many fields are searched more quickly than a name is hashed.
    const FEW: usize = 16;

    fn position(&self, fields: &[Field], name: &str) -> Option<usize> {
        let positions = || fields.iter().enumerate().rev().map(|(at, it)| (it.name.clone(), at));
        self.0.get_or_init(|| Box::new(positions().collect())).get(name).copied()
    }
}

impl Clone for FieldIndex {
    fn clone(&self) -> FieldIndex {
        FieldIndex::default()
    }
}

/// The functions that a model defines. SpEL calls them as `#MODEL.name(..)`.
pub trait OwnFunctions {
    /// What the function called `name` takes, if there is one.
    fn parameters(&self, name: &str) -> Option<&[Field]>;

    /// Why the parameter `at` does not take the kind that it is given, although that may convert.
    fn admits(&self, _name: &str, _at: usize, _given: &Kind) -> Result<(), String> {
        Ok(())
    }

    /// The value of a call, or why there is none. The `arguments` have the kinds of the parameters,
    /// and are evaluated once, before it. They may read the elements of the `loops` that enclose
    /// the call, so any loop in the function must have at least that level.
    fn call(
        &self,
        name: &str,
        arguments: &[Expr],
        loops: u8,
        program: &mut Program,
    ) -> Result<Expr, String>;

    /// The names of all of them, for advice.
    fn names(&self) -> Vec<&str>;
}

/// No functions.
impl OwnFunctions for () {
    fn parameters(&self, _: &str) -> Option<&[Field]> {
        None
    }

    fn call(&self, name: &str, _: &[Expr], _: u8, _: &mut Program) -> Result<Expr, String> {
        Err(format!("there is no function `{name}`"))
    }

    fn names(&self) -> Vec<&str> {
        Vec::new()
    }
}

impl fmt::Debug for dyn OwnFunctions + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.names().fmt(f)
    }
}
