//! What follows a dot: fields, properties, methods and the functions of helpers.

use rowmatch_grammar::spel::{Id, Member};
use rowmatch_ir::functions::{CAST_TARGETS, Definition, Host, definitions, entry_fields};
use rowmatch_ir::{Comparison, Expr, Kind, Value};

use super::helpers::WRITTEN_OUT;
use super::names::{self, OWN_PREFIX, Owner};
use super::records::{MAP_METHODS, is_map};
use super::{Checker, Role, advice};
use crate::check::builder::Built;
use crate::check::kinds;
use crate::check::mismatch::Mismatch;
use crate::check::overload::{self, Fractions, overloads};

/// The methods that values of `kind` have.
pub(super) fn methods(kind: &Kind) -> impl Iterator<Item = &'static Definition> {
    definitions().iter().filter(move |definition| {
        !definition.spel.contains(['.', ' '])
            && definition.parameters.first().is_some_and(|shape| overload::is_of_shape(kind, shape))
    })
}

/// Whether `member` is a way to write the method `name`. Without parentheses, a getter may lose
/// its prefix.
pub(super) fn spells(member: &Member<'_>, name: &str) -> bool {
    let written = member.name.text;
    let bare = name.strip_prefix("get").or_else(|| name.strip_prefix("is"));
    let bare =
        bare.filter(|bare| member.arguments.is_none() && bare.starts_with(char::is_uppercase));
    name == written
        || bare.is_some_and(|bare| bare.eq_ignore_ascii_case(written) && bare[1..] == written[1..])
}

impl<'a> Checker<'a> {
    /// The definitions called `name`, which may be the host's.
    fn overloads(&self, name: &str) -> Vec<&'a Definition> {
        match name.strip_prefix(Host::PREFIX) {
            Some(name) => self.scope.function(name).into_iter().collect(),
            None => overloads(name),
        }
    }

    pub(super) fn member(&mut self, id: Id, member: &Member<'_>, role: Role) -> Option<Expr> {
        if names::class_name(self.tree, member).is_some() {
            return self.placed(id, Err(advice::bare_class()));
        }
        let owner = self.owner(member.target);
        let target_role = match member.name.text {
            "intValue" | "longValue" | "doubleValue" | "toInteger" | "toLong" | "toDouble"
            | "toBigDecimal" => Role::ValueAlone,
            _ => Role::Typed,
        };
        let receiver = match &owner {
            Some(Owner::Functions(_)) => None,
            Some(owner) if member.arguments.is_none() => {
                match self.field_of(owner, member.name.text) {
                    Some(field) => return Some(field),
                    None => self.check_as(member.target, target_role),
                }
            }
            _ => self.check_as(member.target, target_role),
        };
        let arguments = self.check_all(member.arguments.as_deref().unwrap_or_default());
        self.finish_member(id, member, owner, receiver, arguments, role)
    }

    fn finish_member(
        &mut self,
        id: Id,
        member: &Member<'_>,
        owner: Option<Owner>,
        receiver: Option<Expr>,
        arguments: Option<Vec<Expr>>,
        role: Role,
    ) -> Option<Expr> {
        let known = self.knows(member, owner.as_ref(), receiver);
        self.placed_at(member.name.span.clone(), known)?;
        let arguments = arguments?;
        let result = match owner {
            Some(Owner::Functions(prefix)) if prefix == OWN_PREFIX => {
                self.own_function(member.name.text, arguments)
            }
            Some(Owner::Functions(prefix)) => {
                self.function(&(prefix + member.name.text), &arguments, role)
            }
            _ => self.navigate(receiver?, member.safe, &arguments, |checker, receiver| {
                checker.method(receiver, member, &arguments)
            }),
        };
        self.placed_at(member.name.span.start..self.tree.span(id).end, result)
    }

    /// A call of a function of the model. A constant such as `0.1` may be passed as a decimal.
    fn own_function(&mut self, name: &str, mut arguments: Vec<Expr>) -> Built {
        let parameters = self.scope.own_functions.parameters(name).unwrap_or_default();
        for (argument, parameter) in arguments.iter_mut().zip(parameters) {
            if let (Some(Value::Double(_)), Kind::Decimal) =
                (self.build.program.value(*argument), &parameter.ty.kind)
            {
                *argument = self.build.coerce(*argument, &Kind::Decimal);
            }
        }
        self.build.call_own(name, &arguments, self.level(), self.scope)
    }

    /// Refuses a member that does not exist, whatever its arguments are.
    fn knows(
        &self,
        member: &Member<'_>,
        owner: Option<&Owner>,
        receiver: Option<Expr>,
    ) -> Result<(), Mismatch> {
        if let Some(Owner::Functions(prefix)) = owner {
            if prefix == OWN_PREFIX {
                let known = self.scope.own_functions.parameters(member.name.text).map(drop);
                return known
                    .ok_or_else(|| advice::unknown_own_function(member.name.text, self.scope));
            }
            let name = format!("{prefix}{}", member.name.text);
            let exists = WRITTEN_OUT.contains(&&*name) || !self.overloads(&name).is_empty();
            return if exists {
                Ok(())
            } else if prefix == Host::PREFIX {
                Err(advice::unknown_host_function(member.name.text, self.scope))
            } else {
                Err(advice::unknown_function(prefix, member.name.text))
            };
        }
        let Some(kind) = receiver.map(|receiver| self.build.kind(receiver)) else { return Ok(()) };
        let is_field = matches!(&kind, Kind::Record(fields)
            if member.arguments.is_none()
                && fields.iter().any(|field| field.name == member.name.text));
        match is_field || method_names(&kind).any(|name| spells(member, name)) {
            true => Ok(()),
            false => Err(advice::unknown_member(member, owner, &kind)),
        }
    }

    /// `step` of `target`, which fails if `target` is null unless it is `safe`: then it is null.
    /// `arguments` are evaluated either way.
    pub(super) fn navigate(
        &mut self,
        target: Expr,
        safe: bool,
        arguments: &[Expr],
        step: impl FnOnce(&mut Self, Expr) -> Built,
    ) -> Built {
        let present = self.build.program.require(target);
        let result = step(self, present)?;
        if !safe || present == target {
            return Ok(result);
        }
        let (is_null, null) = (self.build.program.is_null(target), self.build.null());
        let choice = self.build.choose(is_null, null, result)?;
        let failing =
            arguments.iter().copied().filter(|&argument| self.build.program.can_fail(argument));
        let shared: Vec<Expr> = [target].into_iter().chain(failing).collect();
        Ok(self.build.program.sharing(&shared, choice))
    }

    fn method(&mut self, receiver: Expr, member: &Member<'_>, arguments: &[Expr]) -> Built {
        let kind = self.build.kind(receiver);
        if let (Kind::Record(fields), None) = (&kind, &member.arguments)
            && let Some(at) = fields.iter().position(|field| field.name == member.name.text)
        {
            return Ok(self.build.field(receiver, fields, at));
        }
        let name =
            method_names(&kind).find(|name| spells(member, name)).expect("the member is known");
        let wrong = |checker: &Self, signatures: Vec<String>| {
            let given: Vec<Kind> =
                arguments.iter().map(|&argument| checker.build.kind(argument)).collect();
            advice::wrong_arguments(name, &given, &signatures)
        };
        match (name, &kind, arguments) {
            ("toString", Kind::String, []) => Ok(receiver),
            ("toString", _, []) => Ok(self.build.concatenate(&[receiver])),
            ("toString", ..) => Err(wrong(self, vec![String::new()])),
            ("equalsIgnoreCase", _, &[other])
                if matches!(self.build.kind(other), Kind::String | Kind::Nothing) =>
            {
                let (a, b) =
                    (self.builtin("fold case", &[receiver])?, self.builtin("fold case", &[other])?);
                self.build.compare(Comparison::Equal, a, b)
            }
            ("equalsIgnoreCase", ..) => Err(wrong(self, vec!["string".into()])),
            ("to" | "toOrNull" | "canBe", ..) => self.cast(receiver, name, arguments),
            ("getKey" | "getValue", ..) if entry_fields(&kind).is_some() => match arguments {
                [] => Ok(self.part_of(receiver, usize::from(name == "getValue"))),
                _ => Err(wrong(self, vec![String::new()])),
            },
            _ if is_map(&kind) => self.map_method(receiver, name, arguments),
            _ => {
                let overloads: Vec<_> =
                    methods(&kind).filter(|method| method.spel == name).collect();
                let call =
                    self.build.call(&overloads, &[&[receiver], arguments].concat(), Fractions::Cut);
                call.unwrap_or_else(|| {
                    Err(wrong(self, advice::signatures(&overloads, Some(&kind))))
                })
            }
        }
    }

    /// `to('Long')`, `toOrNull('Long')` or `canBe('Long')`, as the method that names the type.
    fn cast(&mut self, value: Expr, method: &str, arguments: &[Expr]) -> Built {
        let written = if let [name] = arguments { self.build.text_of(*name) } else { None };
        let class = written.and_then(|name| name.rsplit('.').next()).unwrap_or_default();
        let targets = CAST_TARGETS.map(|(name, _)| name);
        let target =
            targets.iter().find(|name| name.eq_ignore_ascii_case(class)).ok_or_else(|| {
                Mismatch::new(format!("`{method}` needs the name of a type, as a constant"))
                    .with_help(format!("the names are '{}'", targets.join("', '")))
            })?;
        let verb = method.trim_end_matches("OrNull");
        self.builtin(&format!("{verb}{target}{}", &method[verb.len()..]), &[value])
    }

    /// The text of `value`, unless that is null.
    pub(super) fn text_or_null(&mut self, value: Expr) -> Built {
        self.navigate(value, true, &[], |checker, value| Ok(checker.build.concatenate(&[value])))
    }

    /// A call of the definition called `name`.
    pub(super) fn builtin(&mut self, name: &str, arguments: &[Expr]) -> Built {
        let overloads = self.overloads(name);
        self.build.call(&overloads, arguments, Fractions::Cut).unwrap_or_else(|| {
            let given: Vec<Kind> =
                arguments.iter().map(|&argument| self.build.kind(argument)).collect();
            Err(advice::wrong_arguments(name, &given, &advice::signatures(&overloads, None)))
        })
    }
}

/// The names of the methods of `kind`, with those that the checker writes out itself.
pub(super) fn method_names(kind: &Kind) -> impl Iterator<Item = &'static str> {
    let own: &[&str] = match kind {
        Kind::Nothing => &[],
        Kind::String => &["toString", "equalsIgnoreCase"],
        _ if is_map(kind) => MAP_METHODS,
        _ if entry_fields(kind).is_some() => &["getKey", "getValue", "toString"],
        _ => &["toString"],
    };
    let has_casts = matches!(kind, Kind::String | Kind::Bool) || kinds::rank(kind).is_some();
    let casts = ["to", "toOrNull", "canBe"].into_iter().filter(move |_| has_casts);
    methods(kind).map(|method| &*method.spel).chain(own.iter().copied()).chain(casts)
}
