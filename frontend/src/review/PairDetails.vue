<script setup lang="ts">
// The rest of a pair's row: matchID's `view`.
import { textOf } from './cells'
import { useDesk } from './desk'
import type { Pair } from './types'

defineProps<{ pair: Pair }>()
const { view } = useDesk().settings
</script>

<template>
  <dl class="small">
    <div v-for="name in view?.fields.filter((field) => field in pair.record)" :key="name">
      <dt class="muted truncate" :title="name">{{ name }}</dt>
      <dd>{{ textOf(pair.record[name]) || '–' }}</dd>
    </div>
  </dl>
</template>

<style scoped>
dl {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(190px, 1fr));
  gap: var(--space-3) var(--space-4);
  overflow-wrap: anywhere;
}
</style>
