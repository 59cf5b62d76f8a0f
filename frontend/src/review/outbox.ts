// Decisions on their way to the server. Each stays in the browser's storage until the server has it on disk,
// so neither a lost connection nor a closed tab loses one. Sending one twice records it once.
import { shallowReactive } from 'vue'

import { api, ApiError, call } from '@/api/client'
import { findDataset } from '@/workspace/overview'

import type { Decision } from './types'

const RETRY_MS = 2000

/** What one action of the reviewer's sends. */
interface Parcel {
  name: string
  pairs: string[]
  decisions: Decision[]
}

export interface Outbox {
  parcels: Parcel[]
  /** Why the first parcel is still here. */
  error: unknown
  /** False if the browser's storage has refused a parcel. */
  stored: boolean
  /** Counts the parcels that the server has taken. */
  delivered: number
  send: (pairs: string[], decisions: Decision[]) => void
  discardFirst: () => void
}

export function uniqueText(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-')
}

/** Sending again unchanged is unlikely to help. */
export function isRefusal(error: unknown): boolean {
  return (
    error instanceof ApiError && error.status >= 400 && error.status < 500 && ![401, 408, 429].includes(error.status)
  )
}

function createOutbox(dataset: string, prefix: string): Outbox {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix))
  const parcels = names.sort().flatMap((name) => JSON.parse(localStorage.getItem(name) ?? '[]') as Parcel | [])
  let [sending, lastTime] = [false, 0]
  let retry: ReturnType<typeof setTimeout> | undefined

  function drop(parcel: Parcel): void {
    localStorage.removeItem(parcel.name)
    outbox.parcels = outbox.parcels.filter((other) => other !== parcel)
    outbox.error = undefined
    outbox.delivered++
  }

  async function flush(): Promise<void> {
    if (sending) return
    clearTimeout(retry)
    sending = true
    try {
      for (let parcel; (parcel = outbox.parcels[0]); drop(parcel)) {
        const params = { path: { dataset } }
        await call(api.POST('/datasets/{dataset}/review/decisions', { params, body: parcel.decisions }))
      }
      outbox.stored = true
    } catch (error) {
      outbox.error = error
      retry = setTimeout(flush, isRefusal(error) ? 5 * RETRY_MS : RETRY_MS)
    }
    sending = false
  }

  const outbox: Outbox = shallowReactive({
    parcels,
    error: undefined,
    stored: true,
    delivered: 0,
    send(pairs: string[], decisions: Decision[]) {
      lastTime = Math.max(lastTime + 1, Date.now())
      const name = `${prefix}${lastTime} ${uniqueText()}`
      const parcel = { name, pairs, decisions: decisions.map((decision) => ({ ...decision, request: uniqueText() })) }
      outbox.parcels = [...outbox.parcels, parcel]
      try {
        localStorage.setItem(name, JSON.stringify(parcel))
      } catch {
        outbox.stored = false
      }
      void flush()
    },
    discardFirst() {
      if (outbox.parcels[0]) drop(outbox.parcels[0])
      void flush()
    },
  })
  void flush()
  return outbox
}

const outboxes = new Map<string, Outbox>()

/** Sends what an earlier visit left unsent, whichever page is opened. */
export function resumeOutboxes(account: string): void {
  for (const name of Object.keys(localStorage)) {
    const [owner, dataset] = JSON.parse(/^matchbook\.unsent (\[.*\]) /.exec(name)?.[1] ?? '[]') as string[]
    if (owner === account && dataset) outboxOf(account, dataset)
  }
}

/** It goes on sending after the review screen is left, and to the same dataset whatever is named like it meanwhile. */
export function outboxOf(account: string, name: string): Outbox {
  const dataset = findDataset(name)?.lasting_name ?? name
  const prefix = `matchbook.unsent ${JSON.stringify([account, dataset])} `
  const outbox = outboxes.get(prefix) ?? createOutbox(dataset, prefix)
  outboxes.set(prefix, outbox)
  return outbox
}

addEventListener('beforeunload', (event) => {
  if ([...outboxes.values()].some((outbox) => outbox.parcels.length)) event.preventDefault()
})
