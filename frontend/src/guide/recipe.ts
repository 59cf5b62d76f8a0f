import { Document, isScalar, visit } from 'yaml'

import type { Schemas } from '@/api/client'
import { declaration, type FileSource } from '@/files/source'

import { t } from './messages'

/** A scrub rule. One without a `field` is about whole rows. */
export interface Rule {
  field?: string
  params?: { values?: string[] }
}

export interface Side {
  source: FileSource
  columns: string[]
  rules: Rule[]
}

export interface Choices {
  name: string
  /** What the names of the files that it writes start with. */
  folder: string
  left: Side
  /** Without it, the recipe finds the duplicates of `left`. */
  right?: Side
  fields: Schemas['MatchField'][]

  matches: 'best' | 'one_to_one'
}

/** Rules work on copies of their columns, so that the result still has the original values. */
function cleaning({ columns, rules }: Side): { steps: object[]; copies: Map<string, string> } {
  const copies = new Map<string, string>()
  for (const { field } of rules) {
    if (field === undefined) continue
    let copy = `${field}_clean`
    while (columns.includes(copy)) copy += '_clean'
    copies.set(field, copy)
  }
  const map = Object.fromEntries([...copies].map(([column, copy]) => [copy, column]))
  const scrub = {
    rules: rules.map((rule) => (rule.field === undefined ? rule : { ...rule, field: copies.get(rule.field) })),
  }
  return { copies, steps: [...(copies.size ? [{ map }] : []), ...(rules.length ? [{ scrub }] : [])] }
}

function columnsOf(columns: string[], copies: Map<string, string>): string | string[] {
  const cleaned = columns.map((column) => copies.get(column) ?? column)
  return cleaned.length > 1 ? cleaned : cleaned.join()
}

/** The ordinary recipe file that carries out the user's choices. */
export function writeRecipe({ name, folder, left, right, fields, matches }: Choices): string {
  const written = (file: string): object => declaration({ upload: folder + file })
  const [input, reference, cleaned, review, output] = ['input', 'reference', 'cleaned', 'review', 'result'].map(
    (part) => `${name}_${part}`,
  ) as [string, string, string, string, string]
  const ours = cleaning(left)
  const theirs = right ? cleaning(right) : ours
  const prepares = right !== undefined && theirs.steps.length > 0

  const on = fields.map((field) => ({
    label: field.label,
    left: columnsOf(field.left, ours.copies),
    right: right && columnsOf(field.right, theirs.copies),
    role: field.role,
    compare: field.compare ?? undefined,
    any: field.any,
    noted_in: field.noted_in ?? undefined,
  }))
  const shared = { on, review, save_model: name }

  const matching = right
    ? { link: { dataset: prepares ? cleaned : reference, matches, ...shared } }
    : { dedupe: shared }

  // The cleaned copies have served once the rows are matched.
  const hitCopies = right ? [...theirs.copies.values()].map((copy) => `hit_${copy}`) : []
  const copies = [...ours.copies.values(), ...hitCopies]
  const steps = [...ours.steps, matching, ...(copies.length ? [{ delete: { select: copies } }] : [])]

  const document = new Document(
    {
      datasets: {
        [input]: declaration(left.source),
        [reference]: right && declaration(right.source),
        [cleaned]: prepares ? written(`${cleaned}.parquet`) : undefined,
        [review]: { ...written(`${review}.parquet`), validation: true },
        [output]: written(`${name}.parquet`),
      },
      recipes: {
        [`${name}_clean`]: prepares ? { input: reference, output: cleaned, steps: theirs.steps } : undefined,
        [name]: { before: prepares ? [`${name}_clean`] : undefined, input, output, steps },
      },
    },
    { aliasDuplicateObjects: false, compat: 'yaml-1.1' },
  )
  document.commentBefore = ` ${t.recipeComment}`
  visit(document, {
    Map: (_, node) => void (node.flow = node.items.length > 1 && node.items.every(({ value }) => isScalar(value))),
  })
  return document.toString({ lineWidth: 120, flowCollectionPadding: false })
}
