//! Types as models write them.

use hashbrown::HashSet;
use rowmatch_grammar::types::{self, Form, TypeSyntax, Word};
use rowmatch_ir::{Field, Kind, Type};

use crate::diagnostic::{Diagnostic, did_you_mean};

/// Reads a type such as `int`, `string?` or `list<{first name: string}>`.
pub fn parse_type(text: &str) -> Result<Type, Diagnostic> {
    resolve(&types::parse(text)?)
}

fn resolve(syntax: &TypeSyntax<'_>) -> Result<Type, Diagnostic> {
    let kind = match &syntax.form {
        Form::Named(Word { text: "list", .. }, Some(element)) => Kind::list(resolve(element)?),
        Form::Named(name, argument) => scalar(name, argument.is_some())?,
        Form::Record(members) => {
            let (mut fields, mut seen) = (Vec::new(), HashSet::new());
            for (name, ty) in members {
                if !seen.insert(name.text) {
                    return Err(super::kinds::repeated_field(name.text).at(name.span.clone()));
                }
                fields.push(Field::new(name.text, resolve(ty)?));
            }
            Kind::Record(fields.into())
        }
    };
    Ok(Type { kind, nullable: syntax.nullable })
}

fn scalar(Word { text, span }: &Word<'_>, has_argument: bool) -> Result<Kind, Diagnostic> {
    let names = Kind::SCALARS.map(|kind| kind.to_string());
    let problem =
        |message: String, help: String| Diagnostic::new(span.clone(), message).with_help(help);
    if has_argument || *text == "list" {
        let message = format!("`{text}` is not a type in this form");
        return Err(problem(message, "a list is written like `list<string>`".into()));
    }
    if let Some(at) = names.iter().position(|name| name == text) {
        return Ok(Kind::SCALARS[at].clone());
    }
    let lowercase = text.to_lowercase();
    let meant = match lowercase.as_str() {
        "integer" => "int",
        "float" | "number" | "real" => "double",
        "text" | "str" => "string",
        "timestamp" => "instant",
        other => other.trim_start_matches("local"),
    };
    let help = did_you_mean(meant, names.iter().map(String::as_str))
        .unwrap_or_else(|| format!("the types are {}, list<T> and {{name: T}}", names.join(", ")));
    Err(problem(format!("there is no type `{text}`"), help))
}
