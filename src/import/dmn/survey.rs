//! Works out the types of the inputs, from what the file declares, their uses and a sample.

use hashbrown::{HashMap, HashSet};
use rowmatch_grammar::feel::Tree;
use rowmatch_ir::functions::Special;
use rowmatch_ir::{Field, Kind};

use super::cells::Literal;
use super::columns::{self, Column, Entry, columns};
use super::files::{Files, Node, logics, name, spaced, variable_name};
use super::formula;
use super::kinds::{self, merged, nested};
use super::shape::Shape;
use super::source::Source;
use crate::check::feel::infer_all;
use crate::formats::text::quoted;
use crate::import::xml::Element;

/// Each kind is a record, with a field for each name that something is known of.
pub struct Survey {
    /// What the columns and the sample show.
    shown: Kind,
    /// The same, with what the expressions need and a guess for the rest.
    used: Kind,
    sampled: Kind,
    /// Each guess, after the path that it is about.
    guesses: Vec<String>,
    /// The names that the expressions read from the event, although nothing declares them.
    pub undeclared: HashSet<String>,
}

struct Surveyor<'f> {
    files: &'f Files,
    owner: Node,
    /// Whether an instant will do for a time with a zone, since it is only compared.
    takes_instants: bool,
    /// The names that the decision's own boxes bind.
    boxed: HashSet<String>,
    /// The kinds of the variables that have a type.
    declared: HashMap<String, Kind>,
    /// Each expression, and the kind that it should have.
    uses: Vec<(Tree, Kind)>,
    /// The paths that columns test, with their kinds, and those of columns that say `string`.
    tested: Vec<Kind>,
    texts: Vec<Vec<String>>,
    notes: Vec<String>,
    undeclared: HashSet<String>,
}

impl Survey {
    /// Reads the expressions of `nodes`. Mistakes are passed over, and reported in the translation.
    pub fn of(files: &Files, nodes: &[Node], sample: &[Field], is_lone_table: bool) -> Survey {
        let (boxed, declared, uses, tested, texts, notes, undeclared) = Default::default();
        let (owner, takes_instants) = (nodes[0], is_lone_table);
        let mut surveyor = Surveyor {
            files,
            owner,
            takes_instants,
            boxed,
            declared,
            uses,
            tested,
            texts,
            notes,
            undeclared,
        };
        nodes.iter().for_each(|&node| surveyor.node(node));
        let Surveyor { declared, uses, tested, texts, mut notes, undeclared, .. } = surveyor;

        let sampled = with_zones(&Kind::Record(sample.into()));
        let tested = all_merged(&tested);
        let shown = merged(&tested, &sampled, true);
        let declared = declared.into_iter().map(|(name, kind)| Field::new(name, kind));
        let mut known = merged(&Kind::Record(declared.collect()), &shown, true);
        let infer = |known: &Kind| {
            let Kind::Record(known) = known else { unreachable!("it is a record") };
            let inference = infer_all(&uses, known);
            (Kind::Record(inference.input.into()), inference.guesses)
        };
        // Where the uses allow the `string` of a column, it is no guess.
        let (used, _) = infer(&known);
        let texts = texts.iter().filter(|path| kinds::at(&used, path) == Kind::String);
        let texts = Vec::from_iter(texts.map(|path| nested(path, Kind::String)));
        known = merged(&known, &all_merged(&texts), true);
        let (used, guesses) = infer(&known);
        notes.extend(guesses);
        let used = merged(&tested, &merged(&with_zones(&used), &sampled, true), true);
        Survey { shown, used, sampled, guesses: notes, undeclared }
    }

    /// Whether the uses take `name` for an input, and not for a field of a filter's element.
    pub fn reads(&self, name: &str) -> bool {
        self.undeclared.contains(name) && kinds::at(&self.used, &[name.into()]) != Kind::Nothing
    }

    /// The kind of the input `name`, and what has been guessed of it.
    pub fn input(&self, name: &str, declared: &Kind) -> (Kind, Vec<String>) {
        let [shown, used, sampled] =
            [&self.shown, &self.used, &self.sampled].map(|all| kinds::at(all, &[name.into()]));
        // Only a column or the sample can show that a declared time has a zone.
        let kind = completed(declared, &shown, &used);
        let is_about = |guess: &&String| {
            let rest = guess[1..].strip_prefix(name);
            rest.is_some_and(|rest| rest.starts_with(['`', '.', '[']))
        };
        let is_open = kinds::any(declared, &|part| *part == Kind::Nothing);
        let mut notes =
            Vec::from_iter(self.guesses.iter().filter(|_| is_open).filter(is_about).cloned());
        let name = quoted(name);
        if kinds::any(&kind, &|part| *part == Kind::Nothing) {
            notes.push(format!("nothing shows the whole type of {name}, so text is assumed"));
        }
        let is_local = |part: &Kind| matches!(part, Kind::DateTime | Kind::Time);
        if sampled == Kind::Nothing && kinds::any(&kind, &is_local) {
            notes
                .push(format!("times in {name} are taken to have no zone, as no sample shows one"));
        }
        (kind, notes)
    }
}

/// What is `declared`, with its times as they are `shown` and its open parts as they are `used`.
fn completed(declared: &Kind, shown: &Kind, used: &Kind) -> Kind {
    let element =
        |list: &Kind| if let Kind::List(of) = list { of.kind.clone() } else { Kind::Nothing };
    match declared {
        Kind::Nothing => used.clone(),
        Kind::List(of) => {
            Kind::list(completed(&of.kind, &element(shown), &element(used)).or_null())
        }
        Kind::Record(fields) => Kind::Record(FromIterator::from_iter(fields.iter().map(|field| {
            let [shown, used] =
                [shown, used].map(|it| kinds::at(it, std::slice::from_ref(&field.name)));
            Field::new(&field.name, completed(&field.ty.kind, &shown, &used).or_null())
        }))),
        _ => merged(declared, shown, false),
    }
}

/// An instant would lose its offset, which FEEL can read.
fn with_zones(kind: &Kind) -> Kind {
    kinds::mapped(kind, &|it| if *it == Kind::Instant { Special::Stamp.kind() } else { it.clone() })
}

fn all_merged(records: &[Kind]) -> Kind {
    match records {
        [] => Kind::Record([].into()),
        [only] => only.clone(),
        _ => {
            let (first, second) = records.split_at(records.len() / 2);
            merged(&all_merged(first), &all_merged(second), true)
        }
    }
}

impl Surveyor<'_> {
    fn node(&mut self, node: Node) {
        let (element, files) = (self.files.element(node), self.files);
        if !matches!(&*element.name, "decision" | "inputData") {
            return;
        }
        let kind = Shape::of_variable(files, node, element).kind();
        if files.engine(node).reads_declarations() {
            self.declared.insert(spaced(name(element)), kind.clone());
        }
        let binds = |part: &Element| match &*part.name {
            "contextEntry" => Some(spaced(variable_name(part))),
            "formalParameter" => Some(spaced(name(part))),
            _ => part.attribute("iteratorVariable").map(spaced),
        };
        (self.owner, self.boxed) = (node, element.descendants().filter_map(binds).collect());
        logics(element).for_each(|logic| self.logic(logic, kind.clone()));
    }

    fn logic(&mut self, logic: &Element, wanted: Kind) {
        let (files, owner) = (self.files, self.owner);
        match &*logic.name {
            "literalExpression" => {
                columns::expression(files, owner, logic)
                    .into_iter()
                    .for_each(|it| self.add(it, wanted.clone()));
            }
            "decisionTable" => self.table(logic),
            _ => {
                for part in &logic.children {
                    let typed = part.child("variable").or(part.child("parameter"));
                    let kind = match &*part.name {
                        "if" | "satisfies" => Kind::Bool,
                        _ => Shape::of(files, owner, typed).kind(),
                    };
                    match &*part.name {
                        "literalExpression" if logic.name == "invocation" => {}
                        "contextEntry" | "binding" | "if" | "satisfies" => {
                            logics(part).for_each(|inner| self.logic(inner, kind.clone()));
                        }
                        _ => self.logic(part, Kind::Nothing),
                    }
                }
            }
        }
    }

    fn table(&mut self, table: &Element) {
        let (files, owner) = (self.files, self.owner);
        columns(files, owner, table).into_iter().for_each(|column| self.column(column));
        let mut rules = Vec::from_iter(table.all("rule").map(|rule| rule.all("outputEntry")));
        for output in table.all("output") {
            let declared = Shape::of(files, owner, Some(output)).kind();
            let mut kind = if declared == Kind::String { Kind::Nothing } else { declared };
            let mut expressions = Vec::new();
            for entry in rules.iter_mut().filter_map(Iterator::next) {
                let Ok(source) = columns::expression(files, owner, entry) else { continue };
                match Literal::of(&source.tree, source.tree.root()) {
                    Some(literal) => kind = merged(&kind, &literal.kind, false),
                    None => expressions.push(source),
                }
            }
            expressions.into_iter().for_each(|source| self.add(source, kind.clone()));
        }
    }

    fn column(&mut self, column: Column<'_>) {
        let (mut kind, declared) = (column.kind(), column.shape.kind());
        let Ok(subject) = column.subject else { return };
        let mut is_simple = true;
        for entry in column.entries {
            if let Ok(Entry::Other(tests)) = entry {
                // Beside another test, a name is taken for one value and not for a list.
                let condition = formula::passes(&subject.text, &format!("null, {}", tests.text));
                let condition = Source::expression(&condition, self.files, self.owner);
                condition.into_iter().for_each(|condition| self.add(condition, Kind::Bool));
                is_simple = false;
            }
        }
        if kind == Special::Stamp.kind() && self.takes_instants && is_simple {
            kind = Kind::Instant;
        }
        if let Some(path) = subject.path() {
            if kind != Kind::Nothing && !column.shape.holds(&kind) {
                let (path, declared) = (path.join("."), column.shape.feel());
                self.notes.push(format!(
                    "`{path}` is taken to be of type {}, as its tests are, although its column says `{declared}`",
                    kinds::stored(&kind)
                ));
            }
            self.texts.extend((declared == Kind::String).then(|| path.clone()));
            self.tested.extend((kind != Kind::Nothing).then(|| nested(&path, kind.clone())));
        }
        self.add(subject, kind);
    }

    fn add(&mut self, source: Source, wanted: Kind) {
        for mention in source.mentions().into_iter().filter(|mention| !mention.is_called) {
            let name = mention.name;
            let is_declared = self.undeclared.contains(&name)
                || self.boxed.contains(&name)
                || self.files.among_all(self.owner, &name).is_some()
                || self.files.among_required(self.owner, &name).is_some();
            self.undeclared.extend((!is_declared).then_some(name));
        }
        self.uses.push((source.tree, wanted));
    }
}
