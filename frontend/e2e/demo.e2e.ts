import { join } from 'node:path'

import { expect, onTestFinished, test } from 'vitest'

import { answer, goTo, paste, press, see } from './actions'
import { checkScreen, useWorkbench } from './harness'
import { Server } from './server'

const workbench = useWorkbench()

test('the demo, from upload to a decision that survives a rerun and a restart', async () => {
  const { server } = workbench
  // The recipe has no sample until the index that it searches has been written.
  workbench.allow(/400.*\/sample/)
  const demo = new Server()
  onTestFinished(() => demo.remove())
  demo.command('init')

  const page = await workbench.open('/files')
  const uploads = ['demo_clients.csv', 'demo_deaths.csv'].map((name) => join(demo.workspace, 'upload', name))
  await page.getByLabel('Drop files here').setInputFiles(uploads)
  await see(page, '2 files uploaded')
  await checkScreen(page, 'files')

  await page.goto('/projects/conf')
  await press(page, 'New recipe file')
  await answer(page, 'Create', { Name: 'demo' })
  await paste(page, demo.read('conf/demo.yml'))
  await see(page, 'has not been written yet')
  await press(page, 'Run demo')
  await see(page, 'demo is done')
  await see(page.getByRole('table'), 'client_id')
  await checkScreen(page, 'editor')

  await press(page, 'Main project')
  await page.getByRole('link', { name: /^Recipe demo\. Reads: .*demo_register.* Writes: demo_matches/ }).waitFor()
  await checkScreen(page, 'project')
  await goTo(page, 'Datasets')
  await checkScreen(page, 'datasets')
  await goTo(page, 'Review')
  await checkScreen(page, 'reviewable')
  await page.getByRole('link', { name: 'demo_matches' }).click()
  await page.getByRole('region', { name: 'Pair to decide' }).waitFor()
  await checkScreen(page, 'demo-review')
  await page.getByRole('button', { name: /^Same/ }).click()

  function decisions(): unknown[] {
    server.command('show', 'demo_matches', '-o', join(server.workspace, 'shown.json'))
    const rows: Record<string, unknown>[] = JSON.parse(server.read('shown.json'))
    return rows.filter((row) => row.validation_done).map((row) => [row.client_id, row.validation_decision])
  }
  await expect.poll(decisions, { interval: 300 }).toEqual([[expect.any(String), true]])
  const decided = decisions()
  await page.close()
  await server.stop()
  await server.start()

  const later = await workbench.open('/runs')
  await press(later, 'demo')
  await later.waitForURL('**/runs/*')
  const first = later.url()
  await press(later, 'Run again')
  await later.waitForURL((url) => url.href !== first)
  await later.getByRole('link', { name: 'See the output' }).waitFor()
  expect(decisions()).toEqual(decided)
})
