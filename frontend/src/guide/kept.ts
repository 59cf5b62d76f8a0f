// What has been chosen in the guide. It stays in the tab's storage, so that a reload or Back loses nothing.
import type { RouteLocationRaw } from 'vue-router'

import { api, call, type Schemas } from '@/api/client'
import { fileSource } from '@/files/source'
import { ownName, qualified, type Recipe } from '@/workspace/overview'

import type { Field } from './FieldTable.vue'
import type { Rule, SlotChoices } from './slot'

export interface KeptChoices {
  /** The match that is being changed, if it is not a new one. */
  recipe?: string
  project?: string
  slots: SlotChoices[]
  /** The files that were uploaded for this match. */
  dropped: string[]
  fields: Field[]
  name: string
  goal: Schemas['MatchGoal']
}

export function newDraft(): string {
  return Date.now().toString(36)
}

export function keepChoices(id: string, choices: KeptChoices): void {
  sessionStorage.setItem(`guide ${id}`, JSON.stringify(choices))
}

export function keptChoices(id: string): KeptChoices | undefined {
  return JSON.parse(sessionStorage.getItem(`guide ${id}`) ?? 'null') ?? undefined
}

/** The address of one stage of the guide, with the choices of a match that exists. */
export async function reopened(match: Recipe, stage: number): Promise<RouteLocationRaw> {
  const recipe = qualified(match)
  const { files, fields, goal } = await call(api.GET('/matches/{recipe}/choices', { params: { path: { recipe } } }))
  const slots = files.map(({ source, rules, id, name }) => ({
    source: fileSource(source),
    cleanings: [],
    rules: (rules ?? []) as Rule[],
    id: id ?? undefined,
    name: name ?? undefined,
  }))
  const draft = newDraft()
  const used = fields.map((field) => ({ ...field, used: true }))
  keepChoices(draft, { recipe, project: match.project, name: ownName(match), slots, dropped: [], fields: used, goal })
  return { path: '/match', query: { draft, stage } }
}
