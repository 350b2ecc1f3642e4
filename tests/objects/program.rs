//! Links many models into one C program, and holds its answers to the interpreter's.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use rowmatch::aot::Precompiled;
use rowmatch::{
    Decision, Engine, ErrorKind, EventError, Field, Kind, Matcher, Model, Record, Scratch, Type,
    Value,
};

use crate::source::{Structs, printed};
use crate::toolchain;

const NOW: i64 = 1_729_989_000;
const MOST_PRINTED_ROWS: usize = 200;

pub struct Program {
    folder: PathBuf,
    source: String,
    calls: String,
    objects: Vec<String>,
    /// Each line of output, and what it is about.
    expected: Vec<(String, String)>,
    needs_library: bool,
}

/// One model on its way into the program.
struct Part<'a> {
    name: String,
    model: &'a Model,
    reference: Matcher,
    structs: Structs,
    reads_clock: bool,
}

impl Program {
    pub fn new(name: &str) -> Program {
        let (calls, objects, expected, needs_library) = Default::default();
        let source = concat!(include_str!("../fence.h"), include_str!("driver.h")).into();
        let folder = toolchain::folder(name);
        Program { folder, source, calls, objects, expected, needs_library }
    }

    /// Adds a model with its events, and gives whether it needs the library.
    pub fn add(
        &mut self,
        about: &str,
        model: &Model,
        engine: Engine,
        events: &[Vec<Value>],
    ) -> bool {
        let name = format!("m{}", self.objects.len());
        let compiled = Precompiled::with_engine(model, &name, &toolchain::target(), engine)
            .unwrap_or_else(|error| panic!("{about}: {error}"));
        if compiled.needs_runtime && toolchain::library().is_none() {
            return true;
        }
        fs::write(self.folder.join(format!("{name}.o")), &compiled.object).unwrap();
        self.objects.push(format!("{name}.o"));
        self.needs_library |= compiled.needs_runtime;

        let reads_clock = compiled.header.contains("_match_at(");
        let reference = model.compile_with(Engine::Interpreter).unwrap();
        let part =
            Part { name, model, reference, structs: Structs::of(&compiled.header), reads_clock };
        self.source += &(compiled.header + &part.source(events));
        _ = writeln!(self.calls, "{}_test();", part.name);

        let mut scratch = Scratch::default();
        scratch.set_as_of(chrono::DateTime::from_timestamp(NOW, 0));
        for event in events {
            let answer = part.answer(part.reference.decide(&event[..], &mut scratch));
            self.expected
                .push((answer, format!("{}, {engine:?}: {about} on {event:?}", part.name)));
        }
        let rows = format!("{} {}", model.hash(), part.rows());
        self.expected.push((rows, format!("{}: the rows of {about}", part.name)));
        compiled.needs_runtime
    }

    pub fn check(self) {
        self.check_by(|found, expected| found == expected);
    }

    /// Holds each line that the program prints to `agrees` with the interpreter's.
    pub fn check_by(self, agrees: impl Fn(&str, &str) -> bool) {
        let source = format!("{}int main(void) {{\n{}}}\n", self.source, self.calls);
        let output = toolchain::run(&self.folder, &source, &self.objects, self.needs_library);
        for (found, (expected, about)) in output.lines().zip(&self.expected) {
            assert!(
                agrees(found, expected),
                "{about}\n   found {found:.600}\nexpected {expected:.600}"
            );
        }
        assert_eq!(output.lines().count(), self.expected.len());
    }
}

impl Part<'_> {
    fn source(&self, events: &[Vec<Value>]) -> String {
        let Part { name, structs, .. } = self;
        let (at, now) = if self.reads_clock { ("_at", ", &now") } else { ("", "") };
        let now = now.replace("now", &format!("(rowmatch_moment){{{NOW}, 0}}"));
        let input = record(self.reference.input().to_vec());
        let call = |(at, event): (usize, &Vec<_>)| {
            let c = format!("struct {name}_input");
            let (literal, side) = (structs.literal(&c, &input, Value::Record(event)), at % 2);
            format!("fence_anew({side}); {name}_print(fenced(&({c}){literal}, sizeof({c})));\n")
        };
        let calls: String = events.iter().enumerate().map(call).collect();
        let printer = |what: &str, fields: Vec<Field>, place: &str| {
            structs.printer(&format!("struct {name}_{what}"), &record(fields), place)
        };

        let [constant, computed] = self.members();
        let step = match self.model.outputs() {
            [] => String::new(),
            _ => format!(
                r#"else if (count < 0) printf("step %s ", {name}_step_name(rowmatch_failure_step(count)));"#
            ),
        };
        let trail = match self.reference.keeps_trail() {
            true => format!(
                r#"static {name}_trail_entry trail[1000];
                size_t entries = {name}_trail(trail, 1000);
                for (size_t at = 0; at < entries; at++) {{
                    if (!at || trail[at].table != trail[at - 1].table) printf(" %s:", {name}_table_name(trail[at].table));
                    if (trail[at].row) printf(" %u", trail[at].row);
                }}"#
            ),
            false => String::new(),
        };
        let ending = match self.has_results() {
            true => format!(
                r#"static {name}_result results[1000];
                int64_t counted = {name}_decide{at}(event, NULL, 0{now});
                int64_t decided = {name}_decide{at}(event, results, 1000{now});
                if (decided != counted) printf("(not without room) ");
                if (rowmatch_failure(count) == ROWMATCH_E_INPUT) printf("member %u ", rowmatch_failure_place(count));
                {step}
                printf(count < 0 ? "error " : "=> ");
                if (decided < 0) printf("error");
                for (int64_t at = 0; at < decided && at < 1000; at++) {{ {} }}
                {trail}"#,
                printer("result", self.fields(&[&constant[..], &computed].concat()), "results[at]")
            ),
            false => r#"if (count < 0) printf("error %d %u", rowmatch_failure(count), rowmatch_failure_place(count));"#.into(),
        };
        let rows = match self.model.ports() {
            [] => format!(
                r#"{name}_row row;
                for (uint32_t at = 0; at <= {name}_row_count() + 1 && at <= {MOST_PRINTED_ROWS}; at++)
                    if ({name}_get_row(at, &row)) {{ printf("%u: ", at); {} }}"#,
                printer("row", self.fields(&constant), "row")
            ),
            _ => String::new(),
        };
        format!(
            r#"static int64_t {name}_find(const void *input, uint32_t *rows, size_t capacity) {{
                return {name}_match{at}(input, rows, capacity{now});
            }}
            static void {name}_print(const {name}_input *event) {{
                int64_t count = print_rows({name}_find, event);
                {ending}
                puts("");
            }}
            static void {name}_test(void) {{
                {calls}
                printf("%s ", {name}_hash());
                {rows}
                puts("");
            }}
            "#
        )
    }

    /// The positions of the constant outputs, and those of the computed ones.
    fn members(&self) -> [Vec<usize>; 2] {
        let computed = self.reference.computed().to_vec();
        let constant = (0..self.reference.output().len()).filter(|at| !computed.contains(at));
        [constant.collect(), computed]
    }

    fn fields(&self, positions: &[usize]) -> Vec<Field> {
        let id = self.model.rule_table().map(|_| Field::new("rule_id", Kind::Long.or_null()));
        id.into_iter()
            .chain(positions.iter().map(|&at| self.reference.output()[at].clone()))
            .collect()
    }

    fn has_results(&self) -> bool {
        self.model.rule_table().is_some() || !self.model.outputs().is_empty()
    }

    fn answer(&self, outcome: Result<Decision<'_>, EventError>) -> String {
        let member = |error: &EventError| {
            let name = error.field().unwrap().split('.').next().unwrap();
            1 + self.model.input().iter().position(|field| field.name == name).unwrap()
        };
        let is_flow = !self.model.outputs().is_empty();
        let decision = match outcome {
            Ok(decision) if self.has_results() => decision,
            Ok(decision) => return decision.ids().map(|id| format!("{id} ")).collect(),
            Err(error) => {
                return match (error.kind(), self.has_results()) {
                    (ErrorKind::Input, false) => format!("error 1 {}", member(&error)),
                    (ErrorKind::Input, true) => format!("member {} error error", member(&error)),
                    // Of an action that fails and a conflict, either may be met first.
                    (_, true) if is_flow => {
                        format!("step {} error error", error.step().unwrap_or(""))
                    }
                    (_, true) => "error error".into(),
                    (ErrorKind::Failed, _) => format!("error 2 {}", error.row().unwrap()),
                    (kind, _) => format!("error {} 0", kind as u8),
                };
            }
        };
        let table = self.model.rule_table();
        let number = |id| {
            table.map_or(id, |it| {
                it.rules().iter().find(|rule| rule.id == id).unwrap().number.into()
            })
        };
        let members = self.members().concat();
        let result = |record: Record<'_>| -> String {
            let values = members.iter().map(|&at| record.value(at));
            table.map(|_| record.id().into()).into_iter().chain(values).map(printed).collect()
        };
        let numbers: String = decision.ids().map(|id| format!("{} ", number(id))).collect();
        let trail = decision.trail().into_iter().flat_map(|trail| trail.tables());
        let trail = trail.map(|(table, ids)| {
            let ids = std::collections::BTreeSet::from_iter(ids);
            format!(" {table}:{}", String::from_iter(ids.iter().map(|id| format!(" {id}"))))
        });
        numbers
            + "=> "
            + &decision.records().take(1000).map(result).chain(trail).collect::<String>()
    }

    fn rows(&self) -> String {
        let (table, [constant, _]) = (self.reference.table(), self.members());
        let mut rows: Vec<(usize, usize, Option<i64>)> = match self.model.rule_table() {
            Some(rules) => (0..)
                .zip(rules.rules())
                .map(|(at, it)| (it.number as usize, at, Some(it.id)))
                .collect(),
            None if self.model.ports().is_empty() => {
                (0..table.rows).map(|at| (at + 1, at, None)).collect()
            }
            None => Vec::new(),
        };
        rows.sort_unstable();
        // A rule with prefixes of several lengths has a row for each.
        rows.dedup_by_key(|row| row.0);
        let row = |&(number, at, id): &(usize, usize, Option<i64>)| {
            let cells = constant.iter().map(|&column| table.columns[column].get(at));
            format!("{number}: ")
                + &id.map(Value::Long).into_iter().chain(cells).map(printed).collect::<String>()
        };
        rows.iter().take_while(|row| row.0 <= MOST_PRINTED_ROWS).map(row).collect()
    }
}

fn record(fields: Vec<Field>) -> Type {
    Kind::Record(fields.into()).into()
}
