//! Generates the parsers.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The whole folder is watched, so that a new grammar is noticed too.
    println!("cargo::rerun-if-changed=src");
    lalrpop::Configuration::new().set_in_dir("src").process()
}
