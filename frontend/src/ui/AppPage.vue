<script setup lang="ts">
import { ChevronLeft } from 'lucide-vue-next'
import { watchEffect } from 'vue'
import type { RouteLocationRaw } from 'vue-router'

const props = defineProps<{
  title: string
  subtitle?: string
  back?: { to: RouteLocationRaw; label: string }
  /** Takes the whole window, and leaves scrolling to its content. */
  fill?: boolean
}>()

watchEffect(() => (document.title = `${props.title} · matchbook`))
</script>

<template>
  <div :class="['page stack', { fill }]">
    <header class="row wrap">
      <div class="heading">
        <RouterLink v-if="back" :to="back.to" class="back small">
          <ChevronLeft :size="14" aria-hidden="true" />
          {{ back.label }}
        </RouterLink>
        <div class="row">
          <h1 class="truncate">{{ title }}</h1>
          <slot name="status" />
        </div>
        <p v-if="subtitle" class="muted">{{ subtitle }}</p>
      </div>
      <div class="row wrap"><slot name="actions" /></div>
    </header>
    <slot />
  </div>
</template>

<style scoped>
.page {
  gap: var(--space-5);
  max-width: 1240px;
  margin: 0 auto;
  padding: var(--space-5) var(--space-6) var(--space-6);
}

.fill {
  gap: var(--space-3);
  max-width: none;
  height: 100%;
  min-height: 520px;
  padding: var(--space-4) var(--space-5) var(--space-5);
}

.heading {
  flex: 1 1 240px;
  min-width: 0;
}

.back {
  display: inline-flex;
  align-items: center;
  margin-left: -4px;
  color: var(--muted);
}

@media (width < 800px) {
  .page {
    padding: var(--space-4);
  }
}
</style>
