<script setup lang="ts">
import { onBeforeUnmount, watchEffect } from 'vue'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import type { FileSource } from '@/files/source'
import { common } from '@/i18n/common'
import AsyncContent from '@/ui/AsyncContent.vue'
import JournalNotes from '@/ui/JournalNotes.vue'
import VirtualTable from '@/ui/VirtualTable.vue'

const props = defineProps<{ source: FileSource }>()
/** The file's columns, for as long as it can be read. */
const emit = defineEmits<{ columns: [columns?: string[]] }>()

const page = useResource((signal) => call(api.POST('/rows', { body: { source: props.source, limit: 50 }, signal })))
watchEffect(() => emit('columns', page.error ? undefined : page.data?.columns))
onBeforeUnmount(() => emit('columns'))
</script>

<template>
  <AsyncContent v-slot="{ data }" :resource="page">
    <VirtualTable
      class="preview"
      :label="source.upload"
      :columns="data.columns"
      :count="data.rows.length"
      :row="(index) => data.rows[index]"
    />
    <p class="muted small">
      {{ common.columns(data.columns.length) }}
      <template v-if="data.total != null">· {{ common.rows(data.total) }}</template>
    </p>
    <JournalNotes :notes="data.notes.filter(({ level }) => level === 'warning')" />
  </AsyncContent>
</template>

<style scoped>
.preview {
  height: 236px;
}
</style>
