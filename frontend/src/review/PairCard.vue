<script setup lang="ts">
// The two records of a pair, field against field.
import { computed } from 'vue'

import type { Schemas } from '@/api/client'
import AppBadge from '@/ui/AppBadge.vue'
import type { Tone } from '@/ui/tone'

import { comparisonOf, runsOf } from './cells'
import { useDesk } from './desk'
import MarkedText from './MarkedText.vue'
import { t } from './messages'
import PairCell from './PairCell.vue'
import type { Pair } from './types'

const TONES: Record<Schemas['FieldAgreement'], Tone> = {
  equal: 'good',
  close: 'warning',
  contained: 'warning',
  different: 'bad',
  missing: 'neutral',
}

const props = defineProps<{ pair: Pair }>()
const { settings } = useDesk()

const rows = computed(() =>
  settings.columns
    .map((column, at) => ({ column, agreement: comparisonOf(props.pair, column, at)?.agreement }))
    .filter(({ column }) => column.display && column.left[0] !== settings.scores?.column),
)
</script>

<template>
  <table class="table pair">
    <thead>
      <tr>
        <th class="field">{{ t.field }}</th>
        <th>{{ t.record }}</th>
        <th>{{ t.candidate }}</th>
        <th class="agreement">{{ t.agreement }}</th>
      </tr>
    </thead>
    <tbody>
      <tr v-for="({ column, agreement }, at) in rows" :key="at">
        <th scope="row" class="muted">{{ column.label }}</th>
        <template v-if="agreement">
          <td v-for="(runs, side) in runsOf(column, pair)" :key="side" class="value"><MarkedText :runs /></td>
          <td class="verdict">
            <AppBadge :tone="TONES[agreement]">{{ t.agreements[agreement] }}</AppBadge>
          </td>
        </template>
        <td v-else colspan="3"><PairCell :column :pair /></td>
      </tr>
    </tbody>
  </table>
  <p v-if="pair.rows > 1" class="muted small note">{{ t.coversRows(pair.rows) }}</p>
</template>

<style scoped>
.pair {
  table-layout: fixed;
}

.pair tbody :is(th, td) {
  height: 48px;
  overflow-wrap: anywhere;
}

.field {
  width: 18%;
}

.agreement {
  width: 120px;
}

.pair td.value {
  font-size: 1rem;
  font-weight: 520;
}

.note {
  padding: var(--space-2) var(--space-4);
}

/* A field's name and agreement go above its two values, which need the whole width. */
@media (width < 700px) {
  .pair tr {
    display: grid;
    grid-template-columns: 1fr 1fr;
    grid-auto-flow: dense;
    align-items: center;
    padding-block: var(--space-1);
  }

  .pair thead :is(.field, .agreement) {
    display: none;
  }

  .pair tbody :is(th, td) {
    height: auto;
    padding: 2px var(--space-3);
  }

  .pair td.verdict {
    grid-area: 1 / 2;
    text-align: right;
  }
}
</style>
