import { readFileSync } from 'node:fs'

import type { Locator, Page } from 'playwright-core'
import { expect, test } from 'vitest'

import { answer, choose, download, goTo, press, see } from './actions'
import { checkScreen, PHONE, useWorkbench } from './harness'
import { csv, people, type Person } from './people'

const COLUMNS = 'nom prenom naissance ville'
const DEAD = people(600)
const LIVING = people(100, 7)
const workbench = useWorkbench()

/** One in four keeps little more than its first name and its town. */
function blurred(person: Person, index: number): Person {
  return index % 4 === 3 ? { ...person, surname: person.surname.slice(0, 3), born: '' } : person
}

const clients = (from: number, to: number): Person[] => [...DEAD.slice(from, to).map(blurred), ...LIVING]
const surname = (index: number): string => DEAD[index]?.surname ?? ''

/** The page of a match that the guide has made of these files, with its proposals. */
async function guided(files: Record<string, Person[]>, start = 'Run the match'): Promise<Page> {
  for (const [name, rows] of Object.entries(files)) workbench.server.write(`upload/${name}.csv`, csv(COLUMNS, rows))
  const page = await workbench.open(
    `/match?${new URLSearchParams(Object.keys(files).map((it) => ['file', `${it}.csv`]))}`,
  )
  await press(page, 'Continue')
  await press(page, 'Continue')
  await page.getByLabel('Compare naissance').waitFor()
  await checkScreen(page, `match-columns-${Object.keys(files).length}`)
  await press(page, start)
  await see(page.getByRole('table'), 'Your row')
  return page
}

const linked = (name: string): Promise<Page> => guided({ [name]: clients(0, 80), [`${name}_dead`]: DEAD })
const view = (page: Page, name: string): Promise<void> => page.getByRole('radio', { name, exact: true }).check()
const rowOf = (page: Page, text: string): Locator => page.getByRole('row').filter({ hasText: text }).first()

async function downloaded(page: Page): Promise<Record<string, string | null>[]> {
  await press(page, 'Other formats')
  return JSON.parse((await download(page, 'JSON')).content.toString())
}

async function openCandidates(page: Page, text: string): Promise<Locator> {
  await rowOf(page, text).getByRole('button').click()
  await page.getByRole('dialog').getByRole('searchbox').waitFor()
  return page.getByRole('dialog')
}

/** Only the menu's link to the manual may speak of English. */
async function expectFrench(page: Page): Promise<void> {
  const text = (await page.locator('body').innerText()).replace('Manuel (en anglais)', '')
  expect(text).not.toMatch(/\b(same|different|the|rows|matches|en anglais)\b/i)
}

async function partFirstRow(page: Page): Promise<void> {
  const dialog = await openCandidates(page, surname(0))
  await see(dialog, 'Why?')
  await press(dialog, 'Different')
  await see(dialog, 'Decided: Different')
  await page.keyboard.press('Escape')
  await see(rowOf(page, surname(0)), 'No match')
}

test('rows are parted and joined by hand, and the table and the download follow without a run', async () => {
  const page = await linked('hand')
  await partFirstRow(page)
  const dialog = await openCandidates(page, surname(0))
  await dialog.getByRole('searchbox').fill(surname(500))
  const found = dialog.getByRole('listitem').filter({ hasText: surname(500) })
  await see(found, 'Why not this one?')
  await press(found, 'Same')
  await see(dialog, 'Decided: Same')
  await checkScreen(page, 'match-candidates')
  await page.keyboard.press('Escape')
  await see(rowOf(page, surname(0)), surname(500))
  await checkScreen(page, 'match-decided')
  expect((await downloaded(page))[0]).toMatchObject({ hit_nom: surname(500), match_status: 'sure' })
  expect(workbench.server.command('runs', 'hand_match').match(/done/g)).toHaveLength(1)
})

test('a look-up mentions a decision, however the person is typed', async () => {
  const page = await linked('sought')
  await partFirstRow(page)
  await goTo(page, 'Look-up')
  await page.getByRole('combobox').selectOption('sought_dead.csv (sought_match)')
  const values = Object.values(DEAD[0] ?? {})
  for (const [at, name] of COLUMNS.split(' ').entries()) {
    await page.getByRole('textbox', { name, exact: true }).fill(values[at].toLowerCase())
  }
  await page.keyboard.press('Enter')
  await see(page.getByRole('status').filter({ hasText: 'this is not the same' }), surname(0))
  expect(await page.getByText('Nobody resembles').count()).toBe(0)
  await checkScreen(page, 'lookup-decided')
})

test('a few answers teach the match, and an audit measures it', async () => {
  const page = await linked('asked')
  await see(page, 'the whole match learns from your answers')
  await checkScreen(page, 'match-invitation')
  await press(page, 'Start')
  const asked = page.getByText(/^Are these the same\?/)
  const count = Number(/of (\d+)/.exec(await asked.innerText())?.[1])
  await checkScreen(page, 'match-question')
  for (let number = 1; number <= count; number++) {
    await see(page, `(${number} of ${count})`)
    await page.keyboard.press('s')
  }
  await see(page, 'Besides their own pairs')
  await checkScreen(page, 'match-taught')
  await press(page, 'See the result')
  await see(page.getByRole('table'), 'Your row')
  expect(await page.getByRole('button', { name: 'Start' }).count()).toBe(0)

  await view(page, 'Audit')
  for (const number of [1, 2, 3]) {
    await see(page, `(${number} of `)
    await press(page.getByRole('region', { name: /pair/i }), 'Same')
  }
  await see(page.getByRole('region', { name: 'Measured accuracy' }), /^3$/)
  await checkScreen(page, 'match-audit')
})

test('a column that contradicts the others is named on the page, in French too', async () => {
  // A sort has moved one file's birth dates to other rows.
  const shifted = DEAD.slice(0, 400).map((person, index) => ({ ...person, born: DEAD[index + 1]?.born ?? '' }))
  const page = await guided({ sorted: shifted, sorted_dead: DEAD })
  await see(page, /not to be trusted: .* because of “naissance”/)
  expect(await page.getByText(/not to be trusted/).count()).toBe(1)
  await checkScreen(page, 'match-doubted')
  const french = await workbench.open('/match/sorted_match', { locale: 'fr-FR' })
  await see(french, /pas fiable.*naissance/)
  await expectFrench(french)
})

test('a threshold is applied from the statistics, and double review is a switch', async () => {
  const page = await linked('strict')
  const accepted = async (): Promise<number> => (await downloaded(page)).filter((row) => row.hit_nom).length
  const before = await accepted()
  await press(page, 'Review pairs')
  await page.getByRole('switch', { name: 'Double review' }).check()
  await expect.poll(() => workbench.server.read('conf/strict_match.yml')).toContain('double_review: true')
  await view(page, 'Statistics')
  await page.getByRole('slider', { name: 'Threshold' }).press('End')
  await press(page, 'Apply this threshold')
  await see(page, 'The result now uses the threshold')
  await checkScreen(page, 'match-threshold')
  await press(page, 'See the result')
  await see(page.getByRole('table'), 'Your row')
  expect(await accepted()).toBeLessThan(before)
})

test('a newer file with a renamed column keeps the decisions, and shows what changed', async () => {
  const page = await linked('months')
  await partFirstRow(page)
  const rows = clients(0, 83).filter((_, index) => index !== 1)
  workbench.server.write('upload/june.csv', csv('patronyme prenom naissance ville', rows))
  await press(page, 'Use a newer file')
  await page.getByLabel('Use a file that is already').first().selectOption('june.csv')
  await see(page.getByRole('dialog'), '182 rows')
  await answer(page, 'Run again')
  await page.getByLabel('The newer file has no column “nom”').selectOption('patronyme')
  await checkScreen(page, 'match-renamed')
  await answer(page, 'Run again')
  await see(page, /^Since .*: 3 new/)
  await see(rowOf(page, surname(0)), 'No match')
  expect((await downloaded(page))[80]).toMatchObject({ nom: surname(81), match_change: 'new' })
  await view(page, 'Changes')
  await page.getByRole('radio', { name: /^Gone/ }).check()
  await see(rowOf(page, surname(1)), 'row removed')
  await checkScreen(page, 'match-changes')
})

test('a file that changes behind a match is said, and a failed run leaves the last good result', async () => {
  workbench.allow(/400.*\/run/)
  const page = await linked('stale')
  workbench.server.write('upload/stale.csv', `${csv(COLUMNS, LIVING)}"never closed`)
  await page.reload()
  await see(page, 'stale.csv has changed')
  await press(page, 'Run again')
  await see(page, 'Below is the last good result')
  await see(rowOf(page, surname(0)), 'Sure')
  await checkScreen(page, 'match-stale')
})

test('a match is reopened and renamed, and keeps its decisions', async () => {
  const page = await linked('again')
  await partFirstRow(page)
  for (const [stage, text] of Object.entries({ files: '600 rows', cleaning: 'distinct' })) {
    await choose(page, 'again_match', `Change the ${stage}`)
    await see(page, text)
    await press(page, 'Result')
  }
  await choose(page, 'again_match', 'Change the columns')
  await page.getByLabel('Compare ville').uncheck()
  await checkScreen(page, 'match-reopened')
  await press(page, 'Run the match')
  await see(page, /^Since /)
  await see(rowOf(page, surname(0)), 'No match')
  expect(await rowOf(page, surname(2)).innerText()).not.toContain('ville')
  await choose(page, 'again_match', 'Rename')
  await answer(page, 'Rename', { Name: 'deaths_2027' })
  await page.getByRole('heading', { level: 1, name: 'deaths_2027' }).waitFor()
  await see(rowOf(page, surname(0)), 'No match')
})

test('three files become one row for each entity, and a removed member leaves its group at once', async () => {
  const files = { north: DEAD.slice(0, 200), south: DEAD.slice(150, 350), west: DEAD.slice(180, 400) }
  const page = await guided(files, 'Find duplicates')
  await see(page, 'Your rows are 400 distinct entities')
  await checkScreen(page, 'match-sources')
  await press(page, 'One row for each entity')
  await page.getByLabel('Value to keep, ville').selectOption('The longest')
  await page.getByRole('combobox', { name: 'Format' }).selectOption('JSON')
  await checkScreen(page, 'match-entities')
  const [saved] = await Promise.all([page.waitForEvent('download'), answer(page, 'Download')])
  expect(JSON.parse(readFileSync(await saved.path(), 'utf8'))).toHaveLength(400)

  await press(page, 'Review pairs')
  await view(page, 'Clusters')
  await press(page, 'Remove')
  await page.getByRole('button', { name: 'Put back' }).waitFor()
  await checkScreen(page, 'match-clusters')
  await page.setViewportSize(PHONE)
  const button = (await page.getByRole('button', { name: 'Put back' }).boundingBox()) ?? expect.unreachable()
  expect(button.x + button.width).toBeLessThan(PHONE.width)
  await press(page, 'See the result')
  await see(page, 'Your rows are 401 distinct entities')
})

test('on a phone, a question, a decided candidate, the buttons of a long dialog and a pair have room', async () => {
  const page = await linked('phone')
  await page.setViewportSize(PHONE)
  async function expectInView(shown: Locator): Promise<void> {
    const { y, height } = (await shown.boundingBox()) ?? expect.unreachable()
    expect(y + height).toBeLessThanOrEqual(PHONE.height)
  }
  await press(page, 'Start')
  await expectInView(page.getByRole('button', { name: /^Unsure/ }))

  await view(page, 'Result')
  const dialog = await openCandidates(page, surname(0))
  await press(dialog, 'Same')
  await see(dialog, 'Decided: Same')
  const share = await dialog.getByText('by the evidence alone').first().boundingBox()
  expect(share?.width).toBeGreaterThan(share?.height ?? Infinity)
  await page.keyboard.press('Escape')

  await press(page, 'Use a newer file')
  await page.getByLabel('Use a file that is already').first().selectOption('phone_dead.csv')
  await see(dialog, '600 rows')
  await expectInView(dialog.getByRole('button', { name: 'Run again' }))
  await answer(page, 'Cancel')

  await press(page, 'Review pairs')
  const value = await page.locator('td.value').first().boundingBox()
  expect(value?.width).toBeGreaterThan(PHONE.width / 3)
  await checkScreen(page, 'match-phone-review')
})

test('in French, a result and its reasons are in French', async () => {
  await linked('langue')
  const page = await workbench.open('/match/langue_match', { locale: 'fr-FR' })
  await see(rowOf(page, surname(0)), 'Sûre')
  await checkScreen(page, 'match-french')
  await see(await openCandidates(page, surname(0)), 'Pourquoi')
  await checkScreen(page, 'match-french-candidates')
  await expectFrench(page)
  await page.goto('/runs')
  await press(page, 'langue_match')
  await see(page, 'Paires par probabilité')
  await checkScreen(page, 'match-french-report')
  await expectFrench(page)
})

test('the spellings of a column are grouped, corrected and applied', async () => {
  const towns = [...Array(20).fill('Marseille'), 'MARSEILLE', 'Marseile', ...Array(20).fill('Toulouse'), 'Tolouse']
  workbench.server.write('upload/towns.csv', `id,town\n${towns.map((town, id) => `${id},${town}\n`).join('')}`)
  const page = await workbench.open('/files')
  await press(page, 'towns.csv')
  await press(page, 'Standardise a column')
  await page.getByRole('combobox', { name: 'Column', exact: true }).selectOption('town')
  await expect.poll(() => page.getByLabel('Value, Marseile').inputValue()).toBe('Marseille')
  await page.getByLabel('Value, Tolouse').fill('Tolosa')
  await checkScreen(page, 'spellings')
  await page.getByRole('button', { name: /^Apply to/ }).click()
  await page.waitForURL((url) => !url.pathname.includes('spellings'))
  await expect.poll(() => workbench.server.command('runs')).toContain('done')
  await checkScreen(page, 'spellings-applied')
})
