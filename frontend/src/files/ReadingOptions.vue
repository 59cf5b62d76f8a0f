<script setup lang="ts">
// How a file was read, with a menu to correct each choice. The slot shows once the file can be read.
import { computed } from 'vue'

import { api, ApiError, call } from '@/api/client'
import { useResource } from '@/api/resource'
import AsyncContent from '@/ui/AsyncContent.vue'
import FormField from '@/ui/FormField.vue'

import { t } from './messages'
import ReadingError from './ReadingError.vue'
import type { FileSource } from './source'

const source = defineModel<FileSource>({ required: true })
const reading = useResource((signal) => call(api.POST('/reading', { body: { source: source.value }, signal })))

const menus = computed(() => {
  // A file that cannot be read has no layout, and is the one that most needs correcting.
  const { encoding, sep, sheet, sheets } = reading.data?.layout ?? { encoding: '', sep: '', sheet: null, sheets: [] }
  const all = [
    { key: 'encoding', label: t.encoding, value: encoding?.toLowerCase(), choices: t.encodings },
    { key: 'sep', label: t.separator, value: sep, choices: t.separators },
    { key: 'sheet', label: t.sheet, value: sheet, choices: Object.fromEntries(sheets.map((name) => [name, name])) },
  ] as const
  return all.flatMap((menu) => {
    const value = source.value[menu.key] ?? menu.value
    if (value == null) return []
    const choices = { '': t.automatic, ...menu.choices }
    return { ...menu, value, choices: value in choices ? choices : { ...choices, [value]: value } }
  })
})

function correct(key: keyof FileSource, event: Event): void {
  source.value = { ...source.value, [key]: (event.target as HTMLSelectElement).value || undefined }
}
</script>

<template>
  <AsyncContent v-slot="{ data }" :resource="reading">
    <div v-if="menus.length" class="row wrap">
      <FormField v-for="{ key, label, value, choices } in menus" :key :label>
        <select :value @change="correct(key, $event)">
          <option v-for="(text, choice) in choices" :key="choice" :value="choice">{{ text }}</option>
        </select>
      </FormField>
    </div>
    <p v-if="data.layout?.skipped_lines" class="muted small">{{ t.skipped(data.layout.skipped_lines) }}</p>
    <ReadingError v-if="data.error" v-model="source" :error="new ApiError(400, data.error)" />
    <slot v-else-if="!reading.loading" />
  </AsyncContent>
</template>
