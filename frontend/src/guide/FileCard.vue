<script setup lang="ts">
import { FileSpreadsheet, X } from 'lucide-vue-next'
import { computed } from 'vue'

import DropZone from '@/files/DropZone.vue'
import ReadingOptions from '@/files/ReadingOptions.vue'
import type { FileSource } from '@/files/source'
import type { Upload } from '@/files/uploads'
import AppButton from '@/ui/AppButton.vue'
import AppSection from '@/ui/AppSection.vue'
import { isLendable, overview } from '@/workspace/overview'

import FilePreview from './FilePreview.vue'
import { t } from './messages'

const { project = undefined } = defineProps<{
  title: string
  text?: string
  prompt?: string
  project?: string
  single?: boolean
}>()
const source = defineModel<FileSource>()
defineEmits<{ uploaded: [files: Upload[]]; picked: [upload: string]; readable: [readable: boolean] }>()

const uploads = computed(() =>
  overview.value.uploads.filter((file) => !project || file.project === project || isLendable(file.project)),
)
</script>

<template>
  <AppSection :title :text>
    <div v-if="source" :key="source.upload" class="card stack tight grow">
      <div class="row">
        <FileSpreadsheet class="muted" :size="18" aria-hidden="true" />
        <strong class="grow truncate">{{ source.upload }}</strong>
        <AppButton variant="ghost" small :icon="X" :label="t.remove(source.upload)" @click="source = undefined" />
      </div>
      <ReadingOptions v-model="source">
        <FilePreview v-model="source" @readable="$emit('readable', $event)" />
      </ReadingOptions>
    </div>
    <template v-else>
      <DropZone class="grow" :project :single :title="prompt" @uploaded="$emit('uploaded', $event)" />
      <select
        v-if="uploads.length"
        :aria-label="t.existing"
        @change="$emit('picked', ($event.target as HTMLSelectElement).value)"
      >
        <option disabled selected>{{ t.existing }}</option>
        <option v-for="{ name } in uploads" :key="name" :value="name">{{ name }}</option>
      </select>
    </template>
  </AppSection>
</template>

<style scoped>
:deep(.zone) {
  min-height: var(--zone-height, 280px);
}
</style>
