<script setup lang="ts">
import type { Schemas } from '@/api/client'
import { formatPercent } from '@/i18n'
import RecordCells from '@/result/RecordCells.vue'
import AppBadge from '@/ui/AppBadge.vue'
import EvidenceChart from '@/ui/charts/EvidenceChart.vue'

import { t } from './messages'

defineProps<{ hit: Schemas['MatchHit'] }>()

const TONES = { sure: 'good', doubtful: 'warning', none: 'neutral' } as const
</script>

<template>
  <li class="card stack tight">
    <div class="row">
      <strong>{{ formatPercent(hit.probability) }}</strong>
      <AppBadge :tone="TONES[hit.status]">{{ t.statuses[hit.status] }}</AppBadge>
      <AppBadge v-if="hit.decided" tone="accent">{{ t.decided }}</AppBadge>
    </div>
    <RecordCells :record="hit.record" class="record" />
    <EvidenceChart :label="t.evidence" :evidence="hit.evidence" />
  </li>
</template>

<style scoped>
.record {
  padding-bottom: var(--space-3);
  border-bottom: 1px solid var(--border);
}
</style>
