import type { Schemas } from '@/api/client'

/** An uploaded file, with what the user corrected in the way it is read. */
export interface FileSource {
  upload: string
  encoding?: string
  sep?: string
  sheet?: string
  /** False for none, or its rank among the rows that are not empty, from 0. */
  header?: boolean | number
  rename_duplicates?: boolean
  /** By the name to read it under, a column of the file. */
  rename?: Record<string, string>
}

/** The server writes null for each option that is not set. */
export function fileSource(source: Schemas['RowSource']): FileSource {
  return { upload: '', ...Object.fromEntries(Object.entries(source).filter(([, value]) => value !== null)) }
}

/** The entry under `datasets:` that reads the file in the same way. */
export function declaration({ upload, ...reading }: FileSource): Record<string, unknown> {
  return { connector: 'upload', table: upload, ...reading }
}

/** "Clients 2024 (é).csv.gz" gives "clients_2024_e", or else "clients_2024_e_2" if that is `taken`. */
export function nameAfter(file: string, taken: (name: string) => boolean, suffix = ''): string {
  const stem = file.replace(/^.*\//, '').replace(/(\.[a-z]\w*)+$/i, '')
  const words = stem
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z\d]+/g) ?? ['data']
  const base = words.join('_').slice(0, 40) + suffix
  let name = base
  for (let count = 2; taken(name); count++) name = `${base}_${count}`
  return name
}
