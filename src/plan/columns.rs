//! Evaluates expressions that read only the row, once, into columns.

use std::rc::Rc;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use rowmatch_ir::{
    Column, Context, Expr, Fault, FaultKind, Interpreter, Node, Pool, Program, Table, Value,
};

/// A huge condition over a huge table is evaluated per event rather than stored per row.
const MOST_COMPUTED_CELLS: usize = 1 << 26;

/// The values of one expression for every row.
pub struct Computed {
    dictionary: Arc<Pool>,
    /// Absent if there is one value for all rows.
    entries: Option<Arc<[u32]>>,
    /// Whether each dictionary entry stands for a failure. Empty if none does.
    failed: Vec<bool>,
}

impl Computed {
    /// One value for all rows.
    pub fn constant(value: Value<'_>) -> Computed {
        let mut dictionary = Pool::default();
        dictionary.push(value);
        Computed { dictionary: Arc::new(dictionary), entries: None, failed: Vec::new() }
    }

    /// The dictionary entry of a row.
    pub fn entry(&self, row: u32) -> usize {
        self.entries.as_ref().map_or(0, |entries| entries[row as usize] as usize)
    }

    /// The value of a dictionary entry, or `None` if the expression fails there.
    pub fn value(&self, entry: usize) -> Option<Value<'_>> {
        (self.failed.get(entry) != Some(&true)).then(|| self.dictionary.values()[entry])
    }

    /// The value of every dictionary entry.
    pub fn values(&self) -> impl Iterator<Item = Option<Value<'_>>> + Clone {
        (0..self.dictionary.values().len()).map(|entry| self.value(entry))
    }

    /// The value for a row.
    pub fn at(&self, row: u32) -> Option<Value<'_>> {
        self.value(self.entry(row))
    }
}

/// The table, and the columns computed from it so far.
pub struct Columns<'r> {
    table: &'r Table,
    computed: HashMap<Expr, Rc<Computed>>,
    cells: usize,
    exceeded: Option<Fault>,
}

impl<'r> Columns<'r> {
    pub fn new(table: &'r Table) -> Self {
        Columns { table, computed: HashMap::new(), cells: 0, exceeded: None }
    }

    /// How many rows the table has.
    pub fn rows(&self) -> usize {
        self.table.rows
    }

    /// The values of `expr`, unless it reads the event or too much has been computed already.
    pub fn get(&mut self, program: &Program, expr: Expr) -> Option<Rc<Computed>> {
        let reads = program.reads(expr);
        let is_free = !reads.row || matches!(program.node(expr), Node::Cell(_));
        let is_affordable = self.cells <= MOST_COMPUTED_CELLS || self.computed.contains_key(&expr);
        (reads.only_row() && (is_free || is_affordable)).then(|| self.get_anyway(program, expr))
    }

    /// The values of `expr`, which reads only the row.
    pub fn get_anyway(&mut self, program: &Program, expr: Expr) -> Rc<Computed> {
        if let Some(known) = self.computed.get(&expr) {
            return Rc::clone(known);
        }
        let computed = match *program.node(expr) {
            Node::Cell(column) => {
                let Column { dictionary, entries } = self.table.columns[column as usize].clone();
                Computed { dictionary, entries: Some(entries), failed: Vec::new() }
            }
            _ => self.compute(program, expr),
        };
        Rc::clone(self.computed.entry(expr).or_insert(Rc::new(computed)))
    }

    /// The first row of each group that `expr` cannot tell apart.
    pub fn distinct_rows(&self, program: &Program, expr: Expr) -> Vec<u32> {
        let read = program.columns_read(expr);
        if read.is_empty() {
            return vec![0];
        }
        // Each column splits the groups that the columns before it made.
        let mut groups = vec![0u32; self.rows()];
        for column in read {
            let mut numbers = HashMap::new();
            for (group, &entry) in groups.iter_mut().zip(&*self.table.columns[column].entries) {
                let next = numbers.len() as u32;
                *group = *numbers.entry((*group, entry)).or_insert(next);
            }
        }
        let mut seen = HashSet::new();
        (0..self.rows() as u32).filter(|&row| seen.insert(groups[row as usize])).collect()
    }

    /// Reports whether some row ran into a limit, which no plan can stand in for.
    pub fn finish(self) -> Result<(), Fault> {
        self.exceeded.map_or(Ok(()), Err)
    }

    fn compute(&mut self, program: &Program, expr: Expr) -> Computed {
        let mut columns = self.table.columns.clone();
        let (count, entries) = match program.columns_read(expr)[..] {
            [] => (1, None),
            // Once per dictionary entry is enough: pretend that those are the rows.
            [only] => {
                let count = columns[only].dictionary.values().len();
                let each = (0..count as u32).collect();
                (count, Some(std::mem::replace(&mut columns[only].entries, each)))
            }
            _ => (self.rows(), Some((0..self.rows() as u32).collect())),
        };
        self.cells += entries.as_ref().map_or(0, |entries| entries.len());

        let (mut dictionary, mut failed) = (Pool::default(), Vec::new());
        let mut context = Context::default();
        for row in 0..count {
            context.release();
            let outcome =
                Interpreter::new(program, &context, &[]).at_row(&columns, row).evaluate(expr);
            dictionary.push(*outcome.as_ref().unwrap_or(&Value::Null));
            if let Err(failure) = outcome {
                failed.resize(count, false);
                failed[row] = true;
                if failure.fault.kind() == FaultKind::Limit {
                    self.exceeded = Some(failure.fault);
                }
            }
        }
        Computed { dictionary: Arc::new(dictionary), entries, failed }
    }
}
