import { reactive } from 'vue'

import { api, ApiError, call, expectedUser, hasStatus, prefix, type Schemas, signedOut } from '@/api/client'
import { confirm } from '@/ui/questions'
import { describe, toast } from '@/ui/toasts'
import { projectOfUpload, refreshOverview, uploadFolder } from '@/workspace/overview'

import { t } from './messages'

export type Upload = Schemas['Upload']

interface Transfer {
  name: string
  bytes: number
  sent: number
  cancel: () => void
}

/** The uploads under way. They carry on while the user moves between pages. */
export const transfers = reactive(new Set<Transfer>())

/** Uses XMLHttpRequest because `fetch` reports no upload progress. Answers no file if the user cancels. */
function send(file: File, project: string, overwrite: boolean): Promise<Upload[]> {
  const request = new XMLHttpRequest()
  const transfer = reactive({ name: file.name, bytes: file.size, sent: 0, cancel: () => request.abort() })
  const form = new FormData()
  form.append('file', file)
  transfers.add(transfer)
  return new Promise<Upload[]>((resolve, reject) => {
    request.open('POST', `${prefix}/upload?${new URLSearchParams({ project, overwrite: String(overwrite) })}`)
    for (const [name, value] of Object.entries(expectedUser())) request.setRequestHeader(name, value)
    request.responseType = 'json'
    request.upload.onprogress = ({ loaded }) => (transfer.sent = Math.min(loaded, file.size))
    request.onabort = () => resolve([])
    request.onerror = () => reject(new ApiError(0))
    request.onload = () =>
      request.status < 300 ? resolve(request.response.files) : reject(new ApiError(request.status, request.response))
    request.send(form)
  }).finally(() => transfers.delete(transfer))
}

function agreesToReplace(name: string): Promise<boolean> {
  return confirm({ title: t.exists(name), text: t.existsText, action: t.replace, danger: true })
}

function isUploaded(name: string): boolean {
  return projectOfUpload(name) !== undefined
}

async function uploadOne(file: File, project: string): Promise<Upload[]> {
  const name = uploadFolder(project) + file.name
  const replace = async (): Promise<Upload[]> => ((await agreesToReplace(name)) ? send(file, project, true) : [])
  // Asking first spares sending a large file only to have it refused.
  if (isUploaded(name)) return replace()
  return send(file, project, false).catch((error: unknown) =>
    hasStatus(error, 409) ? replace() : Promise.reject(error),
  )
}

/** Gives a file to another project, and answers its new name. */
export async function moveUpload(file: string, project: string): Promise<string> {
  const name = uploadFolder(project) + file.replace(/^.*\//, '')
  const overwrite = isUploaded(name) && (await agreesToReplace(name))
  const moved = await call(api.PUT('/upload/{file}', { params: { path: { file } }, body: { project, overwrite } }))
  await refreshOverview()
  return moved.name
}

/** Answers the files that arrived. The user has been told of each one that failed. */
export async function upload(files: File[], project: string): Promise<Upload[]> {
  const arrived = await Promise.all(
    files.map((file) =>
      uploadOne(file, project).catch((error: unknown) => {
        if (hasStatus(error, 401)) signedOut.value = true
        toast(`${file.name}: ${describe(error)}`, signedOut.value ? 'warning' : 'bad')
        return []
      }),
    ),
  )
  await refreshOverview()
  return arrived.flat()
}
