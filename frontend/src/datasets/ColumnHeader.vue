<script setup lang="ts">
import { ArrowDown, ArrowUp, ListFilter } from 'lucide-vue-next'

import { t } from './messages'

defineProps<{ column: string; descending?: boolean; sorted: boolean; filtered: boolean }>()
defineEmits<{ sort: []; filter: [] }>()
</script>

<template>
  <div class="header">
    <button class="grow" :aria-label="t.sortBy(column)" :title="t.sortBy(column)" @click="$emit('sort')">
      <span class="truncate">{{ column }}</span>
      <component :is="descending ? ArrowDown : ArrowUp" v-if="sorted" class="on" :size="14" aria-hidden="true" />
    </button>
    <button
      :class="['filter', { on: filtered }]"
      :aria-label="t.filter(column)"
      :title="t.filter(column)"
      @click="$emit('filter')"
    >
      <ListFilter :size="14" aria-hidden="true" />
    </button>
  </div>
</template>

<style scoped>
.header {
  display: flex;
  margin-right: -10px;
}

button {
  display: flex;
  align-items: center;
  gap: var(--space-1);
  padding: 0;
  border: 0;
  outline-offset: -2px;
  background: none;
  cursor: pointer;
}

.filter {
  padding: 0 5px;
  color: var(--muted);
}

.on,
button:hover {
  color: var(--accent);
}
</style>
