//! The `rowmatch` command.

fn main() -> std::process::ExitCode {
    rowmatch::cli::main()
}
