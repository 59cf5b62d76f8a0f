<script setup lang="ts">
import { computed } from 'vue'

import type { Schemas } from '@/api/client'
import { formatPercent } from '@/i18n'
import AppBadge from '@/ui/AppBadge.vue'
import type { Bar } from '@/ui/charts/bar'
import BarChart from '@/ui/charts/BarChart.vue'

import { t } from './messages'

const { hit } = defineProps<{ hit: Schemas['MatchHit'] }>()

const TONES = { sure: 'good', doubtful: 'warning', none: 'neutral' } as const
const bars = computed<Bar[]>(() =>
  hit.evidence.map(({ label, words, weight }) => ({
    label,
    value: weight,
    text: words,
    tone: weight < 0 ? 'bad' : 'good',
  })),
)
</script>

<template>
  <li class="card stack tight">
    <div class="row">
      <strong>{{ formatPercent(hit.probability) }}</strong>
      <AppBadge :tone="TONES[hit.status]">{{ t.statuses[hit.status] }}</AppBadge>
    </div>
    <dl class="row wrap">
      <div v-for="(value, column) in hit.record" :key="column">
        <dt class="muted small">{{ column }}</dt>
        <dd>{{ value }}</dd>
      </div>
    </dl>
    <BarChart :label="t.evidence" :bars />
  </li>
</template>

<style scoped>
dl.row {
  align-items: start;
  gap: var(--space-2) var(--space-5);
  padding-bottom: var(--space-3);
  border-bottom: 1px solid var(--border);
  overflow-wrap: anywhere;
}
</style>
