<script setup lang="ts">
import type { Component } from 'vue'

defineProps<{ icon: Component; title: string; text?: string }>()
</script>

<template>
  <div class="empty">
    <span class="icon"><component :is="icon" :size="22" aria-hidden="true" /></span>
    <strong>{{ title }}</strong>
    <p v-if="text" class="muted">{{ text }}</p>
    <div v-if="$slots.default" class="row wrap actions"><slot /></div>
  </div>
</template>

<style scoped>
.empty {
  display: grid;
  place-content: center;
  justify-items: center;
  gap: var(--space-1);
  padding: var(--space-6) var(--space-4);
  text-align: center;
}

.icon {
  display: flex;
  margin-bottom: var(--space-2);
  padding: 11px;
  border-radius: var(--radius-large);
  background: var(--accent-soft);
  color: var(--accent);
}

p {
  max-width: 52ch;
}

.actions {
  margin-top: var(--space-3);
}
</style>
