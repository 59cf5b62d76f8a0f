<script setup lang="ts">
// Each row of a result beside its match, on the columns that were compared, with the reason.
import { ListTree } from 'lucide-vue-next'
import { computed, ref, watchEffect } from 'vue'

import type { Schemas } from '@/api/client'
import { formatPercent } from '@/i18n'
import { wordReason } from '@/i18n/evidence'
import { t as words } from '@/result/messages'
import PageTurner from '@/review/PageTurner.vue'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppTable from '@/ui/AppTable.vue'
import type { Tone } from '@/ui/tone'
import type { Row } from '@/ui/VirtualTable.vue'

import { t } from './messages'

const props = defineProps<{
  result: Schemas['KeptResult']
  findsDuplicates: boolean
  columns: string[]
  count: number
  row: (index: number) => Row | undefined
  need: (first: number, last: number) => unknown
}>()
defineEmits<{ open: [row: number] }>()

const PAGE = 50
const TONES: Record<string, Tone> = { sure: 'good', doubtful: 'warning' }

const offset = ref(0)
watchEffect(() => props.need(offset.value, offset.value + PAGE - 1))

/** The guide compares cleaned copies, and leaves only their originals in the result. */
function shown(column: string): string {
  return props.columns.includes(column) || !column.endsWith('_clean') ? column : shown(column.replace(/_clean$/, ''))
}

const ours = computed(() => [
  ...new Set(['match_source', props.result.id ?? '', ...(props.result.compared[0] ?? []).map(shown)]),
])
const theirs = computed(() => [
  ...new Set(props.result.compared[1]?.map((name) => shown(`${props.result.prefix}hit_${name}`))),
])

const pairs = computed(() => {
  const rows = Array.from({ length: Math.min(PAGE, props.count - offset.value) }, (_, at) =>
    props.row(offset.value + at),
  )
  return rows
    .filter((row) => row !== undefined)
    .map((row) => {
      const cell = (column: string): string => row[props.columns.indexOf(column)]?.trim() ?? ''
      const joined = (columns: string[]): string => columns.map(cell).filter(Boolean).join(' · ')
      const added = (column: string): string => cell(props.result.prefix + column)
      const status = (added('match_status') || 'none') as keyof typeof t.statuses
      const probability = added('match_probability') || added('candidate_probability')
      const size = Number(added('cluster_size'))
      return {
        number: cell('match_row'),
        status,
        change: cell('match_change') as keyof typeof words.changes | '',
        probability: probability && status !== 'none' ? formatPercent(Number(probability)) : '',
        ours: joined(ours.value),
        theirs: props.findsDuplicates ? (size > 1 ? t.group(added('cluster_id'), size) : '') : joined(theirs.value),
        reason: wordReason(added('match_reason') || added('candidate_reason')),
      }
    })
})
</script>

<template>
  <AppTable
    :key="offset"
    :class="['pairs small', { groups: findsDuplicates }]"
    tabindex="0"
    actions
    :columns="[
      t.yourRow,
      findsDuplicates ? t.titles.cluster_id : t.itsMatch,
      t.titles.match_status,
      t.titles.match_reason,
    ]"
  >
    <tr v-for="(pair, at) in pairs" :key="at">
      <td>{{ pair.ours }}</td>
      <td>
        <template v-if="pair.theirs">{{ pair.theirs }}</template>
        <span v-else-if="pair.status === 'doubtful'" class="muted">{{ t.awaitsReview }}</span>
      </td>
      <td>
        <AppBadge :tone="TONES[pair.status]">{{ t.statuses[pair.status] }} {{ pair.probability }}</AppBadge>
        <AppBadge v-if="pair.change" tone="accent">{{ words.changes[pair.change] }}</AppBadge>
      </td>
      <td class="muted">{{ pair.reason }}</td>
      <td>
        <AppButton
          v-if="pair.number"
          small
          variant="ghost"
          :icon="ListTree"
          :label="words.candidatesOf(pair.ours)"
          @click="$emit('open', Number(pair.number))"
        >
          {{ words.candidates }}
        </AppButton>
      </td>
    </tr>
  </AppTable>
  <PageTurner v-model="offset" :size="PAGE" :total="count" />
</template>

<style scoped>
.pairs {
  flex: auto;
  min-height: 240px;
  height: 0;
}

td {
  overflow-wrap: anywhere;
}

td:not(:nth-child(3), :last-child) {
  width: 27%;
}

.groups td:first-child {
  width: 42%;
}

.groups td:is(:nth-child(2), :nth-child(4)) {
  width: 20%;
}

@media (width < 700px) {
  .pairs {
    min-height: 70dvh;
  }

  .pairs :deep(thead),
  td:empty {
    display: none;
  }

  tr {
    display: grid;
    padding-block: var(--space-2);
  }

  .pairs tr td:nth-child(n) {
    width: auto;
    padding-block: 2px;
  }
}
</style>
