<script setup lang="ts">
// The matches that are new, changed or gone since an earlier version.
import { computed } from 'vue'

import type { Schemas } from '@/api/client'
import RowBrowser from '@/datasets/RowBrowser.vue'
import { t as guide } from '@/guide/messages'
import { formatDate, formatNumber } from '@/i18n'
import FormField from '@/ui/FormField.vue'

import { wordCell } from './cells'
import { t } from './messages'

const props = defineProps<{ recipe: string; changes: Schemas['MatchChanges']; stamp: string; prefix: string }>()
defineEmits<{ since: [run: string] }>()

const kinds = computed(() => {
  const counted = (['new', 'changed', 'gone'] as const).map((value) => ({
    value,
    label: `${t.changes[value]} ${formatNumber(props.changes.counts[value])}`,
  }))
  return { column: `${props.prefix}change`, options: [{ value: '', label: guide.all }, ...counted] }
})
</script>

<template>
  <div class="row">
    <FormField :label="t.since">
      <select :value="changes.since" @change="$emit('since', ($event.target as HTMLSelectElement).value)">
        <option v-for="{ run, at } in changes.versions" :key="run" :value="run">{{ formatDate(at) }}</option>
      </select>
    </FormField>
  </div>
  <RowBrowser
    :source="{ result: { recipe, since: changes.since, only_changes: true } }"
    :revision="stamp"
    :label="t.tabs.changes"
    kept-as="changes"
    :shortcut="kinds"
    :titles="new Map(Object.entries(guide.titles))"
    :worded="wordCell"
  />
</template>
