<script setup lang="ts">
import { computed, ref } from 'vue'

import { api, call } from '@/api/client'
import { formatNumber, formatPercent } from '@/i18n'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import AppTable from '@/ui/AppTable.vue'
import BarChart from '@/ui/charts/BarChart.vue'
import FigureList from '@/ui/FigureList.vue'
import { confirm } from '@/ui/questions'
import { toast } from '@/ui/toasts'
import { findDataset, qualified, writerOf } from '@/workspace/overview'

import { useDesk } from './desk'
import { t } from './messages'
import ScoreHistogram from './ScoreHistogram.vue'
import { decidedIn, OUTCOMES, TONES } from './types'

defineEmits<{ around: [threshold: number] }>()
const { params, statistics, refreshStatistics, settings, draft, canEdit } = useDesk()
const match = writerOf(findDataset(params.path.dataset)?.name ?? '')

const counts = computed(() => statistics.value.counts)
const figures = computed(() => [
  { label: t.pairs, value: formatNumber(counts.value.pairs) },
  { label: t.toDecide, value: formatNumber(counts.value.pairs - decidedIn(counts.value)), tone: 'neutral' as const },
  ...OUTCOMES.map((outcome) => ({
    label: t.verdicts[outcome],
    value: formatNumber(counts.value[outcome]),
    tone: TONES[outcome],
  })),
])
const notes = computed(() => {
  const { awaiting_second, gone, unpaired } = statistics.value
  return [
    awaiting_second && t.awaiting(awaiting_second),
    gone && t.gone(gone),
    unpaired && t.unpaired(unpaired),
  ].filter(Boolean)
})

const thresholds = computed(() => statistics.value.thresholds.map(({ threshold }) => threshold))
const start = draft.value.threshold ?? statistics.value.applied_threshold ?? settings.scores?.preComputed.decision ?? 0
const step = ref(Math.max(thresholds.value.filter((threshold) => threshold <= start).length - 1, 0))
const estimate = computed(() => statistics.value.thresholds[step.value])
const share = (value?: number | null): string => (value == null ? '–' : formatPercent(value))
const estimates = computed(() => [
  { label: t.accepted, value: formatNumber(estimate.value?.accepted ?? 0) },
  { label: t.precision, value: share(estimate.value?.precision), note: t.precisionNote },
  { label: t.recall, value: share(estimate.value?.recall), note: t.recallNote },
])
const basis = computed(() => {
  const decided = counts.value.same + counts.value.different
  if (settings.scores?.column === 'match_probability') return t.basedOnModel(decided)
  return statistics.value.thresholds[0]?.precision == null ? t.needDecisions : t.basedOn(decided)
})

async function apply(threshold: number): Promise<void> {
  const path = { recipe: match ? qualified(match) : '' }
  await call(api.PUT('/matches/{recipe}/settings', { params: { path }, body: { threshold } }))
  toast(t.thresholdApplied(formatNumber(threshold, 3)))
  refreshStatistics()
}

async function withdrawGone(): Promise<void> {
  if (!(await confirm({ title: t.withdrawGone, text: t.withdrawGoneText, action: t.withdraw, danger: true }))) return
  await call(api.DELETE('/datasets/{dataset}/review/absent', { params }))
  refreshStatistics()
}

const reviewers = computed(() =>
  Object.entries(statistics.value.reviewers)
    .map(([label, value]) => ({ label, value }))
    .sort((a, b) => b.value - a.value),
)
const headings = computed(() => [
  t.score,
  ...[t.pairs, ...OUTCOMES.map((outcome) => t.verdicts[outcome])].map((number) => ({ number })),
])
</script>

<template>
  <FigureList :figures class="card" />
  <AppNotice v-if="notes.length" tone="neutral">
    {{ notes.join(' ') }}
    <template v-if="statistics.gone && canEdit" #actions>
      <AppButton small @click="withdrawGone">{{ t.withdrawGone }}</AppButton>
    </template>
  </AppNotice>
  <section v-if="estimate" class="card scores" :aria-label="t.scores">
    <div class="stack tight">
      <div>
        <h2>{{ t.scores }}</h2>
        <p class="muted small">{{ t.scoresText }}</p>
      </div>
      <ScoreHistogram v-model="step" :intervals="statistics.histogram" :thresholds />
    </div>
    <div class="stack tight">
      <dl class="stack tight" aria-live="polite">
        <div v-for="{ label, value, note } in estimates" :key="label">
          <dt class="small">{{ label }}</dt>
          <dd class="estimate">{{ value }}</dd>
          <dd v-if="note" class="muted small">{{ note }}</dd>
        </div>
      </dl>
      <p class="muted small grow basis">{{ basis }}</p>
      <template v-if="statistics.applied_threshold != null">
        <p class="small" role="status">{{ t.thresholdInUse(formatNumber(statistics.applied_threshold, 3)) }}</p>
        <AppButton
          v-if="canEdit && match"
          variant="primary"
          :disabled="[0, statistics.applied_threshold].includes(estimate.threshold)"
          @click="apply(estimate.threshold)"
        >
          {{ t.applyThreshold }}
        </AppButton>
      </template>
      <AppButton @click="$emit('around', estimate.threshold)">{{ t.reviewAround }}</AppButton>
    </div>
  </section>
  <section v-if="reviewers.length" class="card stack tight">
    <h2>{{ t.reviewers }}</h2>
    <BarChart :label="t.reviewers" :bars="reviewers" />
  </section>
  <details v-if="estimate">
    <summary>{{ t.byInterval }}</summary>
    <AppTable :columns="headings" class="intervals">
      <tr v-for="interval in statistics.histogram" :key="interval.from">
        <th scope="row">{{ formatNumber(interval.from, 3) }} – {{ formatNumber(interval.to, 3) }}</th>
        <td class="number">{{ formatNumber(interval.counts.pairs) }}</td>
        <td v-for="outcome in OUTCOMES" :key="outcome" class="number">{{ formatNumber(interval.counts[outcome]) }}</td>
      </tr>
    </AppTable>
  </details>
</template>

<style scoped>
.scores {
  display: grid;
  grid-template-columns: minmax(0, 1fr) 280px;
  gap: var(--space-6);
}

.estimate {
  font-size: 1.375rem;
  font-variant-numeric: tabular-nums;
  font-weight: 620;
  line-height: 1.25;
}

.basis {
  padding-top: var(--space-2);
  border-top: 1px solid var(--border);
}

.intervals {
  margin-top: var(--space-2);
}

@media (width < 1000px) {
  .scores {
    grid-template-columns: minmax(0, 1fr);
  }
}
</style>
