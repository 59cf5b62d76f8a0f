import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'

import { answer, choose, paste, press, see } from './actions'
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

const lines = (page: Page): Promise<string[]> => page.locator('.cm-line').allTextContents()

test('a colleague’s change neither moves the cursor nor is undone, and what a save replaced can be had back', async () => {
  const page = await edit()
  await page.getByText('output: tidied').click()
  await page.keyboard.press('End')
  await page.keyboard.insertText(' # mine')
  await page.keyboard.press('ControlOrMeta+s')
  await see(page, /^Saved$/)
  server.write(PATH, `# Above\n${server.read(PATH)}# Below\n`)
  await see(page, '# Below')
  await page.keyboard.insertText('!')
  expect(await lines(page)).toContain('    output: tidied # mine!')
  for (let count = 0; count < 4; count++) await page.keyboard.press('ControlOrMeta+z')
  await page.keyboard.press('ControlOrMeta+s')
  await expect.poll(() => server.read(PATH)).toBe(`# Above\n${RECIPE}# Below\n`)

  await press(page, 'Earlier versions')
  await see(page.getByRole('group', { name: 'Earlier version' }), '# mine')
  await checkScreen(page, 'editor-history')
  await answer(page, 'Put it in the editor')
  await press(page, 'Save')
  await expect.poll(() => server.read(PATH)).toContain('# mine')
})

test('each tab keeps its own unsaved edits', async () => {
  const first = await edit()
  await first.keyboard.insertText('# First tab')
  const second = await first.context().newPage()
  for (const page of [first, second]) page.on('dialog', (dialog) => dialog.accept())
  await second.goto(first.url())
  await press(second, 'Discard them')
  await paste(second, `${RECIPE}# Second tab`)
  for (const page of [first, second]) await page.reload()
  await see(first, '# First tab')
  await see(second, '# Second tab')
})

test('unsaved edits follow a file and a project that someone else renames', async () => {
  workbench.allow(/40[34].*\/conf\//)
  server.write('projects/old/notes.yml', '# Notes\n')
  const page = await workbench.open('/projects/old/notes.yml', { token: server.addUser('lea', 'editor', 'old') })
  await paste(page, '# Unsaved\n')
  const admin = await workbench.open('/projects/old')
  await choose(admin, 'notes.yml', 'Rename')
  await answer(admin, 'Rename', { Name: 'memo' })
  await page.waitForURL('**/projects/old/memo.yml')
  await see(page, '# Unsaved')

  // This time the editor is closed meanwhile.
  await press(page, 'Home')
  await choose(admin, 'memo.yml', 'Rename')
  await answer(admin, 'Rename', { Name: 'last' })
  await choose(admin, 'old', 'Rename')
  await answer(admin, 'Rename', { Name: 'new' })
  await admin.waitForURL('**/projects/new')
  await page.goto('/projects/new/last.yml')
  await press(page, 'Save')
  await expect.poll(() => server.read('projects/new/last.yml')).toBe('# Unsaved\n')
})

test('Enter ends the line after a file’s name, and Tab completes it whole', async () => {
  workbench.allow(/404.*\/sample/)
  server.write('upload/orders.big.csv', 'a\n1\n')
  const page = await edit()
  for (const [key, expected] of [['Enter', 'orders.csv'] as const, ['Tab', 'orders.big.csv'] as const]) {
    await paste(page, 'datasets:\n  orders:\n    table: ')
    await page.keyboard.type('orders.csv')
    await see(page.getByRole('listbox'), 'orders.big.csv')
    // A list that has only just opened takes no key.
    await page.waitForTimeout(200)
    await page.keyboard.press(key)
    expect(await lines(page)).toContain(`    table: ${expected}`)
  }
})

test('rules and validation documents complete their own keys, and lead to the manual', async () => {
  workbench.allow(/400.*\/sample/)
  const page = await edit()
  async function offered(text: string): Promise<string[]> {
    await paste(page, `${RECIPE}      - ${text}`)
    await page.keyboard.press('Control+Space')
    await page.getByRole('listbox').waitFor()
    return page.locator('.cm-completionLabel').allTextContents()
  }
  expect(await offered('scrub:\n          rules:\n            - {rule_type: ')).toContain('Lookup')
  expect(await offered('scrub:\n          rules:\n            - params: {')).toContain('date_format')
  const columns = await offered('scrub:\n          rules:\n            - field: ')
  expect(columns.toSorted()).toEqual(['born', 'given', 'surname', 'town'])
  expect(await offered('validate:\n          document: {items: [{statements: [{type: ')).toContain('not_null')
  const keys = await offered('scrub:\n          rules:\n            - ')
  expect(keys.toSorted()).toEqual(['append_results', 'field', 'params', 'rule_type'])

  const [manual] = await Promise.all([page.waitForEvent('popup'), press(page, 'the manual (scrub)')])
  await manual.getByRole('heading', { name: 'Scrub rules' }).waitFor()
  await checkScreen(manual, 'manual')
  await press(manual, 'Manual')
  await press(manual, 'Tutorial')
  await manual.waitForURL('**/manual/tutorial.html')
})

test('a save that gets no answer can be tried again, and its error goes once the server answers', async () => {
  const page = await edit()
  await page.route('**/conf/conf/tidy.yml', () => undefined, { times: 1 })
  await page.keyboard.insertText('# Slow')
  await press(page, 'Save')
  await see(page, 'Check your connection')
  await page.getByText('Check your connection').waitFor({ state: 'detached' })
  await press(page, 'Save')
  await see(page, /^Saved$/)
})

test('a double click on Run runs once', async () => {
  const page = await edit()
  let starts = 0
  page.on('request', (request) => (starts += Number(request.url().endsWith('/run'))))
  await page.getByRole('button', { name: 'Run tidy' }).hover()
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount })
    await page.mouse.up({ clickCount })
    await see(page, 'tidy is done')
  }
  await press(page, 'See the run')
  await see(page, 'Where the rows went')
  expect(starts).toBe(1)
})
