//! Which pairs a reviewer is shown, and what the decisions say of the scores.

use std::collections::HashSet;

use matchbook::review::{Review, ReviewPair};
use matchbook::state::decisions::Verdict::{Different, Same};
use serde_json::{Value, json};

use super::{PEOPLE, Project, decide, decision, from, listed, many, names, pair_of};

fn next(review: &Review, reviewer: &str, request: Value) -> Vec<ReviewPair> {
    review.next(reviewer, &from(request)).unwrap()
}

#[test]
fn pairs_come_by_doubt_by_score_or_at_random() {
    let rows = format!("{PEOPLE}Eva Lenz,Caen,Eva Lenz,Caen,\nNo Hit,Pau,,,0\nAna Roy,Lyon,ANA ROY,Lyon,98\n");
    let review = Project::new(&rows, "true").review();
    let initials = |selection| {
        names(&listed(&review, json!({"selection": selection}))).iter().map(|name| &name[..1]).collect::<String>()
    };
    assert_eq!(initials(json!({})), "ZPLAIE");
    assert_eq!(initials(json!({"threshold": 90})), "ALZPIE");
    assert_eq!(initials(json!({"order": "highest"})), "ALZPIE");
    assert_eq!(initials(json!({"order": "lowest"})), "IPZLAE");
    assert_eq!(initials(json!({"order": "random"})).chars().collect::<HashSet<_>>().len(), 6);
    assert_eq!(initials(json!({"min_score": 48, "max_score": 71})), "ZPL");
    assert_eq!(initials(json!({"search": "ZOÉ brest"})), "Z");
    assert_eq!(initials(json!({"search": "morin paris"})), "");
    assert_eq!(initials(json!({"filters": {"town": "n"}})), "PAIE");
    assert_eq!(initials(json!({"filters": {"hit_town": "lyon"}})), "A");
    assert_eq!((review.statistics().unwrap().unpaired, pair_of(&review, "Ana Roy").rows), (1, 2));
}

#[test]
fn numbers_keep_their_sign_and_dates_are_found_as_they_are_shown() {
    let rows = "name;hit_name;confiance\n-10;10;4\n1.5;15;3\n1,5;1.5;2\n19500302;1950-03-02;1\n";
    let review = Project::new(rows, "true").review();
    let is_equal = |pair: &ReviewPair| json!(pair.comparisons[0])["agreement"] == "equal";
    assert_eq!(listed(&review, json!({})).iter().map(is_equal).collect::<Vec<_>>(), [false, false, true, true]);
    assert_eq!(names(&listed(&review, json!({"selection": {"search": "02/03/1950"}}))), ["19500302"]);
}

#[test]
fn all_rows_are_listed_a_page_at_a_time() {
    let review = Project::new(&many(5000), "{elasticsearch: {size: 30}}").review();
    let page = |offset| review.list(&from(json!({"offset": offset}))).unwrap();
    assert_eq!(
        [0, 4990, 5000].map(|offset| (page(offset).total, page(offset).pairs.len())),
        [(5000, 30), (5000, 10), (5000, 0)]
    );
}

#[test]
fn a_pair_is_with_one_reviewer_until_it_is_given_back() {
    let review = Project::new(PEOPLE, "true").review();
    let first = next(&review, "ada", json!({"count": 2}));
    assert_eq!(names(&first), ["Zoé Marin", "Paul Ott"]);
    assert_eq!(names(&next(&review, "bob", json!({"count": 1}))), ["Luc Fay"]);
    assert_eq!(names(&next(&review, "ada", json!({"seat": "another tab", "count": 1}))), ["Ana Roy"]);

    let request = json!({"count": 9, "held": [first[1].id], "skipped": [first[0].id]});
    assert_eq!(names(&next(&review, "ada", request)), ["Iris Kahn"]);
    assert_eq!(names(&next(&review, "eve", json!({"count": 9}))), ["Zoé Marin"]);
}

#[test]
fn double_review_takes_two_blind_votes_from_two_people() {
    let review = Project::new(PEOPLE, "{double_review: true}").review();
    let one = json!({"count": 1});
    decide(&review, "ada", "Zoé Marin", Same);
    assert_eq!(names(&next(&review, "ada", one.clone())), ["Paul Ott"]);
    assert_eq!(review.statistics().unwrap().awaiting_second, 1);
    let second = next(&review, "bob", one.clone());
    assert_eq!((names(&second), second[0].votes.len(), second[0].outcome), (vec!["Zoé Marin"], 0, None));
    assert_eq!(names(&next(&review, "eve", one.clone())), ["Paul Ott"]);
    assert_eq!(names(&next(&review, "kim", one)), ["Luc Fay"]);
}

#[test]
fn twenty_reviewers_at_once_decide_each_pair_once_and_lose_none() {
    let project = Project::new(&many(400), "true");
    let review = &project.review();
    std::thread::scope(|scope| {
        for reviewer in (0..20).map(|number| format!("reviewer {number}")) {
            scope.spawn(move || {
                let batches = std::iter::repeat_with(|| next(review, &reviewer, json!({"count": 3})));
                for pair in batches.take_while(|pairs| !pairs.is_empty()).flatten() {
                    review.decide(&reviewer, vec![decision(&pair, Same)]).unwrap();
                }
            });
        }
    });
    assert_eq!(project.review().history(None, None, 1000).unwrap().len(), 400);
    assert_eq!(project.decided().len(), 400);
}

#[test]
fn similar_pairs_differ_in_the_same_way_or_by_the_same_values() {
    let more = "Eva Lenz,Paris,EVA LENZ,Paris 14e,70\nTom Abel,Lyon,Tom Abel,Lyon 3e,60\nLea Gras,Lyon,Lea Gros,Lyon 3e,71\n\
                李明,Paris,王芳,Paris 14e,71\nIda Noël,Paris,Ida Noel,Paris 14e,99\n";
    let review = Project::new(&format!("{PEOPLE}{more}"), "true").review();
    let pair = pair_of(&review, "Luc Fay").id;
    let similar =
        |same_values| review.similar("ada", &from(json!({"pair": pair, "same_values": same_values}))).unwrap().pairs;
    assert_eq!(names(&similar(false)), ["Eva Lenz", "Tom Abel", "Ida Noël"]);
    assert_eq!(names(&similar(true)), ["Eva Lenz", "Ida Noël"]);

    decide(&review, "ada", "Eva Lenz", Different);
    next(&review, "bob", json!({"count": 1, "selection": {"order": "highest"}}));
    assert_eq!(names(&similar(false)), ["Tom Abel"]);
}

#[test]
fn a_random_sample_of_decisions_estimates_precision_and_recall() {
    let review = Project::new(&many(2000), "true").review();
    let statistics = review.statistics().unwrap();
    assert_eq!(statistics.histogram.iter().map(|interval| interval.counts.pairs).collect::<Vec<_>>(), [100; 20]);
    assert!(statistics.thresholds.iter().all(|estimate| estimate.precision.is_none()));

    let doubtful = listed(&review, json!({"limit": 15}));
    review.decide("ada", doubtful.iter().map(|pair| decision(pair, Different)).collect()).unwrap();
    assert!(review.statistics().unwrap().thresholds.iter().all(|estimate| estimate.precision.is_none()));

    // The true matches are those from 60 up.
    let sample = listed(&review, json!({"selection": {"order": "random"}, "limit": 150}));
    let answer = |pair: &ReviewPair| decision(pair, if pair.score >= Some(60.0) { Same } else { Different });
    review.decide("ada", sample.iter().map(answer).collect()).unwrap();
    let thresholds = review.statistics().unwrap().thresholds;
    for (at, accepted, precision, recall) in [(20, 1600, 0.5, 1.0), (60, 800, 1.0, 1.0), (80, 400, 1.0, 0.5)] {
        let estimate = &thresholds[at];
        assert_eq!((estimate.threshold, estimate.accepted), (at as f64, accepted));
        assert!((estimate.precision.unwrap() - precision).abs() < 0.04, "{estimate:?}");
        assert!((estimate.recall.unwrap() - recall).abs() < 0.04, "{estimate:?}");
    }
}

#[test]
fn probabilities_give_estimates_before_any_decision() {
    let rows = "name;hit_name;match_probability\na;A;1\nb;B;0,9\nc;C;0,15\nd;D;0,15\n";
    let statistics = Project::new(rows, "true").review().statistics().unwrap();
    assert_eq!((statistics.histogram[3].from, statistics.histogram[3].counts.pairs), (0.15, 2));
    let half = &statistics.thresholds[50];
    assert!(
        (half.precision.unwrap() - 0.95).abs() < 1e-9 && (half.recall.unwrap() - 1.9 / 2.2).abs() < 1e-9,
        "{half:?}"
    );
}
