import { expect, test } from 'vitest'

import { answer, choose, goTo, press, see, signIn } from './actions'
import { checkScreen, useWorkbench } from './harness'
import { PASSWORD } from './server'

const workbench = useWorkbench((server) => server.write('projects/pensions/empty.yml', ''))

test('a new reviewer signs in, and is offered only what the role allows', async () => {
  workbench.allow(/401/)
  const admin = await workbench.open('/team')
  expect(admin.url()).not.toContain(workbench.server.token)
  await press(admin, 'Add a person')
  await admin.getByLabel('pensions').selectOption('reviewer')
  await checkScreen(admin, 'team-account')
  await answer(admin, 'Save', { 'User name': 'odile', Password: PASSWORD })
  await see(admin, 'Reviewer · pensions')
  await checkScreen(admin, 'team')

  const page = await workbench.open('/projects', { token: null })
  await signIn(page, 'odile', 'not the password')
  await see(page, 'were not accepted')
  await checkScreen(page, 'sign-in')
  await signIn(page, 'odile', PASSWORD)
  await page.getByRole('link', { name: 'pensions' }).waitFor()
  const offered = await page.getByRole('navigation').getByRole('link').allInnerTexts()
  expect(offered).toEqual(['Home', 'Review', 'Look-up', 'Datasets', 'Projects', 'Runs', 'API', 'Manual'])

  await page.context().clearCookies()
  await see(page, 'Your session has ended')
  await signIn(page, 'odile', PASSWORD)
  await page.getByRole('dialog').waitFor({ state: 'detached' })

  await choose(admin, 'odile', 'Edit')
  await admin.getByRole('dialog').getByLabel('pensions').selectOption('admin')
  await answer(admin, 'Save')
  await see(admin, 'Administrator · pensions')
  await page.goto('/team')
  await see(page.getByRole('row', { name: 'odile' }), 'Administrator')
  await checkScreen(page, 'team-members')
  await press(page, 'Settings, odile')
  await answer(page, 'Sign out')
  await see(page, 'Sign in to matchbook')
})

test('a token works until it is revoked, and the routes are documented', async () => {
  const page = await workbench.open('/api')
  await press(page, 'New token')
  await answer(page, 'Create', { 'What it is for': 'monthly script' })
  const headers = { authorization: `Bearer ${await page.getByLabel('Copy this token').inputValue()}` }
  const status = async (): Promise<number> =>
    (await fetch(`${workbench.server.url}/matchID/api/v0/overview`, { headers })).status
  expect(await status()).toBe(200)

  await page.getByRole('searchbox').fill('/rows')
  await page.getByText('/rows', { exact: true }).click()
  await see(page, 'offset?:')
  await checkScreen(page, 'api')
  await press(page, 'Revoke')
  await answer(page, 'Delete')
  await expect.poll(status).toBe(401)
})

test('the language follows the browser, and choices are remembered', async () => {
  const page = await workbench.open('/', { locale: 'fr-FR', colorScheme: 'dark' })
  await see(page, 'Déposez deux fichiers')
  await checkScreen(page, 'home-french')
  await goTo(page, 'Projets')
  await page.getByRole('button', { name: 'Réglages' }).press('Enter')
  await checkScreen(page, 'settings-french')
  await page.getByLabel('Claire').check()
  await page.getByLabel('English').check()
  await page.reload()
  await see(page, 'New project')
  expect(await page.evaluate(() => getComputedStyle(document.body).colorScheme)).toBe('light')
})

async function rolesOf(token: string): Promise<unknown> {
  const headers = { authorization: `Bearer ${token}` }
  return (await (await fetch(`${workbench.server.url}/matchID/api/v0/login`, { headers })).json()).roles
}

test('a new password gives back no role that was removed while the dialog was open', async () => {
  const token = workbench.server.addUser('paul', 'editor', 'pensions')
  const stale = await workbench.open('/team')
  await choose(stale, 'paul', 'Edit')
  const other = await workbench.open('/team')
  await choose(other, 'paul', 'Edit')
  await other.getByRole('dialog').getByLabel('pensions').selectOption({ label: 'No role' })
  await answer(other, 'Save')
  await expect.poll(() => rolesOf(token)).toEqual({})
  await answer(stale, 'Save', { Password: 'another invented passphrase' })
  await stale.getByRole('dialog').waitFor({ state: 'detached' })
  expect(await rolesOf(token)).toEqual({})
})

test('nobody is demoted by accident, and a change of role reaches an open tab', async () => {
  workbench.allow(/409|403/)
  const lead = workbench.server.addUser('rose', 'admin', 'pensions')
  const editor = workbench.server.addUser('sam', 'editor', 'pensions')
  const theirs = await workbench.open('/', { token: editor })
  const files = theirs.getByRole('navigation').getByRole('link', { name: 'Files' })
  await files.waitFor()

  const page = await workbench.open('/team', { token: lead })
  await press(page, 'Add a member')
  await answer(page, 'Save', { 'User name': 'Sam' })
  await see(page, 'is already a member')
  await answer(page, 'Cancel')
  await press(page, 'Change the role of rose')
  await page.getByRole('dialog').getByRole('combobox').press('ArrowUp')
  await answer(page, 'Save')
  await press(page.getByRole('dialog', { name: 'Stop being an administrator' }), 'Cancel')
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  expect([await rolesOf(lead), await rolesOf(editor)]).toEqual([{ pensions: 'admin' }, { pensions: 'editor' }])

  await press(page, 'Change the role of sam')
  await page.getByRole('dialog').getByRole('combobox').selectOption('viewer')
  await checkScreen(page, 'team-role')
  await answer(page, 'Save')
  await files.waitFor({ state: 'detached' })
})
