import type { Schemas } from '@/api/client'
import { t as guide } from '@/guide/messages'
import { locale } from '@/i18n'
import { wordLevel } from '@/i18n/evidence'
import { inFrench } from '@/i18n/server'

type Report = Schemas['Report']
type Block = Schemas['ReportBlock']

const TITLES_OF_MATCHES = ['Matches', 'Duplicates']

const said = (text: string): string => inFrench(text) ?? text
const decimal = (text: string): string => text.replace(/(\d)\.(\d)/g, '$1,$2')
const role = (name: string): string => guide.roles[name as keyof typeof guide.roles] ?? name

function worded(block: Block): Block {
  switch (block.kind) {
    case 'heading':
    case 'paragraph':
      return { ...block, text: said(block.text) }
    case 'figures':
      return {
        ...block,
        figures: block.figures.map(({ label, value }) => ({ label: said(label), value: decimal(said(value)) })),
      }
    case 'table': {
      // The other cells are the user's names, or numbers.
      const roles = block.columns.indexOf('role')
      const rows = block.rows.map((row) => row.map((cell, at) => (at === roles ? { text: role(cell.text) } : cell)))
      return { ...block, columns: block.columns.map(said), rows }
    }
    default:
      return {
        ...block,
        title: said(block.title),
        bars: block.bars.map((it) => ({ ...it, label: wordLevel(it.label) })),
      }
  }
}

/** The report of a `link` or a `dedupe`, in the current language. Those of other steps stay as they are. */
export function wordReport(report: Report): Report {
  if (locale.value === 'en' || !TITLES_OF_MATCHES.includes(report.title)) return report
  return { title: said(report.title), blocks: report.blocks.map(worded) }
}
