<script setup lang="ts">
import { useResource } from '@/api/resource'
import AppPage from '@/ui/AppPage.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import { readFile } from '@/workspace/changes'
import { links } from '@/workspace/links'
import { projectLabel } from '@/workspace/overview'

import EditorDesk from './EditorDesk.vue'

const props = defineProps<{ project: string; file: string }>()
const path = { project: props.project, file: props.file }
const saved = useResource((signal) => readFile(path, signal), { poll: () => 3000 })
</script>

<template>
  <!-- Once open, the editor stays whatever happens to the connection or to the file. -->
  <EditorDesk v-if="saved.data" :path :saved="saved.data" />
  <AppPage v-else :title="file" :back="{ to: links.project(project), label: projectLabel(project) }" fill>
    <AsyncContent :resource="saved" />
  </AppPage>
</template>
