// Prints how long a gigabyte takes to upload and open, and how soon the editor's sample follows a keystroke on it.
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'

import { test } from 'vitest'

import { press, see } from './actions'
import { useWorkbench } from './harness'
import { csv, people } from './people'

const RECIPE = `datasets:
  large: {connector: upload, table: large.csv}
recipes:
  tidy:
    input: large
    steps:
      - keep: {where: town != 'Pau'}
      - eval:
          - name: normalize(surname + ' ' + given)
          - typed: 1`

const workbench = useWorkbench((server) => {
  const rows = Buffer.from(csv('surname given born town', people(100_000)))
  server.write('large.csv', rows)
  const body = rows.subarray(rows.indexOf('\n') + 1)
  for (let size = rows.length; size < 1e9; size += body.length)
    appendFileSync(join(server.workspace, 'large.csv'), body)
  server.write('conf/large.yml', RECIPE)
})

async function timed(label: string, work: () => Promise<unknown>): Promise<void> {
  const start = performance.now()
  await work()
  console.log(`${label}: ${Math.round(performance.now() - start)} ms`)
}

/** Runs in the page: from the next key to the frame that shows `expected` in the sample. */
function nextDelay(expected: string): Promise<number> {
  return new Promise((resolve) => {
    function look(start: number): void {
      const shown = [...document.querySelectorAll('[role=cell]')].some((cell) => cell.textContent === expected)
      requestAnimationFrame(() => (shown ? resolve(performance.now() - start) : look(start)))
    }
    addEventListener('keydown', ({ timeStamp }) => look(timeStamp), { once: true, capture: true })
  })
}

test('a file of a gigabyte', async () => {
  const page = await workbench.open('/files', { viewport: { width: 1920, height: 1080 } })
  page.setDefaultTimeout(100_000)
  await timed('upload', async () => {
    await page.getByLabel('Drop files here').setInputFiles(join(workbench.server.workspace, 'large.csv'))
    await see(page, '1 file uploaded')
  })
  await timed('first rows', async () => {
    await press(page, 'large.csv')
    await see(page.getByRole('table'), 'Brest')
  })
  await timed('count', () => see(page, /[\d,]{9} rows/))

  await page.goto('/projects/conf/large.yml')
  await see(page.getByRole('table'), 'typed')
  await page.getByRole('textbox').press('ControlOrMeta+End')
  const delays: number[] = []
  for (let length = 2; length <= 16; length++) {
    const delay = page.evaluate(nextDelay, '1'.repeat(length))
    await page.waitForTimeout(200)
    await page.keyboard.press('1')
    delays.push(Math.round(await delay))
  }
  delays.sort((a, b) => a - b)
  console.log(`keystroke to sample: median ${delays[7]} ms, slowest ${delays.at(-1)} ms`)
})
