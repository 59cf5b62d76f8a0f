// What has been chosen in the guide. It stays in the tab's storage, so that a reload or Back loses nothing.
import type { FileSource } from '@/files/source'

import type { Field } from './FieldTable.vue'
import type { Choices } from './recipe'
import type { Cleaning } from './slot'

export interface KeptChoices {
  project?: string
  slots: { source?: FileSource; cleanings: Cleaning[] }[]
  /** The files that were uploaded for this match. */
  dropped: string[]
  fields: Field[]
  name: string
  matches: Choices['matches']
}

export function keepChoices(id: string, choices: KeptChoices): void {
  sessionStorage.setItem(`guide ${id}`, JSON.stringify(choices))
}

export function keptChoices(id: string): KeptChoices | undefined {
  return JSON.parse(sessionStorage.getItem(`guide ${id}`) ?? 'null') ?? undefined
}
