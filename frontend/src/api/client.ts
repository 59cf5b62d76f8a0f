import createClient from 'openapi-fetch'
import { ref, shallowRef, watch } from 'vue'

import { common } from '@/i18n/common'

import type { components, paths } from './schema'

export type Schemas = components['schemas']
export type Diagnostic = Schemas['Problem']

export const prefix = document.querySelector<HTMLMetaElement>('meta[name=api-prefix]')?.content ?? ''
export const api = createClient<paths>({ baseUrl: prefix })

/** False from a request that found no server until the next one that does. */
export const reachable = ref(true)
/** True once the server has refused the session. */
export const signedOut = ref(false)

/** Whom this page is working for. */
export const account = shallowRef<Schemas['Account']>()

/** Another tab can give the browser someone else's cookie. The server then refuses a request that has these headers. */
export function expectedUser(): Record<string, string> {
  return account.value ? { 'matchbook-user': encodeURIComponent(account.value.name) } : {}
}

api.use({
  onRequest({ request }) {
    for (const [name, value] of Object.entries(expectedUser())) request.headers.set(name, value)
  },
})

/** Calls `resume` each time that the session comes back. */
export function onSignedInAgain(resume: () => void): void {
  watch(signedOut, (out) => out || resume())
}

export class ApiError extends Error {
  readonly diagnostics: Diagnostic[]

  /** Status 0 is a request that got no answer: it may or may not have been carried out. */
  constructor(
    readonly status: number,
    body?: unknown,
  ) {
    const problem = (body ?? {}) as Partial<Schemas['Failure']>
    super(problem.error ?? (status === 0 ? common.offline : `${common.failed} (HTTP ${status})`))
    this.diagnostics = problem.diagnostics ?? []
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status
}

export function isAborted(error: unknown): boolean {
  return error instanceof DOMException && error.name === 'AbortError'
}

/** The answer to a request, or else an `ApiError`: `await call(api.GET('/datasets'))`. */
export async function call<Data>(
  request: Promise<{ data?: Data; error?: unknown; response: Response }>,
): Promise<Data> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    if (isAborted(cause)) throw cause
    reachable.value = false
    throw new ApiError(0)
  })
  reachable.value = true
  if (response.status === 401) signedOut.value = true
  if (!response.ok) throw new ApiError(response.status, error)
  return data as Data
}
