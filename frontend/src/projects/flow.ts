export interface FlowNode {
  kind: 'dataset' | 'recipe'
  name: string
  sources: FlowNode[]
  column: number
  row: number
}

interface Recipe {
  name: string
  reads: string[]
  writes: string[]
}

/** Places recipes and their datasets on a grid, each to the right of what feeds it. */
export function layOut(recipes: Recipe[]): FlowNode[] {
  const all = new Map<string, FlowNode>()
  function node(kind: FlowNode['kind'], name: string): FlowNode {
    const found = all.get(`${kind} ${name}`) ?? { kind, name, sources: [], column: -1, row: -1 }
    all.set(`${kind} ${name}`, found)
    return found
  }
  for (const { name, reads, writes } of recipes) {
    const recipe = node('recipe', name)
    recipe.sources = reads.map((dataset) => node('dataset', dataset))
    for (const dataset of writes) node('dataset', dataset).sources.push(recipe)
  }
  const nodes = [...all.values()]

  // A node counts as placed before its sources are, which ends the walk around a cycle.
  function place(target: FlowNode): number {
    if (target.column < 0) {
      target.column = 0
      target.column = Math.max(-1, ...target.sources.map(place)) + 1
    }
    return target.column
  }
  nodes.forEach(place)
  for (const input of nodes.filter(({ sources }) => !sources.length)) {
    const readers = nodes.filter(({ sources }) => sources.includes(input))
    if (readers.length) input.column = Math.min(...readers.map(({ column }) => column)) - 1
  }

  const taken = new Set<string>()
  const byColumn = nodes.toSorted((a, b) => a.column - b.column || b.sources.length - a.sources.length)
  for (const target of byColumn) {
    const rows = target.sources.map(({ row }) => row).filter((row) => row >= 0)
    target.row = rows.length ? Math.min(...rows) : 0
    while (taken.has(`${target.column} ${target.row}`)) target.row++
    // An edge that skips columns keeps its lane free, so that it never seems to come from another node.
    const reach = nodes.filter(({ sources }) => sources.includes(target)).map(({ column }) => column - 1)
    for (let column = target.column; column <= Math.max(target.column, ...reach); column++) {
      taken.add(`${column} ${target.row}`)
    }
  }
  return byColumn
}
