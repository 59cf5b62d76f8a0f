import { expect, test } from 'vitest'

import { answer, download, goTo, press, see } from './actions'
import { checkScreen, useWorkbench } from './harness'

const PROJECT = `datasets:
  people: {connector: upload, table: pensions/people.csv, validation: {key: [name]}}
  kept: {connector: elasticsearch, table: pensions__kept}
recipes:
  monthly:
    # Asked for by the auditors.
    input: people
    output: kept
`

const workbench = useWorkbench((server) => {
  server.write('projects/pensions/main.yml', PROJECT)
  server.write('upload/pensions/people.csv', 'name;born\n<b>Odile</b> Quillard;1941-03-02\nLuc Fay;1950-01-01\n')
})

test('a schedule is set, shown, obeyed and taken away', async () => {
  workbench.allow(/400/)
  const page = await workbench.open('/projects/pensions', { timezoneId: 'Europe/Paris' })
  await press(page, 'Schedule')
  await page.getByLabel('Repeat').selectOption('Cron pattern')
  await answer(page, 'Save', { 'Minute, hour': '0 6 30 2 *' })
  await see(page, 'never comes')
  await page.getByLabel('Repeat').selectOption('Every month')
  await page.getByRole('textbox', { name: 'At', exact: true }).fill('05:30')
  await checkScreen(page, 'schedule-dialog')
  await answer(page, 'Save')
  await see(page, /Next: 1 \w+ \d{4}, 05:30/)
  await checkScreen(page, 'schedule')
  const saved = workbench.server.read('projects/pensions/main.yml')
  expect(saved).toContain('schedule: {cron: "30 5 1 * *", time_zone: "Europe/Paris"}')

  workbench.server.write(
    'projects/pensions/main.yml',
    saved.replace('Paris"', 'Paris", on_change: true, check_seconds: 1'),
  )
  await see(page, 'or on a change')
  await goTo(page, 'Runs')
  await see(page.getByRole('row', { name: 'monthly Done' }), 'A changed file')
  await press(page, 'monthly')
  await see(page.getByRole('row', { name: 'upload/pensions/people.csv' }), /blake3:\w{64}/)
  await page.getByText('The recipe as it was then').click()
  await see(page, 'Asked for by the auditors')
  await page.getByText('What this run came from').scrollIntoViewIfNeeded()
  await checkScreen(page, 'provenance')

  const french = await workbench.open('/projects/pensions', { locale: 'fr-FR' })
  await french.getByRole('button', { name: 'Prochaine' }).click()
  await checkScreen(french, 'schedule-french')
  await french.getByLabel('Fréquence').selectOption('Sans heure fixe')
  await french.getByLabel('Exécuter dès qu’un').uncheck()
  await answer(french, 'Enregistrer')
  await see(french, 'Planifier')
  expect(workbench.server.read('projects/pensions/main.yml')).toBe(PROJECT)
})

test('an administrator reads and exports who did what, and sees what is kept', async () => {
  const clerk = await workbench.open('/datasets/people', {
    token: workbench.server.addUser('odile', 'viewer', 'pensions'),
  })
  await clerk.getByRole('searchbox').first().fill('<i>fay')
  await clerk.waitForResponse((reply) => reply.request().postData()?.includes('fay') ?? false)
  await download(clerk, 'Download')
  await clerk.goto('/records')
  await see(clerk, 'There is nothing at this address')

  const page = await workbench.open('/')
  await goTo(page, 'Oversight')
  await see(page.getByRole('row', { name: 'odile Looked up' }), '<i>fay')
  await checkScreen(page, 'access-log')
  await page.getByLabel('Action').selectOption('Downloaded')
  await expect.poll(() => page.getByRole('row').count()).toBe(2)
  const lines = (await download(page, 'Export as CSV')).content.toString().trim().split('\n')
  expect(lines).toEqual([
    expect.stringContaining('time;user'),
    expect.stringContaining('odile;downloaded;pensions/people'),
  ])

  await page.getByLabel('Retention').check()
  await see(page.getByRole('row', { name: 'Automatic backups' }), '30 days')
  await checkScreen(page, 'retention')
  await page.getByLabel('Notices').check()
  await see(page, 'Nobody is told')
  // The server itself is a receiver that refuses.
  workbench.allow(/400/)
  workbench.server.write(
    'conf/notices.yml',
    `global: {notices: {team: {webhook: "${workbench.server.url}/matchID/api/v0/rows"}}}`,
  )
  workbench.server.write('conf/bad.yml', 'recipes: {bad: {input: people, steps: [eval: {n: int(name)}]}}')
  expect(() => workbench.server.command('run', 'bad')).toThrow()
  await see(page.getByRole('row', { name: 'The run failed' }), 'the webhook answered 401')
  await checkScreen(page, 'notices')
  await press(page, 'Send a test to team')
  await see(page.getByRole('alert'), 'the webhook answered 401')
})

test('a person is found, shown and erased, in French', async () => {
  workbench.server.command('run', 'monthly')
  workbench.server.command('backup', `${workbench.server.workspace}/saved.zip`)
  const page = await workbench.open('/records', { locale: 'fr-FR' })
  await page.getByLabel('Effacer une personne').check()
  await page.getByLabel('La personne').fill('odile QUILLARD 02/03/1941')
  await page.keyboard.press('Enter')
  await see(page.getByRole('row', { name: 'Index' }), '<b>Odile</b> Quillard')
  await see(page, 'upload/pensions/people.csv')
  await see(page, 'saved.zip')
  await checkScreen(page, 'erasure-french')
  await press(page, 'Effacer cette personne')
  await answer(page, 'Annuler')
  expect(workbench.server.command('show', 'kept')).toContain('Quillard')
  await press(page, 'Effacer cette personne')
  await answer(page, 'Effacer')
  await see(page, 'La personne a été effacée')
  await checkScreen(page, 'erased-french')
  expect(workbench.server.command('show', 'kept')).toMatch(/^(?!.*Quillard).*Luc Fay/s)
  await press(page, 'Trouver toutes les copies')
  await see(page, 'ne conserve aucune copie')
})
