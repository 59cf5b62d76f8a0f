use crate::support::Sandbox;

fn sandbox(input: &str, steps: &str) -> Sandbox {
    let datasets = "datasets:\n  i: {connector: upload, table: i.csv, sep: ;}\n  o: {connector: upload, table: o.csv}";
    let recipe = format!("{datasets}\nrecipes:\n  r: {{input: i, output: o, steps: [{steps}]}}\n");
    Sandbox::with(&[("conf/r.yml", &recipe), ("upload/i.csv", input)])
}

fn result(sandbox: &Sandbox) -> Vec<String> {
    sandbox.succeeds(&["run", "r"]);
    sandbox.read("upload/o.csv").lines().skip(1).map(String::from).collect()
}

/// Each case is a row of `inputs` and the expected row of `outputs`. Names are given without `matchid_`.
#[track_caller]
fn check(recipes: &[&str], inputs: &[&str], outputs: &[&str], cases: &[(&str, &str)]) {
    let full =
        |name: &&str| name.strip_prefix('~').map_or(format!("matchid_{name}"), |name| format!("hit_matchid_{name}"));
    let names = |names: &[&str], separator| names.iter().map(full).collect::<Vec<_>>().join(separator);
    let rows: String = cases.iter().map(|(row, _)| format!("x;{row}\n")).collect();
    let calls: String = recipes.iter().map(|recipe| format!("{{{recipe}: }}, ")).collect();
    let steps = format!("{calls}{{keep: {{select: [{}]}}}}", names(outputs, ", "));
    let got = result(&sandbox(&format!("id;{}\n{rows}", names(inputs, ";")), &steps));
    assert_eq!(got, cases.iter().map(|(_, expected)| *expected).collect::<Vec<_>>());
}

#[test]
fn dates_are_repaired() {
    let outputs = ["date_birth_str", "date_birth"];
    let cases = [
        ("9/3/1948", "19480309;1948-03-09"),
        ("31.04.48", "19480430;1948-04-30"),
        ("00/00/1898", "18980101;1898-01-01"),
        ("01/21/0948", "19480101;1948-01-01"),
        ("1948-03-09T00:00:00", "19480309;1948-03-09"),
        ("00/00/0000", ";"),
        ("1948039", "1948039;"),
        ("", ";"),
    ];
    check(&["d/m/y_date"], &["date_birth_src"], &outputs, &cases);
    check(&["db_date"], &["date_birth_src"], &outputs, &[("2000-02-29 10:00:00", "20000229;2000-02-29")]);
}

#[test]
fn first_names_are_split_but_for_known_compounds() {
    let cases = [
        ("Lebœuf;Jean-Pierre Noël", "['leboeuf'];['jean pierre', 'noel'];2"),
        (" D’Arvel/;ODILE LÆTITIA", "['d arvel'];['odile', 'laetitia'];1"),
        (";", "[];[];0"),
    ];
    let (inputs, outputs) = (["name_last_src", "name_first_src"], ["name_last", "name_first", "name_first_first_len"]);
    check(&["french_name_normalize", "french_name_frequency"], &inputs, &outputs, &cases);
}

#[test]
fn place_codes_are_read() {
    let inputs = ["location_countrycode_src", "location_citycode_src", "location_city_src"];
    let outputs =
        ["location_countrycode", "location_city", "location_depcode", "location_depcode_alter", "location_latitude"];
    let cases = [
        ("20004;20004;", "FRA;Ajaccio;20;2A;41.919"),
        ("1053;1053;", "FRA;Bourg-en-Bresse;01;01;46.206"),
        ("93352;93352;BONE", "DZA;Annaba;99;99;36.9"),
        ("99139;99139;PORTO", "PRT;PORTO;99;99;38.72"),
        (";;", ";;99;99;90.0"),
    ];
    check(&["country_code_cog", "french_citycode", "algeria_city"], &inputs, &outputs, &cases);
}

#[test]
fn place_names_are_read() {
    let inputs = ["location_city_src", "location_depcode", "location_country_src"];
    let cases = [
        ("St Etiene;42;Frnce", "42218;FRA"),
        ("PARIS 14E ARRONDISSEMENT;;", "75056;"),
        ("Châlons s/ Marne;051;", "51108;"),
        ("Saint-Denis;974;Réunion", "97411;FRA"),
        ("Saint-Denis;;", ";"),
        ("Valence;;Spain", ";ESP"),
        (";;inc", ";"),
    ];
    check(&["country_label", "french_city+dep"], &inputs, &["location_citycode", "location_countrycode"], &cases);
}

#[test]
fn blanks_never_agree() {
    let inputs = ["sex", "~sex", "date_birth_str", "~date_birth_str", "location_depcode", "~location_depcode"];
    let outputs = ["hit_score_name", "hit_score_sex", "hit_score_date", "hit_score_location"];
    let cases = [
        (";;;;99;99", "0.25;0.5;0.5;0.5"),
        ("M;F;unknown;unknown;81;81", "0.25;0;0.5;0.62"),
        ("Féminin;2;19480309;19480309;81;29", "0.25;1;1.0;0.38"),
    ];
    check(&["scoring_fillna", "scoring", "scoring_name_jw", "diff"], &inputs, &outputs, &cases);
}

#[test]
fn the_tables_hold_the_names_that_the_recipe_computes() {
    let steps = "{map: {matchid_location_city_norm: name}}, {french_city_norm: }, \
                 {keep: {where: matchid_location_city_norm != norm_name}}";
    let sandbox = sandbox("", steps);
    sandbox.write("conf/s.yml", "recipes: {r: {input: french_citycodes_fuzzy}}");
    assert_eq!(result(&sandbox), [""; 0]);
}

#[test]
fn a_workspace_file_replaces_a_built_in_table() {
    let sandbox = sandbox("code\n99109\n", "{join: {dataset: countries, strict: {code: COG}, select: {name: LIBCOG}}}");
    assert_eq!(result(&sandbox), ["99109;ALLEMAGNE"]);
    sandbox.write("referential_data/countries.csv", "COG,LIBCOG\n99109,Deutschland\n");
    assert_eq!(result(&sandbox), ["99109;Deutschland"]);
}
