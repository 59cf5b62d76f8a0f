import { computed, type ComputedRef, shallowReactive, shallowRef } from 'vue'

import { api, call, isAborted, type Schemas } from '@/api/client'
import { type Resource, useResource } from '@/api/resource'

export type Source = Schemas['RowSource']
export type View = Schemas['RowView']
type Page = Schemas['RowPage']
type Row = Page['rows'][number]

const PAGE = 200

interface Rows {
  first: Resource<{ columns: string[]; notes: Page['notes'] }>
  /** Undefined while a large source is being counted. */
  total: ComputedRef<number | undefined>
  /** The total, or until it is known, the rows of the first page. */
  available: ComputedRef<number>
  row: (index: number) => Row | undefined
  need: (first: number, last: number) => Promise<void>
}

/** The rows of a source, fetched a page at a time as they come into view. */
export function useRows(source: () => Source, view: () => View): Rows {
  const counted = shallowRef<number>()

  const first = useResource(async (signal) => {
    const body = { source: source(), view: view(), limit: PAGE }
    const fetch = (offset: number, count = false): Promise<Page> =>
      call(api.POST('/rows', { body: { ...body, offset, count }, signal }))
    function fail(error: unknown): void {
      if (!isAborted(error)) first.error = error
    }
    const page = await fetch(0)
    counted.value = page.total ?? undefined
    if (page.total == null) fetch(0, true).then(({ total }) => (counted.value = total ?? undefined), fail)
    return { ...page, fetch, fail, pages: shallowReactive(new Map([[0, page.rows]])) }
  })

  async function need(from: number, to: number): Promise<void> {
    if (!first.data) return
    const { pages, fetch, fail } = first.data
    const missing = [...new Set([from, to].map((index) => Math.floor(index / PAGE)))].filter((at) => !pages.has(at))
    await Promise.all(
      missing.map((at) => {
        pages.set(at, [])
        return fetch(at * PAGE).then(({ rows }) => pages.set(at, rows), fail)
      }),
    )
  }

  return {
    first,
    need,
    total: computed(() => counted.value),
    available: computed(() => counted.value ?? first.data?.rows.length ?? 0),
    row: (index) => first.data?.pages.get(Math.floor(index / PAGE))?.[index % PAGE],
  }
}
