<script setup lang="ts">
import { Download, ScrollText } from 'lucide-vue-next'
import { computed, reactive, ref, watch } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { saveReply } from '@/datasets/download'
import { formatDate } from '@/i18n'
import { common } from '@/i18n/common'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'
import FormField from '@/ui/FormField.vue'
import { useSettled } from '@/ui/settled'

import { t } from './messages'

const PAGE = 50
const TYPING_MS = 250

const typed = reactive({ user: '', action: '' as Schemas['AccessAction'] | '', search: '', from: '', to: '' })
const filter = useSettled(
  () => ({
    user: typed.user || undefined,
    action: typed.action || undefined,
    search: typed.search || undefined,
    from: typed.from ? new Date(`${typed.from}T00:00`).getTime() : undefined,
    to: typed.to ? new Date(`${typed.to}T24:00`).getTime() : undefined,
  }),
  TYPING_MS,
)
const offset = ref(0)
watch(filter, () => (offset.value = 0))

// One more than is shown says whether there is another page.
const entries = useResource((signal) =>
  call(
    api.GET('/access-log', { params: { query: { ...filter.value, offset: offset.value, limit: PAGE + 1 } }, signal }),
  ),
)
const hasOlder = computed(() => (entries.data?.length ?? 0) > PAGE)

function save(format: 'xlsx' | 'csv'): Promise<void> {
  const query = { ...filter.value, format }
  return saveReply(api.GET('/access-log/export', { params: { query }, parseAs: 'blob' }))
}
</script>

<template>
  <div class="row wrap filters">
    <FormField :label="t.who"><input v-model.trim="typed.user" /></FormField>
    <FormField :label="t.action">
      <select v-model="typed.action">
        <option value="">{{ t.anyAction }}</option>
        <option v-for="(label, action) in t.actions" :key="action" :value="action">{{ label }}</option>
      </select>
    </FormField>
    <FormField :label="common.search"><input v-model.trim="typed.search" type="search" /></FormField>
    <FormField :label="t.from"><input v-model="typed.from" type="date" /></FormField>
    <FormField :label="t.to"><input v-model="typed.to" type="date" /></FormField>
  </div>
  <AsyncContent v-slot="{ data }" :resource="entries">
    <AppTable v-if="data.length" :columns="[t.when, t.who, t.action, t.what, t.request]" tabindex="0">
      <tr v-for="(entry, index) in data.slice(0, PAGE)" :key="index">
        <td class="muted when">{{ formatDate(entry.at) }}</td>
        <td :class="{ muted: !entry.user }">{{ entry.user ?? t.commandLine }}</td>
        <td>
          {{ t.actions[entry.action] }}
          <AppBadge v-if="(entry.status ?? 0) >= 400" tone="warning">{{ t.refused }}</AppBadge>
        </td>
        <td>
          {{ entry.subject }}
          <p v-if="entry.words" class="muted small">{{ entry.words }}</p>
        </td>
        <td>
          <code class="muted">{{ entry.request }}</code>
        </td>
      </tr>
    </AppTable>
    <EmptyState v-else class="card" :icon="ScrollText" :title="t.noEntry" />
    <div class="row wrap">
      <AppButton :icon="Download" @click="save('xlsx')">{{ t.exportAs('Excel') }}</AppButton>
      <AppButton :icon="Download" @click="save('csv')">{{ t.exportAs('CSV') }}</AppButton>
      <span class="grow" />
      <AppButton v-if="offset" @click="offset -= PAGE">{{ t.newer }}</AppButton>
      <AppButton v-if="hasOlder" @click="offset += PAGE">{{ t.older }}</AppButton>
    </div>
  </AsyncContent>
</template>

<style scoped>
.filters > * {
  flex: 1 1 140px;
}

.when {
  white-space: nowrap;
}
</style>
