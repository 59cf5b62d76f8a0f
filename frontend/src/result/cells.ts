import { t as guide } from '@/guide/messages'
import { locale } from '@/i18n'
import { wordReason } from '@/i18n/evidence'

import { t } from './messages'

/** A cell that a match wrote, in the current language. Downloads keep the English, which programs rely on. */
export function wordCell(column: string, cell: string): string {
  if (locale.value === 'en') return cell
  if (/^(match|candidate)_reason$/.test(column)) return wordReason(cell)
  const words: Record<string, Record<string, string>> = {
    match_status: guide.statuses,
    previous_status: guide.statuses,
    match_change: t.changes,
    change: t.changes,
    change_reason: t.reasons,
  }
  return (Object.hasOwn(words, column) && words[column]?.[cell]) || cell
}
