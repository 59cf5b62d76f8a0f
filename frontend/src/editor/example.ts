import { stringify } from 'yaml'

import { declaration } from '@/files/source'
import type { ConfigFile } from '@/workspace/changes'
import { overview, resultsFolder, uploadFolder } from '@/workspace/overview'

/** A recipe that runs as it is on the latest upload, for a file that is still empty. */
export function example({ project, file }: ConfigFile): string {
  const name = file.replace(/\.ya?ml$/, '')
  const [input, output] = [`${name}_input`, `${name}_output`]
  const latest = overview.value.uploads
    .filter((upload) => upload.project === project)
    .toSorted((a, b) => b.modified - a.modified)[0]
  return stringify({
    datasets: {
      [input]: declaration({ upload: latest?.name ?? `${uploadFolder(project)}people.csv` }),
      [output]: declaration({ upload: `${resultsFolder(project)}${name}.csv` }),
    },
    recipes: { [name]: { input, output, steps: [{ eval: [{ row_id: 'sha1(row)' }] }] } },
  })
}
