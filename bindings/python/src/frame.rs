//! Record batches in and out of Python, through the Arrow PyCapsule interface.

use std::ffi::CStr;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::UInt32Type;
use arrow_array::{
    ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchOptions, RecordBatchReader, UInt32Array,
};
use arrow_schema::{Field, Schema, SchemaRef};
use arrow_select::take::take_record_batch;
use parquet::arrow::ArrowWriter;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use rowmatch::ArrowReader;

use crate::error::{invalid_model, unfit_frame};

/// For each column, its name and the type that its cells have, if they have one.
pub type Types = Vec<(String, Option<String>)>;

const STREAM: &CStr = c"arrow_array_stream";

/// Record batches that any Arrow library can take without a copy.
#[pyclass(frozen, module = "rowmatch._native")]
pub struct Frame {
    schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

impl Frame {
    pub fn of_columns(rows: usize, columns: Vec<(String, ArrayRef)>) -> PyResult<Frame> {
        let no_columns = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch = match columns.is_empty() {
            true => RecordBatch::try_new_with_options(Schema::empty().into(), vec![], &no_columns),
            false => RecordBatch::try_from_iter_with_nullable(
                columns.into_iter().map(|(name, array)| (name, array, true)),
            ),
        };
        let batch = batch.map_err(unfit_frame)?;
        Ok(Frame { schema: batch.schema(), batches: vec![batch] })
    }
}

#[pymethods]
impl Frame {
    /// The batches of an object that has `__arrow_c_stream__`.
    #[new]
    pub fn import(frame: &Bound<'_, PyAny>) -> PyResult<Frame> {
        let capsule = frame.call_method0("__arrow_c_stream__")?;
        let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(STREAM))?;
        // SAFETY: a capsule of this name holds an `ArrowArrayStream`, which may be moved out.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
        let reader = RecordBatchStreamReader::try_new(stream).map_err(unfit_frame)?;
        let schema = reader.schema();
        let batches: Vec<_> = reader.collect::<Result<_, _>>().map_err(unfit_frame)?;
        frame
            .py()
            .detach(|| batches.iter().try_for_each(ArrowReader::check))
            .map_err(unfit_frame)?;
        Ok(Frame { schema, batches })
    }

    /// The name of each column, and its type if rowmatch has it.
    #[getter]
    fn types(&self) -> Types {
        let fields = self.schema.fields().iter();
        let kind =
            |field: &Field| ArrowReader::kind_of(field.data_type()).map(|kind| kind.to_string());
        fields.map(|field| (field.name().clone(), kind(field))).collect()
    }

    /// The content of a table file, as which a frame is then read, checked and pickled.
    fn to_parquet(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let write = || {
            let mut writer = ArrowWriter::try_new(Vec::new(), self.schema.clone(), None)?;
            self.batches.iter().try_for_each(|batch| writer.write(batch))?;
            writer.into_inner()
        };
        py.detach(write).map_err(|why| invalid_model(format!("the frame cannot be a table: {why}")))
    }

    /// The rows at `positions`, which are those of a join and so in order. PyArrow's own `take`
    /// refuses string views, and joins all chunks first.
    fn take(&self, py: Python<'_>, positions: &Frame) -> PyResult<Frame> {
        let positions = positions.batches[0].column(0).as_primitive::<UInt32Type>().values();
        let (mut rest, mut start) = (&positions[..], 0);
        let take = |batch: &RecordBatch| {
            let end = start + batch.num_rows() as u32;
            let within = rest.split_off(..rest.partition_point(|&at| at < end)).unwrap_or_default();
            let within = UInt32Array::from_iter_values(within.iter().map(|&at| at - start));
            start = end;
            take_record_batch(batch, &within)
        };
        let batches = py.detach(|| self.batches.iter().map(take).collect::<Result<_, _>>());
        Ok(Frame { schema: self.schema.clone(), batches: batches.map_err(unfit_frame)? })
    }

    /// The interface lets a producer disregard the schema that is requested.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches =
            RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }
}
