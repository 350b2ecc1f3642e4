//! Stores what generated code reads rather than computes: cells, constants and sets.

use hashbrown::HashSet;
use rowmatch_ir::plan::{CellState, Data, Encoder, Operation, Search, Stored};
use rowmatch_ir::{Expr, Ip, Kind, Loop, Node, Op, Pool, Relation, Value};

use super::encoder;
use crate::plan::Planner;
use crate::plan::domain::Keys;

impl Planner<'_> {
    /// The expressions of `search` that are evaluated outside vectors.
    pub(in crate::plan) fn scalar_expressions(&self, search: &Search) -> Vec<Expr> {
        let mut roots = vec![search.gate];
        roots.extend(search.dimensions.iter().map(|dimension| dimension.term));
        for partition in &search.partitions {
            roots.push(partition.check);
            for blocks in partition.leaf.blocks() {
                let parts = self.program.parts([blocks.filter], |reads| !reads.row || !reads.input);
                roots.extend(parts.into_iter().filter(|&part| !self.program.reads(part).row));
            }
        }
        roots
    }

    /// Stores everything that evaluating `roots` needs.
    pub(in crate::plan) fn store(&mut self, roots: Vec<Expr>) -> Stored {
        let mut stored = Stored::default();
        let (mut cells, mut operations) = (Vec::new(), Vec::new());
        let Planner { program, columns, data, .. } = self;
        program.walk(roots, |expr| {
            match program.node(expr) {
                Node::Constant(constant) => {
                    if let value @ (Value::String(_) | Value::List(_) | Value::Record(_)) =
                        constant.get()
                    {
                        let bytes = encode(value, data, &mut stored.nested);
                        stored.constants.insert(expr, data.packed(&bytes));
                    }
                }
                _ if program.reads(expr).is_column() => {
                    let Some(column) = columns.get(program, expr) else { return true };
                    cells.push((expr, column));
                    return false;
                }
                Node::Each { action: Loop::Sum, .. } => {
                    stored.operation_numbers.insert(expr, operations.len() as u32);
                    let result = program.ty(expr).clone();
                    operations.push(Operation { op: Op::summing(&result.kind), arity: 2, result });
                }
                Node::Apply(op, operands) => {
                    stored.operation_numbers.insert(expr, operations.len() as u32);
                    let result = program.ty(expr).clone();
                    operations.push(Operation { op: op.clone(), arity: operands.len(), result });
                    if *op == Op::Relate(Relation::HasElement)
                        && let Some(Value::List(items)) = program.value(operands[0])
                    {
                        let set = set(items, &program.ty(operands[1]).kind, data);
                        stored.sets.extend(set.map(|set| (operands[0], set)));
                    }
                }
                _ => {}
            }
            true
        });

        let mut encoded = Vec::new();
        for (expr, column) in &cells {
            let has_state = program.ty(*expr).nullable || program.can_fail(*expr);
            let width = usize::from(has_state) + stored_bytes(&program.ty(*expr).kind);
            let mut dictionary = Vec::new();
            for (entry, value) in (1..).zip(column.values()) {
                let state = match value {
                    None => CellState::Failed,
                    Some(Value::Null) => CellState::Null,
                    Some(_) => CellState::Present,
                };
                dictionary.extend(has_state.then_some(state as u8));
                dictionary.extend(encode(value.unwrap_or(Value::Null), data, &mut stored.nested));
                dictionary.resize(entry * width, 0);
            }
            stored.cells.insert(*expr, stored.record_bytes);
            encoded.push((stored.record_bytes as usize, width, dictionary, column));
            stored.record_bytes += width as u32;
        }
        let record_bytes = stored.record_bytes as usize;
        let (offset, records) = data.zeroed::<u8>(record_bytes * columns.rows());
        for (row, record) in (0..).zip(records.chunks_exact_mut(record_bytes.max(1))) {
            for (at, width, dictionary, column) in &encoded {
                record[*at..][..*width]
                    .copy_from_slice(&dictionary[column.entry(row) * width..][..*width]);
            }
        }
        Stored { records: offset, operations: operations.into(), ..stored }
    }
}

fn stored_bytes(kind: &Kind) -> usize {
    match kind {
        Kind::Nothing => 0,
        Kind::Bool => 1,
        Kind::Int | Kind::Date | Kind::List(_) | Kind::Record(_) => 4,
        Kind::Long | Kind::Double | Kind::Time | Kind::String => 8,
        Kind::DateTime | Kind::Instant | Kind::Duration => 12,
        Kind::Ip => 16,
        Kind::Decimal => 18,
        Kind::Nominal(nominal) => stored_bytes(&nominal.representation),
    }
}

type Bytes = smallvec::SmallVec<[u8; 24]>;

fn encode(value: Value<'_>, data: &mut Data, nested: &mut Pool) -> Bytes {
    let join = |a: &[u8], b: &[u8]| a.iter().chain(b).copied().collect();
    match value {
        Value::Null => Bytes::new(),
        Value::Bool(value) => join(&[value.into()], &[]),
        Value::Int(value) => join(&value.to_le_bytes(), &[]),
        Value::Long(value) => join(&value.to_le_bytes(), &[]),
        Value::Double(value) => join(&value.to_le_bytes(), &[]),
        Value::Date(date) => join(&date.epoch_days().to_le_bytes(), &[]),
        Value::Time(time) => join(&time.nanos().to_le_bytes(), &[]),
        Value::Decimal(value) => {
            join(&(value.scale() as i16).to_le_bytes(), &value.mantissa().to_le_bytes())
        }
        Value::DateTime(moment) | Value::Instant(moment) | Value::Duration(moment) => {
            join(&moment.seconds().to_le_bytes(), &moment.subsecond_nanos().to_le_bytes())
        }
        Value::Ip(address) => {
            let [high, low] = [64, 0].map(|by| (address.position() >> by) as u64);
            join(&high.to_le_bytes(), &low.to_le_bytes())
        }
        Value::String(text) => {
            let offset = data.packed(text.as_bytes()) as u32;
            join(&offset.to_le_bytes(), &(text.len() as u32).to_le_bytes())
        }
        Value::List(_) | Value::Record(_) => join(&nested.push(value).to_le_bytes(), &[]),
    }
}

/// An encoder that gives just the elements of a list an odd code, for the kinds in which like values are
/// identical.
fn set(items: &[Value<'_>], kind: &Kind, data: &mut Data) -> Option<Encoder> {
    let mut seen = HashSet::new();
    let distinct = items.iter().filter(|&&item| seen.insert(item));
    match kind.plain() {
        Kind::String => {
            let texts = distinct.filter_map(|item| match *item {
                Value::String(text) => Some((text.as_bytes(), 1)),
                _ => None,
            });
            Some(encoder::of_texts(Keys::Points(texts.collect()), false, data))
        }
        Kind::Bool | Kind::Int | Kind::Long | Kind::Date | Kind::Time => {
            let keys = distinct.filter_map(|item| Some((item.order_key(0)?, 1)));
            Some(encoder::of_numbers(Keys::Points(keys.collect()), data))
        }
        Kind::Ip => {
            let mut cuts = Vec::new();
            for item in distinct {
                let &Value::Ip(address) = item else { continue };
                cuts.push(address);
                cuts.extend(address.position().checked_add(1).map(Ip::from_position));
            }
            cuts.sort_unstable();
            Some(encoder::of_addresses(Keys::Cuts { cuts, first: 0 }, data))
        }
        _ => None,
    }
}
