import { t } from './messages'
import type { View } from './rows'

export type Test = keyof typeof t.tests

export interface Filter {
  column: string
  test: Test
  text?: string
  min?: string
  max?: string
}

/** Whether it leaves out any row. */
export function isComplete({ test, text, min, max }: Filter): boolean {
  if (test === 'range') return Boolean(min || max)
  return test === 'blank' || test === 'filled' || Boolean(text)
}

export function describe({ column, test, text, min, max }: Filter): string {
  if (test === 'range') return [min && `${min} ≤`, column, max && `≤ ${max}`].filter(Boolean).join(' ')
  return `${column} ${t.tests[test]} ${test === 'contains' || test === 'equals' ? text : ''}`
}

function condition({ test, text, min, max }: Filter): NonNullable<View['conditions']>[string] {
  if (test === 'range') return { min: min || undefined, max: max || undefined }
  return test === 'equals' ? { equals: text } : { blank: test === 'blank' }
}

export function viewOf(filters: Filter[]): View {
  const searches = filters.filter(({ test }) => test === 'contains')
  const others = filters.filter(({ test }) => test !== 'contains')
  return {
    filters: Object.fromEntries(searches.map(({ column, text = '' }) => [column, text])),
    conditions: Object.fromEntries(others.map((filter) => [filter.column, condition(filter)])),
  }
}
