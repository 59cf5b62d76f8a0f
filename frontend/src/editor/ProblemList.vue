<script setup lang="ts">
import { CircleAlert, CircleCheck, TriangleAlert } from 'lucide-vue-next'

import type { Diagnostic } from '@/api/client'
import { common } from '@/i18n/common'
import DiagnosticText from '@/ui/DiagnosticText.vue'

import { t } from './messages'

defineProps<{ diagnostics: Diagnostic[] }>()
defineEmits<{ show: [line: number] }>()
</script>

<template>
  <section class="problems small" :aria-label="t.problems" aria-live="polite">
    <button
      v-for="(diagnostic, index) in diagnostics"
      :key="index"
      :data-tone="diagnostic.severity === 'error' ? 'bad' : 'warning'"
      @click="$emit('show', diagnostic.place?.line ?? 1)"
    >
      <component :is="diagnostic.severity === 'error' ? CircleAlert : TriangleAlert" :size="15" aria-hidden="true" />
      <DiagnosticText class="grow" :diagnostic="{ ...diagnostic, place: null }" />
      <span v-if="diagnostic.place" class="muted">{{ common.line(diagnostic.place.line) }}</span>
    </button>
    <p v-if="!diagnostics.length" class="muted" data-tone="good">
      <CircleCheck :size="15" aria-hidden="true" />
      {{ t.noProblems }}
    </p>
  </section>
</template>

<style scoped>
.problems {
  flex: none;
  max-height: 24vh;
  overflow: auto;
}

.problems > * {
  display: flex;
  gap: var(--space-2);
  width: 100%;
  padding: var(--space-1);
  border: 0;
  border-radius: var(--radius);
  outline-offset: -2px;
  background: none;
  text-align: left;
  overflow-wrap: anywhere;
}

button:hover {
  background: var(--sunken);
  cursor: pointer;
}

svg {
  margin-top: 2px;
  color: var(--tone);
}
</style>
