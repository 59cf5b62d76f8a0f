// A column's `callBack` decides how its values are worded, and how their differences show.
import { formatNumber } from '@/i18n'
import type { Tone } from '@/ui/tone'

import { differences, type Run } from './differences'
import { t } from './messages'
import type { Column, Pair, Settings } from './types'

export function textOf(value: unknown): string {
  if (value === null || value === undefined) return ''
  if (Array.isArray(value)) return value.map(textOf).join(' ')
  return typeof value === 'object' ? JSON.stringify(value) : String(value)
}

function sex(text: string): string {
  if (/^(1|m|h|male|homme)$/i.test(text)) return t.sexes.male
  return /^(2|f|female|femme)$/i.test(text) ? t.sexes.female : text
}

function date(text: string): string {
  return text.replace(/^((?:1[5-9]|20|00)\d\d)-?(0\d|1[0-2])-?([0-2]\d|3[01])(?:[T ]00:00:00)?$/, '$3/$2/$1')
}

/** Codes, such as those with a leading zero, stay as they are. */
function number(text: string, unit = ''): string {
  return /^-?(0|[1-9]\d{0,14})(\.\d+)?(e-\d+)?$/.test(text) ? formatNumber(Number(text), 3) + unit : text
}

const WORDINGS: Partial<Record<NonNullable<Column['format']>, (text: string) => string>> = {
  formatSex: sex,
  formatDate: date,
  formatNumber: number,
  formatDistance: (text) => number(text, ' km'),
}

/** The text of a column: one side, or two. */
export function sidesOf(column: Column, pair: Pair): string[] {
  const word = (column.format && WORDINGS[column.format]) ?? ((text: string) => text)
  const side = (names: string[]): string =>
    names
      .map((name) => word(textOf(pair.record[name])))
      .join(' ')
      .trim()
  const sides = [column.left, column.right].filter((names) => names.length).map(side)
  return column.format === 'formatRank' && sides[0] ? [`#${sides.join(' / ')}`] : sides
}

export function runsOf(column: Column, pair: Pair): Run[][] {
  const sides = sidesOf(column, pair)
  const [left, right] = sides
  const whole = (differs: boolean): Run[][] => sides.map((text) => (text ? [{ text, differs }] : []))
  if (!left || !right || column.format === 'brDiff') return whole(false)
  const byLetter = !column.format || column.format === 'formatDiff' || column.format === 'formatDate'
  const runs = differences(left, right)
  return byLetter ? runs : whole(runs.flat().some((run) => run.differs))
}

/** The server compares values as they are stored, where `M` is not `1`. */
export function comparisonOf(pair: Pair, column: Column, at: number): Pair['comparisons'][number] | undefined {
  const [left, right] = sidesOf(column, pair)
  return pair.comparisons[at] && left && left === right ? { agreement: 'equal', similarity: 1 } : pair.comparisons[at]
}

export function scoreTone(score: number, { scores }: Settings): Tone {
  if (!scores || score < scores.colors.danger) return 'neutral'
  if (score >= scores.colors.success) return 'good'
  if (score >= scores.colors.info) return 'accent'
  return score >= scores.colors.warning ? 'warning' : 'bad'
}

/** What the score alone suggests. */
export function proposal({ score }: Pair, { scores }: Settings): { same: boolean; doubtful: boolean } | undefined {
  if (score === null || score === undefined || !scores) return undefined
  const [low = Infinity, high = -Infinity] = scores.preComputed.indecision
  return { same: score > scores.preComputed.decision, doubtful: low <= score && score <= high }
}

/** A pair in one sentence, for a screen reader. */
export function spoken(pair: Pair, columns: Column[]): string {
  const field = (column: Column): string => {
    const [left = '', right = left] = sidesOf(column, pair)
    return `${column.label}: ${left === right ? left : t.against(left, right)}`
  }
  return columns.map(field).join('. ')
}
