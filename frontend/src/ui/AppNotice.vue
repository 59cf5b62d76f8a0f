<script setup lang="ts">
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-vue-next'

import type { Tone } from './tone'

const { tone = 'accent' } = defineProps<{ tone?: Tone }>()
const icons = { neutral: Info, accent: Info, good: CircleCheck, warning: TriangleAlert, bad: CircleAlert }
</script>

<template>
  <div class="notice" :data-tone="tone" :role="tone === 'bad' ? 'alert' : 'status'">
    <component :is="icons[tone]" :size="16" class="icon" aria-hidden="true" />
    <div class="text"><slot /></div>
    <div v-if="$slots.actions" class="row actions"><slot name="actions" /></div>
  </div>
</template>

<style scoped>
.notice {
  display: flex;
  flex: none;
  flex-wrap: wrap;
  gap: 10px;
  padding: 10px var(--space-3);
  border-radius: var(--radius);
  background: var(--tone-soft);
  overflow-wrap: anywhere;
}

.icon {
  margin-top: 2px;
  color: var(--tone);
}

.text {
  /* With less room than this, the actions go below. */
  flex: 1 1 180px;
  min-width: 0;
}

.actions {
  align-self: flex-start;
  margin-left: auto;
  margin-block: -4px;
}
</style>
