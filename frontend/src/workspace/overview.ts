import { computed, shallowRef } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { common } from '@/i18n/common'
import { can } from '@/session/session'

export type Overview = Schemas['WorkspaceOverview']
export type Project = Overview['projects'][number]
export type Dataset = Overview['datasets'][number]
export type Recipe = Overview['recipes'][number]

/** The folder conf/, which always exists. */
export const MAIN_PROJECT = 'conf'

/** What the account may see of the workspace. The shell loads it before any page, and keeps it fresh. */
export const overview = shallowRef<Overview>({ projects: [], uploads: [], datasets: [], recipes: [], problems: [] })

export const editableProjects = computed(() => overview.value.projects.filter(({ name }) => can('editor', name)))

export const reviewable = computed(() =>
  overview.value.datasets.filter((dataset) => dataset.reviewable && dataset.written !== false),
)

let asked = 0
let shown = 0

export async function refreshOverview(): Promise<Overview> {
  const turn = ++asked
  const answer = await call(api.GET('/overview'))
  if (turn > shown) [shown, overview.value] = [turn, answer]
  return overview.value
}

export function findDataset(name: string): Dataset | undefined {
  return overview.value.datasets.find((dataset) => dataset.name === name)
}

export function findRecipe(name: string): Recipe | undefined {
  return overview.value.recipes.find((recipe) => recipe.name === name)
}

export function writerOf(dataset: string): Recipe | undefined {
  return overview.value.recipes.find((recipe) => recipe.runnable && recipe.writes.includes(dataset))
}

/** The project in which something new goes unless the user chooses another. */
export function defaultProject(): string {
  return editableProjects.value[0]?.name ?? MAIN_PROJECT
}

export function projectLabel(project: string): string {
  return project === MAIN_PROJECT ? common.mainProject : project
}

export function isTaken(name: string): boolean {
  const { projects, datasets, recipes } = overview.value
  return (
    [...datasets, ...recipes].some((declared) => declared.name === name) ||
    projects.some(({ files }) => files.includes(`${name}.yml`))
  )
}

/** The dataset of pairs that a recipe leaves for review. */
export function reviewOf(recipe: Recipe): string | undefined {
  return recipe.writes.find((name) => findDataset(name)?.reviewable)
}

/** What the names of the account's files in a project start with. */
export function uploadFolder(project: string): string {
  return overview.value.projects.find(({ name }) => name === project)?.upload_folder ?? ''
}
