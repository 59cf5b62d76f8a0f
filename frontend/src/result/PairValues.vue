<script setup lang="ts">
// Two rows, field against field, with what sets them apart marked.
import type { Schemas } from '@/api/client'
import { differences } from '@/review/differences'
import MarkedText from '@/review/MarkedText.vue'
import { t } from '@/review/messages'

defineProps<{ pair: Schemas['MatchPair'] }>()
</script>

<template>
  <table class="table">
    <thead>
      <tr>
        <th class="field">{{ t.field }}</th>
        <th>{{ t.record }}</th>
        <th>{{ t.candidate }}</th>
      </tr>
    </thead>
    <tbody>
      <tr v-for="([label, left = '', right = ''], at) in pair.values" :key="at">
        <th scope="row" class="muted">{{ label }}</th>
        <td v-for="(runs, side) in differences(left, right)" :key="side"><MarkedText :runs /></td>
      </tr>
    </tbody>
  </table>
</template>

<style scoped>
table {
  table-layout: fixed;
  overflow-wrap: anywhere;
}

.field {
  width: 26%;
}

@media (width < 700px) {
  table {
    font-size: var(--text-small);
  }

  .table :is(th, td) {
    padding-inline: 0 var(--space-1);
  }
}
</style>
