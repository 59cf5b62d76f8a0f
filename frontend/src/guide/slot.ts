import { reactive, ref, watch } from 'vue'

import type { Schemas } from '@/api/client'
import { type Resource, useResource } from '@/api/resource'
import { loadProfile } from '@/datasets/profile'
import type { FileSource } from '@/files/source'

import type { Rule } from './recipe'

export interface Cleaning {
  proposal: Schemas['TableProfile']['proposals'][number]
  accepted: boolean
  /** The proposal's rule, as the user edited it. */
  edited?: Rule
}

/** One of the two files of a match, and what is known and chosen about it. */
export interface Slot {
  source?: FileSource
  profile: Resource<Schemas['TableProfile'] | null>
  cleanings: Cleaning[]
}

/** The whole file is read for its profile only once it is `wanted`, when the user has seen that it reads well. */
export function useSlot(wanted: () => boolean, kept?: Pick<Slot, 'source' | 'cleanings'>): Slot {
  const source = ref(kept?.source)
  const profiled = ref<FileSource>()
  const cleanings = ref(kept?.cleanings ?? [])
  const profile = useResource(async (signal) => (profiled.value ? loadProfile(profiled.value, signal) : null))
  watch([wanted, source], ([now]) => now && (profiled.value = source.value), { immediate: true })
  watch(
    source,
    () => {
      profiled.value = undefined
      profile.data = undefined
      cleanings.value = []
    },
    { flush: 'sync' },
  )
  watch(
    () => profile.data,
    (found) => {
      if (!found || cleanings.value.length) return
      cleanings.value = found.proposals.map((proposal) => ({ proposal, accepted: proposal.recommended }))
    },
  )
  return reactive({ source, profile, cleanings })
}
