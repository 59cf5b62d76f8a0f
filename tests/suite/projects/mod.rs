//! Whole projects, and the built-in recipes that they are made of.

mod builtin;
mod people;

use std::collections::HashMap;
use std::io::Write;

use crate::support::Sandbox;

/// The share of the planted matches that `file` has, and the share of its pairs that are right.
fn recall_and_precision(sandbox: &Sandbox, file: &str, truth: &[(String, Option<String>)]) -> (f64, f64) {
    let truth: HashMap<&str, Option<&str>> = truth.iter().map(|(id, death)| (id.as_str(), death.as_deref())).collect();
    let text = sandbox.read(file);
    let pairs = text.lines().skip(1).map(|line| line.split(';').collect::<Vec<_>>());
    let verdicts: Vec<bool> = pairs.filter_map(|cells| Some(*truth.get(cells[0])? == Some(cells[1]))).collect();
    let right = verdicts.iter().filter(|right| **right).count() as f64;
    (right / truth.values().flatten().count() as f64, right / verdicts.len() as f64)
}

#[test]
fn a_client_file_is_matched_against_a_register_of_deaths() {
    (1..=3).for_each(match_invented_people);
}

fn match_invented_people(seed: u64) {
    let files = people::invent(seed, 5000, 2400);
    let (taught, held_out) = files.truth.split_at(1000);
    let answers = taught.iter().map(|(id, death)| format!("{id};{}\n", death.as_deref().unwrap_or("none")));
    let sandbox = Sandbox::with(&[
        ("projects/deaths/deaths.yml", include_str!("deaths.yml")),
        ("upload/answers.csv", &format!("client;death\n{}", answers.collect::<String>())),
    ]);
    let mut register = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    register
        .write_all(&files.register.chars().map(|letter| u8::try_from(letter).unwrap()).collect::<Vec<_>>())
        .unwrap();
    sandbox.write("upload/deces-2019.txt.gz", register.finish().unwrap());
    sandbox.write("upload/clients.csv", encoding_rs::WINDOWS_1252.encode(&files.clients).0);

    for recipe in ["clients_deaths_matching", "train", "accept", "simply_match"] {
        sandbox.succeeds(&["run", recipe]);
    }

    let (recall, precision) = recall_and_precision(&sandbox, "upload/accepted.csv", held_out);
    println!("with the model: recall {recall:.4}, precision {precision:.4}");
    assert!(recall >= 0.95 && precision >= 0.98, "recall {recall}, precision {precision}");
    assert!(sandbox.read("upload/accepted.csv").contains(" <> "));

    let (recall, precision) = recall_and_precision(&sandbox, "upload/simply_matched.csv", held_out);
    println!("with `matching` alone: recall {recall:.4}, precision {precision:.4}");
    assert!(recall >= 0.85 && precision >= 0.98, "recall {recall}, precision {precision}");
}
