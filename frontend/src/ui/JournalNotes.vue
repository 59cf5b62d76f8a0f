<script setup lang="ts">
import { Info, TriangleAlert } from 'lucide-vue-next'
import { computed } from 'vue'

import type { Schemas } from '@/api/client'
import { inLanguage } from '@/i18n/server'

import RichText from './RichText.vue'

const { notes, warningsOnly } = defineProps<{ notes: Schemas['JournalEntry'][]; warningsOnly?: boolean }>()

const shown = computed(() => notes.filter(({ level }) => !warningsOnly || level === 'warning'))
</script>

<template>
  <ul v-if="shown.length" class="small">
    <li v-for="({ level, message }, index) in shown" :key="index" :class="level">
      <component :is="level === 'warning' ? TriangleAlert : Info" :size="14" aria-hidden="true" />
      <RichText :text="inLanguage(message)" />
    </li>
  </ul>
</template>

<style scoped>
li {
  display: flex;
  gap: var(--space-2);
  padding-block: 2px;
  color: var(--muted);
  overflow-wrap: anywhere;
}

svg {
  margin-top: 3px;
}

.warning {
  color: var(--warning);
}
</style>
