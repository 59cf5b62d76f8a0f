import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

import axe from 'axe-core'
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core'
import { afterAll, afterEach, beforeAll, expect } from 'vitest'

import { Server } from './server'

const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']
/** A folder of built files to show instead of those in the binary. */
const DIST = process.env.MATCHBOOK_DIST
/** A folder that gets a picture of every checked screen. */
const SHOTS = process.env.MATCHBOOK_SHOTS

const USUAL = { width: 1280, height: 800 }
export const PHONE = { width: 390, height: 844 }
const WIDE = { width: 1920, height: 1080 }

export interface Workbench {
  server: Server
  /** A page in a browser profile of its own. It is signed in as the administrator unless `token` is null. */
  open: (path: string, options?: BrowserContextOptions & { token?: string | null }) => Promise<Page>
  /** Lets this test cause console errors that match, such as /409/ for a refusal that it asks for. */
  allow: (pattern: RegExp) => void
}

function findChromium(): string {
  const folders = (process.env.PATH ?? '').split(delimiter)
  const names = ['chromium', 'chromium-browser', 'google-chrome']
  const found = process.env.CHROMIUM ?? names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync)
  if (!found) throw new Error('no chromium on PATH; install it, or set CHROMIUM')
  return found
}

/** Other origins, such as a provider of identity, keep their own pages. */
async function serveFrom(folder: string, origin: string, page: Page): Promise<void> {
  await page.context().route(
    (url) => url.origin === origin && !url.pathname.startsWith('/matchID/'),
    (route) => {
      const file = join(folder, new URL(route.request().url()).pathname)
      const path = route.request().isNavigationRequest() && !file.endsWith('.html') ? join(folder, 'index.html') : file
      return route.fulfill({ path, headers: { 'content-security-policy': "default-src 'self'; img-src 'self' data:" } })
    },
  )
}

/** One server and one browser for the tests of a file. Any console error fails the test that caused it. */
export function useWorkbench(prepare?: (server: Server) => unknown): Workbench {
  const server = new Server()
  let browser: Browser
  let errors: string[] = []
  let allowed: RegExp[] = []

  beforeAll(async () => {
    await prepare?.(server)
    await server.start()
    browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS })
  })

  afterEach(async ({ task }) => {
    for (const [index, context] of browser.contexts().entries()) {
      if (SHOTS && task.result?.state === 'fail') {
        await context.pages()[0]?.screenshot({ path: join(SHOTS, `failed ${task.name} ${index}.png`) })
      }
      await context.close()
    }
    const unexpected = errors.filter((error) => !allowed.some((pattern) => pattern.test(error)))
    errors = []
    allowed = []
    expect(unexpected).toEqual([])
  })

  afterAll(async () => {
    await browser?.close()
    await server.remove()
  })

  return {
    server,
    allow: (pattern) => allowed.push(pattern),
    async open(path, { token = server.token, ...options } = {}) {
      const context = await browser.newContext({ baseURL: server.url, locale: 'en-GB', viewport: USUAL, ...options })
      context.setDefaultTimeout(20_000)
      context.on('weberror', (error) => errors.push(String(error.error().stack)))
      context.on('console', (message) => {
        if (message.type() === 'error') errors.push(`${message.text()} at ${message.location().url}`)
      })
      const page = await context.newPage()
      if (DIST) await serveFrom(DIST, server.url, page)
      await page.goto(token ? `/login?next=${encodeURIComponent(path)}#token=${token}` : path)
      if (token) await page.getByRole('navigation').first().waitFor()
      return page
    },
  }
}

async function seriousFindings(page: Page): Promise<string[]> {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source)
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })')
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html} ${node.failureSummary}`))
}

/** Fails on any serious accessibility finding. With MATCHBOOK_SHOTS, also in the dark theme, and takes pictures. */
export async function checkScreen(page: Page, name: string): Promise<void> {
  const findings = await seriousFindings(page)
  if (SHOTS) {
    // It ends on the tests' own look.
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme })
      if (colorScheme === 'dark') findings.push(...(await seriousFindings(page)))
      for (const size of [WIDE, PHONE, USUAL]) {
        await page.setViewportSize(size)
        await page.screenshot({ path: join(SHOTS, `${name}-${size.width}-${colorScheme}.png`) })
      }
    }
  }
  expect.soft(findings, name).toEqual([])
}
