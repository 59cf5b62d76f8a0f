import { reactive, ref, watch } from 'vue'

import type { Schemas } from '@/api/client'
import { type Resource, useResource } from '@/api/resource'
import { loadProfile } from '@/datasets/profile'
import type { FileSource } from '@/files/source'

/** A scrub rule. One without a `field` is about whole rows. */
export interface Rule {
  field?: string
  rule_type?: string
  params?: { values?: string[] }
}

export interface Cleaning {
  proposal: Schemas['TableProfile']['proposals'][number]
  accepted: boolean
  /** The proposal's rule, as the user edited it. */
  edited?: Rule
}

/** What is chosen about one file of a match. */
export interface SlotChoices {
  source?: FileSource
  cleanings: Cleaning[]
  /** Of a match that is reopened: its rules, but for those that a cleaning shows. */
  rules?: Rule[]
  /** The column that names each row. */
  id?: string
  /** What the result calls the file, among several. */
  name?: string
}

export interface Slot extends SlotChoices {
  profile: Resource<Schemas['TableProfile'] | null>
  readable: boolean
}

export function rulesOf({ cleanings, rules = [] }: SlotChoices): Rule[] {
  const accepted = cleanings.filter(({ accepted }) => accepted)
  return [...accepted.map(({ edited, proposal }) => edited ?? (proposal.rule as Rule)), ...rules]
}

/** Takes out of `rules` the one that this proposal once was. */
function cleaningOf(proposal: Cleaning['proposal'], rules?: Rule[]): Cleaning {
  if (!rules) return { proposal, accepted: proposal.recommended }
  const { field, rule_type } = proposal.rule as Rule
  const at = rules.findIndex((rule) => rule.field === field && rule.rule_type === rule_type)
  const [rule] = at < 0 ? [] : rules.splice(at, 1)
  const isEdited = JSON.stringify(rule) !== JSON.stringify(proposal.rule)
  return { proposal, accepted: rule !== undefined, edited: isEdited ? rule : undefined }
}

/** The whole file is read for its profile only once it is `wanted`, when the user has seen that it reads well. */
export function useSlot(wanted: () => boolean, kept?: SlotChoices): Slot {
  const profiled = ref<FileSource>()
  const profile = useResource(async (signal) => (profiled.value ? loadProfile(profiled.value, signal) : null))
  const slot: Slot = reactive({ cleanings: [], ...kept, profile, readable: false })
  watch([wanted, () => slot.source], ([now]) => now && (profiled.value = slot.source), { immediate: true })
  watch(
    () => slot.source,
    () => {
      profiled.value = undefined
      profile.data = undefined
      Object.assign(slot, { cleanings: [], rules: undefined, id: undefined })
    },
    { flush: 'sync' },
  )
  watch(
    () => profile.data,
    (found) => {
      if (found && !slot.cleanings.length) slot.cleanings = found.proposals.map((it) => cleaningOf(it, slot.rules))
    },
  )
  return slot
}
