import { computed, shallowRef } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { common } from '@/i18n/common'
import { can, EVERY_PROJECT, refreshAccount } from '@/session/session'

export type Overview = Omit<Schemas['WorkspaceOverview'], 'account'>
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
  if (turn > shown) {
    shown = turn
    overview.value = answer
    refreshAccount(answer.account)
  }
  return overview.value
}

interface Declared {
  project: string
  name: string
}

/** The name that its own project's YAML gives it. The server puts `project/` before one that several projects have. */
export function ownName({ project, name }: Declared): string {
  return name.startsWith(`${project}/`) ? name.slice(project.length + 1) : name
}

/** A name that no other project's declaration can answer to. */
export function qualified(declared: Declared): string {
  return `${declared.project}/${ownName(declared)}`
}

export function findDataset(name: string): Dataset | undefined {
  return overview.value.datasets.find((dataset) => [dataset.name, qualified(dataset)].includes(name))
}

export function findRecipe(name: string): Recipe | undefined {
  return overview.value.recipes.find((recipe) => [recipe.name, qualified(recipe)].includes(name))
}

export function findProject(name: string): Project | undefined {
  return overview.value.projects.find((project) => project.name === name)
}

export function projectOfUpload(name: string): string | undefined {
  return overview.value.uploads.find((upload) => upload.name === name)?.project
}

export function writerOf(dataset: string): Recipe | undefined {
  return overview.value.recipes.find((recipe) => recipe.runnable && recipe.writes.includes(dataset))
}

/** The project in which something new goes, if the account has no other to choose. */
export function onlyProject(): string | undefined {
  return editableProjects.value.length === 1 ? editableProjects.value[0]?.name : undefined
}

export function projectLabel(project: string): string {
  return project === MAIN_PROJECT ? common.mainProject : project
}

/** Whether a new file that declares `name` in that project would replace a file or merge with a declaration. */
export function isTaken(project: string, name: string): boolean {
  const { files = [], taken_names = [] } = findProject(project) ?? {}
  return taken_names.includes(name) || files.includes(`${name}.yml`)
}

/** The dataset of pairs that a recipe leaves for review. */
export function reviewOf(recipe: Recipe): string | undefined {
  return recipe.writes.find((name) => findDataset(name)?.reviewable)
}

/** What the names of a project's files start with. */
export function uploadFolder(project: string): string {
  return findProject(project)?.upload_folder ?? ''
}

/** Whether the account may use that project's files in the others: an editor of all projects may, for the main one. */
export function isLendable(project: string | undefined): boolean {
  return project === MAIN_PROJECT && can('editor', EVERY_PROJECT)
}

/** Where a project's recipes write. The main project's uploads are in no folder, and `results/` could be a project's. */
export function resultsFolder(project: string): string {
  return `${uploadFolder(project) || `${MAIN_PROJECT}/`}results/`
}
