//! The StreamBase dialect, filters and flows, through the library and on every engine.

mod expressions;
mod filters;
mod flows;
mod limits;
mod logic;

use rowmatch::Engine;

const ENGINES: [Engine; 4] =
    [Engine::Interpreter, Engine::Scan, Engine::Compiled, Engine::Random(7)];
