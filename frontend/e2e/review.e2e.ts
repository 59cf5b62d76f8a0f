import type { Locator, Page } from 'playwright-core'
import { expect, test } from 'vitest'

import { checkScreen, useWorkbench } from './harness'
import { csv, people } from './people'

const PAIRS = `surname,given,born,town,hit_surname,hit_given,hit_born,hit_town,confiance
Marin,Zoé,19500302,Brest,MORIN,ZOE,19500302,BREST,56
Ott,Paul,19410517,Metz,OTT,PAULA,19410715,NANCY,48
Fay,Luc,19620911,Paris,FAY,LUC,19620911,PARIS 14E,71
Lenz,Eva,19380121,Paris,LENZ,EVA,19380121,PARIS 14E,72
Abel,Tom,19471230,Lyon,ABEL,TOM,19471230,LYON 3E,73
Kahn,<b>Iris</b>,19550808,Nice,DIAZ,OMAR,19550808,,12
Roy,Ana,19290606,Lyon,ROY,ANA MARIE,19290606,LYON,99
`
const PEOPLE = `id,name,born,cluster_id
1,Ana Roy,1950-03-02,1
2,Eva Lenz,1938-01-21,2
3,Ana Roi,1950-03-02,1
4,Anna Rey,1956-03-02,1
`
const COLUMNS = `columns: [
    {field: [surname, hit_surname], label: Surname}, {field: [given, hit_given], label: Given names},
    {field: [born, hit_born], label: Born, callBack: formatDate, appliedClass: {head: head-centered, body: has-text-centered}},
    {field: [town, hit_town], label: Town, callBack: coloredDiff}, {field: confiance, label: Score, type: score}]`

const workbench = useWorkbench()
const { server } = workbench

/** Declares a dataset of its own for a test, with the recipe that writes it. */
function declare(name: string, rows = PAIRS, validation = `{${COLUMNS}}`): void {
  server.write(`upload/${name}_input.csv`, rows)
  server.write(
    `conf/${name}.yml`,
    `datasets:
  ${name}_input: {connector: upload, table: ${name}_input.csv}
  ${name}: {connector: elasticsearch, table: ${name}, validation: ${validation}}
recipes:
  write_${name}: {input: ${name}_input, output: ${name}}\n`,
  )
}

function review(name: string, rows?: string, validation?: string): Promise<Page> {
  declare(name, rows, validation)
  server.command('run', `write_${name}`)
  return workbench.open(`/review/${name}`)
}

async function tokenOf(user: string, role: string): Promise<string> {
  await fetch(`${server.url}/matchID/api/v0/users/${user}`, {
    method: 'PUT',
    headers: { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ roles: { conf: role } }),
  })
  return server.command('user', 'token', user).trim()
}

/** What another process reads from the dataset: each decided surname with its decision. */
function decided(name: string): Record<string, boolean | null> {
  server.command('show', name, '-o', `${server.workspace}/shown.json`)
  const rows = JSON.parse(server.read('shown.json')) as Record<string, never>[]
  return Object.fromEntries(
    rows.filter((row) => row.validation_done).map((row) => [row.surname ?? row.name, row.validation_decision]),
  )
}

function expectDecided(name: string, expected: Record<string, boolean | null>): Promise<void> {
  return expect.poll(() => decided(name), { timeout: 20_000, interval: 250 }).toEqual(expected)
}

const card = (page: Page): Locator => page.getByRole('region', { name: 'Pair to decide' })
const show = (page: Page, view: string): Promise<void> => page.getByRole('radio', { name: view }).check()

async function press(page: Page, surname: string, key: string): Promise<void> {
  await card(page).getByRole('cell', { name: surname, exact: true }).waitFor()
  await page.keyboard.press(key)
}

test('pairs are decided by keyboard, and the decisions outlast a rerun and a restart', async () => {
  const page = await review('keys')
  await card(page).getByText('Close').waitFor()
  expect(await card(page).locator('mark').allTextContents()).toEqual(['a', 'O'])
  await press(page, 'Marin', 's')
  await press(page, 'Ott', 's')
  await press(page, 'Fay', 'z')
  await page.getByText('1 of 7 pairs decided').waitFor()
  await checkScreen(page, 'review-decide')
  await press(page, 'Ott', 'd')
  await press(page, 'Fay', 'n')
  await press(page, 'Lenz', 'u')
  await expectDecided('keys', { Marin: true, Ott: false, Lenz: null })

  const [header, ...rows] = PAIRS.trim().split('\n')
  server.write('upload/keys_input.csv', [header, ...rows.reverse().filter((row) => !row.startsWith('Lenz'))].join('\n'))
  await page.getByRole('button', { name: 'Run the recipe again' }).click()
  await page.getByText('2 of 6 pairs decided').waitFor()
  await page.close()
  await server.stop()
  await server.start()

  const later = await workbench.open('/review/keys?view=statistics')
  await later.getByText('1 decided pair is not in the dataset now').waitFor()
  await show(later, 'History')
  await later.getByRole('cell', { name: 'Undone' }).waitFor()
  expect(await later.locator('tbody tr').count()).toBe(5)
  await checkScreen(later, 'review-history')
})

test('decisions made while the server is away are shown as unsent, and arrive even if the page is reloaded', async () => {
  workbench.allow(/ERR_CONNECTION|ERR_EMPTY_RESPONSE|ERR_FAILED/)
  const page = await review('offline')
  await card(page).getByText('Close').waitFor()
  await server.stop()
  await press(page, 'Marin', 's')
  await press(page, 'Ott', 'd')
  await page.getByText('2 decisions not saved yet').waitFor()
  await checkScreen(page, 'review-offline')

  const asked = page.waitForEvent('dialog').then((dialog) => dialog.accept())
  await Promise.all([asked, page.goto('about:blank')])
  await server.start()
  expect(decided('offline')).toEqual({})
  await page.goto('/review/offline')
  await page.getByText('All decisions saved').waitFor()
  await expectDecided('offline', { Marin: true, Ott: false })
  await card(page).getByRole('cell', { name: 'Fay', exact: true }).waitFor()
})

test('one decision covers the similar pairs that are left ticked, and one undo takes it back', async () => {
  const page = await review('similar')
  await page.getByRole('searchbox').fill('fay')
  await page.keyboard.press('Enter')
  await press(page, 'Fay', 'a')
  await page.getByText('2 similar undecided pairs').waitFor()
  await page.getByRole('row', { name: /Lenz/ }).getByRole('checkbox').uncheck()
  await checkScreen(page, 'review-similar')
  await page.getByRole('button', { name: 'Same: 2 pairs' }).click()
  await expectDecided('similar', { Fay: true, Abel: true })
  await page.getByText('No undecided pair matches').waitFor()
  await checkScreen(page, 'review-none-left')
  await page.keyboard.press('z')
  await expectDecided('similar', {})
})

test('the list filters, decides and withdraws, and markup stays text', async () => {
  const page = await review('list')
  await show(page, 'All pairs')
  const row = page.getByRole('row', { name: /Kahn/ })
  expect(await row.textContent()).toContain('<b>Iris</b>')
  expect(await row.getByRole('cell', { name: '08/08/1955' }).getAttribute('class')).toContain('has-text-centered')
  await row.getByRole('button', { name: 'Different' }).click()
  await page.getByRole('row', { name: /Roy/ }).getByRole('button', { name: 'Same' }).click()
  await expectDecided('list', { Kahn: false, Roy: true })
  await checkScreen(page, 'review-list')
  await row.getByRole('button', { name: 'Different' }).click()
  await expectDecided('list', { Roy: true })

  await row.getByRole('button', { name: 'Show this pair' }).click()
  await checkScreen(page, 'review-pair')
  await page.keyboard.press('Escape')
  await page.getByLabel('Filter on Town').fill('lyon')
  await page.getByText('1–2 of 2').waitFor()
  await page.getByLabel('Status').selectOption('Different')
  await page.getByText('No pair matches').waitFor()
})

test('dragging the threshold changes the estimates, and the queue can start there', async () => {
  const rows = Array.from({ length: 400 }, (_, at) => `n${at},N${at},${(1 - Math.cos(at / 127)) / 2}`)
  const page = await review('scores', ['name,hit_name,match_probability', ...rows].join('\n'), 'true')
  await page.getByRole('button', { name: 'Retrain with these decisions' }).waitFor()
  await show(page, 'Statistics')
  const estimates = async (): Promise<number[]> => (await page.locator('.estimate').allTextContents()).map(parseFloat)
  const slider = page.getByRole('slider', { name: 'Threshold' })
  const box = (await slider.boundingBox()) ?? expect.unreachable()
  const [accepted = 0, precision = 0, recall = 0] = await estimates()
  await page.mouse.move(box.x + box.width / 2, box.y + 10)
  await page.mouse.down()
  await page.mouse.move(box.x + box.width * 0.8, box.y + 10)
  await page.mouse.up()
  const after = await estimates()
  expect(after.map((value, at) => Math.sign(value - ([accepted, precision, recall][at] ?? 0)))).toEqual([-1, 1, -1])
  await checkScreen(page, 'review-statistics')

  const threshold = Number(await slider.getAttribute('aria-valuetext'))
  await page.getByRole('button', { name: 'Review around this threshold' }).click()
  await expect.poll(async () => Number(await page.locator('.score').textContent())).toBeCloseTo(threshold, 2)
})

test('a member is removed from its cluster, and put back', async () => {
  const page = await review('groups', PEOPLE, 'true')
  await show(page, 'Clusters')
  await page.getByRole('row', { name: /Rey/ }).getByRole('button', { name: 'Remove' }).click()
  await page.getByRole('button', { name: 'Put back' }).waitFor()
  await expectDecided('groups', { 'Anna Rey': false })
  await checkScreen(page, 'review-clusters')
  await page.getByRole('button', { name: 'Put back' }).click()
  await expectDecided('groups', {})
})

test('decisions exported from one dataset are imported into another', async () => {
  const page = await review('exported')
  await press(page, 'Marin', 'd')
  await expectDecided('exported', { Marin: false })
  await page.getByRole('button', { name: 'Export or import decisions' }).click()
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export as Excel').click()])
  const file = `${server.workspace}/${download.suggestedFilename()}`
  await download.saveAs(file)

  const other = await review('imported')
  await other.getByRole('button', { name: 'Export or import decisions' }).click()
  await other.getByRole('button', { name: 'Import decisions', exact: true }).click()
  await other.getByLabel('File', { exact: true }).setInputFiles(file)
  await checkScreen(other, 'review-import')
  await other.getByRole('button', { name: 'Import', exact: true }).click()
  await other.getByText('1 of 7 pairs decided').waitFor()
  expect(decided('imported')).toEqual({ Marin: false })
})

test('two reviewers disagree, an editor settles it, and a viewer only looks', async () => {
  declare('team', PAIRS, `{double_review: true, ${COLUMNS}}`)
  server.command('run', 'write_team')
  const as = async (user: string, role: string): Promise<Page> =>
    workbench.open('/review/team', { token: await tokenOf(user, role) })
  await press(await as('ada', 'reviewer'), 'Marin', 's')
  await press(await as('bob', 'reviewer'), 'Marin', 'd')
  await expectDecided('team', { Marin: null })

  const viewer = await as('vic', 'viewer')
  await viewer.getByText('Reviewers disagree on 1 pair.').waitFor()
  await viewer.getByText('bob · Different').waitFor()
  expect(await viewer.getByRole('button', { name: 'Same' }).count()).toBe(0)

  const editor = await as('eve', 'editor')
  await show(editor, 'All pairs')
  await editor.getByRole('button', { name: 'Show', exact: true }).click()
  await editor.getByText('1–1 of 1').waitFor()
  await checkScreen(editor, 'review-disagreements')
  await editor.getByRole('button', { name: 'Different' }).click()
  await expectDecided('team', { Marin: false })
})

test('a dataset that is not written yet offers its recipe, in French too', async () => {
  workbench.allow(/404/)
  declare('unwritten')
  const page = await workbench.open('/review/unwritten', { locale: 'fr-FR' })
  await page.getByText('Il n’y a encore rien à vérifier').waitFor()
  await checkScreen(page, 'review-unwritten')
  await page.getByRole('button', { name: 'Lancer la recette' }).click()
  await page.getByText('0 paire décidée sur 7').waitFor()
  await checkScreen(page, 'review-french')
})

test('a link shows its evidence, and obeys a decision once it is retrained', async () => {
  const register = people(400)
  const clients = register.slice(0, 150).map((person, at) => (at % 3 ? person : { ...person, town: 'Lyon' }))
  server.write('upload/register.csv', csv('surname given born town', register))
  server.write('upload/clients.csv', csv('nom prenom naissance ville', clients))
  server.write(
    'conf/linking.yml',
    `datasets:
  register: {connector: upload, table: register.csv}
  clients: {connector: upload, table: clients.csv}
  linked: {connector: upload, table: linked.json}
  doubts: {connector: upload, table: doubts.csv, validation: true}
recipes:
  linking: {input: clients, output: linked, steps: [link: {dataset: register, review: doubts}]}\n`,
  )
  server.command('run', 'linking')
  const page = await workbench.open('/review/doubts')
  await page.getByRole('list', { name: 'Evidence' }).getByText(/^\+\d/).first().waitFor()
  await checkScreen(page, 'review-evidence')

  const values = await card(page).locator('td.value').allTextContents()
  const hitOfShown = (): unknown =>
    (JSON.parse(server.read('upload/linked.json')) as Record<string, string>[]).find(
      (row) => values.includes(row.nom ?? '') && values.includes(row.naissance ?? ''),
    )?.hit_surname
  expect(values).toContain(hitOfShown())
  await page.keyboard.press('d')
  await page.getByRole('button', { name: 'Retrain with these decisions' }).click()
  await page.getByText('The pairs are up to date').waitFor()
  await page.getByText(/^1 of \d+ pairs decided/).waitFor()
  expect(hitOfShown()).toBeNull()
})
