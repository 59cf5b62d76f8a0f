//! The engine's parts, against plain models.

use matchbook::journal::Journal;
use matchbook::link::candidates::{self, Scope, blocking::blocks};
use matchbook::link::compare::{BUILT_IN, Comparer, Comparison, letters::one_edit};
use matchbook::link::encode::{Records, Source};
use matchbook::link::job::{Basis, Job, Scored};
use matchbook::link::level::{Level, Outcome};
use matchbook::link::model::Scorer;
use matchbook::link::propose::propose;
use matchbook::link::resolve::assignment::assign;
use matchbook::link::resolve::clusters::{Apart, clusters};
use matchbook::link::resolve::{Edge, Ground};
use matchbook::link::{Field, LEFT, Model, Role, Rows};
use matchbook::table::{Batch, Schema, Value};
use proptest::prelude::*;

use super::*;
use crate::support::seeded;

fn table<'a>(names: &[&str], rows: impl IntoIterator<Item = Vec<&'a str>>) -> Rows {
    let rows: Vec<Vec<Value>> = rows.into_iter().map(|row| row.into_iter().map(Value::from).collect()).collect();
    Batch::from_rows(&Schema::new(names.iter().copied()), &rows).into()
}

fn level_by(field: Field, a: &str, b: &str) -> Level {
    let fields = [field];
    let rows = table(&["x"], [vec![a], vec![b]]);
    let mut records = Records::new(&fields);
    let spellings = [vec![Default::default(); 2]];
    records.append(Source { rows: &rows, number: LEFT, spellings: &spellings, tags: &[1, 2] }).unwrap();
    records.count(&[]);
    let mut outcomes = [Outcome::default()];
    Comparer::new(&fields).compare(records.get(0), records.get(1), &mut outcomes);
    outcomes[0].level
}

fn field(role: Role) -> Field {
    Field::new(role, vec!["x".into()], vec!["x".into()])
}

fn level(role: Role, a: &str, b: &str) -> Level {
    level_by(field(role), a, b)
}

fn scored(text: &str) -> Scored {
    let rows = table(&HEADER.trim().split(',').collect::<Vec<_>>(), text.lines().map(|line| line.split(',').collect()));
    let spec = propose(&rows, None, &Default::default()).unwrap().spec();
    let (earlier, settings, rules) = Default::default();
    let job = Job { left: &rows, right: None, earlier: &earlier, settings, rules, journal: &Journal::default() };
    job.score(Basis::Train(spec, Vec::new())).unwrap()
}

#[test]
fn hard_values_are_read_rightly() {
    use {Level::*, Role::*};
    let cases = [
        (Surname, "Le Goarec", "LEGOAREC", Equal),
        (Surname, "d'Arvel", "ARVEL (D')", Equal),
        (Surname, "Morel épouse Vasseur", "Vasseur", Contained),
        (Surname, "Ortega Ruiz", "Ruiz Ortega", Reordered),
        (Surname, "Muñoz", "MuÃ±oz", Equal),
        (Surname, "Dr. von Alten geb. Kranz", "Kranz", Contained),
        (Surname, "Meier", "Mayer", Sound),
        (Surname, "McKell", "MacKell", Equal),
        (Surname, "Null", "NULL", Equal),
        (Surname, "INCONNU", "INCONNU", Missing),
        (Surname, "Pires Filho", "Pires", Generation),
        (GivenName, "Jean-Pierre", "JEAN PIERRE", Equal),
        (GivenName, "Jean-Pierre", "J.-P.", Initial),
        (GivenName, "Jean-Pierre", "Jean-Paul", SharedWord),
        (GivenName, "Odile", "Marie Odile Jeanne", Contained),
        (GivenName, "Mª del Carmen", "María Carmen", Equal),
        (GivenName, "Pepe", "José", Nickname),
        (GivenName, "Peggy", "Margaret", Nickname),
        (GivenName, "Paul", "Paula", Gendered),
        (FullName, "Jürgen Weiß", "WEISS JUERGEN", Aligned),
        (Surname, "Müller", "MUELLER", Respelt),
        (Surname, "Muñoz\nRuiz", "Munoz Ruiz", Equal),
        (Street, "Nieomé St\u{1f}Port George", "5 Nieome Street, Port George", Equal),
        (FullName, "Lætitia Lebœuf", "LAETITIA LEBOEUF", Equal),
        (Place, "PARIS 14E ARRONDISSEMENT", "Paris", Equal),
        (Place, "St-Ouen", "Saint-Ouen", Equal),
        (Place, "Bône", "ANNABA", Renamed),
        (Place, "St-Ouen", "Saint-Ouen-sur-Seine", Renamed),
        (Category, "20", "2A", Renamed),
        (Category, "2B", "2A", Different),
        (Code, "20004", "2A004", Renamed),
        (Postcode, "75114", "75056", Renamed),
        (Address, "12 High Street", "14 High St", OtherNumber),
        (Address, "747 Ninth Avenue", "747 9th Ave. at 50th St.", Aligned),
        (Address, "12 West 3rd Street", "12 W 4th St", Far),
        (Organisation, "AKZO NOBEL N.V.", "Akzo-Nobel", Equal),
        (Postcode, "01200", "1200", Equal),
        (Phone, "+33 6 12 34 56 78", "06.12.34.56.78", Equal),
        (BirthDate, "00/00/1941", "17/05/1941", Partial),
        (BirthDate, "01/01/1941", "19410517", Partial),
        (BirthDate, "04/07/1941", "1941-04-07", DayMonthSwapped),
        (BirthDate, "18324", "1950-03-02", Equal),
        (Date, "2024-02-29", "2024-03-02", ThreeDays),
        (Amount, "1,200.00", "$1195", Hundredth),
        (Amount, "250", "-250", Opposite),
        (GivenName, "Michael", "Michal", Typo),
        (FullName, "Tom Rey Jr", "Tom Rey Sr", OtherGeneration),
        (FullName, "张伟", "章伟", Homophone),
        (Premises, "14A High Street", "14 a, High St", Equal),
        (Premises, "14A High Street", "14C High Street", SharedWord),
        (Premises, "6 bis rue Haute", "6bis, rue Haute", Equal),
        (Premises, "6 bis rue Haute", "6 rue Haute", Contained),
        (Premises, "1/3 High Street", "Flat 1, 3 High Street", Equal),
        (Premises, "1/3 High Street", "13 High Street", Different),
        (Premises, "12 Oak Ave Apt 4", "12 Oak Avenue #4", Equal),
        (Premises, "Hauptstr. 5a, 10115 Berlin", "Hauptstraße 5 A", Equal),
        (Premises, "C/ Mayor, 8, 2º B", "Calle Mayor 8, piso 2º B", Equal),
        (Street, "Hauptstr. 5", "Hauptstraße 7", Equal),
        (Country, "DE", "Germany", Equal),
        (Country, "Allemagne", "DEU", Equal),
        (Coordinates, "48.8566, 2.3522", "48.8600, 2.3500", Kilometre),
        (Coordinates, "48.8566, 2.3522", "45.7640, 4.8357", Different),
        (Organisation, "International Business Machines", "IBM", Initial),
        (Organisation, "Acme Mfg S. A.", "ACME Manufacturing SA", Equal),
        (Organisation, "The Acme Company Ltd", "ACME", Equal),
        (References, "Player DVP-FX820/R", "Red player - DVPFX820R", Equal),
    ];
    let wrong: Vec<_> =
        cases.iter().map(|&(role, a, b, wanted)| (a, b, wanted, level(role, a, b), level(role, b, a))).collect();
    assert_eq!(wrong.into_iter().filter(|case| [case.3, case.4] != [case.2; 2]).collect::<Vec<_>>(), []);
}

#[test]
fn scripts_are_compared_by_sound() {
    let by_sound = |a, b| level_by(Field { compare: Comparison::named("sound"), ..field(Role::FullName) }, a, b);
    let names = [
        ("Юрий Чайковский", "Yuri Tchaikovsky"),
        ("Γιώργος Παπαδόπουλος", "Giorgos Papadopoulos"),
        ("محمد حسين", "Mohammed Hussein"),
        ("דוד כהן", "David Cohen"),
        ("김민준", "Kim Min-jun"),
        ("さとう ひろし", "Hiroshi Sato"),
        ("王小明", "Wang Xiaoming"),
    ];
    for (at, (native, latin)) in names.iter().enumerate() {
        assert!(by_sound(native, latin).agrees(), "{native}: {:?}", by_sound(native, latin));
        let stranger = names[(at + 1) % names.len()].1;
        assert!(!by_sound(native, stranger).agrees(), "{native} and {stranger}");
    }
}

#[test]
fn any_of_several_values_may_agree() {
    let any = |role, a, b| level_by(Field { any: true, ..field(role) }, a, b);
    assert_eq!(any(Role::Phone, "06 12 34 56 78; 01 44 55 66 77", "+33144556677"), Level::Equal);
    assert_eq!(any(Role::Email, r#"["a@x.org", "roy@y.org"]"#, "fay@z.org, roy@y.org"), Level::Equal);
    assert_eq!(any(Role::Phone, "06 12 34 56 78 | 01 44 55 66 77", "04 90 80 70 11"), Level::Different);
}

#[test]
fn every_comparator_has_sound_beliefs() {
    for comparator in BUILT_IN {
        let levels = Comparison(*comparator).levels(Role::Name);
        let listed = comparator.beliefs().lines().skip(1).filter(|line| line.split(',').nth(1) == Some("")).count();
        assert!(levels.len() >= listed, "a line of `{}` was not read", comparator.name());
        assert_eq!([levels[0].level, levels[levels.len() - 1].level], [Level::Equal, Level::Different]);
        assert!(levels.iter().all(|it| it.m > 0.0 && it.u > 0.0 && it.m <= 1.0), "{}", comparator.name());
    }
}

/// Tables too large to search take this way, so it is tried here on a small one.
#[test]
fn chosen_keys_find_the_matches() {
    let scored = scored(&(people("a", 0..1500, false) + &people("b", 0..500, true)));
    let Scored { records, scope, scorer, .. } = &scored;
    let sample = candidates::Sample::search(records, scope, 400, scope.effort());
    let found = candidates::Candidates::by_example(records, scope, scorer, &sample.pairs, &[], &Journal::default())
        .unwrap()
        .pairs;
    let missed = (0..500)
        .map(|row| scored.records_of((1500 + row, row)))
        .filter(|pair| pair.0 != pair.1 && !found.contains(pair));
    assert_eq!(missed.count(), 0);
    assert!(found.len() < 20_000, "{} pairs", found.len());
}

fn best_gain(offers: &[(u32, u32, i64)]) -> i64 {
    let Some((first, rest)) = offers.split_first() else { return 0 };
    let compatible: Vec<_> = rest.iter().copied().filter(|other| other.0 != first.0 && other.1 != first.1).collect();
    best_gain(rest).max(first.2 + best_gain(&compatible))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_assignment_is_optimal(gains in prop::collection::btree_map((0..5_u32, 0..5_u32), 1..9_i64, 0..16)) {
        let offers: Vec<_> = gains.into_iter().map(|((left, right), gain)| (left, right, gain)).collect();
        let chosen: Vec<_> = assign(&offers).into_iter().map(|at| offers[at]).collect();
        prop_assert_eq!(best_gain(&chosen), best_gain(&offers));
        prop_assert_eq!(chosen.iter().map(|offer| offer.2).sum::<i64>(), best_gain(&offers));
    }

    #[test]
    fn blocks_are_the_pairs_with_one_hash(hashes in prop::collection::vec(0..6_u32, 10..30), one in any::<bool>(), first in 0..10_u32) {
        let end = hashes.len() as u32;
        let scope = Scope { probes: first..end, targets: 0..if one { end } else { first }, is_one_table: one };
        let all = scope.probes.clone().flat_map(|a| scope.targets.clone().map(move |b| (a, b)));
        let wanted: Vec<_> = all.filter(|&(a, b)| b < a && hashes[a as usize] != 0 && hashes[a as usize] == hashes[b as usize]).collect();
        let mut found = blocks(&scope, &hashes);
        found.sort_unstable();
        prop_assert_eq!(found, wanted);
    }

    #[test]
    fn one_edit_is_a_distance_of_one(a in "[abc]{0,5}", b in "[abc]{0,5}") {
        prop_assert_eq!(one_edit(&a, &b), matchbook::text::similarity::damerau(&a, &b) <= 1);
    }

    #[test]
    fn any_values_compare_alike_both_ways(a in "\\PC{0,12}|[0-9/ .,-]{0,12}|[a-c&#; ]{0,9}", b in "\\PC{0,12}|[0-9/ .,-]{0,12}|[a-c ]{0,9}") {
        use Role::*;
        for role in [GivenName, FullName, Sex, BirthDate, Age, Date, Address, Premises, Street, Place, Country, Coordinates, Email, Phone, Code, Amount, Number, Organisation, Text, References] {
            prop_assert_eq!(level(role, &a, &b), level(role, &b, &a));
        }
    }
}

#[test]
fn large_clusters_need_more_evidence() {
    let mut scored = scored(&people("a", 0..8, false));
    // With no field to speak, the prior is the odds of any two clusters.
    let mut model = Model { match_odds: 3.0, look_alikes: Vec::new(), ..scored.model().clone() };
    model.fields.iter_mut().for_each(|field| field.ignored = true);
    scored.scorer = Scorer::new(model.into(), 0).into();
    let mut merges = |size: u32| {
        let within = (1..2 * size).filter(|&record| record != size);
        scored.edges = within.map(|record| Edge::given((record, record - 1), Ground::Stored)).collect();
        scored.edges.push(Edge::given((size, 0), Ground::Evidence));
        let apart = Apart { records: Default::default(), distinct: &Default::default() };
        let roots = clusters(&scored, &apart, &Default::default()).root_of;
        roots[0] == roots[size as usize]
    };
    assert_eq!([merges(2), merges(4)], [true, false]);
}
