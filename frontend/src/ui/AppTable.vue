<script setup lang="ts">
// A short list in a card. The slot holds its rows.
import { common } from '@/i18n/common'

defineProps<{ columns: (string | { number: string })[]; actions?: boolean }>()
</script>

<template>
  <div class="card flush">
    <table class="table">
      <thead>
        <tr>
          <th v-for="(column, index) in columns" :key="index" :class="{ number: typeof column !== 'string' }">
            {{ typeof column === 'string' ? column : column.number }}
          </th>
          <th v-if="actions">
            <span class="visually-hidden">{{ common.actions }}</span>
          </th>
        </tr>
      </thead>
      <tbody><slot /></tbody>
    </table>
  </div>
</template>
