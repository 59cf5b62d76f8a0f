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

/** How far down a header can be chosen. */
const HEADER_ROWS = 30
const WITH_HEADER = ['csv', 'fwf', 'xlsx', 'xls', 'ods']

type Option = 'encoding' | 'sep' | 'sheet' | 'header'
type Choice = [value: string | number | boolean, text: string]

const menus = computed(() => {
  // A file that cannot be read has no layout, and is the one that most needs correcting.
  const unknown = { format: 'csv', encoding: '', sep: '', sheet: null, sheets: [] }
  const { format, encoding, sep, sheet, sheets } = reading.data?.layout ?? unknown
  const rows = Array.from({ length: HEADER_ROWS }, (_, rank): Choice => [rank, t.headerRow(rank + 1)])
  const all: { key: Option; label: string; value?: string | null; choices: Choice[] }[] = [
    { key: 'encoding', label: t.encoding, value: encoding?.toLowerCase(), choices: Object.entries(t.encodings) },
    { key: 'sep', label: t.separator, value: sep, choices: Object.entries(t.separators) },
    { key: 'sheet', label: t.sheet, value: sheet, choices: sheets.map((name) => [name, name]) },
    {
      key: 'header',
      label: t.header,
      value: WITH_HEADER.includes(format) ? '' : null,
      choices: [[false, t.noHeader], ...rows],
    },
  ]
  return all.flatMap((menu) => {
    const value = source.value[menu.key] ?? menu.value
    if (value == null) return []
    const choices: Choice[] = [['', t.automatic], ...menu.choices]
    if (!choices.some(([choice]) => choice === value)) choices.push([value, String(value)])
    return { ...menu, value: String(value), choices }
  })
})

function correct(key: Option, choices: Choice[], event: Event): void {
  const [value] = choices[(event.target as HTMLSelectElement).selectedIndex] ?? []
  source.value = { ...source.value, [key]: value === '' ? undefined : value }
}
</script>

<template>
  <AsyncContent v-slot="{ data }" :resource="reading">
    <div v-if="menus.length" class="row wrap">
      <FormField v-for="{ key, label, value, choices } in menus" :key :label>
        <select :value @change="correct(key, choices, $event)">
          <option v-for="[choice, text] in choices" :key="String(choice)" :value="String(choice)">{{ text }}</option>
        </select>
      </FormField>
    </div>
    <p v-if="data.layout?.skipped_lines" class="muted small">{{ t.skipped(data.layout.skipped_lines) }}</p>
    <ReadingError v-if="data.error" v-model="source" :error="new ApiError(400, data.error)" />
    <slot v-else-if="!reading.loading" />
  </AsyncContent>
</template>
