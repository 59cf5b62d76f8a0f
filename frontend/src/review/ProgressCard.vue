<script setup lang="ts">
import { computed } from 'vue'

import { formatNumber } from '@/i18n'
import AppBadge from '@/ui/AppBadge.vue'
import type { Bar } from '@/ui/charts/bar'
import ShareBar from '@/ui/charts/ShareBar.vue'

import { sidesOf } from './cells'
import { type Move, useDesk } from './desk'
import { t } from './messages'
import { decidedIn, OUTCOMES, TONES } from './types'

const { statistics, moves, columns } = useDesk()

const counts = computed(() => statistics.value.counts)
const decided = computed(() =>
  OUTCOMES.map((outcome): Bar => ({ label: t.verdicts[outcome], value: counts.value[outcome], tone: TONES[outcome] })),
)
const left = computed((): Bar => ({
  label: t.toDecide,
  value: counts.value.pairs - decidedIn(counts.value),
  tone: 'neutral',
}))

function summary({ pairs: [first, ...others] }: Move): string {
  const name = first ? columns.slice(0, 2).map((column) => sidesOf(column, first)[0]) : []
  return [...name, others.length ? t.andMore(others.length) : ''].join(' ')
}
</script>

<template>
  <section class="card stack" :aria-label="t.progress">
    <div class="stack tight">
      <h3>{{ t.decidedOf(decidedIn(counts), counts.pairs) }}</h3>
      <ShareBar :parts="[...decided, left]" thin />
      <ul class="row wrap small muted counts">
        <li v-for="part in decided.filter(({ value }) => value)" :key="part.label" class="row" :data-tone="part.tone">
          {{ part.label }} {{ formatNumber(part.value) }}
        </li>
      </ul>
    </div>
    <div v-if="moves.length" class="stack tight">
      <h3>{{ t.recent }}</h3>
      <ul class="stack tight small">
        <li v-for="(move, at) in moves.slice(0, 4)" :key="at" class="row">
          <span class="grow truncate">{{ summary(move) }}</span>
          <AppBadge :tone="TONES[move.answer]">{{ t.verdicts[move.answer] }}</AppBadge>
        </li>
      </ul>
    </div>
  </section>
</template>

<style scoped>
.counts {
  gap: 0 var(--space-3);
}

.counts:empty {
  display: none;
}

.counts li::before {
  content: '';
  width: 8px;
  height: 8px;
  border-radius: 50%;
  background: var(--tone-chart);
}
</style>
