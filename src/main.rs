//! The `rowmatch` command.

fn main() -> std::process::ExitCode {
    // Windows starts a program with 1 MB of stack, where other systems give it eight.
    stacker::maybe_grow(4 << 20, 8 << 20, || rowmatch::cli::main(std::env::args_os())).into()
}
