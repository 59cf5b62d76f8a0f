<script setup lang="ts">
// One row's candidates, each with why it is or is not its match. Any other row can be searched for, and joined to it.
import { Check, SearchX, Undo2, X } from 'lucide-vue-next'
import { ref } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { formatPercent } from '@/i18n'
import { inLanguage } from '@/i18n/server'
import { t as review } from '@/review/messages'
import { TONES } from '@/review/types'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppDialog from '@/ui/AppDialog.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EvidenceChart from '@/ui/charts/EvidenceChart.vue'
import EmptyState from '@/ui/EmptyState.vue'
import ErrorState from '@/ui/ErrorState.vue'
import { useSettled } from '@/ui/settled'
import { useAction } from '@/ui/toasts'

import { decide, type Pair } from './decide'
import { t } from './messages'
import PairValues from './PairValues.vue'
import RecordCells from './RecordCells.vue'

const TYPING_PAUSE_MS = 250

const props = defineProps<{ recipe: string; row: number; canDecide: boolean }>()
const emit = defineEmits<{ decided: []; close: [] }>()

const typed = ref('')
const search = useSettled(() => typed.value.trim(), TYPING_PAUSE_MS)
const found = useResource((signal) => {
  const body = { row: props.row, search: search.value }
  return call(api.POST('/matches/{recipe}/candidates', { params: { path: { recipe: props.recipe } }, body, signal }))
})

const { run: answer, error } = useAction(async (pair: Pair, verdict: Schemas['Verdict']) => {
  await decide(props.recipe, found.data?.version ?? '', pair, verdict)
  found.reload()
  emit('decided')
})
</script>

<template>
  <AppDialog :title="t.candidates" wide @close="emit('close')">
    <RecordCells v-if="found.data" :record="found.data.record" />
    <input v-model="typed" type="search" :placeholder="t.searchAny" :aria-label="t.searchAny" />
    <ErrorState v-if="error" :error />
    <AsyncContent v-slot="{ data }" :resource="found">
      <ol v-if="data.pairs.length" class="stack">
        <li v-for="pair in data.pairs" :key="pair.hit" class="card stack tight">
          <div class="row wrap">
            <AppBadge :tone="pair.matched ? 'good' : 'neutral'">{{ pair.matched ? t.matched : t.notMatched }}</AppBadge>
            <AppBadge v-if="pair.outcome" :tone="TONES[pair.outcome]">
              {{ t.decided(review.verdicts[pair.outcome]) }}
            </AppBadge>
            <span class="share muted small">{{ t.byEvidence(formatPercent(pair.probability)) }}</span>
            <template v-if="canDecide">
              <AppButton v-if="pair.outcome" small variant="ghost" :icon="Undo2" @click="answer(pair, 'undone')">
                {{ review.undo }}
              </AppButton>
              <AppButton v-if="pair.outcome !== 'same'" small :icon="Check" @click="answer(pair, 'same')">
                {{ review.verdicts.same }}
              </AppButton>
              <AppButton v-if="pair.outcome !== 'different'" small :icon="X" @click="answer(pair, 'different')">
                {{ review.verdicts.different }}
              </AppButton>
            </template>
          </div>
          <p>
            <strong>{{ pair.matched ? t.why : t.whyNot }}</strong>
            {{ inLanguage(pair.because ?? '') }}
          </p>
          <PairValues :pair />
          <details>
            <summary>{{ t.details }}</summary>
            <div class="stack details">
              <RecordCells :record="pair.records[1] ?? {}" />
              <EvidenceChart :label="review.evidence" :evidence="pair.evidence" />
            </div>
          </details>
        </li>
      </ol>
      <EmptyState v-else :icon="SearchX" :title="search ? t.noneFound : t.noCandidate" :text="t.noCandidateText" />
      <p v-if="data.total > data.pairs.length" class="muted small">
        {{ t.likeliestOf(data.pairs.length, data.total) }}
      </p>
    </AsyncContent>
  </AppDialog>
</template>

<style scoped>
.share {
  flex: 1 0 auto;
}

.details {
  padding-top: var(--space-3);
}
</style>
