import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'

import { answer, paste, press, see } from './actions'
import { checkScreen, useWorkbench } from './harness'
import { csv, people } from './people'

const PATH = 'conf/tidy.yml'
const RECIPE = `# A comment that must survive.
datasets:
  people: {connector: upload, table: people.csv}
  tidied: {connector: upload, table: tidied.csv}
recipes:
  tidy:
    input: people
    output: tidied
    steps:
      - keep:
          where: town != 'Pau'
      - eval:
          - town: town.upper()
`
const workbench = useWorkbench((server) =>
  server.write('upload/people.csv', csv('surname given born town', people(80))),
)
const { server } = workbench

async function edit(): Promise<Page> {
  server.write(PATH, RECIPE)
  const page = await workbench.open('/projects/conf/tidy.yml')
  await see(page.getByRole('table'), /^BREST$/)
  await page.getByRole('textbox').press('ControlOrMeta+End')
  return page
}

test('completion, diagnostics and the sample follow the typing', async () => {
  workbench.allow(/400.*\/sample/)
  const page = await edit()
  const sample = page.getByRole('table')
  const suggestions = page.getByRole('listbox')
  expect(await sample.locator('.changed').first().textContent()).toMatch(/^\p{Lu}+$/u)
  await page.getByRole('radio', { name: 'Input' }).check()
  await see(sample, /^Pau$/)

  await page.getByRole('textbox').press('ControlOrMeta+End')
  await page.keyboard.insertText('          - code: ')
  await page.keyboard.type('sha')
  await see(suggestions, 'sha256')
  await page.keyboard.type('1(surn')
  await see(suggestions, 'surname')
  await page.keyboard.type('me)')
  await see(page.getByRole('region', { name: 'Problems' }), 'did you mean surname?')
  await page.locator('.cm-lintRange-error').waitFor()
  await checkScreen(page, 'editor-mistake')
  for (let count = 0; count < 3; count++) await page.keyboard.press('Backspace')
  await page.keyboard.type('ame)')
  await see(sample, /^[\da-f]{40}$/)
  await see(page, 'No problems found')

  await page.keyboard.insertText('\n      - ')
  await page.keyboard.type('kee')
  await see(page.locator('.cm-completionInfo'), /where/)
  await checkScreen(page, 'editor-completion')
  await page.keyboard.press('Enter')
  await page.keyboard.insertText('{')
  await page.keyboard.type('wh')
  await see(suggestions, 'where')
  await page.keyboard.type('ere: len(surname) > 0}')
  await press(page, 'Run tidy')
  await see(page, /tidy is done: \d+ rows written/)
  expect(server.read(PATH)).toBe(`${RECIPE}          - code: sha1(surname)\n      - keep: {where: len(surname) > 0}`)
})

test('an edit on disk appears, and is never overwritten without asking', async () => {
  workbench.allow(/409/)
  const page = await edit()
  server.write(PATH, `${RECIPE}# First edit on disk\n`)
  await see(page, 'First edit on disk')

  await paste(page, `${RECIPE}# Mine\n`)
  server.write(PATH, `${RECIPE}# Theirs\n`)
  await page.keyboard.press('ControlOrMeta+s')
  await see(page.getByRole('dialog'), '# Theirs')
  await checkScreen(page, 'editor-conflict')
  expect(server.read(PATH)).toContain('# Theirs')
  await answer(page, 'Replace it with mine')
  await see(page, /^Saved$/)
  expect(server.read(PATH)).toBe(`${RECIPE}# Mine\n`)
})

test('an edit survives a lost connection and a reload', async () => {
  workbench.allow(/ERR_CONNECTION|ERR_EMPTY_RESPONSE/)
  const page = await edit()
  page.on('dialog', (dialog) => dialog.accept())
  await server.stop()
  await page.keyboard.insertText('# Typed offline')
  await press(page, 'Save')
  await see(page, 'Check your connection')
  await see(page, 'Not saved')
  await checkScreen(page, 'editor-offline')

  await server.start()
  await page.reload()
  await see(page, 'edits that you had not saved')
  await press(page, 'Save')
  await see(page, /^Saved$/)
  expect(server.read(PATH)).toBe(`${RECIPE}# Typed offline`)
})

test('a new file starts from an example that runs', async () => {
  const page = await workbench.open('/projects/conf')
  await press(page, 'New recipe file')
  await answer(page, 'Create', { Name: 'first' })
  await see(page, 'The sample appears here')
  await checkScreen(page, 'editor-empty')
  await press(page, 'Start from an example')
  await press(page, 'Run first')
  await see(page, 'first is done')
  expect(server.read('upload/conf/results/first.csv')).toContain('row_id')
})
