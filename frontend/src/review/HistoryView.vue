<script setup lang="ts">
import { History } from 'lucide-vue-next'
import { ref, watch } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { formatDate } from '@/i18n'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'

import { useDesk } from './desk'
import { t } from './messages'
import { TONES } from './types'

const PAGE = 100

const props = defineProps<{ reviewer?: string }>()
const { params, settings, outbox } = useDesk()

const before = ref<number>()
watch(
  () => props.reviewer,
  () => (before.value = undefined),
  { flush: 'sync' },
)

const lines = useResource((signal) => {
  void outbox.delivered
  const query = { reviewer: props.reviewer, before: before.value, limit: PAGE }
  return call(api.GET('/datasets/{dataset}/review/decisions', { params: { ...params, query }, signal }))
})

const onRight = new Set(settings.columns.flatMap((column) => column.right))

function side({ key: { columns }, values }: Schemas['LoggedDecision'], right: boolean): string {
  const isRight = (name = ''): boolean => onRight.has(name) || name.startsWith('hit_')
  return values.filter((value, at) => value && isRight(columns[at]) === right).join(' · ')
}

function how(vote: Schemas['Vote']): string {
  if (vote.imported_by) return (vote.verdict === 'undone' ? t.withdrawnBy : t.importedBy)(vote.imported_by)
  return vote.settles ? t.settles : t.vias[vote.via]
}
</script>

<template>
  <AsyncContent v-slot="{ data }" :resource="lines">
    <AppTable v-if="data.length" :columns="[t.when, t.reviewer, t.decision, t.pair]" class="small">
      <tr v-for="line in data" :key="line.number">
        <td class="muted when">{{ formatDate(line.vote.at) }}</td>
        <td>
          {{ line.vote.reviewer }}
          <div class="muted">{{ how(line.vote) }}</div>
        </td>
        <td>
          <AppBadge :tone="TONES[line.vote.verdict]">{{ t.verdicts[line.vote.verdict] }}</AppBadge>
        </td>
        <td>
          <div>{{ side(line, false) }}</div>
          <div class="muted">{{ side(line, true) }}</div>
        </td>
      </tr>
    </AppTable>
    <EmptyState v-else-if="!before" :icon="History" :title="t.noHistory" :text="t.noHistoryText" />
    <div class="row end">
      <AppButton v-if="before" small @click="before = undefined">{{ t.newest }}</AppButton>
      <AppButton v-if="data.length === PAGE" small @click="before = data.at(-1)?.number">{{ t.older }}</AppButton>
    </div>
  </AsyncContent>
</template>

<style scoped>
.when {
  width: 1%;
  white-space: nowrap;
}
</style>
