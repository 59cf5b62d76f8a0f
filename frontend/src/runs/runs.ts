import { watch } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { type Resource, useResource } from '@/api/resource'
import { refreshOverview } from '@/workspace/overview'

import { t } from './messages'

export type Run = Schemas['Run']

export function isActive(run: Run | null | undefined): boolean {
  return run?.status === 'queued' || run?.status === 'running'
}

export function startedBy(run: Run): string | undefined {
  return run.user ?? (run.trigger ? t.triggers[run.trigger] : undefined)
}

export async function startRun(recipe: string, phase?: string): Promise<Run> {
  const run = await call(api.PUT('/recipes/{recipe}/run', { params: { path: { recipe }, query: { phase } } }))
  await refreshOverview()
  return run
}

export async function stopRun(run: string): Promise<void> {
  await call(api.PUT('/runs/{run}/stop', { params: { path: { run } } }))
}

/** Follows a run until it ends. Without an id, the data is null. */
export function useRun(id: () => string | undefined): Resource<Schemas['RunDetails'] | null> {
  const details = useResource(
    async (signal) => {
      const run = id()
      return run ? call(api.GET('/runs/{run}', { params: { path: { run } }, signal })) : null
    },
    { poll: (data) => isActive(data?.run) && 400 },
  )
  watch(
    () => isActive(details.data?.run),
    (active) => active || refreshOverview(),
  )
  return details
}

/** The latest runs, newest first, kept fresh. */
export function useRuns(query: () => { recipe?: string; limit?: number }): Resource<Run[]> {
  return useResource((signal) => call(api.GET('/runs', { params: { query: query() }, signal })), {
    poll: (runs) => (runs.some(isActive) ? 600 : 4000),
  })
}
