<script setup lang="ts">
import { computed } from 'vue'

import { formatNumber, formatPercent } from '@/i18n'
import AppNotice from '@/ui/AppNotice.vue'
import type { Bar } from '@/ui/charts/bar'
import ShareBar from '@/ui/charts/ShareBar.vue'
import FigureList from '@/ui/FigureList.vue'

import { t } from './messages'
import type { MatchSummary } from './summary'

const { summary } = defineProps<{ summary: MatchSummary }>()

const parts = computed<Bar[]>(() => [
  { label: t.sure, value: summary.sure, tone: 'good' },
  { label: t.doubtful, value: summary.doubtful, tone: 'warning' },
  { label: t.none, value: summary.none, tone: 'neutral' },
])
const figures = computed(() =>
  parts.value.map((part) => ({
    ...part,
    value: formatNumber(part.value),
    note: t.ofRows(formatPercent(part.value / (summary.rows || 1))),
  })),
)
const estimate = computed(() => {
  const { expected_false: wrong, expected_missed: missed } = summary
  return typeof wrong === 'number' && typeof missed === 'number'
    ? t.estimate(Math.round(wrong), Math.round(missed))
    : ''
})
</script>

<template>
  <div class="card stack">
    <AppNotice v-for="{ field, words } in summary.doubts" :key="words" tone="warning">{{ t.doubt(field) }}</AppNotice>
    <FigureList :figures />
    <ShareBar :parts />
    <div class="row wrap">
      <p class="text muted small">
        {{ estimate }}
        <template v-if="summary.clusters != null">{{ t.entities(summary.clusters) }}</template>
        <strong v-if="$slots.note" class="note"><slot name="note" /></strong>
      </p>
      <slot />
    </div>
  </div>
</template>

<style scoped>
.text {
  flex: 1 1 260px;
}

.note {
  display: block;
  color: var(--text);
}
</style>
