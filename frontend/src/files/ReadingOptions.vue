<script setup lang="ts">
// How a file was read, with a menu to correct each choice. The slot shows once the file can be read.
import { computed } from 'vue'

import { api, ApiError, call } from '@/api/client'
import { useResource } from '@/api/resource'
import AppButton from '@/ui/AppButton.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import ErrorState from '@/ui/ErrorState.vue'
import FormField from '@/ui/FormField.vue'

import { t } from './messages'
import type { FileSource } from './source'

const source = defineModel<FileSource>({ required: true })
const reading = useResource((signal) => call(api.POST('/reading', { body: { source: source.value }, signal })))

const menus = computed(() => {
  const { encoding, sep, sheet, sheets = [] } = reading.data?.layout ?? {}
  const all = [
    { key: 'encoding', label: t.encoding, value: encoding?.toLowerCase(), choices: t.encodings },
    { key: 'sep', label: t.separator, value: sep, choices: t.separators },
    { key: 'sheet', label: t.sheet, value: sheet, choices: Object.fromEntries(sheets.map((name) => [name, name])) },
  ] as const
  return all.flatMap((menu) => {
    const value = source.value[menu.key] ?? menu.value
    return value ? [{ ...menu, value, choices: { [value]: value, ...menu.choices } }] : []
  })
})

const badEncoding = computed(
  () => /encoding|UTF-8/i.test(JSON.stringify(reading.data?.error)) && !source.value.encoding,
)

function correct(key: keyof FileSource, value: string): void {
  source.value = { ...source.value, [key]: value }
}
</script>

<template>
  <AsyncContent v-slot="{ data }" :resource="reading">
    <div v-if="menus.length" class="row wrap">
      <FormField v-for="{ key, label, value, choices } in menus" :key :label>
        <select :value @change="correct(key, ($event.target as HTMLSelectElement).value)">
          <option v-for="(text, choice) in choices" :key="choice" :value="choice">{{ text }}</option>
        </select>
      </FormField>
    </div>
    <ErrorState v-if="data.error" :error="new ApiError(400, data.error)">
      <AppButton v-if="badEncoding" small @click="correct('encoding', 'windows-1252')">{{ t.readAsWestern }}</AppButton>
    </ErrorState>
    <slot v-else-if="!reading.loading" />
  </AsyncContent>
</template>
