<script setup lang="ts">
// Vertical bars, in order, with the first and last labels as the axis.
import { computed } from 'vue'

import { formatNumber } from '@/i18n'

import { type Bar, percent } from './bar'

const { bars, height = 120 } = defineProps<{ label: string; bars: Bar[]; height?: number }>()

const highest = computed(() => Math.max(0, ...bars.map((bar) => bar.value)))
const caption = (bar: Bar): string => `${bar.label}: ${bar.text ?? formatNumber(bar.value)}`
</script>

<template>
  <div role="img" :aria-label="`${label}. ${bars.map(caption).join('; ')}`">
    <div class="plot" :style="{ height: `${height}px` }">
      <div
        v-for="(bar, index) in bars"
        :key="index"
        class="slot"
        :title="caption(bar)"
        :data-tone="bar.tone ?? 'accent'"
      >
        <div v-if="bar.value > 0" class="bar" :style="{ height: percent(bar.value, highest) }" />
      </div>
    </div>
    <div class="axis muted">
      <span>{{ bars[0]?.label }}</span>
      <span v-if="bars.length > 1">{{ bars.at(-1)?.label }}</span>
    </div>
  </div>
</template>

<style scoped>
.plot {
  display: flex;
  gap: 2px;
  border-bottom: 1px solid var(--border-strong);
}

.slot {
  display: flex;
  flex: 1;
  align-items: flex-end;
}

.slot:hover {
  background: var(--sunken);
}

.bar {
  flex: 1;
  min-height: 2px;
  border-radius: 2px 2px 0 0;
  background: var(--tone-chart);
}

.axis {
  display: flex;
  justify-content: space-between;
  font-size: 0.75rem;
}
</style>
