//! Calls. A function that is written in FEEL is inlined, with the types of its arguments.

use rowmatch_grammar::Id;
use rowmatch_grammar::feel::{Argument, Parameter, Syntax};
use rowmatch_ir::functions::Shape;
use rowmatch_ir::{Expr, Field};

use super::bindings::{Visible, Weight};
use super::item::{Function, Item};
use super::{Checked, Checker, advice, builtins};
use crate::check::mismatch::Mismatch;
use crate::check::overload::{self, Fractions};

/// An argument that has been checked.
#[derive(Clone)]
pub struct Given<'t> {
    pub name: Option<&'t str>,
    pub item: Item,
    pub weight: Weight,
}

impl From<Item> for Given<'_> {
    fn from(item: Item) -> Self {
        Given { name: None, item, weight: Weight::default() }
    }
}

/// For each of `parameters`, its argument. One that a call by name leaves out is `None`.
pub fn in_order<'g, 't>(
    function: &str,
    parameters: &[&str],
    given: &'g [Given<'t>],
) -> Checked<Vec<Option<&'g Given<'t>>>> {
    let usage = || format!("call it as `{function}({})`", parameters.join(", "));
    if given.iter().all(|argument| argument.name.is_none()) {
        return match given.len() == parameters.len() {
            true => Ok(given.iter().map(Some).collect()),
            false => Err(Mismatch::argument_count(function, &[parameters.len()], given.len())
                .with_help(usage())),
        };
    }
    let mut places = vec![None; parameters.len()];
    for argument in given {
        let name = argument.name.ok_or_else(|| Mismatch::new("name every argument, or none"))?;
        let at = parameters.iter().position(|known| *known == name).ok_or_else(|| {
            Mismatch::new(format!("`{function}` has no parameter `{name}`")).with_help(usage())
        })?;
        if places[at].replace(argument).is_some() {
            return Err(Mismatch::new(format!("`{name}` is given twice")).with_help(usage()));
        }
    }
    Ok(places)
}

impl<'a> Checker<'a> {
    /// The model's, the host's or the built-in function of this name.
    pub(super) fn function(&self, name: &str) -> Option<Item> {
        let exists = self.scope.own_functions.parameters(name).is_some()
            || self.scope.function(name).is_some()
            || builtins::exists(name);
        exists.then(|| Item::Function(Function::Named(name.to_owned())))
    }

    pub(super) fn call(&mut self, function: Id, arguments: &'a [Argument]) -> Checked {
        let (callee, name) = match self.tree.syntax(function) {
            // A value does not hide a function, so a field may be called `date`.
            Syntax::Name(name) if !self.binds_function(&name.text) => {
                let known = self.function(&name.text);
                let known = known.ok_or_else(|| advice::unknown_function(&name.text, self));
                (self.placed(function, known), &*name.text)
            }
            Syntax::Name(name) | Syntax::Member(_, name) => (self.check(function), &*name.text),
            _ => (self.check(function), "function"),
        };
        let check = |Argument { name, value }: &'a Argument| {
            let (item, weight) = self.weighed(|this| this.check(*value));
            Ok(Given { name: name.as_ref().map(|name| &*name.text), item: item?, weight })
        };
        let given: Vec<Checked<Given<'_>>> = arguments.iter().map(check).collect();
        self.invoke(&callee?, name, &given.into_iter().collect::<Checked<Vec<_>>>()?)
    }

    /// A call of `callee`, which messages call `name`.
    pub(super) fn invoke(&mut self, callee: &Item, name: &str, given: &[Given<'_>]) -> Checked {
        match callee {
            &Item::Function(Function::Written(id, sees)) => self.inline(id, sees, name, given),
            Item::Function(Function::Named(name)) => {
                match self.scope.own_functions.parameters(name) {
                    Some(parameters) => self.call_own(name, parameters, given).map(Item::from),
                    None if self.scope.function(name).is_some() => self.call_host(name, given),
                    None => self.call_built_in(name, given),
                }
            }
            _ => Err(Mismatch::new(format!("{} cannot be called", self.described(callee)))),
        }
    }

    fn inline(&mut self, function: Id, sees: Visible, name: &str, given: &[Given<'_>]) -> Checked {
        let Syntax::Function(parameters, body) = self.tree.syntax(function) else {
            unreachable!("it is a function")
        };
        let names: Vec<&str> = parameters.iter().map(|parameter| &*parameter.name.text).collect();
        let arguments = in_order(name, &names, given)?;
        self.in_frame(sees, |this| {
            for (Parameter { name, ty }, argument) in parameters.iter().zip(arguments) {
                let null = || Given::from(Item::from(this.build.null()));
                let Given { mut item, weight, .. } = argument.cloned().unwrap_or_else(null);
                if let Some(ty) = ty {
                    item = this.as_declared(item, ty, &name.text)?;
                }
                this.bind(&name.text, item, weight);
            }
            this.calls += 1;
            let result = this.check(*body);
            this.calls -= 1;
            result
        })
    }

    fn call_own(&mut self, name: &str, parameters: &[Field], given: &[Given<'_>]) -> Checked<Expr> {
        let names: Vec<&str> = parameters.iter().map(|parameter| &*parameter.name).collect();
        let mut arguments = Vec::new();
        for (Field { ty, .. }, argument) in parameters.iter().zip(in_order(name, &names, given)?) {
            let value = match argument {
                Some(argument) => self.expr(&argument.item)?,
                None => self.build.null(),
            };
            let kind = self.build.kind(value);
            self.scope.own_functions.admits(name, arguments.len(), &kind).map_err(Mismatch::new)?;
            // What cannot be converted is refused by the call, which names the parameter.
            arguments.push(self.convert(value, &ty.kind).unwrap_or(value));
        }
        self.build.call_own(name, &arguments, self.level(), self.scope)
    }

    /// Null for an argument that the host's function does not take null for gives null.
    fn call_host(&mut self, name: &str, given: &[Given<'_>]) -> Checked {
        let host = self.scope.function(name).expect("the host has it");
        let shapes = overload::written(host);
        let shown: Vec<String> = shapes.iter().map(overload::shown).collect();
        if given.iter().any(|argument| argument.name.is_some()) {
            return Err(Mismatch::new(format!("the parameters of `{name}` have no names")));
        }
        in_order(name, &Vec::from_iter(shown.iter().map(String::as_str)), given)?;
        let items: Vec<Item> = given.iter().map(|argument| argument.item.clone()).collect();
        let is_strict = |at: usize| !matches!(shapes[at], Shape::Optional(_));
        self.unless_null(&items, is_strict, |this, items| {
            let mut operands = this.exprs(items)?;
            for (operand, shape) in operands.iter_mut().zip(shapes) {
                let wanted = overload::filled(shape, this.build.program.ty(*operand)).kind;
                *operand = this.convert(*operand, &wanted)?;
            }
            let call = this.build.call(&[host], &operands, Fractions::Refused);
            call.expect("the arguments have been converted").map(Item::from)
        })
    }
}
