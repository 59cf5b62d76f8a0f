import { expect, test } from 'vitest'

import { answer, choose, download, goTo, press, see } from './actions'
import { checkScreen, useWorkbench } from './harness'
import { csv, file, people } from './people'

const HEADER = 'surname given born town'
const CROWD = people(3000)
const workbench = useWorkbench()

test('an empty workspace says what to do on every page', async () => {
  const page = await workbench.open('/')
  await see(page, 'Drop two files')
  await checkScreen(page, 'home-empty')
  for (const [section, hint] of Object.entries({
    Review: 'Nothing to review yet',
    'Look-up': 'Nothing to search yet',
    Datasets: 'No datasets yet',
    Runs: 'Nothing has run yet',
  })) {
    await goTo(page, section)
    await see(page, hint)
  }
  await checkScreen(page, 'runs-empty')
  await page.goto('/datasets/nowhere')
  await see(page, 'There is nothing at this address')
})

test('a file is uploaded, never replaced without asking, and its encoding is fixed in a click', async () => {
  const page = await workbench.open('/files')
  const original = csv(HEADER, people(20), ';')
  const input = page.getByLabel('Drop files here')
  await input.setInputFiles(file('ancien été.csv', original, 'latin1'))
  await see(page, '1 file uploaded')
  await input.setInputFiles(file('ancien été.csv', 'other\n1\n'))
  await see(page, 'Replace “ancien été.csv”?')
  await checkScreen(page, 'files-replace')
  await answer(page, 'Cancel')

  await press(page, 'ancien été.csv')
  await see(page, 'Read as Western European')
  await checkScreen(page, 'file-unreadable')
  await press(page, 'Read as Western European')
  await see(page, '20 rows')
  await see(page.getByRole('table'), /Céline|Léa|Noémie|Gisèle/)
  expect(await page.getByLabel('Separator').inputValue()).toBe(';')

  await press(page, 'Create a dataset')
  await answer(page, 'Create')
  await page.getByRole('heading', { name: 'ancien_ete' }).waitFor()
  await see(page, '20 rows')
  expect(workbench.server.read('conf/ancien_ete.yml')).toContain('encoding: windows-1252')

  await goTo(page, 'Files')
  await input.setInputFiles(file('ancien été.csv', 'other\n1\n'))
  await answer(page, 'Replace')
  await expect.poll(() => workbench.server.read('upload/ancien été.csv')).toBe('other\n1\n')
  await choose(page, 'ancien été.csv', 'Delete')
  await answer(page, 'Delete')
  await see(page, 'was deleted')
  expect(() => workbench.server.read('upload/ancien été.csv')).toThrow('ENOENT')
})

test('a dataset is scrolled, searched, filtered, sorted, profiled and downloaded', async () => {
  const odd = { surname: '=1+1', given: '<b>bold</b>', born: '', town: 'Zuydcoote' }
  workbench.server.write('upload/crowd.csv', csv(HEADER, [...CROWD, odd]))
  workbench.server.write('conf/crowd.yml', 'datasets:\n  crowd: {connector: upload, table: crowd.csv}\n')
  const page = await workbench.open('/datasets/crowd')
  const table = page.getByRole('table')
  await see(page, '3,001 rows')
  expect(await table.getByRole('row').count()).toBeLessThan(60)
  await checkScreen(page, 'dataset')
  await table.press('End')
  await see(table, '<b>bold</b>')

  await press(page, 'Sort by town')
  await press(page, 'Sort by town')
  await see(table.getByRole('row').nth(1), 'Zuydcoote')
  await press(page, 'Filter town')
  await answer(page, 'Apply', { Value: 'brest' })
  const inBrest = CROWD.filter(({ town }) => town === 'Brest')
  await see(page, `${inBrest.length} rows`)
  await page.getByRole('searchbox').fill('odile')
  await see(page, new RegExp(`^${inBrest.filter(({ given }) => given === 'Odile').length} rows`))
  await page.getByRole('button', { name: 'Remove the filter on town' }).click()
  await page.getByRole('searchbox').fill('zuydcoote')
  await see(page, /^1 row$/)

  expect((await download(page, 'Download')).name).toBe('crowd.xlsx')
  await press(page, 'Other formats')
  const lines = (await download(page, 'CSV')).content.toString().trim().split('\n')
  expect(lines.slice(1)).toEqual([expect.stringMatching(/^'=1\+1/)])

  await page.getByLabel('Column profiles').check()
  await see(page, '17 distinct')
  await checkScreen(page, 'dataset-profiles')
})

test('projects and datasets are created, renamed and deleted', async () => {
  const page = await workbench.open('/projects')
  await press(page, 'New project')
  await answer(page, 'Create', { Name: 'pensions' })
  await see(page, 'This project is empty')
  await choose(page, 'pensions', 'Rename')
  await answer(page, 'Rename', { Name: 'annuities' })
  await page.waitForURL('**/projects/annuities')

  workbench.server.write(
    'projects/annuities/lists.yml',
    '# Mine\ndatasets:\n  old: {connector: upload, table: a.csv}\n',
  )
  await choose(page, 'old', 'Rename')
  await answer(page, 'Rename', { Name: 'recent' })
  await see(page, 'recent')
  expect(workbench.server.read('projects/annuities/lists.yml')).toMatch(/^# Mine\ndatasets:\n {2}recent:/)
  await choose(page, 'recent', 'Delete the dataset')
  await answer(page, 'Delete')
  await see(page, '“recent” was deleted')

  await choose(page, 'annuities', 'Delete')
  await answer(page, 'Delete')
  await page.waitForURL('**/projects')
  await checkScreen(page, 'projects')
  expect(await page.getByRole('link', { name: 'annuities' }).count()).toBe(0)
})

test('filters keep equal, blank and bounded cells, dates sort as dates, and a reload keeps it all', async () => {
  workbench.allow(/404.*\/rows/)
  const rows = 'name,sex,born\nAna,female,31/01/1938\nBob,male,01/02/1950\nCal,male,15/06/1938\nDan,,02/03/1960\n'
  workbench.server.write('upload/few.csv', rows)
  const page = await workbench.open('/files/few.csv')
  const names = (): Promise<string[]> => page.getByRole('cell', { name: /^[A-D]\w\w$/ }).allInnerTexts()
  async function filter(column: string, test: string, fields: Record<string, string> = {}): Promise<void> {
    await press(page, `Filter ${column}`)
    await page.getByLabel('Keep the rows').selectOption(test)
    if (test === 'is between') await checkScreen(page, 'filter')
    await answer(page, 'Apply', fields)
  }
  await filter('sex', 'is blank')
  await expect.poll(names).toEqual(['Dan'])
  await filter('sex', 'equals', { Value: 'male' })
  await press(page, 'Sort by born')
  await expect.poll(names).toEqual(['Cal', 'Bob'])
  await page.reload()
  await expect.poll(names).toEqual(['Cal', 'Bob'])
  await filter('born', 'is between', { 'At least': '01/01/1940' })
  await expect.poll(names).toEqual(['Bob'])
  await checkScreen(page, 'filtered')

  await page.getByLabel('Column names').selectOption('None in the file')
  await press(page, 'Show all rows')
  await see(page, '5 rows')
})

test('the header’s row is chosen, and repeated names are numbered in a click', async () => {
  workbench.server.write('upload/twice.csv', 'name,name\nfirst,last\nAna,Roy\n')
  const page = await workbench.open('/files/twice.csv')
  await see(page, 'Several columns have the same name')
  await checkScreen(page, 'file-repeated')
  await press(page, 'Number the repeated names')
  await see(page.getByRole('table'), 'name_2')
  await page.getByLabel('Column names').selectOption('On row 2')
  await see(page, /^1 row$/)
  await page.reload()
  await press(page, 'Create a dataset')
  await answer(page, 'Create')
  await page.waitForURL('**/datasets/*')
  await see(page, /^1 row$/)
})
