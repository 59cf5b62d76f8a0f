//! Several sources, fields that are cut differently, golden records, and standard values.

use super::*;

const CRM: &str = "id,first_name,last_name,born,phone\n1,Ana,Roy,1950-03-02,06 12 34 56 78\n2,Luc,Fay,1962-11-20,N/A\n3,Tom,Rey,1971-04-09,\n";
const WEB: &str = "id;name;birthday;mobile\n1;FAY, Luc;20/11/1962;+33 7 11 22 33 44\n2;ROY, Ana;02/03/1950;+33612345678\n3;ROY, Ana;02/03/1950;+33612345678\n";

fn two_systems() -> Sandbox {
    Sandbox::with(&[("crm.csv", CRM), ("web.tsv", &WEB.replace(';', "\t"))])
}

const DEDUPE: [&str; 7] = ["dedupe", "crm.csv", "web.tsv", "--id", "id", "-o", "out.csv"];

#[test]
fn ids_may_repeat_between_sources_and_one_may_be_free_of_duplicates() {
    let sandbox = two_systems();
    let clusters = |options: &[&str]| {
        sandbox.succeeds(&[&DEDUPE[..], options].concat());
        pairs(&sandbox, "out.csv", ["match_source", "cluster_id"])
    };
    assert_eq!(clusters(&[]), "crm=crm:1 crm=crm:2 crm=crm:3 web=crm:2 web=crm:1 web=crm:1");
    assert_eq!(clusters(&["--distinct", "web"]), "crm=crm:1 crm=crm:2 crm=crm:3 web=crm:2 web=crm:1 web=web:3");
    sandbox.write("labels.csv", "source,id,hit_source,hit_id,review_verdict\ncrm,2,web,1,different\n");
    assert!(clusters(&["--labels", "labels.csv"]).contains("web=web:1"));
    sandbox.write("labels.csv", "id,hit_id,review_verdict\n2,1,different\n");
    sandbox.exits(2, &[&DEDUPE[..], &["--labels", "labels.csv"]].concat(), &["both `crm` and `web`", "hit_source"]);
    sandbox.exits(2, &[&DEDUPE[..], &["--distinct", "wbe"]].concat(), &["`web`"]);
}

#[test]
fn a_golden_record_lists_its_members_and_has_no_bookkeeping() {
    let sandbox = two_systems();
    sandbox.succeeds(&[&DEDUPE[..], &["--merge"]].concat());
    let golden = rows(&sandbox, "out.csv");
    assert_eq!(golden.len(), 3);
    assert_eq!([&golden[0]["cluster_members"], &golden[0]["cluster_sources"]], ["crm:1; web:2; web:3", "crm; web"]);
    assert!(golden[0].keys().all(|name| !name.starts_with("match_") && !name.starts_with("candidate_")));

    sandbox.write(
        "one.csv",
        "id,name,born,town\n1,Ana Roy,1950-03-02,N/A\n2,Ana Roy,1950-03-02,N/A\n3,Ana Roy,1950-03-02,Pau\n",
    );
    sandbox.succeeds(&["dedupe", "one.csv", "--id", "id", "--merge", "-o", "out.csv"]);
    assert_eq!(pairs(&sandbox, "out.csv", ["cluster_members", "town"]), "1; 2; 3=Pau");
}

#[test]
fn a_recipe_links_twice_with_a_prefix_for_each() {
    let sandbox = two_files();
    declare(&sandbox, "link: {dataset: right, id: id}, link: {dataset: left, id: id}");
    sandbox.exits(2, &["run", "go"], &["would overwrite", "prefix"]);
    declare(&sandbox, "link: {dataset: right, id: id, prefix: dead_}, link: {dataset: left, id: id, prefix: own_}");
    sandbox.succeeds(&["run", "go"]);
    let first = &rows(&sandbox, "upload/out.csv")[0];
    assert_eq!([&first["dead_hit_id"], &first["own_hit_id"], &first["own_match_status"]], ["R450", "L450", "sure"]);
}

#[test]
fn on_joins_columns_and_sets_roles() {
    let sandbox = two_systems();
    let on = "last_name+first_name=name:full_name,born=birthday:birth_date";
    let spec = sandbox.succeeds(&["link", "crm.csv", "web.tsv", "--id", "id", "--on", on, "--print-spec"]).stdout;
    assert!(spec.contains("role: full_name") && spec.contains("role: birth_date") && !spec.contains("phone"), "{spec}");
    sandbox.succeeds(&["link", "crm.csv", "web.tsv", "--id", "id", "--on", on, "-o", "out.csv"]);
    assert_eq!(pairs(&sandbox, "out.csv", ["id", "hit_id"]), "1=2 2=1 3=");
}

#[test]
fn a_table_of_spellings_is_edited_and_applied_again() {
    let towns = ["Marseille", "Toulouse", "Toulon", "Bordeaux"];
    let usual = (0..80).map(|at| format!("{at},{}\n", towns[at % 4])).collect::<String>();
    let sandbox = Sandbox::with(&[("in.csv", &format!("id,town\n{usual}a,Marseile\nb,TOULOUSE \nc,Bdx\nd,\n"))]);
    let last_values = || {
        sandbox.succeeds(&["standardise", "in.csv", "--column", "town", "--table", "towns.csv", "-o", "out.csv"]);
        rows(&sandbox, "out.csv")[80..].iter().map(|row| row["town"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(last_values(), ["Marseille", "Toulouse", "Bdx", ""]);
    assert!(sandbox.read("towns.csv").contains("Toulon,20,Toulon,"));
    let edited = sandbox.read("towns.csv").replace("Bdx,1,Bdx", "Bdx,1,Bordeaux").replace(",Marseille,", ",MRS,");
    sandbox.write("towns.csv", edited.replace(',', ";"));
    sandbox.write("in.csv", sandbox.read("in.csv") + "e,Marsielle\n");
    assert_eq!(last_values(), ["MRS", "Toulouse", "Bordeaux", "", "MRS"]);
    assert!(sandbox.read("towns.csv").contains("Marsielle;1;MRS;"));
}

#[test]
fn a_spelling_with_other_letters_is_never_sure() {
    let sandbox = Sandbox::with(&[("in.csv", &format!("country\n{}IRELAND\nIceland\n", "Ireland\n".repeat(30)))]);
    let command = ["standardise", "in.csv", "--column", "country", "--table", "spellings.csv", "--quiet"];
    sandbox.exits(0, &command, &["`Iceland` for `Ireland`: 1"]);
    assert_eq!(pairs(&sandbox, "spellings.csv", ["spelling", "status"]), "Ireland=sure IRELAND=sure Iceland=doubtful");
}
