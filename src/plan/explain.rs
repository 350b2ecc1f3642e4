//! Describes a plan for the person who wrote the rules.

use std::fmt::{self, Write};

use rowmatch_ir::plan::{Axis, Bins, Directory, Encoder, Leaf, Partition, Plan, Search, Unit};
use rowmatch_ir::rules::RuleTable;
use rowmatch_ir::{Expr, Node, Op, Relation, Ruleset, Value};

/// The indexes of `plan`, their size, and what is left to test row by row.
pub fn explain(unit: &Unit, plan: &Plan, ruleset: &Ruleset, rules: Option<&RuleTable>) -> String {
    let mut text = String::new();
    Report { unit, plan, ruleset, rules, out: &mut text }.all().expect("a string accepts any text");
    text
}

struct Report<'r> {
    unit: &'r Unit,
    plan: &'r Plan,
    ruleset: &'r Ruleset,
    rules: Option<&'r RuleTable>,
    out: &'r mut String,
}

impl Report<'_> {
    fn all(&mut self) -> fmt::Result {
        let (rows, bytes) = (self.plan.rows as usize, self.unit.index_bytes());
        writeln!(self.out, "{}, {} of indexes", counted(rows, "row"), size(bytes))?;
        for (search, title) in self.plan.matches.alternatives().zip(["Matching rows", "Otherwise"])
        {
            self.search(title, search)?;
        }
        match &self.plan.failures {
            Some(failures) => {
                self.search("Events that would fail, as with a value that is not allowed", failures)
            }
            None => writeln!(self.out, "\nNo event can fail on this table's condition."),
        }
    }

    fn search(&mut self, title: &str, search: &Search) -> fmt::Result {
        writeln!(self.out, "\n{title}")?;
        if search.partitions.is_empty() {
            return writeln!(self.out, "  none: no row can match any event");
        }
        if let Some(gate) = self.unless_true(search.gate) {
            writeln!(self.out, "  only if {gate}")?;
        }
        for (at, dimension) in search.dimensions.iter().enumerate() {
            if let Some(encoder) = &dimension.encoder {
                let (name, how) = (self.term(search, at), self.encoder(encoder));
                writeln!(
                    self.out,
                    "  {name}: {} by {how}",
                    counted(dimension.codes as usize, "group")
                )?;
            }
        }
        (1..)
            .zip(&search.partitions)
            .try_for_each(|(number, part)| self.partition(search, number, part))
    }

    fn encoder(&self, encoder: &Encoder) -> &'static str {
        match encoder {
            Encoder::Bool(_) | Encoder::Dense(_) => "direct lookup",
            Encoder::Sorted(..) | Encoder::Addresses(_) => "sorted bounds",
            Encoder::Interpolated(..) => "interpolation",
            Encoder::Hashed(_) | Encoder::Text(_) => "perfect hash",
            Encoder::Numeral(..) => "sorted bounds on its bytes",
            Encoder::Trie(trie) if trie.backward => "suffix trie",
            Encoder::Trie(_) => "prefix trie",
            Encoder::Elements(_) => "perfect hash of each element",
            Encoder::Finder(at) => match self.unit.finders[*at as usize].relation {
                Relation::Matches => "search for the letters that each pattern needs",
                Relation::HasElement => "hash of each element",
                Relation::HasWithin => "search among ranges for each element",
                _ => "substring automaton",
            },
        }
    }

    fn partition(&mut self, search: &Search, number: usize, partition: &Partition) -> fmt::Result {
        let Partition { bins, directory, leaf, boxes, largest_bin, bytes, estimate, .. } =
            partition;
        let boxes = counted(*boxes, "box");
        writeln!(
            self.out,
            "  part {number}: {boxes}, {}, estimated at {estimate:.0} ns",
            size(*bytes)
        )?;
        let division = match (bins, directory) {
            (Bins::Grid(axes), _) if axes.is_empty() => None,
            (Bins::Grid(axes), Directory::Hashed(_)) => {
                Some(format!("hashed grid on {}", self.axes(search, axes.iter())))
            }
            (Bins::Grid(axes), _) => Some(format!("grid on {}", self.axes(search, axes.iter()))),
            (Bins::Tree(tree), _) => {
                let terms = tree.coordinates.iter().map(|it| self.term(search, it.dimension));
                Some(format!("tree on {}", terms.collect::<Vec<_>>().join(", ")))
            }
        };
        if let Some(division) = division {
            writeln!(self.out, "    {division}; at most {largest_bin} in a bin")?;
        }
        match leaf {
            Leaf::Single | Leaf::List(_) => {}
            Leaf::Bitmaps(bitmaps) => {
                let axes = self.axes(search, bitmaps.axes.iter());
                writeln!(self.out, "    bitmaps on {axes}")?;
            }
            Leaf::Blocks(blocks) | Leaf::Summarised(_, blocks) => {
                if let Leaf::Summarised(..) = leaf {
                    writeln!(self.out, "    least and greatest cells, to skip blocks of rows")?;
                }
                let bounds =
                    blocks.bounds.iter().map(|bound| self.term(search, bound.coordinate.dimension));
                let tests: Vec<String> = bounds.chain(self.unless_true(blocks.filter)).collect();
                writeln!(
                    self.out,
                    "    vector scan, {} at a time, of {}",
                    blocks.lanes,
                    tests.join(", ")
                )?;
            }
        }
        let Some(check) = self.unless_true(partition.check) else { return Ok(()) };
        writeln!(self.out, "    one by one, as no index or vector here decides it: {check}")
    }

    fn axes<'a>(&self, search: &Search, axes: impl Iterator<Item = &'a Axis>) -> String {
        let name = |axis: &Axis| format!("{} ({})", self.term(search, axis.dimension), axis.size);
        axes.map(name).collect::<Vec<_>>().join(", ")
    }

    fn term(&self, search: &Search, dimension: usize) -> String {
        let mut term = search.dimensions[dimension].term;
        while let inner @ (Node::Apply(Op::OrderKey { .. }, _) | Node::Recover(_)) =
            self.unit.program.node(term)
        {
            term = inner.operands()[0];
        }
        self.unit.program.paraphrase(term, self.ruleset.names())
    }

    fn unless_true(&self, expr: Expr) -> Option<String> {
        let is_true = self.unit.program.value(expr).is_some_and(Value::is_true);
        (!is_true).then(|| self.test(expr))
    }

    /// The cells of a rule table and the predicates of a filter have become formulas over columns
    /// that no user has seen, so those are named and not written out.
    fn test(&self, expr: Expr) -> String {
        let (ruleset, read) = (self.ruleset, self.unit.program.columns_read(expr));
        let columns = self.rules.iter().flat_map(|rules| &rules.conditions).filter(|column| {
            ruleset.program.columns_read(column.test).iter().any(|it| read.contains(it))
        });
        let columns = Vec::from_iter(columns.map(|column| format!("`{}`", column.name)));
        match (&read[..], self.rules) {
            ([_, ..], Some(_)) if !columns.is_empty() => {
                format!("the cells under {}", columns.join(", "))
            }
            ([_, ..], Some(_)) => "the rule's cells".into(),
            ([_, ..], None) if !ruleset.predicates.is_empty() => "the port's predicate".into(),
            _ => self.unit.program.paraphrase(expr, ruleset.names()),
        }
    }
}

fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with('x') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

fn size(bytes: usize) -> String {
    match bytes {
        0..10_000 => format!("{bytes} bytes"),
        10_000..10_000_000 => format!("{} kB", bytes / 1000),
        _ => format!("{} MB", bytes / 1_000_000),
    }
}
