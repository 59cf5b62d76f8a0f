import { ref, type Ref, shallowRef, watch } from 'vue'

import { ApiError, hasStatus, onSignedInAgain, reachable } from '@/api/client'
import { inLanguage } from '@/i18n/server'

import type { Tone } from './tone'

interface Toast {
  text: string
  tone: Tone
}

const SHOWN_FOR_MS = 4000

export const toasts = shallowRef<Toast[]>([])

export function dismiss(shown: Toast): void {
  toasts.value = toasts.value.filter((other) => other !== shown)
}

/** A short message in a corner. Errors stay until they are dismissed. */
export function toast(text: string, tone: Tone = 'good'): void {
  const shown = { text, tone }
  toasts.value = [...toasts.value.filter((other) => other.text !== text).slice(-3), shown]
  if (tone !== 'bad') setTimeout(() => dismiss(shown), SHOWN_FOR_MS)
}

export function describe(error: unknown): string {
  if (!(error instanceof ApiError) || !error.diagnostics.length)
    return error instanceof Error ? error.message : String(error)
  const message = error.diagnostics.map(({ message }) => inLanguage(message)).join('; ')
  const hint = error.diagnostics[0]?.hint
  return hint ? `${message} (${inLanguage(hint)})` : message
}

export function toastError(error: unknown): void {
  // The dialog that asks to sign in again says so, and a toast would stay after that.
  if (!hasStatus(error, 401)) toast(describe(error), 'bad')
}

interface Action<Arguments extends unknown[]> {
  run: (...values: Arguments) => Promise<void>
  busy: Ref<boolean>
  error: Ref<unknown>
}

/** Work that a form starts: `busy` while it lasts, and its failure kept in `error` to be shown in place. */
export function useAction<Arguments extends unknown[]>(
  work: (...values: Arguments) => Promise<unknown>,
): Action<Arguments> {
  const busy = ref(false)
  const error = shallowRef<unknown>()
  async function run(...values: Arguments): Promise<void> {
    if (busy.value) return
    busy.value = true
    error.value = undefined
    await work(...values).catch((cause: unknown) => (error.value = cause))
    busy.value = false
  }
  onSignedInAgain(() => hasStatus(error.value, 401) && (error.value = undefined))
  watch(reachable, (now) => now && hasStatus(error.value, 0) && (error.value = undefined))
  return { run, busy, error }
}
