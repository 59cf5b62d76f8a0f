<script setup lang="ts">
// The views of a review that has opened.
import { Inbox } from 'lucide-vue-next'
import { computed, ref } from 'vue'
import { useRoute, useRouter } from 'vue-router'

import type { Schemas } from '@/api/client'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import DiagnosticText from '@/ui/DiagnosticText.vue'
import EmptyState from '@/ui/EmptyState.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'

import ClustersView from './ClustersView.vue'
import DecideView from './DecideView.vue'
import { provideDesk } from './desk'
import HistoryView from './HistoryView.vue'
import ListView from './ListView.vue'
import { t } from './messages'
import SelectionBar from './SelectionBar.vue'
import StatisticsView from './StatisticsView.vue'
import { OUTCOMES } from './types'

type View = keyof typeof t.views

const props = defineProps<{ dataset: string; screen: Schemas['ReviewScreen'] }>()
const { canDecide, canEdit, statistics, draft } = provideDesk(props.dataset, props.screen)
const [route, router] = [useRoute(), useRouter()]

const offered: Record<View, boolean> = {
  decide: canDecide,
  pairs: true,
  clusters: props.screen.has_clusters,
  statistics: true,
  history: true,
}
const views = (Object.keys(offered) as View[]).filter((name) => offered[name])
const options = computed(() => views.map((value) => ({ value, label: t.views[value] })))
const first = canDecide ? 'decide' : 'pairs'
const view = computed<View>({
  get: () => views.find((name) => name === route.query.view) ?? first,
  set: (name) => void router.replace({ query: { view: name } }),
})

const status = ref<Schemas['PairStatus']>('all')
const reviewer = ref<string>()

function reviewAround(threshold: number): void {
  Object.assign(draft.value, { order: 'doubt', threshold })
  view.value = first
}

function showDisputes(): void {
  status.value = 'disputed'
  view.value = 'pairs'
}
</script>

<template>
  <div class="stack">
    <div class="row"><SegmentedControl v-model="view" :label="t.view" :options /></div>
    <AppNotice v-for="(diagnostic, at) in canEdit ? screen.warnings : []" :key="at" tone="warning">
      <DiagnosticText :diagnostic />
    </AppNotice>
    <AppNotice v-if="statistics.counts.disputed && view !== 'decide'">
      {{ t.disagreements(statistics.counts.disputed) }} {{ canEdit ? t.settleHint : t.editorSettles }}
      <template #actions>
        <AppButton small @click="showDisputes">{{ t.show }}</AppButton>
      </template>
    </AppNotice>

    <StatisticsView v-if="view === 'statistics'" @around="reviewAround" />
    <template v-else-if="view === 'history'">
      <div class="row">
        <select v-model="reviewer" :aria-label="t.reviewer">
          <option :value="undefined">{{ t.everyone }}</option>
          <option v-for="(_, name) in statistics.reviewers" :key="name">{{ name }}</option>
        </select>
      </div>
      <HistoryView :reviewer />
    </template>
    <EmptyState v-else-if="!statistics.counts.pairs" :icon="Inbox" :title="t.noPairs" :text="t.noPairsText" />
    <template v-else>
      <SelectionBar>
        <select v-if="view === 'pairs'" v-model="status" :aria-label="t.status">
          <option v-for="(label, value) in t.statuses" :key="value" :value>{{ label }}</option>
          <option v-for="value in OUTCOMES" :key="value" :value>{{ t.verdicts[value] }}</option>
        </select>
      </SelectionBar>
      <DecideView v-if="view === 'decide'" @statistics="view = 'statistics'" />
      <ListView v-else-if="view === 'pairs'" :status />
      <ClustersView v-else />
    </template>
  </div>
</template>
