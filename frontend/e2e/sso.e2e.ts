import { createHash } from 'node:crypto'

import type { Page } from 'playwright-core'
import { afterAll, beforeEach, expect, test } from 'vitest'

import { answer, press, see } from './actions'
import { checkScreen, useWorkbench } from './harness'
import { Provider, type Tampering } from './provider'

const provider = new Provider()
const workbench = useWorkbench(async (server) => {
  await provider.start()
  server.write('projects/pensions/empty.yml', '')
  const groups = { clerks: { reviewer: ['pensions'] }, analysts: { editor: ['pensions'] } }
  const work = { label: 'Work', issuer: provider.issuer, client_id: 'matchbook', client_secret: 'invented', groups }
  server.write('conf/sso.yml', JSON.stringify({ global: { sso: { work } } }))
})

beforeEach(() => {
  workbench.allow(/401/)
  provider.tampering = {}
  provider.exchanges = []
})
afterAll(() => provider.stop())

async function authorize(page: Page, subject: string): Promise<void> {
  await page.getByPlaceholder('sub').fill(subject)
  await press(page, 'Authorize')
}

async function signOn(subject: string, path = '/projects'): Promise<Page> {
  const page = await workbench.open(path, { token: null })
  await press(page, 'Sign in with Work')
  await authorize(page, subject)
  await page.waitForURL(`${workbench.server.url}/**`)
  return page
}

function whoIs(page: Page): Promise<unknown> {
  return page.evaluate(async () => (await fetch('/matchID/api/v0/login')).json())
}

function sent(ending: string): { url: URL; body: string } | undefined {
  return provider.exchanges.find(({ url }) => url.pathname.endsWith(ending))
}

test('someone signs in with PKCE, and their roles follow their groups', async () => {
  const start = await workbench.open('/login', { token: null })
  await see(start, 'Sign in with Work')
  await checkScreen(start, 'sign-in-provider')

  await provider.setClaims('u1', { preferred_username: 'odile', groups: ['clerks', 'analysts', 'cooks'] })
  const page = await signOn('u1')
  await page.getByRole('link', { name: 'pensions' }).waitFor()
  expect(await whoIs(page)).toEqual({ name: 'odile', roles: { pensions: 'editor' } })
  const verifier = new URLSearchParams(sent('/token')?.body).get('code_verifier') ?? ''
  expect(Object.fromEntries(sent('/authorize')?.url.searchParams ?? [])).toMatchObject({
    code_challenge: createHash('sha256').update(verifier).digest('base64url'),
    code_challenge_method: 'S256',
  })

  await provider.setClaims('u1', { preferred_username: 'renamed', groups: ['clerks'] })
  expect(await whoIs(await signOn('u1'))).toEqual({ name: 'odile', roles: { pensions: 'reviewer' } })
})

test('an account at the provider gets no role, no password, and no account that exists', async () => {
  workbench.allow(/403/)
  await provider.setClaims('u2', { preferred_username: 'Admin' })
  const page = await signOn('u2', '/')
  expect(await whoIs(page)).toEqual({ name: 'Admin-2', roles: {} })
  await press(page, 'Settings, Admin-2')
  await answer(page, 'Change password')
  await answer(page, 'Save', { 'New password': 'an invented passphrase' })
  await see(page, 'has no password here')
})

test('a session that has ended comes back through another tab, and the page stays', async () => {
  const page = await signOn('u3')
  await page.getByRole('heading', { level: 1, name: 'Projects' }).waitFor()
  await page.context().clearCookies()
  const [tab] = await Promise.all([page.context().waitForEvent('page'), press(page, 'Sign in with Work')])
  await authorize(tab, 'u3')
  await page.getByRole('dialog').waitFor({ state: 'detached' })
})

test('the groups are asked for when the token has none', async () => {
  await provider.setClaims('u4', {})
  provider.tampering.idToken = (token) => provider.setClaims('u4', { groups: 'clerks' }).then(() => token)
  expect(await whoIs(await signOn('u4'))).toEqual({ name: 'u4', roles: { pensions: 'reviewer' } })
})

function withPart(token: string, at: number, change: object): string {
  const parts = token.split('.')
  const content: object = JSON.parse(Buffer.from(parts[at] ?? '', 'base64url').toString())
  return parts.with(at, Buffer.from(JSON.stringify({ ...content, ...change })).toString('base64url')).join('.')
}

const WRONG: [string, Tampering, string][] = [
  ['state', { location: (url) => url.searchParams.set('state', 'another') }, 'the state is not'],
  ['nonce', { request: ({ url }) => url.searchParams.set('nonce', 'another') }, 'the nonce of another attempt'],
  [
    'audience',
    {
      request(exchange) {
        if (exchange.url.pathname.endsWith('/authorize')) exchange.url.searchParams.set('client_id', 'another')
        if (exchange.url.pathname.endsWith('/token')) exchange.authorization = `Basic ${btoa('another:invented')}`
      },
    },
    'InvalidAudience',
  ],
  ['signature', { idToken: (token) => withPart(token, 1, { groups: ['analysts'] }) }, 'InvalidSignature'],
  ['algorithm', { idToken: (token) => withPart(token, 0, { alg: 'HS256' }) }, 'public keys'],
]

test.each(WRONG)('a wrong %s is refused', async (what, tampering, reason) => {
  provider.tampering = tampering
  const page = await signOn('stranger')
  await see(page, 'did not work')
  if (what === 'state') await checkScreen(page, 'sign-in-refused')
  expect(await whoIs(page)).toMatchObject({ error: 'sign in first' })
  await expect.poll(() => workbench.server.output).toContain(reason)
  expect(workbench.server.command('user', 'list')).not.toContain('stranger')
})
