<script setup lang="ts">
// Horizontal bars with their labels and values. Negative bars go left of a common zero.
import { computed } from 'vue'

import { formatNumber } from '@/i18n'

import { type Bar, percent } from './bar'

const props = defineProps<{ label: string; bars: Bar[] }>()

const lowest = computed(() => Math.min(0, ...props.bars.map((bar) => bar.value)))
const span = computed(() => Math.max(0, ...props.bars.map((bar) => bar.value)) - lowest.value)
</script>

<template>
  <ul class="bars small" :aria-label="label">
    <li v-for="(bar, index) in bars" :key="index" :data-tone="bar.tone ?? (bar.value < 0 ? 'bad' : 'accent')">
      <span class="truncate" :title="bar.label">{{ bar.label }}</span>
      <span
        class="bar"
        :style="{
          marginLeft: percent(Math.min(bar.value, 0) - lowest, span),
          width: percent(Math.abs(bar.value), span),
        }"
      />
      <span class="number muted">{{ bar.text ?? formatNumber(bar.value) }}</span>
    </li>
  </ul>
</template>

<style scoped>
.bars {
  display: grid;
  grid-template-columns: fit-content(50%) minmax(30px, 1fr) auto;
  align-items: center;
  gap: 2px 10px;
}

li {
  display: grid;
  grid-column: 1 / -1;
  grid-template-columns: subgrid;
  align-items: center;
}

.bar {
  min-width: 1px;
  height: 10px;
  border-radius: 3px;
  background: var(--tone-chart);
}
</style>
