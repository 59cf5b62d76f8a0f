<script setup lang="ts">
import { computed } from 'vue'

import type { Schemas } from '@/api/client'
import { formatPercent } from '@/i18n'
import { common } from '@/i18n/common'
import AppBadge from '@/ui/AppBadge.vue'
import type { Bar } from '@/ui/charts/bar'
import BarChart from '@/ui/charts/BarChart.vue'
import HistogramChart from '@/ui/charts/HistogramChart.vue'
import ShareBar from '@/ui/charts/ShareBar.vue'

import { t } from './messages'

const { column } = defineProps<{ column: Schemas['ColumnProfile'] }>()

const bars = (counts: Schemas['ValueCount'][]): Bar[] =>
  counts.map(({ value, count }) => ({ label: value, value: count }))
const isOrdered = computed(() => /integer|decimal|date/.test(column.kind) && column.histogram.length > 2)
const parts = computed<Bar[]>(() => [
  { label: t.filled, value: column.filled, tone: 'good' },
  { label: common.blank, value: column.blanks, tone: 'neutral' },
])
</script>

<template>
  <li class="card stack tight">
    <div class="row">
      <strong class="grow truncate" :title="column.name">{{ column.name }}</strong>
      <AppBadge>{{ t.kinds[column.kind] }}</AppBadge>
    </div>
    <ShareBar :parts thin />
    <p class="muted small">
      {{ t.filledShare(formatPercent(column.filled / (column.filled + column.blanks || 1))) }} ·
      {{ t.distinct(column.distinct) }}
    </p>
    <HistogramChart v-if="isOrdered" :label="t.distribution" :bars="bars(column.histogram)" :height="64" />
    <BarChart v-else :label="t.commonest" :bars="bars(column.commonest.slice(0, 4))" />
    <div v-if="column.misfits">
      <AppBadge tone="warning">{{ t.misfits(column.misfits) }}</AppBadge>
    </div>
  </li>
</template>

<style scoped>
li {
  content-visibility: auto;
  contain-intrinsic-height: auto 160px;
}
</style>
