import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'

import { goTo, press, see } from './actions'
import { checkScreen, useWorkbench } from './harness'
import { csv, people } from './people'

const RECIPES = `datasets:
  people: {connector: upload, table: people.csv}
  checked: {connector: upload, table: checked.csv}
  crowd: {connector: upload, table: crowd.csv}
  sums: {connector: upload, table: sums.csv}
  rejects: {connector: upload, table: rejects.csv}
recipes:
  strict:
    input: people
    output: checked
    phases:
      tidy:
        - scrub:
            quarantine: rejects
            rules: [{rule_type: Date, field: born, params: {date_format: "%d/%m/%Y"}}]
      judge:
        - eval: [{town: town.upper()}]
        - validate: {document: {name: towns, items: [{scope: town, statements: [{type: unique}]}]}}
  check:
    input: people
    output: checked
    phases:
      validate:
        - scrub:
            rules:
              - rule_type: Date
                field: born
                params: {date_format: "%d/%m/%Y", fallback_mode: remove_record}
      transform:
        - eval: [{town: town.upper()}]
  slow:
    input: crowd
    output: sums
    steps:
      - eval: [{total: "sum(len(surname + born + town) * n for n in range(3000))"}]
  broken:
    input: people
    output: sums
    steps:
      - eval: [{year: int(born)}]
`

const workbench = useWorkbench((server) => {
  const impossible = { surname: 'NOWHEN', given: 'Ada', born: '31/02/1950', town: 'Gap' }
  server.write('upload/people.csv', csv('surname given born town', [...people(40), impossible]))
  server.write('upload/crowd.csv', csv('surname given born town', people(200_000)))
  server.write('conf/jobs.yml', RECIPES)
})

async function run(recipe: string): Promise<Page> {
  const page = await workbench.open('/projects/conf')
  await press(page.getByRole('row').filter({ has: page.getByRole('link', { name: recipe, exact: true }) }), 'Run')
  await page.waitForURL('**/runs/*')
  return page
}

test('a run accounts for its rows, and shows its report, its quarantine and what its phases changed', async () => {
  const page = await run('check')
  await see(page, /^\s*Done\s*$/)
  await see(page.getByRole('row', { name: /validate.*scrub/ }), '−1')
  await see(page.getByRole('table', { name: /\.csv$/ }), 'NOWHEN')
  await page.getByRole('radio', { name: 'transform' }).check()
  await see(page, 'BREST')
  await checkScreen(page, 'run-diff')
  await page.getByRole('heading', { level: 1 }).scrollIntoViewIfNeeded()
  await checkScreen(page, 'run')
  const whole = page.url()
  await press(page, 'Run one phase')
  await press(page, 'Run only transform')
  await page.waitForURL((url) => url.href !== whole)
  await see(page.getByRole('row', { name: /transform.*eval/ }), '40')
  expect(await page.getByRole('row', { name: /validate.*scrub/ }).count()).toBe(0)
  await press(page, 'See the output')
  await see(page, '40 rows')
})

test('a run is stopped, a failure says why, and both stay in the history', async () => {
  const page = await run('slow')
  await page.getByRole('progressbar').waitFor()
  await checkScreen(page, 'run-running')
  await press(page, 'Stop')
  await see(page, 'The run was stopped')
  expect(() => workbench.server.read('upload/sums.csv')).toThrow('ENOENT')

  const other = await run('broken')
  await see(other, /people\.csv, line 2/)
  await checkScreen(other, 'run-failed')

  await goTo(page, 'Runs')
  await see(page.getByRole('row', { name: 'slow' }), 'Stopped')
  await see(page.getByRole('row', { name: 'broken' }), 'Failed')
  await checkScreen(page, 'runs')
})

test('a rejected run shows its phases, and the rows that were bound for a quarantine dataset', async () => {
  const page = await run('strict')
  await see(page, 'The data failed its checks')
  await see(page.getByRole('table', { name: /quarantine\.csv$/ }), 'NOWHEN')
  await page.getByRole('radio', { name: 'judge' }).check()
  await see(page, 'What each phase changed')
  expect(() => workbench.server.read('upload/rejects.csv')).toThrow('ENOENT')
})

test('the API page leads with an example, and groups its routes', async () => {
  const page = await workbench.open('/api')
  await see(page.getByRole('region', { name: 'Runs' }), '/recipes/{recipe}/run')
  expect(await page.getByRole('heading', { level: 2 }).first().textContent()).toBe('An example')
  await checkScreen(page, 'api-areas')
})
