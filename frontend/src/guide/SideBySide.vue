<script setup lang="ts">
// Each row of a result beside its match, on the columns that were compared, with the reason.
import { computed, ref, watch } from 'vue'

import type { Schemas } from '@/api/client'
import { formatPercent } from '@/i18n'
import PageTurner from '@/review/PageTurner.vue'
import AppBadge from '@/ui/AppBadge.vue'
import AppTable from '@/ui/AppTable.vue'
import type { Tone } from '@/ui/tone'
import type { Row } from '@/ui/VirtualTable.vue'

import { t } from './messages'

const props = defineProps<{
  fields: Schemas['MatchField'][]
  columns: string[]
  count: number
  row: (index: number) => Row | undefined
  need: (first: number, last: number) => unknown
}>()

const PAGE = 50
const TONES: Record<string, Tone> = { sure: 'good', doubtful: 'warning' }

const offset = ref(0)
watch(offset, () => props.need(offset.value, offset.value + PAGE - 1))

/** The guide compares cleaned copies, and leaves only their originals in the result. */
function shown(column: string): string {
  return props.columns.includes(column) || !column.endsWith('_clean') ? column : shown(column.replace(/_clean$/, ''))
}

const ours = computed(() => [...new Set(props.fields.flatMap(({ left }) => left).map(shown))])
const theirs = computed(() => [
  ...new Set(props.fields.flatMap(({ right }) => right).map((name) => shown(`hit_${name}`))),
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
      const status = cell('match_status') as 'sure' | 'doubtful' | 'none'
      const probability = cell('match_probability') || cell('candidate_probability')
      return {
        status,
        probability: probability && status !== 'none' ? formatPercent(Number(probability)) : '',
        ours: joined(ours.value),
        theirs: joined(theirs.value),
        reason: cell('match_reason') || cell('candidate_reason'),
      }
    })
})
</script>

<template>
  <AppTable
    :key="offset"
    class="pairs small"
    tabindex="0"
    :columns="[t.yourRow, t.itsMatch, t.titles.match_status, t.titles.match_reason]"
  >
    <tr v-for="(pair, at) in pairs" :key="at">
      <td>{{ pair.ours }}</td>
      <td>
        <template v-if="pair.theirs">{{ pair.theirs }}</template>
        <span v-else-if="pair.status === 'doubtful'" class="muted">{{ t.awaitsReview }}</span>
      </td>
      <td>
        <AppBadge :tone="TONES[pair.status]">{{ t[pair.status] }} {{ pair.probability }}</AppBadge>
      </td>
      <td class="muted">{{ pair.reason }}</td>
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

td:not(:nth-child(3)) {
  width: 30%;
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

  .pairs tr td {
    width: auto;
    padding-block: 2px;
  }
}
</style>
