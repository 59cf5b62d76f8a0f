<script setup lang="ts">
import { common } from '@/i18n/common'

import type { Run } from './differences'

defineProps<{ runs: Run[] }>()
</script>

<template>
  <span v-if="runs.length" class="text">
    <component :is="run.differs ? 'mark' : 'span'" v-for="(run, at) in runs" :key="at">{{ run.text }}</component>
  </span>
  <span v-else class="muted blank">{{ common.blank }}</span>
</template>

<style scoped>
.text {
  white-space: pre-wrap;
  overflow-wrap: break-word;
}

.blank {
  font-style: italic;
  font-weight: 400;
}

mark {
  border-radius: 3px;
  background: var(--warning-soft);
  color: var(--warning);
  box-shadow: 0 2px 0 var(--chart-warning);
}
</style>
