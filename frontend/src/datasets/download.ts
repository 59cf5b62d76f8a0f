import { api, call } from '@/api/client'

import type { Source, View } from './rows'

export const FORMATS = { xlsx: 'Excel', csv: 'CSV', json: 'JSON', parquet: 'Parquet' }
export type Format = keyof typeof FORMATS

export function download(source: Source, view: View, format: Format): Promise<void> {
  const query = { source: JSON.stringify(source), view: JSON.stringify(view), format }
  return saveReply(api.GET('/download', { params: { query }, parseAs: 'blob' }))
}

/** Fetches the file before saving it: behind a plain link, the user would see neither the wait nor a refusal's reason. */
export async function saveReply(request: Promise<{ data?: Blob; error?: unknown; response: Response }>): Promise<void> {
  const href = URL.createObjectURL(await call(request))
  const disposition = (await request).response.headers.get('content-disposition') ?? ''
  const name = decodeURIComponent(/filename\*=UTF-8''([^;]+)/i.exec(disposition)?.[1] ?? 'rows')
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
