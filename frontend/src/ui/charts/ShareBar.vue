<script setup lang="ts">
// The parts of a whole, side by side.
import { formatNumber } from '@/i18n'

import type { Bar } from './bar'

defineProps<{ parts: Bar[]; thin?: boolean }>()
const caption = (part: Bar): string => `${part.label}: ${formatNumber(part.value)}`
</script>

<template>
  <div :class="['shares', { thin }]" role="img" :aria-label="parts.map(caption).join('; ')">
    <div
      v-for="part in parts.filter(({ value }) => value > 0)"
      :key="part.label"
      :title="caption(part)"
      :data-tone="part.tone ?? 'accent'"
      :style="{ flexGrow: part.value }"
    />
  </div>
</template>

<style scoped>
.shares {
  display: flex;
  flex: none;
  gap: 2px;
  height: 14px;
  overflow: hidden;
  border-radius: 5px;
}

.thin {
  height: 5px;
}

.shares > div {
  min-width: 3px;
  background: var(--tone-chart);
}
</style>
