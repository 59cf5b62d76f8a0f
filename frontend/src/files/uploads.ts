import { reactive } from 'vue'

import { ApiError, hasStatus, prefix, type Schemas } from '@/api/client'
import { confirm } from '@/ui/questions'
import { describe, toast } from '@/ui/toasts'
import { overview, refreshOverview, uploadFolder } from '@/workspace/overview'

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
    request.responseType = 'json'
    request.upload.onprogress = ({ loaded }) => (transfer.sent = Math.min(loaded, file.size))
    request.onabort = () => resolve([])
    request.onerror = () => reject(new ApiError(0))
    request.onload = () =>
      request.status < 300 ? resolve(request.response.files) : reject(new ApiError(request.status, request.response))
    request.send(form)
  }).finally(() => transfers.delete(transfer))
}

async function uploadOne(file: File, project: string): Promise<Upload[]> {
  async function replace(): Promise<Upload[]> {
    const agreed = await confirm({ title: t.exists(file.name), text: t.existsText, action: t.replace, danger: true })
    return agreed ? send(file, project, true) : []
  }
  // Asking first spares sending a large file only to have it refused.
  if (overview.value.uploads.some(({ name }) => name === uploadFolder(project) + file.name)) return replace()
  return send(file, project, false).catch((error: unknown) =>
    hasStatus(error, 409) ? replace() : Promise.reject(error),
  )
}

/** Answers the files that arrived. The user has been told of each one that failed. */
export async function upload(files: File[], project: string): Promise<Upload[]> {
  const arrived = await Promise.all(
    files.map((file) =>
      uploadOne(file, project).catch((error: unknown) => {
        toast(`${file.name}: ${describe(error)}`, 'bad')
        return []
      }),
    ),
  )
  await refreshOverview()
  return arrived.flat()
}
