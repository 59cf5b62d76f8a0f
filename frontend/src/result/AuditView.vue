<script setup lang="ts">
// A random sample of pairs, whose answers measure the result.
import { computed, ref, shallowRef, watch } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { formatNumber, formatPercent } from '@/i18n'
import AppNotice from '@/ui/AppNotice.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import FigureList from '@/ui/FigureList.vue'

import { t } from './messages'
import PairRound from './PairRound.vue'

const props = defineProps<{ recipe: string; canDecide: boolean }>()
const emit = defineEmits<{ decided: [] }>()

const audit = useResource((signal) =>
  call(api.GET('/matches/{recipe}/audit', { params: { path: { recipe: props.recipe } }, signal })),
)

/** The figures follow each answer, while the pairs stay until their round ends. */
const round = shallowRef<Schemas['AuditRound']>()
const rounds = ref(0)
watch(
  () => audit.data,
  (latest) => (round.value ??= latest),
)

function endRound(): void {
  round.value = undefined
  rounds.value++
}

function count(): void {
  audit.reload()
  emit('decided')
}

const figures = computed(() => {
  const { measured, answered = 0, remaining = 0 } = audit.data ?? {}
  const share = (label: string, estimate?: Schemas['Estimate']): { label: string; value: string; note?: string } => ({
    label,
    value: estimate ? formatPercent(estimate.value) : '–',
    note: estimate && t.between(formatPercent(estimate.low), formatPercent(estimate.high)),
  })
  return [
    share(t.precision, measured?.precision),
    share(t.recall, measured?.recall),
    { label: t.answered, value: formatNumber(answered), note: t.remaining(remaining) },
  ]
})
</script>

<template>
  <p class="muted">{{ t.auditText }}</p>
  <AsyncContent v-slot="{ data }" :resource="audit">
    <PairRound
      v-if="canDecide && round?.pairs.length"
      :key="rounds"
      :recipe
      :version="round.version"
      :pairs="round.pairs"
      @decided="count"
      @ended="endRound"
    />
    <AppNotice v-else-if="!data.remaining" tone="good">{{ t.auditEnded }}</AppNotice>
    <section class="card stack tight" :aria-label="t.measured">
      <FigureList :figures />
      <p class="muted small">{{ t.auditNote }}</p>
    </section>
  </AsyncContent>
</template>
