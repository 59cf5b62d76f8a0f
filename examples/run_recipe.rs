//! Runs a workspace's recipe and prints its report: `cargo run --example run_recipe -- . demo`.

use matchbook::Workspace;
use matchbook::run::{RunOptions, execute};

fn main() -> matchbook::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (folder, recipe) = (arguments.next().unwrap_or(".".into()), arguments.next().unwrap_or("demo".into()));
    let outcome = execute(&Workspace::open(folder)?.catalog()?, &recipe, &RunOptions::default());
    // A report is plain data, so writing it in a form of your own is a loop.
    for step in &outcome.report.steps {
        println!("{},{},{}", step.name, step.rows_in, step.rows_out);
    }
    outcome.error.map_or(Ok(()), Err)
}
