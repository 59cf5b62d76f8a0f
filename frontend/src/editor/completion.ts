import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete'

import type { Schemas } from '@/api/client'
import { dereference, type JsonSchema } from '@/api/jsonSchema'
import { overview } from '@/workspace/overview'

import { t } from './messages'
import { focusAt, placeAfter, type YamlPlace } from './position'

type Reference = Schemas['Reference']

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

function keyOptions(schemas: JsonSchema[], { steps }: Reference, isStep: boolean): Completion[] {
  return schemas
    .flatMap(({ properties = {} }) => Object.entries(properties))
    .map(([label, { description }]) => {
      const step = isStep ? steps.find(({ name }) => name === label) : undefined
      const info = step ? [step.doc, step.examples[0]].join('\n\n') : description
      return { label, apply: `${label}: `, type: 'property', info: info?.replaceAll('`', '') }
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
    [...values, value].filter((label) => typeof label === 'string').map((label) => ({ label, info: description })),
  )
  const known: Completion[] = [
    ...(inValue ? choices : keyOptions(schemas, reference, last === 'steps')),
    ...(inValue || last === 'steps' ? declaredNames(last).map((label) => ({ label, boost: -1 })) : []),
  ]
  if (known.length || !keys.some((key) => key === 'steps' || key === 'phases')) return known

  // Methods are named after their type, as in `str.upper`.
  const functions = reference.functions
    .filter(({ name }) => inValue && name.includes('.') === afterDot)
    .map(({ name, signature, doc }) => ({
      label: name.replace(/.*\./, ''),
      detail: signature.slice(name.length),
      info: doc.replaceAll('`', ''),
    }))
  return afterDot ? functions : [...columns.map((label) => ({ label, detail: t.column, boost: 1 })), ...functions]
}

/** Completes steps, options and their values, functions, and the columns that reach the step under the cursor. */
export function complete(
  context: CompletionContext,
  reference: Reference,
  recipes: Schemas['RecipeOutline'][],
): CompletionResult | null {
  const line = context.state.doc.lineAt(context.pos)
  const typed = line.text.slice(0, context.pos - line.from)
  const word = /[\p{L}\p{N}_]*$/u.exec(typed)?.[0] ?? ''
  if ((!word && !context.explicit) || /(^|\s)#/.test(typed)) return null

  const focus = focusAt(recipes, line.number)
  const stages = focus ? [focus.recipe, ...focus.recipe.steps].slice(0, focus.steps + 1) : []
  // While a step has a mistake, only the columns before it are known.
  const columns = stages
    .filter((stage) => stage.columns.length)
    .slice(-2)
    .flatMap((stage) => stage.columns)
  const place = placeAfter(context.state.sliceDoc(0, context.pos))
  const options = suggest(place, reference, [...new Set(columns)], typed.endsWith(`.${word}`))
  return { from: context.pos - word.length, options, validFor: /^[\p{L}\p{N}_]*$/u }
}
