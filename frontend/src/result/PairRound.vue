<script setup lang="ts">
// Some pairs, one at a time. The model's opinion is not shown, so that it sways nobody.
import { computed, onMounted, ref, useTemplateRef } from 'vue'

import KeyButton from '@/review/KeyButton.vue'
import { useKeys } from '@/review/keys'
import { t as review } from '@/review/messages'
import type { Answer } from '@/review/types'
import ErrorState from '@/ui/ErrorState.vue'
import { useAction } from '@/ui/toasts'

import { decide, type Pair } from './decide'
import { t } from './messages'
import PairValues from './PairValues.vue'
import RecordCells from './RecordCells.vue'

const ANSWERS: Answer[] = ['same', 'different', 'unsure']

const props = defineProps<{ recipe: string; version: string; pairs: Pair[] }>()
const emit = defineEmits<{ decided: []; ended: [] }>()

const answered = ref(0)
const pair = computed(() => props.pairs[answered.value])

// On a small screen, the counts above leave no room for it.
const card = useTemplateRef('card')
onMounted(() => card.value?.scrollIntoView({ block: 'nearest' }))

const { run: answer, error } = useAction(async (verdict: Answer | 'undone') => {
  const at = verdict === 'undone' ? answered.value - 1 : answered.value
  const pair = props.pairs[at]
  if (!pair) return
  await decide(props.recipe, props.version, pair, verdict)
  answered.value = verdict === 'undone' ? at : at + 1
  emit('decided')
  if (answered.value === props.pairs.length) emit('ended')
})

useKeys({
  same: () => answer('same'),
  different: () => answer('different'),
  unsure: () => answer('unsure'),
  undo: () => answer('undone'),
})
</script>

<template>
  <section v-if="pair" ref="card" class="card stack" :aria-label="review.currentPair">
    <h3 role="status">{{ t.question(answered + 1, pairs.length) }}</h3>
    <PairValues :pair />
    <details>
      <summary>{{ review.allFields }}</summary>
      <RecordCells v-for="(record, side) in pair.records" :key="side" :record class="record" />
    </details>
    <ErrorState v-if="error" :error />
    <div class="row wrap">
      <KeyButton v-for="verdict in ANSWERS" :key="verdict" :command="verdict" @click="answer(verdict)">
        {{ review.verdicts[verdict] }}
      </KeyButton>
      <KeyButton command="undo" :disabled="!answered" @click="answer('undone')">{{ review.undo }}</KeyButton>
    </div>
  </section>
</template>

<style scoped>
.record {
  padding-top: var(--space-3);
}
</style>
