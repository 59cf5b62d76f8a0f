<script setup lang="ts">
// Pairs as rows, under the dataset's columns. The slots add cells before and after them.
import { useDesk } from './desk'
import PairCell from './PairCell.vue'
import type { Column, Pair } from './types'

defineProps<{ pairs: Pair[]; label: string }>()
defineSlots<{
  headBefore?(): unknown
  headAfter?(): unknown
  underHeading?(props: { column: Column }): unknown
  before?(props: { pair: Pair }): unknown
  after?(props: { pair: Pair }): unknown
}>()
const { columns } = useDesk()
</script>

<template>
  <div class="card flush" role="region" :aria-label="label" tabindex="0">
    <table class="table small">
      <thead>
        <tr>
          <slot name="headBefore" />
          <th v-for="(column, at) in columns" :key="at" :class="column.classes.head">
            {{ column.label }}
            <slot name="underHeading" :column />
          </th>
          <slot name="headAfter" />
        </tr>
      </thead>
      <tbody>
        <tr v-for="pair in pairs" :key="pair.id">
          <slot name="before" :pair />
          <td v-for="(column, at) in columns" :key="at" :class="column.classes.body"><PairCell :column :pair /></td>
          <slot name="after" :pair />
        </tr>
      </tbody>
    </table>
  </div>
</template>

<style scoped>
thead {
  position: sticky;
  z-index: 1;
  top: 0;
  background: var(--surface);
  box-shadow: 0 1px 0 var(--border);
  vertical-align: top;
}

.table :deep(:is(th, td)) {
  padding-inline: var(--space-3);
}

/* The classes that `appliedClass` can name. */
.table tr > :is(.head-centered, .has-text-centered):not(.number) {
  text-align: center;
}

.table tr > .has-text-right:not(.number) {
  text-align: right;
}

.table tr > .has-text-weight-bold {
  font-weight: 600;
}

.min-column-width-100 {
  min-width: 100px;
}
</style>
