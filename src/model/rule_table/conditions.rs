//! Condition columns: what the model says of them.

use rowmatch_ir::rules::Manner;
use rowmatch_ir::{Expr, Kind, Program};
use toml::Spanned;
use toml::de::DeValue;

use super::band;
use crate::check::Scope;
use crate::check::cell::{self, Measured};
use crate::diagnostic::Diagnostic;
use crate::model::document::{Document, Section, Text};

const WANTED: &str =
    "a list such as [\"age\", { column = \"ratio\", expression = \"debt / income\" }]";
const BAND: &str = "{ from = \"From\", to = \"To\", expression = \"age\" }";
const MATRIX: &str = "matrix = { rows = \"age\", columns = \"area\" }";

/// A condition as the model writes it.
pub struct Written<'t> {
    pub place: Place<'t>,
    /// What the cells test, unless each is a whole predicate.
    pub subject: Option<Text<'t>>,
    pub manner: Manner,
}

/// Where in the sheet the cells of a condition are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place<'t> {
    /// Under this heading.
    Column(&'t str),
    /// Their ends are under these headings, and each belongs to the band or not.
    Band { ends: [&'t str; 2], includes: [bool; 2] },
    /// In the first column of a matrix.
    Down,
    /// In its header.
    Across,
}

/// A condition whose subject has been checked.
pub struct Declared<'t> {
    pub written: Written<'t>,
    pub subject: Option<Expr>,
    /// What its cells have a length as, if they have one.
    pub measured: Option<Measured>,
}

impl<'t> Place<'t> {
    /// The headings by which the model names it.
    pub fn headings(&self) -> &[&'t str] {
        match self {
            Place::Column(heading) => std::slice::from_ref(heading),
            Place::Band { ends, .. } => ends,
            Place::Down | Place::Across => &[],
        }
    }
}

/// The items of `conditions` and then the sides of `matrix`, without those that are in error.
pub fn written<'t>(section: &Section<'t>, document: &mut Document<'_>) -> Vec<Written<'t>> {
    let items = section.get("conditions", WANTED, DeValue::as_array, document);
    let items = items.iter().flat_map(|(items, _)| items.iter());
    let mut all =
        Vec::from_iter(items.filter_map(|it| item(section, "conditions", it, None, document)));
    if let Some(matrix) = section.section("matrix", document) {
        matrix.allow(&["rows", "columns"], document);
        for (key, side) in [("rows", Place::Down), ("columns", Place::Across)] {
            matrix.require(key, MATRIX, document);
            all.extend(
                matrix.table.get(key).and_then(|it| item(&matrix, key, it, Some(side), document)),
            );
        }
    }
    all
}

/// A condition under `key`, which may be one `side` of a matrix.
fn item<'t>(
    owner: &Section<'t>,
    key: &str,
    item: &'t Spanned<DeValue<'t>>,
    side: Option<Place<'t>>,
    document: &mut Document<'_>,
) -> Option<Written<'t>> {
    match item.get_ref() {
        DeValue::String(name) => Some(Written {
            place: side.unwrap_or(Place::Column(name)),
            subject: Some(Text { value: name, span: item.span() }),
            manner: Manner::default(),
        }),
        DeValue::Table(table) => spelt_out(&owner.within(key, table, item.span()), side, document),
        _ => {
            let wanted = if side.is_some() { "an expression in quotes" } else { WANTED };
            document.error(Diagnostic::new(item.span(), format!("`{key}` must be {wanted}")));
            None
        }
    }
}

fn spelt_out<'t>(
    item: &Section<'t>,
    side: Option<Place<'t>>,
    document: &mut Document<'_>,
) -> Option<Written<'t>> {
    let has = |key: &str| item.table.contains_key(key);
    let is_band = side != Some(Place::Across) && band::KEYS.as_flattened().iter().any(|it| has(it));
    for [one, other] in band::KEYS.into_iter().filter(|keys| is_band && keys.map(has) == [true; 2])
    {
        let message = format!("a band has `{one}` or `{other}`, and not both");
        document.error(Diagnostic::new(item.span.clone(), message));
    }
    let includes = band::KEYS.map(|[_, left_out]| !has(left_out));
    let [start, end] = band::keys(includes);
    let (keys, needed, example): (&[&str], &[&str], _) = match side {
        _ if is_band => (band::KEYS.as_flattened(), &[start, end, "expression"], BAND),
        Some(_) => (&["prefix"], &["expression"], "{ expression = \"postcode\", prefix = true }"),
        None => (
            &["column", "predicates", "prefix"],
            &["column"],
            "{ column = \"ratio\", expression = \"debt / income\" }",
        ),
    };
    item.allow(&[keys, &["expression", "ignore_case"]].concat(), document);
    needed.iter().for_each(|key| item.require(key, example, document));
    let [holds_predicates, is_prefix, ignores_case] = ["predicates", "prefix", "ignore_case"]
        .map(|key| item.flag(key, document).unwrap_or(false));
    let (manner, expression) =
        (Manner { is_prefix, ignores_case }, item.text("expression", document));
    let (place, subject) = match side {
        _ if is_band => {
            let [from, to] = [start, end].map(|key| item.text(key, document));
            (Place::Band { ends: [from?.value, to?.value], includes }, expression?)
        }
        Some(side) => (side, expression?),
        None => {
            let heading = item.text("column", document)?;
            if holds_predicates {
                let (span, key) = match expression {
                    Some(expression) => (expression.span, "`expression`"),
                    None if manner != Manner::default() => {
                        (item.span.clone(), "`prefix` or `ignore_case`")
                    }
                    None => {
                        return Some(Written {
                            place: Place::Column(heading.value),
                            subject: None,
                            manner,
                        });
                    }
                };
                document
                    .error(Diagnostic::new(span, format!("a column of predicates has no {key}")));
                return None;
            }
            (Place::Column(heading.value), expression.unwrap_or(heading))
        }
    };
    Some(Written { place, subject: Some(subject), manner })
}

impl<'t> Written<'t> {
    /// Checks the subject, and gives `None` if it is in error.
    pub fn declare(
        self,
        scope: &Scope<'_>,
        program: &mut Program,
        document: &mut Document<'_>,
    ) -> Option<Declared<'t>> {
        let Some(text) = &self.subject else {
            return Some(Declared { written: self, subject: None, measured: None });
        };
        let subject = document.checked(text, cell::subject(text.value, scope, program))?;
        let ty = program.ty(subject);
        let kind = &cell::element_of(ty).unwrap_or(ty).kind;
        if self.manner != Manner::default() && *kind != Kind::String {
            let key = if self.manner.is_prefix { "prefix" } else { "ignore_case" };
            let message = format!("`{key}` is for text, but this is of type {ty}");
            document.error(Diagnostic::new(text.span.clone(), message));
            return None;
        }
        let measured = match kind {
            Kind::Ip => Some(Measured::Networks),
            _ => self.manner.is_prefix.then_some(Measured::Prefixes),
        };
        Some(Declared { written: self, subject: Some(subject), measured })
    }
}
