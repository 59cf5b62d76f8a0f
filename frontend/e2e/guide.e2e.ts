import { readdirSync } from 'node:fs'
import { join } from 'node:path'

import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'

import { answer, download, goTo, press, see } from './actions'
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
  await see(page.getByRole('table', { name: 'Result' }), 'match_status')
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
  await checkScreen(page, 'guide-newer')
  await answer(page, 'Run again')
  await see(page, '270 rows')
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
  expect(new Set(rows.filter(({ ville }) => ville === 'Gap').map((row) => row.ville_clean || null))).toEqual(
    new Set([null]),
  )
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
