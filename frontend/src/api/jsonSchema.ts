/** The part of JSON Schema that the server's documents use. */
export interface JsonSchema {
  $ref?: string
  type?: string | string[]
  description?: string
  enum?: unknown[]
  const?: unknown
  properties?: Record<string, JsonSchema>
  additionalProperties?: JsonSchema | boolean
  required?: string[]
  items?: JsonSchema
  allOf?: JsonSchema[]
  anyOf?: JsonSchema[]
  oneOf?: JsonSchema[]
}

/** What a reference such as `#/definitions/Recipe` points to in `document`. */
export function dereference(reference: string, document: unknown): JsonSchema {
  const keys = reference.split('/').slice(1)
  return (keys.reduce((node, key) => (node as Record<string, unknown> | undefined)?.[key], document) ??
    {}) as JsonSchema
}
