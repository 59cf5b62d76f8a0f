import type { Tone } from '../tone'

export interface Bar {
  label: string
  value: number
  /** Shown instead of the value. */
  text?: string
  tone?: Tone
}

export function percent(part: number, whole: number): string {
  return `${whole > 0 ? (100 * part) / whole : 0}%`
}
