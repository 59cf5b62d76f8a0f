import { readdirSync } from 'node:fs'
import { join } from 'node:path'

import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { parse } from 'yaml'

import { answer, choose, download, goTo, press, see } from './actions'
import { checkScreen, useWorkbench } from './harness'
import { csv, file, people, type Person } from './people'

const DEAD = people(900)
const LIVING = people(120, 7)

/** The same person as another office would have typed them. */
function retyped(person: Person, index: number): Person {
  if (index % 5 === 0) return { ...person, surname: `${person.surname.slice(0, -1)}X` }
  if (index % 5 === 1) return { ...person, town: 'N/A' }
  return index % 5 === 2 ? { ...person, given: ` ${person.given} ` } : person
}

const clients = (count: number): Person[] => [...DEAD.slice(0, count).map(retyped), ...LIVING]
const CLIENTS = 'nom prenom naissance ville'
const workbench = useWorkbench()

async function finishMatch(page: Page, project?: string): Promise<void> {
  await press(page, 'Continue')
  await see(page, 'Treat placeholders')
  await press(page, 'Continue')
  await page.getByLabel('Compare naissance').waitFor()
  if (project) await page.getByLabel('Project').selectOption(project)
  await press(page, 'Run the match')
  await see(page.getByRole('table'), 'Its match')
}

async function dropInto(page: Page, project: string, count: number): Promise<void> {
  await page
    .getByLabel('Drop files here')
    .setInputFiles([file('register.csv', csv(CLIENTS, DEAD)), file('insured.csv', csv(CLIENTS, clients(count)))])
  await page.getByRole('dialog').getByLabel('Project').selectOption(project)
  await checkScreen(page, 'upload-project')
  await answer(page, 'Upload')
}

async function result(page: Page): Promise<Record<string, string | null>[]> {
  await press(page, 'Other formats')
  return JSON.parse((await download(page, 'JSON')).content.toString())
}

test('two files are matched without typing, and the match serves again next month and for look-up', async () => {
  const page = await workbench.open('/')
  await page
    .getByLabel('Drop files here')
    .setInputFiles([
      file('deaths.csv', csv('last_name first_name birth_date birth_town', DEAD)),
      file('clients.csv', csv(CLIENTS, clients(100), ';'), 'latin1'),
    ])
  await press(page, 'Read as Western European')
  await see(page, '220 rows')
  await checkScreen(page, 'guide-files')
  await press(page, 'Continue')
  await page.getByLabel('Remove stray spaces in prenom').check()
  await page.getByLabel('Treat placeholders in ville as missing').check()
  await checkScreen(page, 'guide-cleaning')
  await press(page, 'Continue')
  await page.getByLabel('Compare naissance').waitFor()
  await checkScreen(page, 'guide-columns')
  await press(page, 'Run the match')
  await see(page, /^220 rows$/)
  await checkScreen(page, 'guide-result')
  expect((await download(page, 'Download')).name).toMatch(/\.xlsx$/)

  const rows = await result(page)
  expect(rows.map(({ prenom, ville }) => [prenom, ville])).toEqual(clients(100).map(({ given, town }) => [given, town]))
  expect(rows.slice(0, 100).map((row) => row.hit_last_name)).toEqual(DEAD.slice(0, 100).map(({ surname }) => surname))
  expect(rows.slice(100).filter((row) => row.match_status === 'sure')).toEqual([])
  expect(rows[0]).toMatchObject({ match_probability: expect.anything(), match_reason: expect.any(String) })

  const sure = rows.filter((row) => row.match_status === 'sure').length
  await page.getByRole('radio', { name: 'Sure', exact: true }).check()
  await see(page.getByRole('status'), `${sure} rows`)
  await checkScreen(page, 'guide-sure')
  expect((await download(page, 'Download these rows')).name).toMatch(/\.xlsx$/)
  await page.getByRole('radio', { name: 'All', exact: true }).check()

  await press(page, 'Use a newer file')
  await page
    .getByLabel('Drop its replacement')
    .first()
    .setInputFiles(file('february.csv', csv(CLIENTS, clients(150), ';'), 'latin1'))
  await see(page.getByRole('dialog'), 'february.csv')
  await see(page.getByRole('dialog'), '270 rows')
  await checkScreen(page, 'guide-newer')
  await answer(page, 'Run again')
  await see(page, /^270 rows$/)
  await press(page, 'Review pairs')
  await page.waitForURL('**/review/clients_match_review')

  await goTo(page, 'Look-up')
  const { surname = '', given = '', born = '' } = DEAD[500] ?? {}
  await page.getByRole('textbox', { name: /^nom/ }).fill(surname.toLowerCase())
  await page.getByRole('textbox', { name: /^prenom/ }).fill(given)
  await page.getByRole('textbox', { name: /^naissance/ }).fill(born)
  await page.keyboard.press('Enter')
  await see(page.getByRole('region', { name: 'Results' }).getByRole('listitem').first(), surname)
  await checkScreen(page, 'lookup')
  await page.getByRole('textbox', { name: /^nom/ }).fill('')
  await page.getByRole('textbox', { name: /^naissance/ }).fill('')
  await page.keyboard.press('Enter')
  await see(page, /^The best 5 of \d+$/)
  await checkScreen(page, 'lookup-pages')
  await press(page, 'Show more')
  await page.getByRole('region', { name: 'Results' }).locator('ol > li').nth(5).waitFor()
  await goTo(page, 'Home')
  await see(page, 'Recent runs')
  await checkScreen(page, 'home')
})

test('one file is searched for duplicates, with a rule that the user edited', async () => {
  const members = people(300, 3)
  const again = members.slice(0, 40).map(retyped)
  const page = await workbench.open('/match')
  await page
    .getByLabel('Drop one or two files')
    .setInputFiles(file('members.csv', csv(CLIENTS, [...members, ...again])))
  await press(page, 'Continue')
  await press(page.getByRole('listitem').filter({ hasText: 'placeholders in ville' }), 'Edit')
  await answer(page, 'Save', { Values: 'N/A\nGap' })
  await press(page, 'Continue')
  await press(page, 'Find duplicates')
  await see(page, '340 rows')
  await checkScreen(page, 'guide-duplicates')

  const rows = await result(page)
  const clusters = rows.map((row) => row.cluster_id)
  expect(clusters.slice(300)).toEqual(clusters.slice(0, 40))
  const { recipes } = parse(workbench.server.read('conf/members_duplicates.yml'))
  expect(recipes.members_duplicates.steps[1].scrub.rules).toContainEqual(
    expect.objectContaining({ field: 'ville_clean', params: expect.objectContaining({ values: ['N/A', 'Gap'] }) }),
  )
  expect(rows.map(({ ville }) => ville)).toEqual([...members, ...again].map(({ town }) => town))
  expect(Object.keys(rows[0] ?? {}).filter((column) => column.endsWith('_clean'))).toEqual([])
})

test('the editor of one project matches within its own folders', async () => {
  const { server } = workbench
  server.write('projects/pensions/empty.yml', '')
  const admin = await workbench.open('/team')
  await press(admin, 'Add a person')
  await admin.getByLabel('pensions').selectOption('editor')
  await answer(admin, 'Save', { 'User name': 'hugo', Password: 'an invented passphrase' })
  await see(admin, 'Editor · pensions')

  const page = await workbench.open('/', { token: server.command('user', 'token', 'hugo').trim() })
  await page
    .getByLabel('Drop files here')
    .setInputFiles([file('register.csv', csv(CLIENTS, DEAD)), file('pensioners.csv', csv(CLIENTS, clients(60)))])
  await finishMatch(page)
  expect(server.read('projects/pensions/pensioners_match.yml')).toContain('table: pensions/results/')
})

test('an administrator matches files of one name in two projects, and each team has its own', async () => {
  const admin = await workbench.open('/projects')
  for (const [project, count] of [['Deaths 2027', 60] as const, ['Deaths 2028', 70] as const]) {
    await goTo(admin, 'Projects')
    await press(admin, 'New project')
    await answer(admin, 'Create', { Name: project })
    await admin.getByRole('heading', { level: 1, name: project }).waitFor()
    await goTo(admin, 'Home')
    await dropInto(admin, project, count)
    await finishMatch(admin)
  }
  await admin.getByRole('heading', { name: 'Deaths 2028/insured_match' }).waitFor()
  await checkScreen(admin, 'guide-namesake')

  const page = await workbench.open('/match/insured_match', {
    token: workbench.server.addUser('irene', 'editor', 'Deaths 2027'),
  })
  await see(page, '180 rows')
  await press(page, 'Run again')
  await expect.poll(() => workbench.server.command('runs', 'Deaths 2027/insured_match').match(/done/g)?.length).toBe(2)
})

test('a file goes to the project that is chosen at the last stage', async () => {
  const { server } = workbench
  for (const project of ['first', 'second']) server.write(`projects/${project}/empty.yml`, '')
  const page = await workbench.open('/', { token: server.addUser('jules', 'editor', 'first', 'second') })
  await dropInto(page, 'first', 60)
  await finishMatch(page, 'second')
  expect(server.read('projects/second/insured_match.yml')).toContain('table: second/insured.csv')
  expect(readdirSync(join(server.workspace, 'upload/first'))).toEqual([])
})

test('an editor of the main project alone can match there', async () => {
  const page = await workbench.open('/', { token: workbench.server.addUser('karim', 'editor', 'conf') })
  await page
    .getByLabel('Drop files here')
    .setInputFiles([file('dead.csv', csv(CLIENTS, DEAD)), file('savers.csv', csv(CLIENTS, clients(60)))])
  await finishMatch(page)
  expect(workbench.server.read('conf/savers_match.yml')).toContain('table: savers.csv')
})

test('the guide keeps its choices through a reload and Back, for a file that was here and has no header', async () => {
  const { server } = workbench
  server.write('upload/bare.csv', csv(CLIENTS, clients(60)).replace(/^.*\n/, ''))
  server.write('upload/gone.csv', csv(CLIENTS, DEAD))
  const page = await workbench.open('/match?project=conf')
  for (const name of ['bare.csv', 'gone.csv'])
    await page.getByLabel('Use a file that is already').first().selectOption(name)
  await page.getByLabel('Column names').first().selectOption('None in the file')
  await see(page, '180 rows')
  await press(page, 'Continue')
  const spaces = page.getByLabel('Remove stray spaces in 1')
  const chosen = !(await spaces.isChecked())
  await spaces.setChecked(chosen)
  await press(page, 'Continue')
  await press(page, 'Combine 3 with another column')
  await page.getByLabel('Name', { exact: false }).last().fill('kept_match')
  await page.reload()
  await page.getByLabel('Compare 3 + 0').waitFor()
  await checkScreen(page, 'guide-combined')
  await page.goBack()
  expect(await spaces.isChecked()).toBe(chosen)
  await page.goForward()
  await press(page, 'Run the match')
  await see(page, /^180 rows$/)
  expect(parse(server.read('conf/kept_match.yml')).datasets.kept_match_input.header).toBe(false)
  expect(server.read('conf/kept_match.yml')).toMatch(/left: \["?3\S*, "0"\]/)
})

async function matchOf(name: string): Promise<Page> {
  workbench.server.write(`upload/${name}.csv`, csv(CLIENTS, clients(60)))
  workbench.server.write(`upload/${name}_dead.csv`, csv(CLIENTS, DEAD.map(retyped)))
  const page = await workbench.open(`/match?file=${name}.csv&file=${name}_dead.csv`)
  await finishMatch(page)
  return page
}

test('a result shows each row beside its match, and outlives new names; a deletion names the match', async () => {
  const page = await matchOf('tenants')
  const cells = page.getByRole('row').nth(3).getByRole('cell')
  const { surname = '' } = DEAD[2] ?? {}
  expect(await cells.allInnerTexts()).toEqual(
    [surname, surname, 'Sure', 'same', 'Candidates'].map((text) => expect.stringContaining(text)),
  )
  const last = await cells.last().boundingBox()
  expect(last && last.x + last.width).toBeLessThan(1280)
  expect(Object.keys((await result(page))[0] ?? {}).filter((column) => column.endsWith('_clean'))).toEqual([])
  await page.getByRole('radio', { name: 'All columns' }).check()
  await press(page, 'Sort by Probability')

  await goTo(page, 'Datasets')
  await choose(page, 'tenants_match_result', 'Rename')
  await answer(page, 'Rename', { Name: 'found' })
  await choose(page, 'tenants_match_input', 'Delete the dataset')
  await see(page, 'Matches that depend on it: tenants_match.')
  await answer(page, 'Cancel')
  await goTo(page, 'Files')
  await choose(page, 'tenants_dead.csv', 'Rename')
  await checkScreen(page, 'files-rename')
  await answer(page, 'Rename', { Name: 'départs' })
  await choose(page, 'départs.csv', 'Delete')
  await see(page, 'Matches that depend on it: tenants_match.')
  await checkScreen(page, 'files-delete')
  await page.goto('/match/tenants_match')
  await see(page, /^180 rows$/)
})

test('a newer file is read in its own way, and one that is cancelled leaves the match as it was', async () => {
  workbench.allow(/400.*\/rows/)
  const { server } = workbench
  server.write('upload/renamed.csv', csv('a b c d', clients(70)))
  server.write('upload/western.csv', Buffer.from(csv(CLIENTS, clients(70)), 'latin1'))
  const page = await matchOf('owners')
  const before = server.read('conf/owners_match.yml')
  const existing = page.getByLabel('Use a file that is already').first()
  await press(page, 'Use a newer file')
  await existing.selectOption('renamed.csv')
  await see(page.getByRole('dialog'), '190 rows')
  await answer(page, 'Run again')
  await see(page.getByRole('dialog'), 'The newer file has no column')
  await answer(page, 'Cancel')
  expect(server.read('conf/owners_match.yml')).toBe(before)

  await press(page, 'Use a newer file')
  await existing.selectOption('western.csv')
  await press(page, 'Read as Western European')
  await see(page.getByRole('dialog'), '190 rows')
  await answer(page, 'Run again')
  await see(page, /^190 rows$/)
  expect(server.read('conf/owners_match.yml')).toContain('encoding: windows-1252')
})

test('a newer workbook can have another sheet', async () => {
  const { server } = workbench
  const page = await matchOf('lodgers')
  for (const [sheet, count] of [['May', 70] as const, ['June', 80] as const]) {
    server.write('upload/month.csv', csv(CLIENTS, clients(count)))
    const datasets = {
      month: { connector: 'upload', table: 'month.csv' },
      book: { connector: 'upload', table: `${sheet}.xlsx`, sheet },
    }
    server.write('conf/book.yml', JSON.stringify({ datasets, recipes: { bind: { input: 'month', output: 'book' } } }))
    server.command('run', 'bind')
    await press(page, 'Use a newer file')
    await page.getByLabel('Use a file that is already').first().selectOption(`${sheet}.xlsx`)
    await page.getByLabel('Sheet').selectOption('Automatic')
    await see(page.getByRole('dialog'), `${count + 120} rows`)
    await page.getByLabel('Sheet').selectOption(sheet)
    await see(page.getByRole('dialog'), `${count + 120} rows`)
    await answer(page, 'Run again')
    await see(page, new RegExp(`^${count + 120} rows$`))
    expect(server.read('conf/lodgers_match.yml')).toContain(`sheet: ${sheet}`)
  }
})
