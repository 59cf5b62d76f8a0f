<script setup lang="ts">
import { Plus, SpellCheck } from 'lucide-vue-next'
import { ref } from 'vue'
import { useRouter } from 'vue-router'
import { stringify } from 'yaml'

import DataExplorer from '@/datasets/DataExplorer.vue'
import { common } from '@/i18n/common'
import { EVERY_PROJECT } from '@/session/session'
import { useKeptInAddress } from '@/ui/address'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import FormDialog from '@/ui/FormDialog.vue'
import NameInput from '@/ui/NameInput.vue'
import { createFile } from '@/workspace/changes'
import { links } from '@/workspace/links'
import { isLendable, isTaken, MAIN_PROJECT, projectOfUpload } from '@/workspace/overview'
import ProjectChoice from '@/workspace/ProjectChoice.vue'

import { t } from './messages'
import ReadingOptions from './ReadingOptions.vue'
import { declaration, type FileSource, nameAfter } from './source'

const props = defineProps<{ upload: string }>()
const router = useRouter()

const source = useKeptInAddress<FileSource>('reading', { upload: props.upload })
const declaring = ref(false)
const owner = projectOfUpload(props.upload)
const project = ref(owner === EVERY_PROJECT || !owner ? MAIN_PROJECT : owner)
const name = ref(nameAfter(props.upload, (name) => isTaken(project.value, name)))

async function declare(): Promise<void> {
  await createFile(project.value, name.value, stringify({ datasets: { [name.value]: declaration(source.value) } }))
  await router.push(links.dataset(`${project.value}/${name.value}`))
}
</script>

<template>
  <AppPage :title="upload" :back="{ to: '/files', label: t.files }" fill>
    <template #actions>
      <AppButton
        :icon="SpellCheck"
        :to="{ name: 'spellings', params: { upload }, query: { reading: $route.query.reading } }"
      >
        {{ t.standardise }}
      </AppButton>
      <AppButton :icon="Plus" @click="declaring = true">{{ t.declare }}</AppButton>
    </template>
    <ReadingOptions v-model="source"><DataExplorer :source :label="upload" /></ReadingOptions>
    <FormDialog v-if="declaring" :title="t.declare" :action="common.create" :save="declare" @close="declaring = false">
      <p class="muted">{{ t.declareText }}</p>
      <NameInput v-model="name" />
      <ProjectChoice v-if="isLendable(owner)" v-model="project" />
    </FormDialog>
  </AppPage>
</template>
