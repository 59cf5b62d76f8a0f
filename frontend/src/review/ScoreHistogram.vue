<script setup lang="ts">
// The pairs by score and by decision, under a threshold that can be dragged or moved with the arrow keys.
import { computed } from 'vue'

import type { Schemas } from '@/api/client'
import { formatNumber, locale } from '@/i18n'
import { percent } from '@/ui/charts/bar'

import { t } from './messages'
import { decidedIn, OUTCOMES, TONES } from './types'

/** With more bars than this, their counts would overlap. */
const MOST_LABELLED = 20

const props = defineProps<{ intervals: Schemas['ScoreInterval'][]; thresholds: number[] }>()
/** Which of the `thresholds`, which cut the range in equal steps. */
const step = defineModel<number>({ required: true })

const low = computed(() => props.intervals[0]?.from ?? 0)
const high = computed(() => props.intervals.at(-1)?.to ?? 1)
const tallest = computed(() => Math.sqrt(Math.max(...props.intervals.map(({ counts }) => counts.pairs))))
const ticks = computed(() => [0, 1, 2, 3, 4].map((at) => formatNumber(low.value + (at * (high.value - low.value)) / 4)))
const threshold = computed(() => formatNumber(props.thresholds[step.value] ?? 0, 3))
const place = computed(() => percent(step.value, props.thresholds.length))

function move(event: Event): void {
  step.value = Math.min((event.target as HTMLInputElement).valueAsNumber, props.thresholds.length - 1)
}
</script>

<template>
  <div>
    <div class="plot">
      <div class="accepted" :style="{ left: place }" />
      <div
        v-for="{ from, to, counts } in intervals"
        :key="from"
        class="slot"
        :style="{ width: percent(to - from, high - low) }"
      >
        <span v-if="counts.pairs && intervals.length <= MOST_LABELLED" class="count muted" aria-hidden="true">
          {{ counts.pairs.toLocaleString(locale, { notation: 'compact' }) }}
        </span>
        <div v-if="counts.pairs" class="bar" :style="{ height: percent(Math.sqrt(counts.pairs), tallest) }">
          <div
            v-for="outcome in OUTCOMES.filter((outcome) => counts[outcome])"
            :key="outcome"
            :data-tone="TONES[outcome]"
            :style="{ flexGrow: counts[outcome] }"
          />
          <div
            v-if="counts.pairs > decidedIn(counts)"
            data-tone="neutral"
            :style="{ flexGrow: counts.pairs - decidedIn(counts) }"
          />
        </div>
      </div>
      <input
        type="range"
        min="0"
        :max="thresholds.length"
        :value="step"
        :aria-label="t.threshold"
        :aria-valuetext="threshold"
        @input="move"
      />
      <div class="line" :style="{ left: place }" aria-hidden="true">
        <span class="handle small">{{ threshold }}</span>
      </div>
    </div>
    <div class="axis muted small" aria-hidden="true">
      <span v-for="(tick, at) in ticks" :key="at">{{ tick }}</span>
    </div>
  </div>
</template>

<style scoped>
.plot {
  position: relative;
  display: flex;
  height: clamp(220px, 30vh, 340px);
  margin: var(--space-5) var(--space-3) 0;
  padding-top: var(--space-5);
  border-bottom: 1px solid var(--border-strong);
}

.accepted {
  position: absolute;
  inset: 0;
  background: var(--accent-soft);
}

.slot {
  position: relative;
  display: flex;
  flex-direction: column;
  justify-content: flex-end;
  padding: 0 1px;
}

.count {
  font-size: 0.6875rem;
  text-align: center;
  white-space: nowrap;
}

.bar {
  display: flex;
  flex: none;
  flex-direction: column-reverse;
  min-height: min-content;
  overflow: hidden;
  border-radius: 3px 3px 0 0;
}

.bar div {
  min-height: 3px;
  background: var(--tone-chart);
}

/* The slider covers the chart unseen; the line stands for its thumb. */
input {
  position: absolute;
  top: -24px;
  left: -8px;
  width: calc(100% + 16px);
  height: calc(100% + 24px);
  margin: 0;
  opacity: 0;
  cursor: ew-resize;
}

.line {
  position: absolute;
  inset-block: 0;
  width: 2px;
  margin-left: -1px;
  background: var(--accent);
  pointer-events: none;
}

.handle {
  position: absolute;
  bottom: 100%;
  left: 50%;
  padding: 1px 10px;
  translate: -50%;
  border-radius: 12px;
  background: var(--accent);
  color: var(--on-accent);
  font-weight: 600;
  white-space: nowrap;
}

input:focus-visible + .line .handle {
  outline: 2px solid var(--accent);
  outline-offset: 2px;
}

.axis {
  display: flex;
  justify-content: space-between;
  margin: var(--space-1) var(--space-3) 0;
}

.axis span {
  display: flex;
  justify-content: center;
  width: 0;
}
</style>
