<script setup lang="ts">
// The search, range of scores and order that the queue, the list and the clusters share.
import { FilterX } from 'lucide-vue-next'

import { formatNumber } from '@/i18n'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'

import { useDesk } from './desk'
import { t } from './messages'

const { draft, settings, isFiltered, clearFilters } = useDesk()

function setBound(bound: 'min_score' | 'max_score', event: Event): void {
  const score = (event.target as HTMLInputElement).valueAsNumber
  draft.value[bound] = Number.isFinite(score) ? score : null
}

/** Gives the keyboard back to the one-key commands. */
function leave(event: Event): void {
  ;(event.target as HTMLElement).blur()
}
</script>

<template>
  <div class="row wrap" role="search" @keydown.enter="($event.target as Element).matches('input') && leave($event)">
    <input
      v-model="draft.search"
      class="search"
      type="search"
      :placeholder="t.searchPairs"
      :aria-label="t.searchPairs"
    />
    <template v-if="settings.scores">
      <input
        v-for="[bound, hint, label] in [
          ['min_score', t.min, t.scoreFrom],
          ['max_score', t.max, t.scoreTo],
        ] as const"
        :key="bound"
        class="bound"
        type="number"
        step="any"
        :value="draft[bound]"
        :placeholder="hint"
        :aria-label="label"
        @change="setBound(bound, $event)"
      />
      <select v-model="draft.order" :aria-label="t.order">
        <option v-for="(label, order) in t.orders" :key="order" :value="order">{{ label }}</option>
      </select>
    </template>
    <slot />
    <AppBadge v-if="draft.threshold !== null && draft.order === 'doubt'" tone="accent">
      {{ t.around(formatNumber(draft.threshold, 3)) }}
    </AppBadge>
    <template v-for="(text, column) in draft.filters" :key="column">
      <AppBadge v-if="text" tone="accent">{{ column }}: {{ text }}</AppBadge>
    </template>
    <AppButton v-if="isFiltered" variant="ghost" :icon="FilterX" @click="clearFilters">{{ t.clearFilters }}</AppButton>
  </div>
</template>

<style scoped>
.search {
  width: 240px;
}

.bound {
  width: 116px;
}
</style>
