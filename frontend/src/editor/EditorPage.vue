<script setup lang="ts">
import { computed, watch } from 'vue'
import { useRoute, useRouter } from 'vue-router'

import { useResource } from '@/api/resource'
import AppPage from '@/ui/AppPage.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import { readFile, readHistory } from '@/workspace/changes'
import { links } from '@/workspace/links'
import { findProject, overview, projectLabel, refreshOverview } from '@/workspace/overview'

import EditorDesk from './EditorDesk.vue'
import { followRenamedFiles } from './kept'

const props = defineProps<{ project: string; file: string }>()
const route = useRoute()
const router = useRouter()
const path = { project: props.project, file: props.file }

let opened = false
const saved = useResource(
  async () => {
    const file = await readFile(path)
    if (!opened) await refreshOverview().then(() => followRenamedFiles(path.project))
    opened = true
    return file
  },
  { poll: () => 3000 },
)

// If someone renames the file or its project, the editor goes to the new address, where the unsaved edits are found.
const id = findProject(path.project)?.id
const owner = computed(() => overview.value.projects.find((project) => project.id === id))
const renamed = useResource(async () => {
  if (!owner.value) return undefined
  const project = owner.value.name
  if (owner.value.files.includes(path.file)) return project === path.project ? undefined : { project, file: path.file }
  const { renamed_to } = await readHistory({ project, file: path.file })
  return renamed_to ? { project, file: renamed_to } : undefined
})
watch(
  () => renamed.data,
  (to) => to && router.replace(links.editor(to, route.query.recipe?.toString())),
)
</script>

<template>
  <!-- Once open, the editor stays whatever happens to the connection or to the file. -->
  <EditorDesk v-if="saved.data" :path :saved="saved.data" />
  <AppPage v-else :title="file" :back="{ to: links.project(project), label: projectLabel(project) }" fill>
    <AsyncContent :resource="saved" />
  </AppPage>
</template>
