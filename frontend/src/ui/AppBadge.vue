<script setup lang="ts">
import type { Tone } from './tone'

const { tone = 'neutral' } = defineProps<{ tone?: Tone }>()
</script>

<template>
  <span class="badge" :data-tone="tone"><slot /></span>
</template>

<style scoped>
.badge {
  display: inline-flex;
  flex: none;
  align-items: center;
  gap: var(--space-1);
  padding: 1px var(--space-2);
  border-radius: 99px;
  background: var(--tone-soft);
  color: var(--tone);
  font-size: 0.75rem;
  font-weight: 560;
  white-space: nowrap;
}
</style>
