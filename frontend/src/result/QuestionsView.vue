<script setup lang="ts">
// Rounds of the pairs whose answers teach most. After each, the model learns from them and the page says what they did.
import { computed, ref, watch } from 'vue'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import { startRun } from '@/runs/runs'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import AsyncContent from '@/ui/AsyncContent.vue'

import { t } from './messages'
import PairRound from './PairRound.vue'
import PairValues from './PairValues.vue'

/** One round says too little to stop on. */
const FEWEST_ANSWERS = 20

const props = defineProps<{ recipe: string; run: string; canRun: boolean; isRunning: boolean }>()
const emit = defineEmits<{ decided: []; done: [] }>()

const round = useResource((signal) =>
  call(api.GET('/matches/{recipe}/questions', { params: { path: { recipe: props.recipe } }, signal })),
)
const isAsking = ref(true)
watch(
  () => props.run,
  () => isAsking.value || round.reload(),
)

const isWorthGoingOn = computed(() => {
  const { pairs = [], progress } = round.data ?? {}
  return pairs.length > 0 && (progress?.is_still_paying || (progress?.answers ?? 0) < FEWEST_ANSWERS)
})

async function endRound(): Promise<void> {
  isAsking.value = false
  round.reload()
  if (props.canRun) await startRun(props.recipe)
}
</script>

<template>
  <p class="muted">{{ t.questionsText }}</p>
  <AsyncContent v-slot="{ data }" :resource="round">
    <PairRound
      v-if="isAsking && data.pairs.length"
      :recipe
      :version="data.version"
      :pairs="data.pairs"
      @decided="emit('decided')"
      @ended="endRound"
    />
    <AppNotice v-else-if="round.loading || isRunning">{{ t.learning }}</AppNotice>
    <template v-else>
      <AppNotice :tone="isWorthGoingOn ? 'accent' : 'good'">
        <p v-if="data.progress.answers">
          {{ t.taught(data.progress.answers, data.progress.gained, data.progress.lost) }}
          {{ canRun ? '' : t.editorRetrains }}
        </p>
        <strong>{{ isWorthGoingOn ? t.goOn : t.mayStop }}</strong>
      </AppNotice>
      <div class="row wrap">
        <AppButton v-if="data.pairs.length" :variant="isWorthGoingOn ? 'primary' : undefined" @click="isAsking = true">
          {{ t.askMore }}
        </AppButton>
        <AppButton :variant="isWorthGoingOn ? undefined : 'primary'" @click="emit('done')">{{ t.seeResult }}</AppButton>
      </div>
      <details v-if="data.second_look.length" class="card">
        <summary>{{ t.secondLook(data.second_look.length) }}</summary>
        <PairValues v-for="pair in data.second_look" :key="`${pair.row} ${pair.hit}`" :pair />
      </details>
    </template>
  </AsyncContent>
</template>
