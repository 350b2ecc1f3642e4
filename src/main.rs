//! The `rowmatch` command.

fn main() -> std::process::ExitCode {
    rowmatch::cli::main(std::env::args_os()).into()
}
