//! DMN files, imported and run.

mod engines;
mod graphs;
mod tables;

use crate::rules::{brief, events_of, run};
use crate::support::{Folder, Ran};

fn import(model: &str, options: &str) -> (Folder, Ran) {
    let folder = Folder::new();
    let ran = folder.write("m.dmn", model).run(format!("import m.dmn --out . {options}").trim());
    (folder, ran)
}

/// The answers of a model that imports without a warning.
#[track_caller]
fn decides(model: &str, options: &str, events: &[&str]) -> String {
    let (folder, ran) = import(model, options);
    assert!(ran.status == 0 && !ran.stderr.contains("warning"), "{ran:#?}");
    brief(run(&folder, "", &events.join("\n")).ok())
}

fn dmn(content: &str) -> String {
    made_by("namespace='n'", content)
}

fn made_by(attributes: &str, content: &str) -> String {
    format!("<dmn:definitions xmlns:dmn='d' {attributes}>{content}</dmn:definitions>")
}

fn literal(text: &str) -> String {
    format!("<literalExpression><text><![CDATA[{text}]]></text></literalExpression>")
}

/// The attributes for `name` or `name:type`.
fn named(name: &str) -> String {
    let (name, ty) = name.split_once(':').unwrap_or((name, "Any"));
    format!("name='{name}' typeRef='{ty}'")
}

/// An element of the graph, whose id is its name.
fn node(kind: &str, name: &str, requires: &[&str], inside: &str) -> String {
    let id = name.split(':').next().unwrap();
    let requirement = |href: &&str| {
        let href = if href.contains('#') { href.to_string() } else { format!("#{href}") };
        format!(
            "<informationRequirement><requiredDecision href='{href}'/></informationRequirement>"
        )
    };
    let requirements: String = requires.iter().map(requirement).collect();
    format!(
        "<{kind} id='{id}' name='{id}'><variable {}/>{requirements}{inside}</{kind}>",
        named(name)
    )
}

fn input(name: &str) -> String {
    node("inputData", name, &[], "")
}

fn decision(name: &str, requires: &[&str], logic: &str) -> String {
    node("decision", name, requires, logic)
}

/// The boxed table of [`table_decision`].
fn table(attributes: &str, inputs: &[&str], output: &str, rules: &[&[&str]]) -> String {
    let whole = table_decision("", attributes, inputs, output, rules);
    whole.replace("<decision name=''>", "").replace("</decision>", "")
}

/// Inputs are `name:type`, and the last entry of a rule is its output.
fn table_decision(
    name: &str,
    attributes: &str,
    inputs: &[&str],
    output: &str,
    rules: &[&[&str]],
) -> String {
    let text = |text: &str| format!("<text><![CDATA[{text}]]></text>");
    let inputs = inputs.iter().filter_map(|input| input.split_once(':')).map(|(name, ty)| {
        format!("<input><inputExpression typeRef='{ty}'>{}</inputExpression></input>", text(name))
    });
    let rules = rules.iter().filter_map(|entries| entries.split_last()).map(|(output, tests)| {
        let tests: String =
            tests.iter().map(|test| format!("<inputEntry>{}</inputEntry>", text(test))).collect();
        format!("<rule>{tests}<outputEntry>{}</outputEntry></rule>", text(output))
    });
    let (inputs, rules): (String, String) = (inputs.collect(), rules.collect());
    format!(
        "<decision name='{name}'><decisionTable {attributes}>{inputs}<output>{output}</output>{rules}</decisionTable></decision>"
    )
}
