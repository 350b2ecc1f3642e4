//! DMN 1.1 to 1.5, as a decision or as one rule table.

mod boxed;
mod cells;
mod columns;
mod conform;
mod engine;
mod files;
mod formula;
mod functions;
mod kinds;
mod outputs;
mod shape;
mod source;
mod survey;
mod table;
mod translator;
mod typer;

use chrono_tz::Tz;
use hashbrown::{HashMap, HashSet};
use rowmatch_ir::Kind;

use super::xml::Element;
use super::{Imported, Sample, refusal};
use crate::diagnostic::Report;
use crate::formats::text::quoted;
use files::{Files, Node, logic, name};
use shape::Shape;
use survey::Survey;
use translator::Translator;

/// Given the path of a DMN file and the location that one of its imports states, the path and the
/// text of each file that may be meant, from the most likely.
pub type Neighbours<'a> = &'a dyn Fn(&str, &str) -> Box<dyn Iterator<Item = (String, String)>>;

/// What to import of a DMN file, and how.
#[derive(Clone, Copy)]
pub struct DmnOptions<'a> {
    /// The decisions or decision services that make up the result. With none, it is every decision
    /// that no other requires.
    pub results: &'a [String],
    /// One decision to import alone. The results of those that it requires become inputs.
    pub decision: Option<&'a str>,
    /// Events that settle the types that the file leaves open.
    pub sample: &'a Sample,
    /// The zone in which the rules ran.
    pub timezone: Option<Tz>,
    /// Finds the files that it imports.
    pub neighbours: Neighbours<'a>,
}

/// The part of a model that is imported.
#[derive(Default)]
struct Selection {
    /// Each decision of the result, and the service that it is the only output of, if any.
    results: Vec<(Node, Option<Node>)>,
    /// The decisions whose results come with the event.
    given: Vec<Node>,
}

pub fn read(origin: &str, root: Element, options: DmnOptions<'_>) -> Result<Imported, Report> {
    let title = options.decision.or(root.attribute("name")).unwrap_or(origin).to_owned();
    let files = &Files::read(origin, root, options.neighbours);
    let Selection { results, given } =
        select(files, options).map_err(|why| refusal(origin, &[why]))?;
    let wanted = Vec::from_iter(results.iter().map(|result| result.0));
    let needed = files.needed(&wanted, |node| given.contains(&node));
    let is_lone_table = options.results.is_empty()
        && files.element(needed[0]).child("decisionTable").is_some()
        && needed[1..]
            .iter()
            .all(|it| given.contains(it) || files.element(*it).name == "inputData");

    let survey = Survey::of(files, &needed, &options.sample.fields(), is_lone_table);
    let given_kinds = options.decision.map(|_| kinds_of(files, &given, options.sample));
    let mut translator = Translator::new(files, &needed, given, survey);
    translator.given_kinds = given_kinds.unwrap_or_default();
    translator.is_lone_table = is_lone_table;
    translator.decision.notes.clone_from(&files.notes);
    let shared: HashSet<Node> = needed.iter().flat_map(|&node| files.required(node)).collect();
    for (node, service) in results {
        let of_service = |it| translator.at(it, |this| this.result_shape(files.element(it)));
        let shape: Shape = service.map(of_service).unwrap_or_default();
        _ = translator.result(node, shared.contains(&node), &shape);
    }
    translator.note_unread(&needed);
    let Translator { decision, mut refusals, guessed, is_lone_table, .. } = translator;
    if let Some(last) = refusals.last_mut().filter(|_| !guessed.is_empty()) {
        *last +=
            &format!("; the type of {} is a guess, which `--sample` settles", guessed.join(", "));
    }
    match () {
        () if !refusals.is_empty() => Err(refusal(origin, &refusals)),
        () if is_lone_table
            && decision.functions.is_empty()
            && decision.block.tables.len() == 1 =>
        {
            Ok(decision.rule_table(&title, options.timezone))
        }
        () => Ok(decision.model(&title, options.timezone)),
    }
}

/// What the logic of `decisions` gives, by a translation that is then thrown away.
fn kinds_of(files: &Files, decisions: &[Node], sample: &Sample) -> HashMap<Node, Kind> {
    if decisions.is_empty() {
        return HashMap::new();
    }
    let needed = files.needed(decisions, |_| false);
    let survey = Survey::of(files, &needed, &sample.fields(), false);
    let mut translator = Translator::new(files, &needed, Vec::new(), survey);
    decisions.iter().filter_map(|&node| Some((node, translator.kind_of(node)?))).collect()
}

fn select(files: &Files, options: DmnOptions<'_>) -> Result<Selection, String> {
    let (decisions, mut selection) = (files.own("decision"), Selection::default());
    let has_logic = |node: &&Node| logic(files.element(**node)).is_some();
    let find = |among: &[Node], wanted: &str| {
        let is_id = |node: &&Node| files.element(**node).attribute("id") == Some(wanted);
        let named = among.iter().find(|&&node| name(files.element(node)) == wanted.trim());
        named.or_else(|| among.iter().find(is_id)).copied().ok_or_else(|| {
            let names = Vec::from_iter(among.iter().map(|&node| quoted(name(files.element(node)))));
            format!("there is no decision {} among {}", quoted(wanted), names.join(", "))
        })
    };
    if !decisions.iter().any(|node| has_logic(&node)) {
        return Err("the file has no decision with any logic; if it is a library, import a file that uses it".into());
    } else if let Some(wanted) = options.decision {
        let node = find(&decisions, wanted)?;
        selection.results.push((node, None));
        selection.given = files.needed(&[node], |_| false).split_off(1);
        selection.given.retain(|&node| files.is_decision(node));
    } else if options.results.is_empty() {
        let required: HashSet<Node> =
            decisions.iter().filter(has_logic).flat_map(|&it| files.required(it)).collect();
        selection.results = decisions
            .iter()
            .filter(has_logic)
            .filter(|it| !required.contains(*it))
            .map(|&it| (it, None))
            .collect();
    }
    let all = [decisions, files.own("decisionService")].concat();
    for wanted in options.results {
        let node = find(&all, wanted)?;
        if files.is_decision(node) {
            selection.results.push((node, None));
        } else {
            let outputs = files.referred(node, "outputDecision");
            selection
                .results
                .extend(outputs.iter().map(|&it| (it, (outputs.len() == 1).then_some(node))));
            selection.given.extend(files.referred(node, "inputDecision"));
        }
    }
    let (mut seen, mut names) = (HashSet::new(), HashSet::new());
    selection.results.retain(|result| seen.insert(result.0));
    let mut results = selection.results.iter().map(|result| name(files.element(result.0)));
    match results.find(|name| !names.insert(*name)) {
        Some(name) => Err(format!(
            "two decisions are called {}; choose one by its id with `--result`",
            quoted(name)
        )),
        None if selection.results.is_empty() => {
            Err("no decision is left for the result, since each is required by another".into())
        }
        None => Ok(selection),
    }
}
