<script setup lang="ts">
import type { Tone } from './tone'

defineProps<{ figures: { label: string; value: string; note?: string; tone?: Tone }[] }>()
</script>

<template>
  <dl class="figures">
    <div v-for="figure in figures" :key="figure.label">
      <dt class="row muted small">
        <span v-if="figure.tone" class="dot" :data-tone="figure.tone" />
        {{ figure.label }}
      </dt>
      <dd class="value">{{ figure.value }}</dd>
      <dd v-if="figure.note" class="muted small">{{ figure.note }}</dd>
    </div>
  </dl>
</template>

<style scoped>
.figures {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(120px, 1fr));
  gap: var(--space-4);
}

.value {
  font-size: 1.5rem;
  font-weight: 620;
  letter-spacing: -0.02em;
  overflow-wrap: anywhere;
}

.dot {
  flex: none;
  width: 9px;
  height: 9px;
  border-radius: 3px;
  background: var(--tone-chart);
}
</style>
