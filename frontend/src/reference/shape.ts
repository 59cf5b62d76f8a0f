import { dereference, type JsonSchema } from '@/api/jsonSchema'

const DEEPEST = 3

/** A schema written as TypeScript would write its type. Deep parts are given by name. */
export function shape(schema: JsonSchema, document: unknown, depth = 0): string {
  const same = (part: JsonSchema): string => shape(part, document, depth)
  if (schema.$ref) return depth < DEEPEST ? same(dereference(schema.$ref, document)) : schema.$ref.replace(/.*\//, '')
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ')
  if (schema.allOf) return schema.allOf.map(same).join(' & ')
  const choices = schema.oneOf ?? schema.anyOf
  if (choices) return choices.map(same).join(' | ')
  if (schema.items) return `Array<${same(schema.items)}>`
  if (typeof schema.additionalProperties === 'object') return `Record<string, ${same(schema.additionalProperties)}>`
  if (!schema.properties) return [schema.type ?? 'any'].flat().join(' | ')
  const indent = '  '.repeat(depth)
  const lines = Object.entries(schema.properties).map(([name, part]) => {
    const comment = part.description ? `${indent}  // ${part.description.replaceAll('\n', ' ')}\n` : ''
    return `${comment}${indent}  ${name}${schema.required?.includes(name) ? '' : '?'}: ${shape(part, document, depth + 1)}\n`
  })
  return `{\n${lines.join('')}${indent}}`
}
