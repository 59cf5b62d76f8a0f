//! Invented people, written as a register of deaths and as a client file would write them.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SYLLABLES: &[&str] = &[
    "bar", "bel", "cha", "cor", "dal", "fé", "gan", "gui", "jou", "lan", "mar", "mé", "nau", "pel", "quin", "ros",
    "sau", "tho", "val", "ver", "bœu", "ril", "dou", "lè",
];
const ENDINGS: &[&str] = &["ard", "eau", "et", "ier", "in", "ot", "ec", "ac", "oux", "on"];
const PARTICLES: &[&str] = &["", "", "", "", "", "", "", "Le ", "Du ", "D'"];
const GIVEN: [&[&str]; 2] = [
    &[
        "Jean",
        "André",
        "Michel",
        "René",
        "Jean-Pierre",
        "François",
        "Noël",
        "Marcel",
        "Yves",
        "Ahmed",
        "Gérard",
        "Paul",
    ],
    &[
        "Marie",
        "Jeanne",
        "Hélène",
        "Françoise",
        "Anne-Marie",
        "Odile",
        "Thérèse",
        "Fatima",
        "Lætitia",
        "Renée",
        "Denise",
    ],
];
/// The register's code and spelling; the client's spelling, department and country.
const PLACES: &[[&str; 5]] = &[
    ["75114", "PARIS 14E ARRONDISSEMENT", "Paris", "75", "France"],
    ["75112", "PARIS 12", "PARIS XIIe", "75", "France"],
    ["69383", "LYON 3E ARRONDISSEMENT", "Lyon", "69", "FRANCE"],
    ["75050", "NANTERRE", "Nanterre", "92", "France"],
    ["20004", "AJACCIO", "Ajaccio", "2A", "France"],
    ["51108", "CHALONS-SUR-MARNE", "Châlons-en-Champagne", "51", "France"],
    ["42218", "SAINT-ETIENNE", "St Étienne", "42", "France"],
    ["01053", "BOURG-EN-BRESSE", "Bourg en Bresse", "1", "France"],
    ["49225", "NEUVY-EN-MAUGES", "Chemillé-en-Anjou", "49", "France"],
    ["29019", "BREST", "Brest", "29", "France"],
    ["81004", "ALBI", "Albi", "81", "France"],
    ["76351", "LE HAVRE", "Havre (Le)", "76", "France"],
    ["97411", "SAINT-DENIS", "Saint-Denis", "974", "Réunion"],
    ["93352", "BÔNE", "Annaba", "99", "Algérie"],
    ["99352", "ORAN", "Oran", "", "Algerie"],
    ["99139", "PORTO", "Porto", "99", "Portugal"],
];

#[derive(Clone)]
struct Person {
    surname: String,
    given: Vec<&'static str>,
    sex: usize,
    born: [u32; 3],
    place: [&'static str; 5],
}

pub struct Files {
    pub register: String,
    pub clients: String,
    /// Each client's id, and the number of their death if they are in the register.
    pub truth: Vec<(String, Option<String>)>,
}

struct Inventor(ChaCha8Rng);

impl Inventor {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    fn chance(&mut self, share: f64) -> bool {
        self.0.random_bool(share)
    }

    fn surname(&mut self) -> String {
        let middle = if self.chance(0.5) { self.pick(SYLLABLES) } else { "" };
        [self.pick(PARTICLES), self.pick(SYLLABLES), middle, self.pick(ENDINGS)].concat()
    }

    fn person(&mut self) -> Person {
        let sex = self.0.random_range(0..2);
        let given = (0..self.0.random_range(1..4)).map(|_| self.pick(GIVEN[sex])).collect();
        let born = [self.0.random_range(1915..1965), self.0.random_range(1..13), self.0.random_range(1..29)];
        Person { surname: self.surname(), given, sex, born, place: self.pick(PLACES) }
    }

    /// Someone alive who has much in common with one of the dead: a namesake, a twin, or neither.
    fn lookalike(&mut self, dead: &Person) -> Person {
        let other = self.person();
        match self.0.random_range(0..5) {
            0 | 1 => Person { born: other.born, place: other.place, ..dead.clone() },
            2 if !other.given.iter().any(|name| dead.given.contains(name)) => {
                Person { given: other.given, sex: other.sex, ..dead.clone() }
            }
            _ => other,
        }
    }

    fn typo(&mut self, text: &str) -> String {
        let mut letters: Vec<char> = text.chars().collect();
        let at = self.0.random_range(1..letters.len() - 1);
        match self.0.random_range(0..3) {
            0 => letters.swap(at, at + 1),
            1 => drop(letters.remove(at)),
            _ => letters[at] = self.pick(&['a', 'e', 'i', 'n', 'r']),
        }
        letters.into_iter().collect()
    }

    fn register_line(&mut self, person: &Person, number: usize) -> String {
        let name = format!("{}*{}/", person.surname, person.given.join(" ")).to_uppercase().replace('Œ', "OE");
        let ([year, month, day], [code, town, ..]) = (person.born, person.place);
        let born = if self.chance(0.02) { format!("{year}0000") } else { format!("{year}{month:02}{day:02}") };
        format!("{name:80}{}{born}{code}{town:30}{:30}2019061575056{number:<9}\r\n", person.sex + 1, "")
    }

    fn client_line(&mut self, person: &Person, id: &str) -> String {
        let surname = if self.chance(0.1) { self.typo(&person.surname) } else { person.surname.clone() };
        let surname = if self.chance(0.3) { surname.replace(' ', "") } else { surname };
        let married = if person.sex == 1 && self.chance(0.5) { self.surname() } else { String::new() };
        let given = if self.chance(0.05) { self.typo(person.given[0]) } else { person.given[0].to_owned() };
        let ([year, month, day], [_, _, town, department, country]) = (person.born, person.place);
        let born = format!("{:02}/{month:02}/{year}", if self.chance(0.04) { (day + 9) % 28 + 1 } else { day });
        let optional = [(["M", "F"][person.sex], 0.15), (town, 0.2), (department, 0.35), (country, 0.35)];
        let optional = optional.map(|(cell, blank)| if self.chance(blank) { "" } else { cell });
        format!("{id};{surname};{married};{given};{born};{}\r\n", optional.join(";"))
    }
}

/// Half of the clients are in the register.
pub fn invent(seed: u64, deaths: usize, clients: usize) -> Files {
    let mut inventor = Inventor(ChaCha8Rng::seed_from_u64(seed));
    let dead: Vec<Person> = (0..deaths).map(|_| inventor.person()).collect();
    let mut files = Files {
        register: dead.iter().enumerate().map(|(number, person)| inventor.register_line(person, number)).collect(),
        clients: "N° client;Nom;Nom d'usage;Prénom;Date de naissance;Sexe;Ville de naissance;Département;Pays\r\n"
            .into(),
        truth: Vec::new(),
    };
    for (number, person) in dead.iter().enumerate().take(clients) {
        let (id, is_dead) = (format!("C{number:05}"), inventor.chance(0.5));
        let person = if is_dead { person.clone() } else { inventor.lookalike(person) };
        files.clients += &inventor.client_line(&person, &id);
        files.truth.push((id, is_dead.then(|| number.to_string())));
    }
    files
}
