// Prints how soon the review screen opens on a million pairs, and how soon a decision shows the next pair.
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'

import { test } from 'vitest'

import { useWorkbench } from './harness'
import { people } from './people'

const PAIRS = 1_000_000
const DECISIONS = 100

const workbench = useWorkbench((server) => {
  const records = people(10_000).map((person) => Object.values(person).slice(0, 4).join(';'))
  server.write('upload/pairs.csv', 'a;b;c;d;hit_a;hit_b;hit_c;hit_d;match_probability\n')
  for (let turn = 0; turn * records.length < PAIRS; turn++) {
    const row = (record: string, at: number): string =>
      `${record} ${at};${records[(at + turn) % records.length]} ${turn};${((at * 7919 + turn) % 9973) / 9973}\n`
    appendFileSync(join(server.workspace, 'upload/pairs.csv'), records.map(row).join(''))
  }
  server.write('conf/pairs.yml', 'datasets: {pairs: {connector: upload, table: pairs.csv, validation: true}}')
})

/** Runs in the page: from the next key to the frame that shows another pair. */
function nextDelay(): Promise<number> {
  const shown = (): string | null | undefined => document.querySelector('table.pair')?.textContent
  const before = shown()
  return new Promise((resolve) => {
    function look(start: number): void {
      requestAnimationFrame(() => (shown() && shown() !== before ? resolve(performance.now() - start) : look(start)))
    }
    addEventListener('keydown', ({ timeStamp }) => look(timeStamp), { once: true, capture: true })
  })
}

test('a million pairs', async () => {
  const page = await workbench.open('/review')
  for (const opening of ['first opening after a start', 'next opening']) {
    const link = page.getByRole('link', { name: /^pairs/ })
    await link.waitFor()
    const start = performance.now()
    await link.click()
    await page.waitForFunction(() => document.querySelector('table.pair'))
    console.log(`${opening}: ${Math.round(performance.now() - start)} ms`)
    await page.getByText('0 of 1,000,000 pairs decided').waitFor()
    await page.goBack()
  }

  await page.goForward()
  await page.locator('table.pair').waitFor()
  const delays: number[] = []
  while (delays.length < DECISIONS) {
    const delay = page.evaluate(nextDelay)
    await page.waitForTimeout(50)
    await page.keyboard.press('s')
    delays.push(Math.round(await delay))
  }
  await page.getByText(`${DECISIONS} of 1,000,000 pairs decided`).waitFor()
  delays.sort((a, b) => a - b)
  console.log(`decision to next pair: median ${delays[DECISIONS / 2]} ms, slowest ${delays.at(-1)} ms`)
})
