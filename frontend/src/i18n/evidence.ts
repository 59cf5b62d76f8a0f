import { locale } from '.'

/** By the English, which is what the server sends and what reviewed datasets store. A test keeps the list whole. */
const FRENCH: Record<string, string> = {
  missing: 'manquant',
  'the same': 'identique',
  'the same words in another order': 'les mêmes mots dans un autre ordre',
  'the same but for an umlaut spelt out': 'identique à un tréma transcrit près',
  'one typo apart': 'à une faute de frappe près',
  'one letter apart, and both are usual': 'une lettre d’écart, et les deux sont courants',
  'the masculine and the feminine form': 'la forme masculine et la féminine',
  'perhaps parent and child': 'peut-être parent et enfant',
  'of two generations': 'de deux générations',
  'a nickname of the other': 'un diminutif de l’autre',
  'two names of one place': 'deux noms d’un même lieu',
  'one is part of the other': 'l’un fait partie de l’autre',
  'alike word for word': 'proches mot à mot',
  'the initials agree': 'mêmes initiales',
  'swapped with another field': 'interverti avec un autre champ',
  'found in another field': 'trouvé dans un autre champ',
  'they sound alike': 'même prononciation',
  'other characters with the same sound': 'd’autres caractères de même son',
  'the same in another script': 'identique dans une autre écriture',
  'the same sounds in another script': 'les mêmes sons dans une autre écriture',
  'close sounds in another script': 'des sons proches dans une autre écriture',
  'some sounds in common, in another script': 'quelques sons communs, dans une autre écriture',
  'a few letters apart': 'à quelques lettres près',
  'the same but for a number': 'identique à un numéro près',
  'a word in common': 'un mot en commun',
  'only a given name in common': 'seul un prénom en commun',
  'the same start': 'même début',
  'faintly alike': 'vague ressemblance',
  'the known parts agree': 'les parties connues concordent',
  'day and month swapped': 'jour et mois intervertis',
  'one part of the date differs': 'une partie de la date diffère',
  'a day apart': 'un jour d’écart',
  'within three days': 'à trois jours près',
  'within a week': 'à une semaine près',
  'within two weeks': 'à deux semaines près',
  'within a month': 'à un mois près',
  'within three months': 'à trois mois près',
  'within a year': 'à un an près',
  'within two years': 'à deux ans près',
  'within 0.1%': 'à 0,1 % près',
  'within 1%': 'à 1 % près',
  'within 3%': 'à 3 % près',
  'within 10%': 'à 10 % près',
  'the same with the opposite sign': 'identique au signe près',
  'within 30%': 'à 30 % près',
  'the age fits': 'l’âge concorde',
  '1 apart': 'écart de 1',
  '2 apart': 'écart de 2',
  '3 to 5 apart': 'écart de 3 à 5',
  '6 to 8 apart': 'écart de 6 à 8',
  '9 to 12 apart': 'écart de 9 à 12',
  'within 100 m': 'à 100 m près',
  'within 1 km': 'à 1 km près',
  'within 3 km': 'à 3 km près',
  'within 10 km': 'à 10 km près',
  'within 50 km': 'à 50 km près',
  '90% alike or more': 'semblables à 90 % ou plus',
  '80% alike': 'semblables à 80 %',
  '70% alike': 'semblables à 70 %',
  '60% alike': 'semblables à 60 %',
  '50% alike': 'semblables à 50 %',
  '40% alike': 'semblables à 40 %',
  '30% alike': 'semblables à 30 %',
  '20% alike': 'semblables à 20 %',
  '10% alike': 'semblables à 10 %',
  different: 'différent',
  'relatives or look-alikes would agree on as much': 'des parents ou des homonymes se ressembleraient autant',
}

export interface Evidence {
  label: string
  /** The columns that it is about: none, for a remark on the whole pair. */
  left: string[]
  words: string
  weight: number
}

/** "one typo apart", in the current language. */
export function wordLevel(words: string): string {
  return locale.value === 'fr' ? (FRENCH[words] ?? words) : words
}

/** "surname: one typo apart", in the current language. */
export function wordEvidence({ label, left, words }: Evidence): string {
  const colon = locale.value === 'fr' ? '\u00a0: ' : ': '
  const said = wordLevel(words)
  if (!words) return label
  return left.length || !words.includes(label) ? label + colon + said : said
}

/** What a reason says besides its fields. */
const FRENCH_REMARKS: Record<string, string> = {
  'decided by a person': 'décidé par une personne',
  'by an exact rule': 'par une règle exacte',
  'not sure by `sure_if`': 'pas sûre d’après `sure_if`',
  'not sure, as another row is about as alike': 'pas sûre, car une autre ligne lui ressemble autant',
  'not sure, as they may be parent and child': 'pas sûre, car ce sont peut-être un parent et son enfant',
  'not sure on a given name and a birthday alone': 'pas sûre sur un prénom et une date de naissance seulement',
  'not sure without a field that is in doubt': 'pas sûre sans un champ qui est en doute',
  'not sure, as they differ on what tells things apart': 'pas sûre, car elles diffèrent sur un point distinctif',
  'not sure, as too little of the rows is alike': 'pas sûre, car les lignes ont trop peu en commun',
}

function frenchPart(part: string): string {
  const [, label, words = ''] = /^(.*): (.*)$/s.exec(part) ?? []
  if (label === 'tied with identical rows') return `à égalité avec des lignes identiques\u00a0: ${words}`
  if (Object.hasOwn(FRENCH, words)) return `${label}\u00a0: ${FRENCH[words]}`
  return (Object.hasOwn(FRENCH_REMARKS, part) && FRENCH_REMARKS[part]) || part.replace(/^same /, 'identiques\u00a0: ')
}

/** "same name, born; town: one typo apart", in the current language. */
export function wordReason(reason: string): string {
  return locale.value === 'fr' ? reason.split('; ').map(frenchPart).join('\u00a0; ') : reason
}
