<script setup lang="ts">
import type { Schemas } from '@/api/client'
import AppTable from '@/ui/AppTable.vue'

import { t } from './messages'

defineProps<{ copies: Schemas['PersonCopy'][] }>()
</script>

<template>
  <AppTable :columns="[t.where, t.found]" tabindex="0">
    <tr v-for="{ kind, place, count, examples } in copies" :key="kind + place">
      <th scope="row">
        <template v-if="kind === 'own'">{{ place }}</template>
        <template v-else>
          {{ t.kinds[kind] }}
          <p class="muted small">{{ place }}</p>
        </template>
      </th>
      <td>
        <p>{{ t.copies(count) }}</p>
        <p v-for="example in examples" :key="example" class="small">{{ example }}</p>
      </td>
    </tr>
  </AppTable>
</template>

<style scoped>
th {
  width: 42%;
}

:is(th, p) {
  overflow-wrap: anywhere;
}
</style>
