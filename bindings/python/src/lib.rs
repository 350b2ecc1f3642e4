//! The native half of the Python package. Its interface is described in `_native.pyi`.

mod cells;
mod checks;
mod compiled;
mod definition;
mod error;
mod event;
mod frame;
mod join;
mod model;
mod objects;
mod reports;
mod results;
mod scalars;
mod spelling;
mod table;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        checks::{analyze, analyze_file, record, test},
        compiled::{Compiled, Watch},
        definition::to_toml,
        error::{Error, EventError, FrameError, ModelError},
        frame::Frame,
        model::Model,
        reports::{diff, replay_events, replay_frame, type_result, why},
        table::spell_columns,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python<'_>, line: Vec<OsString>) -> u8 {
        py.detach(|| rowmatch::cli::main(line))
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::event::rehearse(module.py())?;
        let (py, parts) = (module.py(), super::error::EVENT_ERROR_PARTS);
        parts.into_iter().try_for_each(|name| py.get_type::<EventError>().setattr(name, py.None()))
    }
}
