<script setup lang="ts">
// One pair at a time, from the queue.
import { CircleCheckBig, SearchX } from 'lucide-vue-next'
import { computed, ref } from 'vue'

import AppButton from '@/ui/AppButton.vue'
import EmptyState from '@/ui/EmptyState.vue'
import ErrorState from '@/ui/ErrorState.vue'
import LoadingState from '@/ui/LoadingState.vue'

import { spoken } from './cells'
import { useDesk } from './desk'
import KeyButton from './KeyButton.vue'
import { useKeys } from './keys'
import { t } from './messages'
import PairCard from './PairCard.vue'
import PairDetails from './PairDetails.vue'
import PairEvidence from './PairEvidence.vue'
import ProgressCard from './ProgressCard.vue'
import { useQueue } from './queue'
import SimilarDialog from './SimilarDialog.vue'
import { type Answer, decidedIn, type Pair } from './types'

defineEmits<{ statistics: [] }>()

const desk = useDesk()
const { settings, answers, moves, isFiltered, statistics } = desk
const queue = useQueue(desk)

const pair = computed(() => queue.pairs[0])
const model = ref<Pair>()
const said = ref('')

const whyEmpty = computed(() => {
  if (isFiltered.value) return t.noneLeftText
  if (queue.skipped.length || desk.outbox.parcels.length) return undefined
  const { counts, awaiting_second } = statistics.value
  return decidedIn(counts) < counts.pairs || awaiting_second ? t.othersHold : t.allDoneText
})

function decide(answer: Answer, pairs = queue.pairs.slice(0, 1)): void {
  if (!pairs.length || !answers.includes(answer)) return
  desk.decide(pairs, answer)
  queue.drop(pairs)
  model.value = undefined
  said.value = t.marked(t.verdicts[answer], pairs.length)
}

function undo(): void {
  const undone = desk.undo()?.pairs
  if (!undone?.[0]) return
  queue.putBack(undone[0])
  said.value = t.marked(t.verdicts.undone, undone.length)
}

function skip(): void {
  queue.skip()
  said.value = ''
}

function findSimilar(): void {
  model.value = pair.value
}

useKeys({
  same: () => decide('same'),
  different: () => decide('different'),
  unsure: () => decide('unsure'),
  undo,
  skip,
  similar: findSimilar,
})
</script>

<template>
  <div class="layout">
    <div class="stack">
      <section class="card flush desk" :aria-label="t.currentPair">
        <div v-if="pair" :key="pair.id" class="arriving"><PairCard :pair /></div>
        <div v-else class="waiting">
          <ErrorState v-if="queue.error" :error="queue.error" :retry="queue.restart" />
          <EmptyState
            v-else-if="queue.exhausted"
            :icon="isFiltered ? SearchX : CircleCheckBig"
            :title="t.allDone"
            :text="whyEmpty"
          >
            <AppButton v-if="queue.skipped.length" @click="queue.restart">
              {{ t.showSkipped(queue.skipped.length) }}
            </AppButton>
            <AppButton v-if="isFiltered" @click="desk.clearFilters">{{ t.clearFilters }}</AppButton>
            <AppButton v-else @click="$emit('statistics')">{{ t.seeStatistics }}</AppButton>
          </EmptyState>
          <LoadingState v-else />
        </div>
        <footer class="stack tight">
          <div v-if="pair || !queue.exhausted" class="row wrap answers">
            <KeyButton v-for="answer in answers" :key="answer" :command="answer" @click="decide(answer)">
              {{ t.verdicts[answer] }}
            </KeyButton>
          </div>
          <div class="row wrap">
            <KeyButton command="undo" :disabled="!moves.length" @click="undo">{{ t.undo }}</KeyButton>
            <span class="grow" />
            <KeyButton command="similar" :disabled="!pair" @click="findSimilar">{{ t.similar }}</KeyButton>
            <KeyButton command="skip" :disabled="!pair" @click="skip">{{ t.skip }}</KeyButton>
          </div>
        </footer>
      </section>
      <details v-if="settings.view" v-show="pair" class="card">
        <summary>{{ t.allFields }}</summary>
        <PairDetails v-if="pair" :pair class="details" />
      </details>
    </div>
    <div class="stack">
      <section v-if="pair" class="card" :aria-label="t.evidence"><PairEvidence :pair /></section>
      <ProgressCard />
    </div>
    <p class="visually-hidden" aria-live="polite" aria-atomic="true">
      {{ said }} {{ pair && spoken(pair, desk.columns) }}
    </p>
    <SimilarDialog v-if="model" :model @close="model = undefined" @decide="decide" />
  </div>
</template>

<style scoped>
.layout {
  position: relative;
  display: grid;
  grid-template-columns: minmax(0, 1fr) clamp(300px, 30%, 420px);
  align-items: start;
  gap: var(--space-4);
}

.card.desk {
  overflow: clip;
}

.arriving {
  animation: arrive 0.12s ease-out;
}

@keyframes arrive {
  from {
    translate: 8px;
  }
}

.waiting {
  display: grid;
  align-items: center;
  min-height: 230px;
  padding: var(--space-4);
}

footer {
  position: sticky;
  bottom: 0;
  padding: var(--space-4) var(--space-4) var(--space-2);
  border-top: 1px solid var(--border);
  background: var(--surface);
}

.answers {
  gap: var(--space-3);
}

.details {
  margin-top: var(--space-3);
}

@media (width < 1000px) {
  .layout {
    grid-template-columns: minmax(0, 1fr);
  }
}
</style>
