import { api, ApiError, call, type Schemas } from '@/api/client'
import { common } from '@/i18n/common'
import { confirm } from '@/ui/questions'
import { toast } from '@/ui/toasts'

import { isTaken, refreshOverview } from './overview'

/** Deletes `name` once the user has agreed to the `consequence`. Says whether it did. */
export async function confirmDelete(
  name: string,
  consequence: string,
  remove: () => Promise<unknown>,
): Promise<boolean> {
  if (!(await confirm({ title: common.deleteThis(name), text: consequence, action: common.delete, danger: true }))) {
    return false
  }
  await remove()
  await refreshOverview()
  toast(common.deleted(name))
  return true
}

export type ConfigFile = { project: string; file: string }

/** A file is small, so a request that takes this long will get no answer. */
const PATIENCE_MS = 10_000

/** Saves over `version`, and answers the new one. Without a version, the file must not exist yet. */
export async function saveFile(path: ConfigFile, yaml: string, version = ''): Promise<string> {
  const signal = AbortSignal.timeout(PATIENCE_MS)
  const saved = await call(api.POST('/conf/{project}/{file}', { params: { path }, body: { yaml, version }, signal }))
  return saved.version
}

export function readFile(path: ConfigFile): Promise<Schemas['YamlFile']> {
  const signal = AbortSignal.timeout(PATIENCE_MS)
  return call(api.GET('/conf/{project}/{file}/versioned', { params: { path }, signal }))
}

export function readHistory(path: ConfigFile): Promise<Schemas['FileHistory']> {
  return call(api.GET('/conf/{project}/{file}/history', { params: { path } }))
}

/** Saves a new file of declarations as `name`.yml, unless it has a mistake or its name is in use. */
export async function createFile(project: string, name: string, yaml: string): Promise<ConfigFile> {
  if (yaml && isTaken(project, name)) throw new Error(common.nameTaken(name))
  const path = { project, file: `${name}.yml` }
  const checked = await call(api.POST('/conf/{project}/{file}/check', { params: { path }, body: { yaml } }))
  const diagnostics = checked.diagnostics.filter(({ severity }) => severity === 'error')
  if (diagnostics.length) throw new ApiError(400, { error: diagnostics[0]?.message, diagnostics })
  await saveFile(path, yaml)
  await refreshOverview()
  return path
}
