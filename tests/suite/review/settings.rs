//! What `validation` makes of a dataset's columns, and what is said of its mistakes.

use matchbook::config::{Config, Node};
use matchbook::error::Severity;
use matchbook::review::check;
use matchbook::table::Schema;
use serde_json::json;

use super::{PEOPLE, Project, listed};

/// The displayed columns, as `label: left / right`.
fn screen(project: &Project) -> Vec<String> {
    let review = project.review();
    let shown = review.settings().columns.iter().filter(|column| column.display);
    shown.map(|column| format!("{}: {} / {}", column.label, column.left.join(" "), column.right.join(" "))).collect()
}

#[test]
fn matchid_columns_need_no_configuration() {
    let rows = "matchid_id,matchid_name_last_src,hit_matchid_name_last_src,other,matchid_hit_distance,confiance\n1,Roy,ROY,x,3,90\n";
    let project = Project::new(rows, "true");
    let last_name = "Last name: matchid_name_last_src / hit_matchid_name_last_src";
    assert_eq!(screen(&project), [last_name, "Distance: matchid_hit_distance / ", "Score: confiance / "]);
    assert_eq!(project.review().settings().key.columns, ["matchid_name_last_src", "hit_matchid_name_last_src"]);
}

#[test]
fn columns_of_other_names_are_paired_by_their_values_and_ids_are_not_in_the_key() {
    let rows = "id,Nom,Lieu,Solde,hit_id,hit_COMMUNE,hit_PATRONYME,hit_score\n\
                1,Roy,Lyon,10,1,LYON,ROY,3\n2,Fay,Paris,20,2,PARIS 14E,FAY,2\n3,Ott,Metz,30,3,NANCY,OTT,1\n";
    let project = Project::new(rows, "true");
    assert_eq!(screen(&project), ["Nom: Nom / hit_PATRONYME", "Lieu: Lieu / hit_COMMUNE"]);
    assert_eq!(project.review().settings().key.columns, ["Nom", "hit_PATRONYME", "Lieu", "hit_COMMUNE"]);
    assert!(project.review().settings().scores.is_none());
}

#[test]
fn the_evidence_of_a_link_pairs_the_columns() {
    let evidence = r#"[{"label":"born","left":["day","year"],"right":["hit_date"],"words":"equal","weight":7.5}]"#;
    let rows = format!(
        "day,year,hit_date,match_probability,match_evidence\n2,1950,x,0.7,\"{}\"\n",
        evidence.replace('"', "\"\"")
    );
    let project = Project::new(&rows, "true");
    assert_eq!(screen(&project), ["born: day year / hit_date", "Score: match_probability / "]);
    assert_eq!(listed(&project.review(), json!({}))[0].evidence[0].weight, 7.5);
}

#[test]
fn a_dataset_s_options_go_over_the_workspace_s_and_the_defaults() {
    let project =
        Project::new(PEOPLE, "{view: {fields: {operation: included, names: [Town]}}, scores: {colors: {info: 70}}}");
    project.0.write(
        "conf/team.yml",
        "global: {validation: {double_review: true, scores: {colors: {success: 95, info: 1}}}}",
    );
    let settings = serde_json::to_value(project.review().settings()).unwrap();
    assert_eq!(settings["scores"]["colors"], json!({"success": 95.0, "info": 70.0, "warning": 30.0, "danger": 0.0}));
    assert_eq!((&settings["view"]["fields"], &settings["double_review"]), (&json!(["town"]), &json!(true)));
}

#[test]
fn an_empty_dataset_opens() {
    let review = Project::new("name,hit_name,confiance\n", "true").review();
    assert_eq!((review.statistics().unwrap().counts.pairs, listed(&review, json!({})).len()), (0, 0));
}

#[test]
fn each_mistake_is_placed() {
    let schema = Schema::new(["name", "hit_name", "confiance"]);
    for (validation, severity, text) in [
        ("colums: []", Severity::Error, "colums"),
        ("columns: [{field: name, callBack: formatDif}]", Severity::Error, "formatDif"),
        ("columns: [{field: [nmae, hit_name]}]", Severity::Warning, "nmae"),
        ("key: [name, hit_nom]", Severity::Error, "hit_nom"),
        ("scores: {column: confidence}", Severity::Warning, "confidence"),
        ("scores: {range: [100, 0]}", Severity::Error, "range"),
        ("scores: {statisticsInterval: 0}", Severity::Error, "statisticsInterval"),
        ("scores: {preComputed: {indecision: [1]}}", Severity::Error, "preComputed"),
        ("sometimes", Severity::Error, "sometimes"),
    ] {
        let found = check(&Config::default(), &Node::parse("review.yml", validation).unwrap(), &schema);
        let placed = |span: &matchbook::error::Span| span.file.name == "review.yml" && span.text().contains(text);
        let is_expected =
            found.len() == 1 && found[0].severity == severity && found[0].span.as_ref().is_some_and(placed);
        assert!(is_expected, "{validation}: {found:?}");
    }
}
