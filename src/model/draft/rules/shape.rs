//! Guesses which columns of a sheet are conditions, and how they are laid out.

use hashbrown::HashSet;
use rowmatch_grammar::cell;
use rowmatch_ir::rules::{Policy, cell_text};
use rowmatch_ir::{Kind, Type};

use super::cells::{Evidence, kind_of_values};
use super::labels::{self, Labels, Role};
use super::names::{identifier, is_among, singular, words};
use crate::formats::text::quoted;
use crate::model::rule_table::columns;
use crate::table::{Preview, Sheet};

const NOTES: [&str; 10] = [
    "note",
    "notes",
    "comment",
    "comments",
    "annotation",
    "annotations",
    "remark",
    "remarks",
    "#",
    "no",
];
const STARTS: [&str; 6] = ["from", "min", "minimum", "low", "lower", "start"];
const STARTS_LEFT_OUT: [&str; 3] = ["above", "over", "after"];
const ENDS: [&str; 7] = ["to", "max", "maximum", "high", "upper", "end", "until"];
const ENDS_LEFT_OUT: [&str; 3] = ["below", "under", "before"];
const INCLUDING: [&str; 4] = ["including", "incl", "inclusive", "included"];

/// A sheet as a rule table.
#[derive(Default)]
pub struct Shape {
    pub conditions: Vec<Condition>,
    pub actions: Vec<Action>,
    pub ignored: Vec<String>,
    pub skipped_rows: u32,
    pub policy: Option<Policy>,
    /// What was guessed, in sentences.
    pub guesses: Vec<String>,
}

pub struct Condition {
    pub place: Place,
    /// What the sheet calls the value that is tested.
    pub name: String,
    pub evidence: Evidence,
    /// The type that the sheet states.
    pub stated: Option<Kind>,
    pub is_prefix: bool,
}

pub enum Place {
    Column(String),
    /// The headings of the two ends, and whether each belongs to the band.
    Band([String; 2], [bool; 2]),
    Down,
    /// With the headings.
    Across(Vec<String>),
}

pub struct Action {
    pub heading: String,
    pub ty: Type,
    pub holds_expressions: bool,
    /// The different texts of its cells.
    pub values: HashSet<String>,
}

/// What is known of the names in the rest of the model.
pub struct Surroundings<'s> {
    /// What the sheet or its file is called.
    pub title: &'s str,
    /// Whether events have a field of this name.
    pub is_field: &'s dyn Fn(&str) -> bool,
    /// Whether a sheet has this name or heading, so that `in NAME` is a test and not text.
    pub is_list: &'s dyn Fn(&str) -> bool,
}

struct Guesser<'g> {
    sheet: &'g Sheet,
    labels: &'g Labels,
    surroundings: &'g Surroundings<'g>,
    shape: Shape,
}

impl Shape {
    /// The shape of `sheet`, which has no conditions if it is only a list.
    pub fn of(
        sheet: &mut Sheet,
        preview: &Preview,
        labels: &Labels,
        surroundings: &Surroundings<'_>,
    ) -> Shape {
        let mut shape = Shape::default();
        if let Some((row, _)) = labels.types.as_ref().filter(|(row, _)| *row > sheet.header_number)
        {
            shape.skipped_rows = row - sheet.header_number;
            shape.guesses.push(format!("Row {row} is taken to name the types of the columns."));
            sheet.skip_rows(shape.skipped_rows);
        }
        let mut guesser = Guesser { sheet, labels, surroundings, shape };
        let columns = guesser.without_notes();
        guesser.shape.policy = guesser.stated_policy(preview, &columns);
        if columns.len() == 1 {
            guesser.add_action(columns[0]);
        } else if !guesser.add_matrix(&columns) {
            guesser.add_columns(&columns);
        }
        guesser.shape
    }
}

impl<'g> Guesser<'g> {
    fn cells(&self, column: usize) -> impl Iterator<Item = &'g str> + Clone + use<'g> {
        let column = &self.sheet.columns[column];
        (0..column.entries.len()).map(|row| cell_text(column.get(row)))
    }

    fn distinct(&self, column: usize) -> impl Iterator<Item = &'g str> + use<'g> {
        self.sheet.columns[column].dictionary.values().iter().map(|&cell| cell_text(cell))
    }

    fn evidence(&self, columns: &[usize]) -> Evidence {
        Evidence::of(columns.iter().flat_map(|&at| self.distinct(at)), &self.sheet.notation)
    }

    fn stated_type(&self, column: usize) -> Option<Kind> {
        self.labels.types.as_ref()?.1.get(column)?.clone()
    }

    /// The columns that are conditions or actions. The model is told to ignore the others.
    fn without_notes(&mut self) -> Vec<usize> {
        let (header, roles) = (&self.sheet.header, &self.labels.roles);
        let is_filled = |&at: &usize| self.distinct(at).any(|cell| !cell.is_empty());
        let has_role = |at: usize| roles.get(at).is_some_and(|&role| role != Role::Note);
        let given = Vec::from_iter((0..header.len()).filter(|&at| has_role(at)));
        let is_usable = |name: &str, at: usize| match name {
            "id" => {
                self.cells(at).all(|it| it.parse::<i64>().is_ok())
                    && self.distinct(at).count() == self.sheet.rows()
            }
            "priority" => {
                self.distinct(at).all(|it| it.is_empty() || matches!(it.parse(), Ok(1..=10u8)))
            }
            "enabled" => self
                .distinct(at)
                .all(|it| is_among(it, &["", "true", "false", "yes", "no", "1", "0"])),
            _ => true,
        };
        let optional = columns::OPTIONAL.into_iter().zip(columns::optional(header, &given));
        let mut optional =
            Vec::from_iter(optional.filter_map(|(name, at)| at.filter(|&at| is_usable(name, at))));
        let is_note = |at: usize| match roles[..] {
            [] => {
                let counts =
                    self.cells(at).zip(1..).all(|(cell, number)| cell.parse() == Ok(number));
                let is_corner = labels::policy(&header[at]).is_some()
                    || is_among(&header[at], &["rule", "hit policy"]);
                is_among(&header[at], &NOTES) || at == 0 && counts && is_corner
            }
            _ => !has_role(at),
        };
        let used = Vec::from_iter((0..header.len()).filter(|it| is_filled(it) || has_role(*it)));
        // In a sheet of codes and their descriptions, those are what it gives.
        if used.iter().filter(|&&at| !optional.contains(&at) && !is_note(at)).count() < 2 {
            optional.clear();
        }
        let (notes, kept): (Vec<usize>, _) =
            used.into_iter().filter(|at| !optional.contains(at)).partition(|&at| is_note(at));
        self.shape.ignored = notes.into_iter().map(|at| header[at].clone()).collect();
        kept
    }

    /// The hit policy in a corner, or in a cell above the header that says what it is.
    fn stated_policy(&mut self, preview: &Preview, columns: &[usize]) -> Option<Policy> {
        let (header, has_roles) = (self.sheet.header_number, !self.labels.roles.is_empty());
        let last = header + self.shape.skipped_rows;
        let above = preview.rows.iter().take_while(|(number, _)| *number <= last);
        let mut cells = above.flat_map(|(number, cells)| {
            let is_heading = *number == header;
            let has_corner = !columns.contains(&0) || has_roles && !is_heading;
            let is_label = |at: usize| cells[at].to_lowercase().starts_with("hit policy");
            let may_be = move |&at: &usize| match at {
                0 => has_corner || is_label(0),
                _ => is_label(at) || is_label(at - 1) && !is_heading,
            };
            (0..cells.len()).filter(may_be).map(|at| &cells[at])
        });
        let (text, policy) = cells.find_map(|text| Some((text, labels::policy(text)?)))?;
        let guess = format!("{} is taken for the hit policy `{policy}`.", quoted(text));
        self.shape.guesses.push(guess);
        Some(policy)
    }

    /// Which of its ends a band includes, and what it is a band of, if these columns are one.
    fn band(&self, columns: &[usize]) -> Option<([bool; 2], String)> {
        let &[start, end, ..] = columns else { return None };
        let without = |column: usize, marks: &[&str]| {
            let mut words = words(&self.sheet.header[column]);
            words.remove(words.iter().position(|word| marks.contains(&word.as_str()))?);
            words.retain(|word| !is_among(word, &["up", "and"]) && !is_among(word, &INCLUDING));
            Some(words.join(" "))
        };
        let (above, below) = (without(start, &STARTS_LEFT_OUT), without(end, &ENDS_LEFT_OUT));
        let mut includes = [above.is_none(), below.is_none()];
        let stem = above.or_else(|| without(start, &STARTS))?;
        let other = below.or_else(|| without(end, &ENDS))?;
        let evidence = self.evidence(&[start, end]);
        let is_measure = evidence.kind().is_some_and(|kind| kind != Kind::String)
            || self.distinct(start).all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()));
        (is_measure && (stem == other || other.is_empty() || stem.is_empty())).then_some(())?;
        // Where one band starts at the end of the last, that end cannot be in both.
        let pairs =
            self.cells(end).zip(self.cells(start).skip(1)).filter(|(end, _)| !end.is_empty());
        let touching = pairs.clone().filter(|(end, next)| end == next).count();
        if includes == [true; 2] && 2 * touching > pairs.count() {
            let keeps_end =
                words(&self.sheet.header[end]).iter().any(|it| is_among(it, &INCLUDING));
            includes = [!keeps_end, keeps_end];
        }
        Some((includes, if stem.is_empty() { other } else { stem }))
    }

    /// Adds the condition that starts `columns`, and gives those that are left.
    fn add_condition<'c>(&mut self, columns: &'c [usize]) -> &'c [usize] {
        let heading = |at: usize| self.sheet.header[columns[at]].clone();
        let mut name = words(&heading(0));
        let is_prefix =
            name.extract_if(.., |word| is_among(word, &["prefix", "prefixes"])).count() > 0;
        let (place, name, width) = match self.band(columns) {
            Some((includes, stem)) => {
                let [from, to] = [0, 1].map(|at| quoted(&heading(at)));
                let ends = match includes {
                    [true, true] => "with both ends included",
                    [true, false] => {
                        "without its upper end. For the reverse, write `above` and `to`"
                    }
                    [false, true] => "without its lower end",
                    [false, false] => "without either end",
                };
                self.shape.guesses.push(format!("{from} and {to} are taken for a band, {ends}."));
                (Place::Band([0, 1].map(heading), includes), stem, 2)
            }
            None if is_prefix => (Place::Column(heading(0)), name.join(" "), 1),
            None => (Place::Column(heading(0)), heading(0), 1),
        };
        let mut evidence = self.evidence(&columns[..width]);
        if let Place::Band(_, includes) = place {
            evidence.take_as_ends(includes.contains(&false));
        }
        let name = if name.is_empty() { singular(self.surroundings.title) } else { name };
        let stated = self.stated_type(columns[0]).or(is_prefix.then_some(Kind::String));
        self.shape.conditions.push(Condition {
            place,
            name,
            evidence,
            stated,
            is_prefix: is_prefix && width == 1,
        });
        &columns[width..]
    }

    fn add_action(&mut self, column: usize) {
        let (heading, notation) = (self.sheet.header[column].clone(), &self.sheet.notation);
        let (formulas, plain): (Vec<&str>, Vec<&str>) =
            self.distinct(column).partition(|it| self.is_formula(it));
        let has_numbers =
            plain.iter().all(|it| it.is_empty()) || kind_of_values(plain, notation).is_number();
        let holds_expressions = has_numbers && !formulas.is_empty();
        let kind = self.stated_type(column).unwrap_or_else(|| match holds_expressions {
            true => Kind::Decimal,
            false => kind_of_values(self.distinct(column), notation),
        });
        if holds_expressions {
            self.shape
                .guesses
                .push(format!("The column {} is taken to hold formulas.", quoted(&heading)));
        }
        let nullable = self.distinct(column).any(|cell| matches!(cell, "" | "null"));
        let values =
            self.distinct(column).map(|it| cell::unquote(it).unwrap_or(it.into()).into_owned());
        let (ty, values) = (Type { kind, nullable }, values.collect());
        self.shape.actions.push(Action { heading, ty, holds_expressions, values });
    }

    /// Whether `text` calculates with numbers that the conditions test, as `income * 0.25` does.
    fn is_formula(&self, text: &str) -> bool {
        let is_number = |name: &str| {
            let mut named = self.shape.conditions.iter().filter(|it| it.name == name);
            named.any(|it| it.evidence.kind().is_some_and(|kind| kind.is_number()))
        };
        let terms = text.split(|mark| "+-*/() ".contains(mark)).filter(|term| !term.is_empty());
        let mut names = terms.filter(|term| term.parse::<f64>().is_err()).peekable();
        names.peek().is_some()
            && names.all(|name| name.starts_with(char::is_lowercase) && is_number(name))
    }

    fn add_columns(&mut self, columns: &[usize]) {
        let count = match self.labels.roles[..] {
            [] => self.count_conditions(columns),
            _ => columns.iter().take_while(|&&at| self.labels.roles[at] == Role::Condition).count(),
        };
        let (mut conditions, actions) = columns.split_at(count);
        while !conditions.is_empty() {
            conditions = self.add_condition(conditions);
        }
        actions.iter().for_each(|&column| self.add_action(column));
    }

    /// Conditions come first. They reach as far as tests and the names of fields do, and then as far
    /// as it takes to tell the rows apart. The last column is always an action.
    fn count_conditions(&self, columns: &[usize]) -> usize {
        let candidates = &columns[..columns.len().saturating_sub(1)];
        let is_condition = |at: usize| {
            let evidence = self.evidence(&[columns[at]]);
            evidence.has_tests
                || evidence.lists.iter().any(|name| (self.surroundings.is_list)(name))
                || (self.surroundings.is_field)(&self.sheet.header[columns[at]])
                || at > 0 && self.band(&candidates[at - 1..]).is_some()
        };
        let least = (0..candidates.len()).rfind(|&at| is_condition(at)).map_or(1, |last| last + 1);
        let is_key = |&count: &usize| {
            let key = |row| {
                Vec::from_iter(columns[..count].iter().map(|&at| self.sheet.columns[at].get(row)))
            };
            let mut seen = HashSet::new();
            (0..self.sheet.rows())
                .map(key)
                .all(|key| key.iter().all(|it| it.is_null()) || seen.insert(key))
        };
        (least..=candidates.len()).find(is_key).unwrap_or(least).min(candidates.len())
    }

    /// Adds the sheet as a matrix if it looks like one, and gives whether it does.
    fn add_matrix(&mut self, columns: &[usize]) -> bool {
        let (header, notation) = (&self.sheet.header, &self.sheet.notation);
        let width = if self.band(columns).is_some() { 2 } else { 1 };
        let Some((side, body @ [_, _, ..])) = columns.split_at_checked(width) else { return false };
        let (corner, headings) =
            (&header[side[0]], Vec::from_iter(body.iter().map(|&at| header[at].clone())));
        let across = Evidence::of(headings.iter().map(String::as_str), notation);
        let values = Vec::from_iter(body.iter().flat_map(|&at| self.distinct(at)));
        let kind = kind_of_values(values.iter().copied(), notation);
        let names = corner.split_once('\\').or(corner.split_once(" / "));
        let is_code = |heading: &String| {
            heading.len() <= 3
                && !heading.contains(char::is_lowercase)
                && !(self.surroundings.is_field)(heading)
        };
        let is_matrix = corner.is_empty()
            || corner.contains('\\')
            || across.has_tests
            || across.kind().is_some_and(|kind| kind != Kind::String)
            || kind.is_number()
                && (names.is_some() || body.len() > 2 && headings.iter().all(is_code));
        if !is_matrix || !self.labels.roles.is_empty() {
            return false;
        }

        let title = self.surroundings.title;
        let unnamed = |side: &str| identifier(&format!("{} {side}", title.to_lowercase()));
        let (down, column) =
            names.map_or((&**corner, ""), |(down, across)| (down.trim(), across.trim()));
        let named =
            |name: &str, side| if name.is_empty() { unnamed(side) } else { name.to_owned() };
        self.add_condition(side);
        if let [rows @ Condition { place: Place::Column(_), .. }] = &mut self.shape.conditions[..] {
            rows.place = Place::Down;
            if !rows.is_prefix {
                rows.name = named(down, "row");
            }
        }
        let name = named(column, "column");
        self.shape.conditions.push(Condition {
            place: Place::Across(headings),
            name,
            evidence: across,
            stated: None,
            is_prefix: false,
        });
        let values = values.into_iter().map(str::to_owned).collect();
        self.shape.actions.push(Action {
            heading: singular(title),
            ty: kind.into(),
            holds_expressions: false,
            values,
        });
        self.shape.guesses.push(
            "It is taken for a matrix, with tests in its first column and its header.".into(),
        );
        true
    }
}
