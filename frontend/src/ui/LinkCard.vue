<script setup lang="ts">
import { ChevronRight } from 'lucide-vue-next'
import type { Component } from 'vue'
import type { RouteLocationRaw } from 'vue-router'

defineProps<{ to: RouteLocationRaw; icon: Component; title: string; text: string }>()
</script>

<template>
  <RouterLink :to class="card row">
    <span class="icon"><component :is="icon" :size="18" aria-hidden="true" /></span>
    <span class="grow text">
      <strong class="truncate">{{ title }}</strong>
      <span class="muted small truncate">{{ text }}</span>
    </span>
    <slot />
    <ChevronRight class="muted" :size="16" aria-hidden="true" />
  </RouterLink>
</template>

<style scoped>
.card {
  gap: var(--space-3);
  color: inherit;
  text-decoration: none;
}

.card:hover {
  border-color: var(--accent);
}

.icon {
  display: flex;
  padding: 9px;
  border-radius: 9px;
  background: var(--accent-soft);
  color: var(--accent);
}

.text {
  display: grid;
}
</style>
