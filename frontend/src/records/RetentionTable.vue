<script setup lang="ts">
import { Trash2 } from 'lucide-vue-next'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import { formatBytes, formatNumber } from '@/i18n'
import AppButton from '@/ui/AppButton.vue'
import AppSection from '@/ui/AppSection.vue'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import { confirm } from '@/ui/questions'

import { t } from './messages'

const expired = useResource((signal) => call(api.GET('/expired', { signal })))

async function prune(): Promise<void> {
  if (!(await confirm({ title: t.pruneQuestion, text: t.noUndo, action: t.prune, danger: true }))) return
  await call(api.DELETE('/expired'))
  expired.reload()
}
</script>

<template>
  <AppSection :title="t.retentionTitle" :text="t.retentionText">
    <template v-if="expired.data?.some(({ count }) => count)" #actions>
      <AppButton :icon="Trash2" @click="prune">{{ t.prune }}</AppButton>
    </template>
    <AsyncContent v-slot="{ data }" :resource="expired">
      <AppTable :columns="[t.what, t.keptFor, { number: t.expired }, { number: t.size }]" tabindex="0">
        <tr v-for="{ kind, days, count, bytes } in data" :key="kind">
          <th scope="row">{{ t.expiring[kind] }}</th>
          <td>{{ days == null ? t.forever : t.days(days) }}</td>
          <td class="number">{{ formatNumber(count) }}</td>
          <td class="number">{{ bytes ? formatBytes(bytes) : '' }}</td>
        </tr>
      </AppTable>
    </AsyncContent>
  </AppSection>
</template>
