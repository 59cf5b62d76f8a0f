/** A cron pattern as the schedule's form shows it. */
export interface Timing {
  every: 'never' | 'day' | 'week' | 'month' | 'custom'
  /** HH:MM. */
  time: string
  /** 0 is Sunday. */
  weekday: string
  /** L is the last. */
  day: string
  pattern: string
}

/** The days that every month has, and its last. */
export const DAYS = [...Array.from({ length: 28 }, (_, index) => String(index + 1)), 'L']
export const WEEKDAYS = ['1', '2', '3', '4', '5', '6', '0']

export function readTiming(cron: string | null | undefined): Timing {
  const usual: Timing = { every: 'never', time: '06:00', weekday: '1', day: '1', pattern: cron ?? '0 6 1 * *' }
  if (!cron) return usual
  const [, minute = '', hour = '', day = '', weekday = ''] = /^(\d\d?) (\d\d?) (\S+) \* (\S+)$/.exec(cron) ?? []
  const time = `${hour.padStart(2, '0')}:${minute.padStart(2, '0')}`
  if (day === '*' && weekday === '*') return { ...usual, every: 'day', time }
  if (day === '*' && WEEKDAYS.includes(weekday)) return { ...usual, every: 'week', time, weekday }
  if (DAYS.includes(day) && weekday === '*') return { ...usual, every: 'month', time, day }
  return { ...usual, every: 'custom' }
}

export function writeTiming({ every, time, weekday, day, pattern }: Timing): string | undefined {
  if (every === 'never') return undefined
  if (every === 'custom') return pattern
  const [hour, minute] = time.split(':').map(Number)
  return `${minute} ${hour} ${every === 'month' ? day : '*'} * ${every === 'week' ? weekday : '*'}`
}
