import { expect, test } from 'vitest'

import { runsOf } from './cells'
import type { Column, Pair } from './types'

test.each<[Column['format'], unknown[], string[]]>([
  ['formatDiff', ['Paul', 'Paula'], ['Paul', 'Paul[a]']],
  ['formatDiff', [['Ana', 'Eva'], null], ['Ana Eva', '']],
  ['coloredDiff', ['Paul', 'Paula'], ['[Paul]', '[Paula]']],
  ['coloredDiff', ['Zoé', 'ZOE'], ['Zoé', 'ZOE']],
  ['brDiff', ['Paul', 'Paula'], ['Paul', 'Paula']],
  ['formatSex', ['M', 1], ['Male', 'Male']],
  ['formatSex', ['2', 'H'], ['[Female]', '[Male]']],
  ['formatDate', ['19500302', '1950-03-07'], ['0[2]/03/1950', '0[7]/03/1950']],
  ['formatDate', ['19031950'], ['19031950']],
  ['formatDistance', ['1234.5'], ['1,234.5 km']],
  ['formatNumber', [0.98765], ['0.988']],
  ['formatNumber', ['01200'], ['01200']],
  ['formatRank', [2, 5], ['#2 / 5']],
])('%s of %j', (format, values, expected) => {
  const column = { left: ['a'], right: values.length > 1 ? ['b'] : [], format } as Column
  const pair = { record: { a: values[0], b: values[1] } } as unknown as Pair
  const shown = runsOf(column, pair).map((runs) =>
    runs.map((run) => (run.differs ? `[${run.text}]` : run.text)).join(''),
  )
  expect(shown).toEqual(expected)
})
