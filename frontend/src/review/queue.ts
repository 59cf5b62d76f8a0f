// The pairs that the server has set aside for this screen. A few are fetched ahead, so the next shows at once.
import { onScopeDispose, shallowReactive, watch } from 'vue'

import { api, call, onSignedInAgain } from '@/api/client'

import type { Desk } from './desk'
import { uniqueText } from './outbox'
import type { Pair } from './types'

const AHEAD = 8
const RENEW_MS = 30_000
/** Just under the server's five minutes, after which it gives our pairs to others. */
const LEASE_MS = 270_000
const MOST_HELD = 1000

export interface Queue {
  pairs: Pair[]
  skipped: string[]
  /** The server had no more to give, when last asked. */
  exhausted: boolean
  error: unknown
  drop: (pairs: Pair[]) => void
  putBack: (pair: Pair) => void
  skip: () => void
  restart: () => void
}

/** A reloaded tab takes up the pairs that it had. */
function seatName(): string {
  const name = sessionStorage.getItem('matchbook.seat') ?? uniqueText()
  sessionStorage.setItem('matchbook.seat', name)
  return name
}

export function useQueue({ params, selection, outbox }: Desk): Queue {
  const seat = seatName()
  let [asking, askAgain, turn, renewed, open] = [false, false, 0, Date.now(), true]

  /** One request at a time, since each replaces what the seat holds. */
  async function ask(): Promise<void> {
    askAgain = asking
    if (asking) return
    asking = true
    const [asked, expired] = [turn, Date.now() - renewed > LEASE_MS]
    const ours = expired || !open ? [] : queue.pairs.map(({ id }) => id)
    const held = [...ours, ...outbox.parcels.flatMap((parcel) => parcel.pairs)].slice(0, MOST_HELD)
    const count = open ? Math.max(AHEAD - ours.length, 0) : 0
    try {
      const body = { seat, selection: selection.value, count, held, skipped: queue.skipped }
      const more = await call(api.POST('/datasets/{dataset}/review/next', { params, body, keepalive: !open }))
      renewed = Date.now()
      if (asked === turn) {
        const kept = expired ? [] : queue.pairs
        const pairs = [...kept, ...more.filter((pair) => !kept.some(({ id }) => id === pair.id))]
        Object.assign(queue, { pairs, exhausted: count > 0 && more.length < count, error: undefined })
      }
    } catch (error) {
      queue.error = error
    }
    asking = false
    if (askAgain) await ask()
  }

  function leave(): void {
    open = false
    queue.skipped = []
    void ask()
  }

  const queue: Queue = shallowReactive({
    pairs: [],
    skipped: [],
    exhausted: false,
    error: undefined,
    drop(pairs: Pair[]) {
      queue.pairs = queue.pairs.filter((queued) => !pairs.some(({ id }) => id === queued.id))
      if (pairs.length > 1) turn++
      if (queue.pairs.length <= AHEAD / 2 || pairs.length > 1) void ask()
    },
    putBack(pair: Pair) {
      queue.pairs = [pair, ...queue.pairs.filter(({ id }) => id !== pair.id)]
      void ask()
    },
    skip() {
      const first = queue.pairs.slice(0, 1)
      queue.skipped = [...queue.skipped, ...first.map(({ id }) => id)]
      queue.drop(first)
    },
    restart() {
      turn++
      Object.assign(queue, { pairs: [], skipped: [], exhausted: false, error: undefined })
      void ask()
    },
  })

  watch(selection, queue.restart, { immediate: true })
  watch(
    () => outbox.error,
    (error) => error ?? void ask(),
  )
  onSignedInAgain(() => void ask())
  const renewal = setInterval(ask, RENEW_MS)
  const closing = new AbortController()
  addEventListener('pagehide', (event) => event.persisted || leave(), { signal: closing.signal })
  onScopeDispose(() => {
    clearInterval(renewal)
    closing.abort()
    leave()
  })
  return queue
}
