import { expect, test } from 'vitest'

import { placeAfter } from './position'

const RECIPE = 'recipes:\n  r:\n    input: a # why\n\n    steps:\n'

test.each([
  ['rec', '', false],
  ['recipes:\n  r:\n    input: cl', 'recipes r input', true],
  [`${RECIPE}      - ev`, 'recipes r steps', false],
  [`${RECIPE}    - ev`, 'recipes r steps', false],
  [`${RECIPE}      - keep:\n          wh`, 'recipes r steps keep', false],
  [`${RECIPE}      - keep:\n          where: a > b\n      - `, 'recipes r steps', false],
  [`${RECIPE}      - eval:\n          - x: sha`, 'recipes r steps eval x', true],
  [
    `${RECIPE}      - eval:\n          - x: |\n              if a: \n                cell = sh`,
    'recipes r steps eval x',
    true,
  ],
  ['datasets:\n  a: {connector: upload, ta', 'datasets a', false],
  ['datasets:\n  a: {table: {regex: x}, select: [a, b], connector: up', 'datasets a connector', true],
  [
    `${RECIPE}      - scrub:\n          rules:\n            - {rule_type: Date, fi`,
    'recipes r steps scrub rules',
    false,
  ],
  [`${RECIPE}      - scrub: {rules: [{params: {regex: 'a{2', st`, 'recipes r steps scrub rules params', false],
  [
    `${RECIPE}      - validate:\n          items: [{statements: [{type: un`,
    'recipes r steps validate items statements type',
    true,
  ],
  ['datasets:\n  a: {connector: upload}\n  ', 'datasets', false],
])('%j is under "%s"', (before, keys, inValue) => {
  const place = placeAfter(before)
  expect([place.keys.join(' '), place.inValue]).toEqual([keys, inValue])
})
