import { expect, test } from 'vitest'

import { readTiming, writeTiming } from './timing'

test.each([
  [undefined, 'never'],
  ['5 0 * * *', 'day'],
  ['0 6 * * 0', 'week'],
  ['30 23 L * *', 'month'],
  ['0 6 31 * *', 'custom'],
  ['0 6 1 * 1', 'custom'],
  ['*/5 * * * MON-FRI', 'custom'],
  ['@monthly', 'custom'],
])('%s is shown as %s, and saved unchanged', (cron, every) => {
  expect(readTiming(cron).every).toBe(every)
  expect(writeTiming(readTiming(cron))).toBe(cron)
})
