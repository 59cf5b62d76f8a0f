import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete'

import type { Schemas } from '@/api/client'
import { dereference, type JsonSchema } from '@/api/jsonSchema'
import { manualPage } from '@/workspace/links'
import { overview } from '@/workspace/overview'

import { t } from './messages'
import { focusAt, placeAfter, type YamlPlace } from './position'

type Reference = Schemas['Reference']

const WORD = String.raw`[\p{L}\p{N}_]`
/** The name of a file or a dataset is completed whole. */
const NAME = String.raw`[\p{L}\p{N}_./\-]`

/** The schema, and all that it may stand for. A list stands for its items. */
function variants(schema: JsonSchema, root: JsonSchema, seen = new Set<JsonSchema>()): JsonSchema[] {
  if (typeof schema !== 'object' || seen.has(schema)) return []
  seen.add(schema)
  const { $ref, allOf = [], anyOf = [], oneOf = [], items = [] } = schema
  const parts = [$ref ? dereference($ref, root) : [], allOf, anyOf, oneOf, items].flat()
  return [schema, ...parts.flatMap((part) => variants(part, root, seen))]
}

function schemasAt(keys: string[], root: JsonSchema): JsonSchema[] {
  const descend = (schemas: JsonSchema[], key: string): JsonSchema[] =>
    schemas.flatMap((schema) => variants((schema.properties?.[key] ?? schema.additionalProperties) as JsonSchema, root))
  return keys.reduce(descend, variants(root, root))
}

/** Documentation, in which a page of the manual is a link. */
function info(doc: string | undefined): Completion['info'] {
  if (!doc) return undefined
  const nodeOf = (part: string): Node | string => {
    const page = /^docs\/([\w-]+)\.md$/.exec(part)?.[1]
    if (!page) return part
    return Object.assign(document.createElement('a'), {
      href: manualPage(page),
      target: '_blank',
      text: t.manual(page),
    })
  }
  return () => {
    const text = document.createElement('span')
    text.append(...doc.split('`').map(nodeOf))
    // The editor must keep the focus, or the list closes before the click.
    text.onmousedown = (event) => event.preventDefault()
    return text
  }
}

function keyOptions(schemas: JsonSchema[], { steps }: Reference, isStep: boolean): Completion[] {
  return schemas
    .flatMap(({ properties = {} }) => Object.entries(properties))
    .map(([label, { description }]) => {
      const step = isStep ? steps.find(({ name }) => name === label) : undefined
      const doc = step ? [step.doc, step.examples[0]].join('\n\n') : description
      return { label, apply: `${label}: `, type: 'property', info: info(doc) }
    })
}

function declaredNames(key: string): string[] {
  const { datasets, recipes, uploads } = overview.value
  if (['input', 'output', 'dataset', 'review'].includes(key)) return datasets.map(({ name }) => name)
  if (['before', 'after', 'steps'].includes(key)) return recipes.map(({ name }) => name)
  if (key === 'table') return uploads.map(({ name }) => name)
  return key === 'connector'
    ? [...new Set(['upload', 'elasticsearch', ...datasets.map(({ connector }) => connector)])]
    : []
}

function suggest(
  { keys, inValue }: YamlPlace,
  reference: Reference,
  columns: string[],
  afterDot: boolean,
): Completion[] {
  const schemas = schemasAt(keys, reference.schema as JsonSchema)
  const last = keys.at(-1) ?? ''
  const choices = schemas.flatMap(({ enum: values = [], const: value, description }) =>
    [...values, value]
      .filter((label) => typeof label === 'string')
      .map((label) => ({ label, info: info(description) })),
  )
  const known: Completion[] = [
    ...(inValue ? choices : keyOptions(schemas, reference, last === 'steps')),
    ...(inValue || last === 'steps' ? declaredNames(last).map((label) => ({ label, boost: -1 })) : []),
  ]
  if (known.length || !keys.some((key) => key === 'steps' || key === 'phases')) return known

  const named = columns.map((label) => ({ label, detail: t.column, boost: 1 }))
  const step = keys[keys.includes('phases') ? keys.indexOf('phases') + 2 : keys.indexOf('steps') + 1]
  // Rules and validation documents hold no Python, but for their expressions.
  if ((step === 'scrub' || step === 'validate') && !last.startsWith('expression')) {
    return /(fields?|scope)$/.test(last) ? named : []
  }

  // Methods are named after their type, as in `str.upper`.
  const functions = reference.functions
    .filter(({ name }) => inValue && name.includes('.') === afterDot)
    .map(({ name, signature, doc }) => ({
      label: name.replace(/.*\./, ''),
      detail: signature.slice(name.length),
      info: info(doc),
    }))
  return afterDot ? functions : [...named, ...functions]
}

/** Completes steps, options and their values, functions, and the columns that reach the step under the cursor. */
export function complete(
  context: CompletionContext,
  reference: Reference,
  recipes: Schemas['RecipeOutline'][],
): CompletionResult | null {
  const line = context.state.doc.lineAt(context.pos)
  const typed = line.text.slice(0, context.pos - line.from)
  const place = placeAfter(context.state.sliceDoc(0, context.pos))
  const letters = place.inValue && declaredNames(place.keys.at(-1) ?? '').length ? NAME : WORD
  const word = new RegExp(`${letters}*$`, 'u').exec(typed)?.[0] ?? ''
  if ((!word && !context.explicit) || /(^|\s)#/.test(typed)) return null

  const focus = focusAt(recipes, line.number)
  const stages = focus ? [focus.recipe, ...focus.recipe.steps].slice(0, focus.steps + 1) : []
  // While a step has a mistake, only the columns before it are known.
  const columns = stages
    .filter((stage) => stage.columns.length)
    .slice(-2)
    .flatMap((stage) => stage.columns)
  const options = suggest(place, reference, [...new Set(columns)], typed.endsWith(`.${word}`))
  return { from: context.pos - word.length, options, validFor: new RegExp(`^${letters}*$`, 'u') }
}
