import { expect, test } from 'vitest'
import { parse } from 'yaml'

import { type Choices, writeRecipe } from './recipe'

const ODD = 'Name: {a, b} # !ENV'
const choices: Choices = {
  name: 'job',
  folder: '',
  left: { source: { upload: 'a.csv', sep: '\t' }, columns: [ODD, `${ODD}_clean`], rules: [{ field: ODD }] },
  right: { source: { upload: 'b.xlsx', sheet: '2024' }, columns: ['NO'], rules: [] },
  fields: [{ label: 'name', role: 'surname', left: [ODD], right: ['NO'] }],

  matches: 'best',
}

test('cleaning works on a copy under a free name, and any header stays text', () => {
  const { datasets, recipes } = parse(writeRecipe(choices), { version: '1.1' })
  const copy = `${ODD}_clean_clean`
  expect(datasets.job_input.sep).toBe('\t')
  expect(datasets.job_reference.sheet).toBe('2024')
  expect(recipes.job.steps).toMatchObject([
    { map: { [copy]: ODD } },
    { scrub: { rules: [{ field: copy }] } },
    { link: { dataset: 'job_reference', on: [{ left: copy, right: 'NO' }] } },
    { delete: { select: [copy] } },
  ])
})

test('a reference with rules is cleaned first', () => {
  const right = { source: { upload: 'b.csv' }, columns: ['NO'], rules: [{ field: 'NO' }] }
  const { recipes } = parse(writeRecipe({ ...choices, right }))
  expect(recipes.job.before).toEqual(['job_clean'])
  expect(recipes.job.steps.at(-2).link).toMatchObject({
    dataset: recipes.job_clean.output,
    on: [{ right: 'NO_clean' }],
  })
  expect(recipes.job.steps.at(-1).delete.select).toContain('hit_NO_clean')
})

test('one file is de-duplicated', () => {
  const { datasets, recipes } = parse(writeRecipe({ ...choices, right: undefined }))
  expect(Object.keys(datasets)).toEqual(['job_input', 'job_review', 'job_result'])
  expect(recipes.job.steps.at(-2)).toHaveProperty('dedupe')
})
