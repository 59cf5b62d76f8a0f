// Unsaved edits in the browser's storage. Each open editor has an entry of its own, so none erases another's.
import type { Schemas } from '@/api/client'
import { account } from '@/session/session'
import { type ConfigFile, readHistory } from '@/workspace/changes'
import { findProject } from '@/workspace/overview'

export interface Edits {
  text: string
  base: Schemas['YamlFile']
  /** When they were last changed. */
  at?: number
}

/** By the project's id, which a new name does not change. */
function projectPrefix(project: string): string {
  return `draft ${account.value?.name} ${findProject(project)?.id ?? project}/`
}

/** The entries of a project, each with the file that it is for. */
function entries(project: string): { key: string; file: string }[] {
  const prefix = projectPrefix(project)
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix))
  return keys.map((key) => ({ key, file: key.slice(prefix.length).replace(/\n.*/, '') }))
}

export function newKey({ project, file }: ConfigFile): string {
  return `${projectPrefix(project)}${file}\n${Math.random().toString(36).slice(2)}`
}

export function keep(key: string, edits: Edits): void {
  localStorage.setItem(key, JSON.stringify({ ...edits, at: Date.now() }))
  sessionStorage.setItem('draft', key)
}

/** The unsaved edits to a file: this tab's own, or else the latest. */
export function findKept(path: ConfigFile): (Edits & { key: string }) | undefined {
  const found = entries(path.project)
    .filter(({ file }) => file === path.file)
    .map(({ key }) => ({ ...(JSON.parse(localStorage.getItem(key) ?? '{}') as Edits), key }))
    .toSorted((a, b) => (b.at ?? 0) - (a.at ?? 0))
  return found.find(({ key }) => key === sessionStorage.getItem('draft')) ?? found[0]
}

/** Moves the edits to files that have been renamed, by anyone, under their new names. */
export async function followRenamedFiles(project: string): Promise<void> {
  const files = findProject(project)?.files ?? []
  for (const { key, file } of entries(project).filter(({ file }) => !files.includes(file))) {
    const { renamed_to } = await readHistory({ project, file })
    const edits = localStorage.getItem(key)
    if (!renamed_to || !edits) continue
    const moved = newKey({ project, file: renamed_to })
    localStorage.setItem(moved, edits)
    localStorage.removeItem(key)
    if (sessionStorage.getItem('draft') === key) sessionStorage.setItem('draft', moved)
  }
}
