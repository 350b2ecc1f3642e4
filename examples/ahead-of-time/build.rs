fn main() {
    rowmatch::aot::Build::new("../offers/model.toml").name("offers").compile();
}
