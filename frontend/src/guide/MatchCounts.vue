<script setup lang="ts">
import { computed } from 'vue'

import { formatNumber, formatPercent } from '@/i18n'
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
</script>

<template>
  <div class="card stack">
    <FigureList :figures />
    <ShareBar :parts />
    <div class="row wrap">
      <p class="grow muted small">
        {{ t.estimate(Math.round(summary.expected_false), Math.round(summary.expected_missed)) }}
        <template v-if="summary.doubtful">
          <br />
          {{ t.reviewText }}
        </template>
      </p>
      <slot />
    </div>
  </div>
</template>
