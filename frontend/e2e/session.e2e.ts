import { expect, test } from 'vitest'

import { press, see, signIn } from './actions'
import { checkScreen, useWorkbench } from './harness'
import { PASSWORD } from './server'

const workbench = useWorkbench((server) => {
  server.write('upload/p/pairs.csv', 'id,name,hit_id,hit_name\n1,Roy,7,Roi\n2,Fay,8,Faye\n3,Gay,9,Guy\n')
  server.write('projects/p/main.yml', 'datasets: {pairs: {connector: upload, table: p/pairs.csv, validation: true}}')
})

async function voters(): Promise<string[]> {
  const { url, token } = workbench.server
  const headers = { authorization: `Bearer ${token}` }
  const reply = await fetch(`${url}/matchID/api/v0/datasets/pairs/review/decisions`, { headers })
  return ((await reply.json()) as { vote: { reviewer: string } }[]).map(({ vote }) => vote.reviewer)
}

test('a decision is never recorded under someone else who has signed in in the same browser', async () => {
  workbench.allow(/401/)
  const ana = await workbench.open('/review/pairs', { token: workbench.server.addUser('ana', 'reviewer', 'p') })
  const same = ana.getByRole('button', { name: /^Same/ })
  await same.waitFor()
  // The page must learn of it from the decision itself, not from its next poll.
  await ana.route('**/overview', () => undefined)
  const ben = await ana.context().newPage()
  await ben.goto(`/login#token=${workbench.server.addUser('ben', 'reviewer', 'p')}`)
  await ben.getByRole('button', { name: 'Settings, ben' }).waitFor()

  await same.click()
  await see(ana, 'Your session has ended')
  await checkScreen(ana, 'session-ended')
  expect(await voters()).toEqual([])
  await signIn(ana, 'ANA', PASSWORD)
  await expect.poll(voters).toEqual(['ana'])
})

test('a page that was refused loads by itself after signing in again', async () => {
  workbench.allow(/401/)
  const page = await workbench.open('/datasets', { token: workbench.server.addUser('cleo', 'viewer', 'p') })
  await page.getByRole('link', { name: 'pairs', exact: true }).waitFor()
  await page.route('**/overview', () => undefined)
  await page.context().clearCookies()
  await press(page, 'pairs')
  await see(page.getByRole('main'), 'sign in first')
  await signIn(page, 'cleo', PASSWORD)
  await see(page, 'Faye')
  expect(await page.getByText('sign in first').count()).toBe(0)
})
