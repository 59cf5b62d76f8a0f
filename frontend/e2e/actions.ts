import { readFileSync } from 'node:fs'

import type { Locator, Page } from 'playwright-core'

type Scope = Page | Locator

/** Clicks the button or the link of that name. */
export async function press(scope: Scope, name: string): Promise<void> {
  await scope
    .getByRole('button', { name, exact: true })
    .or(scope.getByRole('link', { name, exact: true }))
    .first()
    .click()
}

export async function goTo(page: Page, section: string): Promise<void> {
  await press(page.getByRole('navigation'), section)
  await page.getByRole('heading', { level: 1, name: section }).waitFor()
}

/** Fails unless the text comes into view. */
export async function see(scope: Scope, text: string | RegExp): Promise<void> {
  await scope.getByText(text).filter({ visible: true }).first().waitFor()
}

export async function choose(page: Page, subject: string, action: string): Promise<void> {
  await press(page, `Actions on ${subject}`)
  await press(page, action)
}

/** Fills the open dialog's fields by label, and presses one of its buttons. */
export async function answer(page: Page, button: string, fields: Record<string, string> = {}): Promise<void> {
  const dialog = page.getByRole('dialog')
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label).fill(value)
  await press(dialog, button)
}

export async function signIn(page: Page, user: string, password: string): Promise<void> {
  await page.getByRole('textbox', { name: 'User name' }).fill(user)
  await page.getByRole('textbox', { name: 'Password' }).fill(password)
  await page.keyboard.press('Enter')
}

export async function download(page: Page, link: string): Promise<{ name: string; content: Buffer }> {
  const [saved] = await Promise.all([page.waitForEvent('download'), press(page, link)])
  return { name: saved.suggestedFilename(), content: readFileSync(await saved.path()) }
}

/** Replaces the editor's text, as pasting does. */
export async function paste(page: Page, text: string): Promise<void> {
  await page.getByRole('textbox', { name: 'Recipe file' }).press('ControlOrMeta+a')
  await page.keyboard.insertText(text)
}
