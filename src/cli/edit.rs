//! `rowmatch edit`.

use std::path::PathBuf;

use super::{Stop, print, tell};
use crate::editor::Editor;

/// Edit a model in the browser, or start a new one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch edit examples/credit/model.toml")]
pub struct Arguments {
    /// The model file, which need not exist yet
    model: PathBuf,
    /// The port to listen on, at 127.0.0.1 [default: the same as last time, if it is free]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(Arguments { model, port, no_open }: Arguments) -> Result<(), Stop> {
    let mut editor = Editor::bind(&model, port.unwrap_or(0)).map_err(|error| error.to_string())?;
    let url = editor.url();
    tell(&format!(
        "Editing {} at this address. Save there before you stop with Ctrl+C.",
        model.display()
    ));
    print(format!("{url}\n"))?;
    if !no_open && editor.start_page().and_then(open::that_detached).is_err() {
        tell("note: no browser could be started, so open the address yourself");
    }
    editor.serve().map_err(|error| format!("the editor stopped: {error}").into())
}
