<script setup lang="ts">
// The latest result of a recipe that matches.
import { Activity, Blend, FileCode, FileUp, ListChecks, RotateCw } from 'lucide-vue-next'
import { computed, ref } from 'vue'
import { useRouter } from 'vue-router'

import DownloadButton from '@/datasets/DownloadButton.vue'
import RowBrowser from '@/datasets/RowBrowser.vue'
import { formatDate } from '@/i18n'
import { common } from '@/i18n/common'
import { t as runs } from '@/runs/messages'
import RunEnding from '@/runs/RunEnding.vue'
import RunProgress from '@/runs/RunProgress.vue'
import { isActive, startRun, useRun } from '@/runs/runs'
import ScheduleButton from '@/runs/ScheduleButton.vue'
import { can } from '@/session/session'
import NotFoundPage from '@/shell/NotFoundPage.vue'
import ActionMenu from '@/ui/ActionMenu.vue'
import { useKeptInAddress } from '@/ui/address'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'
import JournalNotes from '@/ui/JournalNotes.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'
import { links } from '@/workspace/links'
import { findRecipe, reviewOf } from '@/workspace/overview'

import MatchCounts from './MatchCounts.vue'
import { t } from './messages'
import NewerFileDialog from './NewerFileDialog.vue'
import SideBySide from './SideBySide.vue'
import { matchSummary } from './summary'

const props = defineProps<{ recipe: string }>()
const router = useRouter()

const VERDICT = ['match_status', 'match_probability', 'cluster_id']

const found = computed(() => findRecipe(props.recipe))
const latest = computed(() => found.value?.last_run?.id)
const details = useRun(() => latest.value)
const run = computed(() => details.data?.run)
const report = computed(() => (run.value?.status === 'done' ? details.data?.report : undefined))
const summary = computed(() => matchSummary(report.value))
// The report has the name that the dataset had then.
const result = computed(() => (report.value && found.value?.output ? { dataset: found.value.output } : undefined))
const findsDuplicates = computed(() => summary.value?.clusters != null)
const layout = useKeptInAddress('layout', { whole: false })
const layouts = computed(() => [
  { value: false, label: t.sideBySide },
  { value: true, label: t.allColumns },
])
const review = computed(() => found.value && reviewOf(found.value))
const statuses = computed(() => ({
  column: 'match_status',
  options: [
    { value: '', label: t.all },
    ...(['sure', 'doubtful', 'none'] as const).map((value) => ({ value, label: t[value] })),
  ],
}))
const replacing = ref(false)

const more = computed(() => [
  ...(latest.value ? [{ label: t.report, icon: Activity, run: () => router.push(links.run(latest.value ?? '')) }] : []),
  ...(found.value && can('editor', found.value.project)
    ? [
        {
          label: runs.editRecipe,
          icon: FileCode,
          run: () => found.value && router.push(links.editor(found.value, props.recipe)),
        },
      ]
    : []),
])
</script>

<template>
  <AppPage v-if="found" :title="found.name" :subtitle="run && formatDate(run.started)" fill>
    <template v-if="!isActive(run)" #actions>
      <ScheduleButton :recipe="found" />
      <template v-if="can('editor', found.project)">
        <AppButton :icon="FileUp" @click="replacing = true">{{ t.newer }}</AppButton>
        <AppButton once :icon="RotateCw" @click="startRun(recipe)">{{ run ? runs.runAgain : runs.run }}</AppButton>
      </template>
      <DownloadButton v-if="result" variant="primary" :source="result" />
      <ActionMenu v-if="more.length" :label="common.actionsOn(recipe)" :items="more" />
    </template>
    <AsyncContent v-slot="{ data }" :resource="details">
      <EmptyState v-if="!data" class="card grow" :icon="Blend" :title="t.notRun" />
      <EmptyState
        v-else-if="isActive(data.run)"
        class="card grow"
        :icon="Blend"
        :title="t.working"
        :text="t.workingText"
      >
        <RunProgress class="progress" :run="data.run" />
      </EmptyState>
      <template v-else>
        <RunEnding :run="data.run" />
        <MatchCounts v-if="summary" :summary>
          <AppButton v-if="review" :icon="ListChecks" :to="links.review(review)">{{ t.review }}</AppButton>
        </MatchCounts>
        <JournalNotes :notes="data.log" warnings-only />
        <template v-if="report && result">
          <div class="row wrap">
            <h2 class="title">{{ t.resultText }}</h2>
            <SegmentedControl
              v-if="summary && !findsDuplicates"
              v-model="layout.whole"
              :label="t.layout"
              :options="layouts"
            />
          </div>
          <RowBrowser
            :key="report.id"
            :source="result"
            :label="t.result"
            downloaded-elsewhere
            :shortcut="summary && statuses"
            :leading="VERDICT"
            :titles="new Map(Object.entries(t.titles))"
            :sorted-by="findsDuplicates ? 'cluster_id' : undefined"
          >
            <template v-if="summary && !findsDuplicates && !layout.whole" #default="{ view, ...rows }">
              <SideBySide :key="JSON.stringify(view)" v-bind="rows" :fields="summary.fields" />
            </template>
          </RowBrowser>
        </template>
      </template>
    </AsyncContent>
    <NewerFileDialog v-if="replacing" :recipe="found" @close="replacing = false" />
  </AppPage>
  <NotFoundPage v-else />
</template>

<style scoped>
.title {
  flex: 1 1 240px;
}

.progress {
  width: min(520px, 60vw);
}
</style>
