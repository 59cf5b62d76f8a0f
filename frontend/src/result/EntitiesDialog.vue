<script setup lang="ts">
// Downloads one row for each group of duplicates, with a rule for each column.
import { computed, reactive, ref, watch } from 'vue'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import { download, type Format, FORMATS } from '@/datasets/download'
import { common } from '@/i18n/common'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'

import { t } from './messages'

const ADDED = /^(match_(source|probability|status)|candidate_(id|probability|reason)|cluster_(id|size))$/

const props = defineProps<{ recipe: string; sources: string[]; id?: string | null }>()

const page = useResource((signal) =>
  call(api.POST('/rows', { body: { source: { result: { recipe: props.recipe } }, limit: 1 }, signal })),
)
const columns = computed(() => page.data?.columns.filter((column) => !ADDED.test(column)) ?? [])

/** By column, its rule as JSON. They serve again next month. */
const storedAs = `matchbook.merge ${props.recipe}`
const rules = reactive<Record<string, string>>(JSON.parse(localStorage.getItem(storedAs) ?? '{}'))
watch(rules, () => localStorage.setItem(storedAs, JSON.stringify(rules)))

const choices = computed(() =>
  [
    ...Object.entries(t.rules),
    ...props.sources.map((name) => [{ trusted: { column: 'match_source', order: [name] } }, t.trusted(name)]),
    ...columns.value.map((name) => [{ newest: name }, t.newest(name)]),
  ].map(([rule, label]) => ({ value: JSON.stringify(rule), label })),
)
const format = ref<Format>('xlsx')

function ruleOf(column: string): string {
  return choices.value.find(({ value }) => value === rules[column])?.value ?? '"commonest"'
}

function save(): Promise<void> {
  const merge = { id: props.id, rules: Object.fromEntries(columns.value.map((it) => [it, JSON.parse(ruleOf(it))])) }
  return download(
    { result: { recipe: props.recipe, merge: merge as object as Record<string, never> } },
    {},
    format.value,
  )
}
</script>

<template>
  <FormDialog :title="t.entities" :action="common.download" :save>
    <p class="muted">{{ t.entitiesText }}</p>
    <AsyncContent :resource="page">
      <AppTable :columns="[t.column, t.rule]">
        <tr v-for="column in columns" :key="column">
          <th scope="row">{{ column }}</th>
          <td>
            <select
              :value="ruleOf(column)"
              :aria-label="`${t.rule}, ${column}`"
              @change="rules[column] = ($event.target as HTMLSelectElement).value"
            >
              <option v-for="{ value, label } in choices" :key="value" :value>{{ label }}</option>
            </select>
          </td>
        </tr>
      </AppTable>
    </AsyncContent>
    <FormField :label="t.format">
      <select v-model="format">
        <option v-for="(label, value) in FORMATS" :key="value" :value>{{ label }}</option>
      </select>
    </FormField>
  </FormDialog>
</template>

<style scoped>
select {
  width: 100%;
}

th {
  min-width: 120px;
  overflow-wrap: anywhere;
}
</style>
