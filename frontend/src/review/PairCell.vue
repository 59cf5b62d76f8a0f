<script setup lang="ts">
// One column of a pair, in a list: a single value where both sides have the same.
import { computed } from 'vue'

import AppBadge from '@/ui/AppBadge.vue'

import { runsOf, scoreTone, sidesOf } from './cells'
import { useDesk } from './desk'
import MarkedText from './MarkedText.vue'
import type { Column, Pair } from './types'

const props = defineProps<{ column: Column; pair: Pair }>()
const { settings } = useDesk()

const sides = computed(() => sidesOf(props.column, props.pair))
const lines = computed(() =>
  runsOf(props.column, props.pair).slice(0, new Set(sides.value.map((side) => side.toLowerCase())).size),
)
const score = computed(() => Number(props.pair.record[props.column.left[0] ?? '']))
</script>

<template>
  <AppBadge v-if="column.score && sides[0]" :tone="scoreTone(score, settings)">{{ sides.join(' / ') }}</AppBadge>
  <template v-else>
    <div v-for="(runs, side) in lines" :key="side" class="side"><MarkedText :runs /></div>
  </template>
</template>

<style scoped>
/* Tells where the second value starts when the first takes several lines. */
.side + .side {
  margin-top: 3px;
  padding-top: 1px;
  border-top: 1px dotted var(--border-strong);
}
</style>
