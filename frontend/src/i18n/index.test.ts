import { beforeEach, expect, test } from 'vitest'
import { computed } from 'vue'

import { defineMessages, formatPercent, locale, plural } from '.'
import { wordEvidence, wordReason } from './evidence'
import { inLanguage, renderedInLanguage } from './server'

beforeEach(() => {
  locale.value = 'en'
})

test('messages follow the language', () => {
  const t = defineMessages({ hello: 'Hello' }, { hello: 'Bonjour' })
  const shown = computed(() => t.hello)
  expect(shown.value).toBe('Hello')
  locale.value = 'fr'
  expect(shown.value).toBe('Bonjour')
})

test('evidence is worded in the language, and its label is left as the user wrote it', () => {
  const evidence = { label: 'different', left: ['different'], words: 'one typo apart', weight: 1 }
  expect(wordEvidence(evidence)).toBe('different: one typo apart')
  locale.value = 'fr'
  expect(wordEvidence(evidence)).toBe('different\u00a0: à une faute de frappe près')
})

test('zero is plural in English and singular in French', () => {
  expect([0, 1, 2500].map((count) => plural(count, 'row'))).toEqual(['0 rows', '1 row', '2,500 rows'])
  locale.value = 'fr'
  expect([0, 2].map((count) => plural(count, 'ligne'))).toEqual(['0 ligne', '2 lignes'])
})

test('a share is "none" or "all" only when it is', () => {
  expect([0, 1e-6, 0.999999, 1].map((share) => formatPercent(share))).toEqual(['0%', '0.1%', '99.9%', '100%'])
})

test('reasons and what the server says are put in French, with their names and places', () => {
  const reason = 'decided by a person; same nom, ville; né: one typo apart'
  expect([wordReason(reason), inLanguage('no column named `a`')]).toEqual([reason, 'no column named `a`'])
  locale.value = 'fr'
  const said = [
    wordReason(reason),
    inLanguage('a.csv, line 3: this row has 5 cells, and the header has 4'),
    inLanguage('this needs the role editor in the project `p`'),
    inLanguage('Their probability reaches the threshold of 0.5. The match is not sure by `sure_if`.'),
    renderedInLanguage('error: no column named `a: b`\nhint: did you mean `a`?'),
    inLanguage('something else'),
  ]
  expect(said.map((text) => text.replaceAll('\u00a0', ' '))).toEqual([
    'décidé par une personne ; identiques : nom, ville ; né : à une faute de frappe près',
    'a.csv, ligne 3 : cette ligne a 5 cellules, et l’en-tête 4',
    'il faut pour cela le rôle d’éditeur dans le projet `p`',
    'Leur probabilité atteint le seuil de 0,5. La correspondance n’est pas sûre d’après `sure_if`.',
    'Erreur : aucune colonne ne s’appelle `a: b`\nConseil : vouliez-vous dire `a` ?',
    'Message du serveur, en anglais : something else',
  ])
})
