//! The root package's benchmark, so that it also runs with `-p florastack-gpu`.

#[path = "../../../benches/compositors.rs"]
mod compositors;

fn main() {
    compositors::main();
}
