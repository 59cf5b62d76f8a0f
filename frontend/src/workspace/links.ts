import type { RouteLocationRaw } from 'vue-router'

import type { ConfigFile } from './changes'

/** The address of each thing that has a page. */
export const links = {
  upload: (upload: string): RouteLocationRaw => ({ name: 'upload', params: { upload } }),
  dataset: (dataset: string): RouteLocationRaw => ({ name: 'dataset', params: { dataset } }),
  review: (dataset: string): RouteLocationRaw => ({ name: 'review', params: { dataset } }),
  project: (project: string): RouteLocationRaw => ({ name: 'project', params: { project } }),
  run: (id: string): RouteLocationRaw => ({ name: 'run', params: { id } }),
  match: (recipe: string): RouteLocationRaw => ({ name: 'match', params: { name: recipe } }),
  editor: ({ project, file }: ConfigFile, recipe?: string): RouteLocationRaw => ({
    name: 'editor',
    params: { project, file },
    query: { recipe },
  }),
}

/** The manual is plain pages beside the workbench, made from `docs/`. */
export function manualPage(page = 'index'): string {
  return `/manual/${page}.html`
}
