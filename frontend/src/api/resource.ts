import { ref, shallowReactive, watchEffect } from 'vue'

import { hasStatus, onSignedInAgain } from './client'

const RETRY_MS = 2000

export interface Resource<Data> {
  data: Data | undefined
  error: unknown
  loading: boolean
  reload: () => void
}

interface Options<Data> {
  /** Milliseconds until the next load, given the last answer; false to stop. */
  poll?: (data: Data) => number | false
}

/**
 * Loads now, and again whenever something that `load` read before its first `await` changes.
 * The previous data stays until the next arrives, and a late answer to an older request is dropped.
 * A request that finds no server is tried again until one does, and one that finds no session once there is one.
 */
export function useResource<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  { poll }: Options<Data> = {},
): Resource<Data> {
  const turn = ref(0)
  const resource = shallowReactive<Resource<Data>>({
    data: undefined,
    error: undefined,
    loading: true,
    reload: () => void turn.value++,
  })

  watchEffect(async (onCleanup) => {
    void turn.value
    const request = new AbortController()
    let timer: ReturnType<typeof setTimeout> | undefined = undefined
    onCleanup(() => {
      request.abort()
      clearTimeout(timer)
    })
    resource.loading = true
    const outcome = await load(request.signal).then(
      (data) => ({ data, error: undefined }),
      (error: unknown) => ({ error }),
    )
    if (request.signal.aborted) return
    Object.assign(resource, outcome, { loading: false })
    const delay = hasStatus(resource.error, 0) ? RETRY_MS : resource.data !== undefined && poll?.(resource.data)
    if (delay) timer = setTimeout(resource.reload, delay)
  })

  onSignedInAgain(() => hasStatus(resource.error, 401) && resource.reload())

  return resource
}
