//! The named schemas and constants of a module, with those that it imports.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rowmatch_ir::{Constant, Field, Kind, Program, Type};

use super::Open;
use super::parameters::Parameters;
use crate::check::{self, Constants, Dialect, Scope};
use crate::formats::text;
use crate::import::xml::Element;

/// How deeply imports, and schemas within schemas, may nest.
const MOST_LEVELS: usize = 32;
/// The longest that a schema may be when it is written out, in bytes.
const LONGEST_SCHEMA: usize = 1 << 18;
/// How many bytes a constant may have beyond what its own expression accounts for.
const MOST_GROWTH: usize = 1 << 16;
/// How many schemas and constants a module may import. Prefixes could double them with each file.
const MOST_IMPORTED: usize = 10_000;

/// Each definition, or why it cannot be carried over. That matters only if it is used.
#[derive(Clone, Default)]
pub struct Definitions {
    pub schemas: BTreeMap<String, Result<Vec<Field>, String>>,
    pub constants: BTreeMap<String, Result<(Kind, Constant), String>>,
    /// Why each import that could not be read was not.
    pub missing: Vec<String>,
}

/// The element that holds the components of a module or an interface.
pub fn body(text: &str) -> Result<Element, String> {
    let mut root = Element::parse(text)?;
    match (root.name.as_str(), &root.children[..]) {
        ("application", _) => Ok(root),
        ("modify", [only]) if only.name == "add" => Ok(root.children.remove(0)),
        _ => Err(format!(
            "this is not an EventFlow module: it has <{}>, and not <modify><add>",
            root.name
        )),
    }
}

/// The plain names in an expression, among other words.
pub fn words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// Reads each imported file once.
pub struct Importer<'a> {
    open: Open<'a>,
    done: BTreeMap<String, Definitions>,
}

impl<'a> Importer<'a> {
    pub fn new(open: Open<'a>) -> Importer<'a> {
        Importer { open, done: BTreeMap::new() }
    }

    pub fn definitions(
        &mut self,
        module: &Element,
        parameters: &Parameters,
        level: usize,
    ) -> Definitions {
        let mut all = Definitions::default();
        for import in module.all("import") {
            let from = import.attribute("from").unwrap_or_default();
            match self.import(from, level) {
                Ok(imported) if all.len() + imported.len() > MOST_IMPORTED => all.missing.push(format!(
                    "the import `{from}` passes the limit of {MOST_IMPORTED} schemas and constants"
                )),
                Ok(imported) => all.adopt(imported, import),
                Err(why) => all.missing.push(format!("the import `{from}` {why}")),
            }
        }
        let named = module
            .all("named-schemas")
            .flat_map(|named| named.all("schema"))
            .chain(module.all("schema"));
        let own: BTreeMap<&str, &Element> =
            named.filter_map(|it| Some((it.attribute("name")?, it))).collect();
        all.schemas.retain(|name, _| !own.contains_key(name.as_str()));
        let mut schemas = Schemas { all: Cow::Owned(all), unread: own };
        while let Some((&name, _)) = schemas.unread.first_key_value() {
            // A schema that is wrong keeps its reason, for whatever uses it.
            let _ = schemas.named(name, 0);
        }
        let mut all = schemas.all.into_owned();
        let mut unread: Vec<&Element> = module.all("constant").collect();
        // A constant may mention one that comes after it.
        for _ in 0..MOST_LEVELS {
            let before = unread.len();
            unread.retain(|constant| {
                let value = parameters.fill(constant.attribute("expr").unwrap_or_default());
                let value = value.and_then(|source| all.evaluate(&source));
                let is_unread = value.is_err();
                all.constants.insert(constant.attribute("name").unwrap_or_default().into(), value);
                is_unread
            });
            if unread.len() == before {
                break;
            }
        }
        all
    }

    fn import(&mut self, from: &str, level: usize) -> Result<Definitions, String> {
        if let Some(known) = self.done.get(from) {
            return Ok(known.clone());
        }
        if level == MOST_LEVELS {
            return Err(format!("is nested deeper than the limit of {MOST_LEVELS}"));
        }
        let names = match from.rsplit_once('.') {
            Some((_, "sbint" | "sbapp")) => vec![from.to_owned()],
            _ => ["sbint", "sbapp"]
                .map(|extension| format!("{}.{extension}", from.replace('.', "/")))
                .into(),
        };
        let text = names.iter().find_map(|name| (self.open)(name));
        let text = text.ok_or_else(|| {
            format!(
                "is not found; put {} beside the module",
                names[0].rsplit('/').next().unwrap_or(from)
            )
        })?;
        let module =
            text.and_then(|text| body(&text)).map_err(|why| format!("cannot be read: {why}"))?;
        // Files that import one another see nothing of the one that is still being read.
        self.done.insert(from.into(), Definitions::default());
        let definitions = self.definitions(&module, &Parameters::of(&module), level + 1);
        self.done.insert(from.into(), definitions.clone());
        Ok(definitions)
    }
}

impl Definitions {
    /// The schema that a stream declares, by name or in place, if it declares one.
    pub fn declared(&self, stream: &Element) -> Option<Result<Vec<Field>, String>> {
        let mut schemas = Schemas { all: Cow::Borrowed(self), unread: BTreeMap::new() };
        let named = stream.attribute("schema").map(|name| schemas.named(name, 0));
        named.or_else(|| Some(schemas.fields(stream.child("schema")?, 0)))
    }

    /// The schemas and constants that `source` may mention, if they can be carried over.
    pub fn mentioned_in(&self, source: &str) -> (Vec<(String, Vec<Field>)>, Constants) {
        let mut names: BTreeSet<&str> = words(source).collect();
        // After `#`, a name is in quotes and may hold anything.
        if source.contains('#') {
            names.extend(self.schemas.keys().chain(self.constants.keys()).map(String::as_str));
        }
        let schema = |&name: &&str| Some((name.to_owned(), self.schemas.get(name)?.clone().ok()?));
        let constant =
            |&name: &&str| Some((name.to_owned(), self.constants.get(name)?.clone().ok()?));
        (names.iter().filter_map(schema).collect(), names.iter().filter_map(constant).collect())
    }

    fn len(&self) -> usize {
        self.schemas.len() + self.constants.len()
    }

    fn adopt(&mut self, imported: Definitions, import: &Element) {
        let [prefix, postfix] =
            ["prefix", "postfix"].map(|key| import.attribute(key).unwrap_or_default());
        let renamed = |name: String| match import.attribute("item") {
            Some(item) if item != name => None,
            item => Some(format!(
                "{prefix}{}{postfix}",
                item.and(import.attribute("alias")).unwrap_or(&name)
            )),
        };
        self.schemas.extend(
            imported.schemas.into_iter().filter_map(|(name, it)| Some((renamed(name)?, it))),
        );
        self.constants.extend(
            imported.constants.into_iter().filter_map(|(name, it)| Some((renamed(name)?, it))),
        );
        self.missing.extend(imported.missing);
        self.missing.sort();
        self.missing.dedup();
    }

    fn evaluate(&self, source: &str) -> Result<(Kind, Constant), String> {
        let ((schemas, constants), mut program) = (&self.mentioned_in(source), Program::default());
        let scope = Scope { dialect: Dialect::StreamBase, schemas, constants, ..Scope::new(&[]) };
        let expr = check::expression(source, &scope, &mut program)
            .map_err(|mut errors| errors.remove(0).message)?;
        let value = program.value(expr).ok_or_else(|| format!("`{source}` has no fixed value"))?;
        let kind = program.ty(expr).kind.clone();
        if text::show(value, &kind).len() > 4 * source.len() + MOST_GROWTH {
            return Err(format!("its value is larger than the limit of {} KB", MOST_GROWTH >> 10));
        }
        Ok((kind, Constant::new(value)))
    }
}

/// Reads schemas, each named one when it is first needed.
struct Schemas<'s, 'e> {
    all: Cow<'s, Definitions>,
    unread: BTreeMap<&'e str, &'e Element>,
}

impl Schemas<'_, '_> {
    fn named(&mut self, name: &str, level: usize) -> Result<Vec<Field>, String> {
        if let Some(schema) = self.unread.remove(name) {
            self.all
                .to_mut()
                .schemas
                .insert(name.into(), Err(format!("the schema `{name}` contains itself")));
            let fields = self.fields(schema, level);
            self.all.to_mut().schemas.insert(name.into(), fields);
        }
        self.all.schemas.get(name).cloned().unwrap_or_else(|| {
            let missing: String = self.all.missing.iter().map(|why| format!("; {why}")).collect();
            Err(format!("there is no schema `{name}`{missing}"))
        })
    }

    fn fields(&mut self, schema: &Element, level: usize) -> Result<Vec<Field>, String> {
        let (mut fields, mut length) = (Vec::<Field>::new(), 0);
        if level >= MOST_LEVELS {
            return Err(format!("schemas nest deeper than the limit of {MOST_LEVELS}"));
        }
        for parent in schema.all("parent-schemas").flat_map(|parents| parents.all("parent-schema"))
        {
            let inherited = self.named(parent.attribute("name").unwrap_or_default(), level + 1)?;
            let new: Vec<Field> =
                inherited.into_iter().filter(|field| !fields.contains(field)).collect();
            fields.extend(new);
        }
        for field in schema.all("field") {
            let name = field.attribute("name").ok_or("a field has no name")?;
            let ty = self.ty(field, level).map_err(|why| format!("field `{name}`: {why}"))?;
            length += ty.to_string().len();
            if length > LONGEST_SCHEMA {
                return Err(format!(
                    "the schema is larger than {} KB when written out",
                    LONGEST_SCHEMA >> 10
                ));
            }
            fields.push(Field::new(name, ty));
        }
        let mut seen = hashbrown::HashSet::new();
        match fields.iter().find(|field| !seen.insert(&field.name)) {
            Some(field) => Err(format!("the field `{}` appears twice", field.name)),
            None => Ok(fields.clone()),
        }
    }

    /// In StreamBase any value may be null.
    fn ty(&mut self, field: &Element, level: usize) -> Result<Type, String> {
        let kind = match (field.attribute("type").unwrap_or_default(), field.child("schema")) {
            ("bool", _) => Kind::Bool,
            ("int", _) => Kind::Int,
            ("long", _) => Kind::Long,
            ("double", _) => Kind::Double,
            ("string", _) => Kind::String,
            ("timestamp", _) => Kind::Instant,
            ("list", _) => Kind::list(
                self.ty(field.child("element-type").ok_or("the list has no element type")?, level)?,
            ),
            ("tuple", Some(schema)) => Kind::Record(self.fields(schema, level + 1)?.into()),
            ("tuple", None) => Kind::Record(
                self.named(field.attribute("value").unwrap_or_default(), level + 1)?.into(),
            ),
            (other, _) => return Err(format!("the type `{other}` is not supported")),
        };
        Ok(kind.or_null())
    }
}
