import { expect, test } from 'vitest'

import { differences } from './differences'

function marked(left: string, right: string): string[] {
  return differences(left, right).map((runs) => runs.map((run) => (run.differs ? `[${run.text}]` : run.text)).join(''))
}

test.each([
  ['Marin', 'Morin', 'M[a]rin', 'M[o]rin'],
  ['Zoé Lœuf', 'ZOE LŒUF', 'Zoé Lœuf', 'ZOE LŒUF'],
  ['ODILE', 'MARIE ODILE JEANNE', 'ODILE', '[MARIE] ODILE [JEANNE]'],
  ['Nantes', 'Lorient', '[Nantes]', '[Lorient]'],
  ['04/07/1950', '07/04/1950', '0[4]/0[7]/1950', '0[7]/0[4]/1950'],
  ['李明', '王芳', '[李明]', '[王芳]'],
  ['', 'Ana', '', '[Ana]'],
])('%s against %s', (left, right, ...expected) => {
  expect(marked(left, right)).toEqual(expected)
})

test('no letter is lost, however long the text', () => {
  const texts = ['ab😀 '.repeat(5000), `${'ba '.repeat(5000)}end`] as const
  expect(differences(...texts).map((runs) => runs.map((run) => run.text).join(''))).toEqual(texts)
})
