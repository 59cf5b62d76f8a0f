<script setup lang="ts">
// Every pair, a page at a time, with its votes.
import { Maximize2, SearchX } from 'lucide-vue-next'
import { ref, shallowReactive, shallowRef, watch } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import AppButton from '@/ui/AppButton.vue'
import AppDialog from '@/ui/AppDialog.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'

import AnswerButtons from './AnswerButtons.vue'
import { ownVote, useDesk } from './desk'
import { useKeys } from './keys'
import { t } from './messages'
import PageTurner from './PageTurner.vue'
import PairCard from './PairCard.vue'
import PairDetails from './PairDetails.vue'
import PairEvidence from './PairEvidence.vue'
import PairStatus from './PairStatus.vue'
import PairTable from './PairTable.vue'
import type { Answer, Pair } from './types'

const props = defineProps<{ status: Schemas['PairStatus'] }>()
const desk = useDesk()
const { params, settings, selection, draft, outbox, canDecide } = desk
const { action, done } = settings.actions

const offset = ref(0)
watch([selection, () => props.status], () => (offset.value = 0), { flush: 'sync' })

const page = useResource((signal) => {
  const body = { selection: selection.value, status: props.status, offset: offset.value, limit: settings.page_size }
  return call(api.POST('/datasets/{dataset}/review/pairs', { params, body, signal }))
})
const opened = shallowRef<Pair>()

/** The answers given since the page was read, so that a button responds before the server does. */
const pressed = shallowReactive(new Map<string, Answer | undefined>())
watch(
  () => outbox.delivered,
  () => outbox.parcels.length || page.reload(),
)
watch(
  () => page.data,
  () => outbox.parcels.length || pressed.clear(),
)

function chosen(pair: Pair): string | undefined {
  if (pressed.has(pair.id)) return pressed.get(pair.id)
  // An editor settles a dispute with any answer, even the one that they gave before.
  return desk.canEdit && pair.outcome === 'disputed' ? undefined : ownVote(pair)?.verdict
}

function choose(pair: Pair, answer: Answer): void {
  const withdrawn = chosen(pair) === answer
  if (withdrawn) desk.withdraw(pair)
  else desk.decide([pair], answer)
  pressed.set(pair.id, withdrawn ? undefined : answer)
}

useKeys({ undo: desk.undo })
</script>

<template>
  <AsyncContent v-slot="{ data }" :resource="page">
    <PairTable :key="offset" :pairs="data.pairs" :label="t.views.pairs" class="list" :aria-busy="page.loading">
      <template #underHeading="{ column }">
        <input
          v-if="column.searchable && !column.score"
          v-model="draft.filters[column.label]"
          class="filter"
          :placeholder="t.filterHint"
          :aria-label="t.filter(column.label)"
        />
      </template>
      <template #headAfter>
        <th>{{ done.label === 'Status' ? t.status : done.label }}</th>
        <th v-if="canDecide">{{ action.label === 'Results' ? t.decision : action.label }}</th>
        <th v-if="settings.view">{{ settings.view.label === 'view' ? t.view : settings.view.label }}</th>
      </template>
      <template #after="{ pair }">
        <td><PairStatus :pair /></td>
        <td v-if="canDecide" class="narrow"><AnswerButtons :chosen="chosen(pair)" @choose="choose(pair, $event)" /></td>
        <td v-if="settings.view" class="narrow">
          <AppButton variant="ghost" small :icon="Maximize2" :label="t.open" @click="opened = pair" />
        </td>
      </template>
    </PairTable>
    <PageTurner v-if="data.total" v-model="offset" :size="settings.page_size" :total="data.total" />
    <EmptyState v-else :icon="SearchX" :title="t.noMatch" :text="t.noMatchText" />
  </AsyncContent>
  <AppDialog v-if="opened" :title="t.pair" wide @close="opened = undefined">
    <div class="card flush"><PairCard :pair="opened" /></div>
    <PairEvidence :pair="opened" />
    <h3>{{ t.allFields }}</h3>
    <PairDetails :pair="opened" />
  </AppDialog>
</template>

<style scoped>
.list {
  max-height: max(320px, 100vh - 260px);
}

.filter {
  display: block;
  width: 100%;
  min-width: 64px;
  min-height: 26px;
  margin-top: var(--space-1);
  padding-block: 0;
  border-color: var(--border);
  color: var(--text);
  font-weight: 400;
  field-sizing: content;
}

.narrow {
  width: 1%;
}
</style>
