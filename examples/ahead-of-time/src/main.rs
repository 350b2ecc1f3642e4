//! The offers example, compiled with the program: `cargo run -p offers-ahead-of-time`.

#![forbid(unsafe_code)]

mod offers {
    rowmatch_runtime::include_model!("offers");
}

fn main() -> Result<(), rowmatch_runtime::Error> {
    let event = offers::Input { age: 45, gender: "Male", is_big_spender: true };
    for row in offers::find(&event, &mut Vec::new())?.iter().filter_map(|&row| offers::row(row)) {
        println!("{}", row.recommended_plan);
    }
    Ok(())
}
