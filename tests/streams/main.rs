//! The StreamBase dialect, filters, flows and decisions, through the library and on every engine.

mod chains;
mod decisions;
mod expressions;
mod filters;
mod flows;
mod limits;
mod logic;

use rowmatch::Engine;

const ENGINES: [Engine; 4] =
    [Engine::Interpreter, Engine::Scan, Engine::Compiled, Engine::Random(7)];
