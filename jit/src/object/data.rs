//! Defines the data of an object file, and tells generated code where everything lies.

use std::mem::offset_of;

use cranelift_module::{DataDescription, DataId, Linkage, Module};
use rowmatch_ir::plan::Unit;
use rowmatch_ir::rules::Rule;
use rowmatch_runtime::object::{Descriptor, Manifest};

use super::constants::{Constants, Place};
use crate::CodegenError;
use crate::codegen::error;
use crate::interface::{Export, Symbols, UnitSymbols};

/// Code reaches data by 32-bit offsets, and the rest of the program needs room too.
const MOST_BYTES: usize = 1 << 30;

struct Writer<'a> {
    module: &'a mut dyn Module,
    name: &'a str,
    flat: DataId,
    linked: DataId,
    constants: Constants<'a>,
    bytes: usize,
}

impl Symbols {
    pub fn define(
        module: &mut dyn Module,
        export: &Export<'_>,
        has_runtime: bool,
    ) -> Result<Symbols, CodegenError> {
        let name = export.name;
        let flat = declare(module, &format!("{name}.flat"), false)?;
        let linked = declare(module, &format!("{name}.linked"), false)?;
        let mut writer =
            Writer { module, name, flat, linked, constants: Constants::new(), bytes: 0 };
        let units = export.plan.units.iter().enumerate();
        let units = units.map(|(at, unit)| writer.unit(&format!("unit{at}"), unit, has_runtime));
        let units = units.collect::<Result<_, _>>()?;
        let rows = export.rows.map_or(0, |table| {
            writer.constants.structs(&table.fields, (0..table.rows).map(|row| table.row(row)))
        });
        let tables = export.plan.graph.tables.iter();
        let renumberings = tables.map(|table| writer.renumbering(&table.rules()?.rules)).collect();

        let signature = writer.module.declare_data(export.signature, Linkage::Export, false, false);
        writer.fill(signature.map_err(error)?, vec![0], &[])?;
        let hash = declare(writer.module, &format!("{name}.hash"), false)?;
        writer.fill(hash, [export.hash.as_bytes(), &[0]].concat(), &[])?;
        let done = std::mem::replace(&mut writer.constants, Constants::new());
        writer.fill(flat, done.flat, &[])?;
        writer.fill(linked, done.linked, &done.links)?;
        Ok(Symbols { flat, linked, hash, units, rows, renumberings, has_runtime })
    }
}

fn declare(
    module: &mut dyn Module,
    symbol: &str,
    is_writable: bool,
) -> Result<DataId, CodegenError> {
    module.declare_data(symbol, Linkage::Local, is_writable, false).map_err(error)
}

impl<'a> Writer<'a> {
    /// See [`Symbols::renumberings`].
    fn renumbering(&mut self, rules: &[Rule]) -> Option<[usize; 2]> {
        let numbers = || rules.iter().map(|rule| rule.number);
        numbers().zip(1..).find(|(number, row)| number != row)?;
        let mut rows = vec![0; numbers().max()? as usize + 1];
        numbers().zip(1..).for_each(|(number, row)| rows[number as usize] = row);
        Some([
            self.constants.numbers([0].into_iter().chain(numbers())),
            self.constants.numbers(rows),
        ])
    }

    fn unit(
        &mut self,
        part: &str,
        unit: &'a Unit,
        has_runtime: bool,
    ) -> Result<UnitSymbols, CodegenError> {
        let data = declare(self.module, &format!("{}.{part}", self.name), false)?;
        self.fill(data, unit.data.bytes().to_vec(), &[])?;

        let mut nested = unit.stored.nested.values().to_vec();
        let finders = unit.finders.iter().map(|finder| {
            nested.push(finder.cells.get());
            (finder.relation, nested.len() - 1)
        });
        let manifest =
            Manifest { operations: unit.stored.operations.clone(), finders: finders.collect() };
        let (mut bytes, mut links) = (vec![0; size_of::<Descriptor>()], Vec::new());
        if !nested.is_empty() {
            links.push((offset_of!(Descriptor, nested), self.constants.values(&nested)));
        }
        if has_runtime {
            let text = manifest.to_json().map_err(error)?;
            links
                .push((offset_of!(Descriptor, manifest), Place::Flat(self.constants.bytes(&text))));
            bytes[offset_of!(Descriptor, manifest_len)..][..8]
                .copy_from_slice(&text.len().to_le_bytes());
        }
        let descriptor = declare(self.module, &format!("{}.{part}.rules", self.name), has_runtime)?;
        self.fill(descriptor, bytes, &links)?;
        Ok(UnitSymbols { data, descriptor })
    }

    fn fill(
        &mut self,
        id: DataId,
        bytes: Vec<u8>,
        links: &[(usize, Place)],
    ) -> Result<(), CodegenError> {
        self.bytes += bytes.len();
        if self.bytes > MOST_BYTES {
            return Err(error(format_args!(
                "an object file holds at most {} GB",
                MOST_BYTES >> 30
            )));
        }
        let mut data = DataDescription::new();
        data.define(bytes.into());
        data.set_align(64);
        let [flat, linked] =
            [self.flat, self.linked].map(|id| self.module.declare_data_in_data(id, &mut data));
        for &(at, target) in links {
            let (run, offset) = match target {
                Place::Flat(offset) => (flat, offset),
                Place::Linked(offset) => (linked, offset),
            };
            data.write_data_addr(at as u32, run, offset as i64);
        }
        self.module.define_data(id, &data).map_err(error)
    }
}
