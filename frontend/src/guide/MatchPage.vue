<script setup lang="ts">
// A recipe that matches: its last good result, as decisions and thresholds leave it.
import { Activity, Blend, Combine, FileCode, FileUp, ListChecks, Pencil, RotateCw, Undo2 } from 'lucide-vue-next'
import { computed, ref, watch } from 'vue'
import { useRouter } from 'vue-router'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import DownloadButton from '@/datasets/DownloadButton.vue'
import RowBrowser from '@/datasets/RowBrowser.vue'
import { formatDate } from '@/i18n'
import { common } from '@/i18n/common'
import AuditView from '@/result/AuditView.vue'
import CandidateDialog from '@/result/CandidateDialog.vue'
import { wordCell } from '@/result/cells'
import ChangesView from '@/result/ChangesView.vue'
import EntitiesDialog from '@/result/EntitiesDialog.vue'
import MatchNotices from '@/result/MatchNotices.vue'
import { t as words } from '@/result/messages'
import QuestionsView from '@/result/QuestionsView.vue'
import { t as runs } from '@/runs/messages'
import RunEnding from '@/runs/RunEnding.vue'
import RunProgress from '@/runs/RunProgress.vue'
import { isActive, startRun, useRun } from '@/runs/runs'
import ScheduleButton from '@/runs/ScheduleButton.vue'
import { can } from '@/session/session'
import NotFoundPage from '@/shell/NotFoundPage.vue'
import ActionMenu, { type MenuItem } from '@/ui/ActionMenu.vue'
import { useKeptInAddress } from '@/ui/address'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import AppPage from '@/ui/AppPage.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'
import JournalNotes from '@/ui/JournalNotes.vue'
import NameDialog from '@/ui/NameDialog.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'
import { links } from '@/workspace/links'
import { findDataset, findRecipe, ownName, qualified, refreshOverview } from '@/workspace/overview'

import { reopened } from './kept'
import MatchCounts from './MatchCounts.vue'
import { t } from './messages'
import NewerFileDialog from './NewerFileDialog.vue'
import SideBySide from './SideBySide.vue'
import { matchSummary } from './summary'

/** Colleagues decide too. */
const REFRESH_MS = 10_000
const VERDICT = ['match_status', 'match_probability', 'match_change', 'cluster_id']

type Tab = keyof typeof words.tabs

const props = defineProps<{ name: string }>()
const router = useRouter()

const found = computed(() => findRecipe(props.name))
const recipe = computed(() => (found.value?.is_match ? qualified(found.value) : ''))
const params = computed(() => ({ path: { recipe: recipe.value } }))
const canRun = computed(() => can('editor', found.value?.project))
const canDecide = computed(() => can('reviewer', found.value?.project))

const latestId = computed(() => found.value?.last_run?.id)
const latest = useRun(() => latestId.value)
const run = computed(() => latest.data?.run)
const state = useResource(
  async (signal) => (recipe.value ? call(api.GET('/matches/{recipe}', { params: params.value, signal })) : null),
  { poll: () => REFRESH_MS },
)
watch(() => `${run.value?.id} ${isActive(run.value)}`, state.reload)
const result = computed(() => state.data?.result)
const stamp = computed(() => result.value?.stamp)
const resultRun = computed(() => result.value?.run ?? latestId.value)
const made = useRun(() => resultRun.value)
/** Until the result of a run that has just ended is here, the earlier one must not pass for it. */
const isRunning = computed(
  () => isActive(run.value) || (state.loading && run.value?.status === 'done' && run.value.id !== result.value?.run),
)

const shown = useKeptInAddress<{ tab: Tab; whole: boolean; since?: string }>('layout', { tab: 'result', whole: false })
const since = computed(() => shown.value.since)
const changes = useResource(async (signal) => {
  const request = { params: { ...params.value, query: { since: since.value } }, signal }
  return stamp.value ? call(api.GET('/matches/{recipe}/changes', request)) : null
})
const earlier = computed(() => changes.data?.versions.find(({ run }) => run === changes.data?.since))

const summary = computed(() => result.value?.summary ?? matchSummary(latest.data?.report))
/** The counts already state the doubts, in plainer words than the log. */
const notes = computed(
  () =>
    made.data?.log.filter(({ message }) => !summary.value?.doubts.some(({ words }) => message.includes(words))) ?? [],
)
/** Until someone has answered, questions are the best use of their time on a result that is in doubt. */
const invitesQuestions = computed(() => {
  const isAnswered = result.value?.untrained_answers || matchSummary(made.data?.report)?.learning?.answers
  const isInDoubt = result.value?.summary.doubtful || result.value?.summary.doubts.length
  return canDecide.value && made.data && isInDoubt && !isAnswered
})
const findsDuplicates = computed(() => state.data?.finds_duplicates ?? false)
const source = computed(() => {
  if (result.value?.is_live) {
    return { result: { recipe: recipe.value, since: earlier.value?.run, numbered: !shown.value.whole } }
  }
  const output = findDataset(found.value?.output ?? '')
  return output && (output.written ?? latestId.value) ? { dataset: output.name } : undefined
})
const tabs = computed(() => {
  const offered: Record<Tab, unknown> = {
    result: true,
    changes: earlier.value,
    questions: result.value && canDecide.value,
    audit: result.value,
  }
  return (Object.keys(offered) as Tab[])
    .filter((tab) => offered[tab])
    .map((value) => ({ value, label: words.tabs[value] }))
})
const tab = computed({
  get: () => tabs.value.find(({ value }) => value === shown.value.tab)?.value ?? 'result',
  set: (tab) => (shown.value.tab = tab),
})
const layouts = computed(() => [
  { value: false, label: t.sideBySide },
  { value: true, label: t.allColumns },
])
const statuses = computed(() => ({
  column: `${result.value?.prefix ?? ''}match_status`,
  options: [
    { value: '', label: t.all },
    ...(['sure', 'doubtful', 'none'] as const).map((value) => ({ value, label: t[value] })),
  ],
}))

const dialog = ref<'newer' | 'rename' | 'entities'>()
const openRow = ref<number>()

async function rename(name: string): Promise<void> {
  const project = found.value?.project
  await call(api.PUT('/matches/{recipe}/name', { params: params.value, body: { name } }))
  await Promise.all([refreshOverview(), router.replace(links.match(`${project}/${name}`))])
}

const more = computed((): MenuItem[] => {
  const match = found.value
  const id = latestId.value
  const report = id ? [{ label: t.report, icon: Activity, run: () => router.push(links.run(id)) }] : []
  if (!match || !canRun.value) return report
  const stages = (state.data?.is_guided ? words.reopen : []).map((label, stage) => ({
    label,
    icon: Undo2,
    run: async () => router.push(await reopened(match, stage)),
  }))
  return [
    ...stages,
    { label: common.rename, icon: Pencil, run: () => (dialog.value = 'rename') },
    ...report,
    { label: runs.editRecipe, icon: FileCode, run: () => router.push(links.editor(match, props.name)) },
  ]
})
</script>

<template>
  <AppPage
    v-if="found?.is_match"
    :title="found.name"
    :subtitle="made.data ? formatDate(made.data.run.started) : undefined"
    :fill="tab === 'result' || tab === 'changes'"
  >
    <template v-if="!isRunning" #actions>
      <ScheduleButton :recipe="found" />
      <template v-if="canRun">
        <AppButton v-if="state.data?.sources.some(({ file }) => file)" :icon="FileUp" @click="dialog = 'newer'">
          {{ t.newer }}
        </AppButton>
        <AppButton once :icon="RotateCw" @click="startRun(recipe)">{{ run ? runs.runAgain : runs.run }}</AppButton>
      </template>
      <DownloadButton v-if="source" variant="primary" :source />
      <ActionMenu v-if="more.length" :label="common.actionsOn(found.name)" :items="more" />
    </template>
    <AsyncContent v-slot="{ data }" :resource="state">
      <template v-if="data">
        <EmptyState
          v-if="run && isRunning && tab !== 'questions'"
          class="card grow"
          :icon="Blend"
          :title="t.working"
          :text="t.workingText"
        >
          <RunProgress class="progress" :run />
        </EmptyState>
        <template v-else>
          <RunEnding v-if="run" :run>{{ result && words.lastGood(formatDate(result.at)) }}</RunEnding>
          <MatchNotices
            :state="data"
            :can-run
            :has-output="source !== undefined"
            @run="startRun(recipe)"
            @replace="dialog = 'newer'"
          />
          <MatchCounts v-if="summary" :summary>
            <template v-if="earlier && changes.data" #note>
              {{
                words.changedSince(
                  formatDate(earlier.at),
                  changes.data.counts.new,
                  changes.data.counts.changed,
                  changes.data.counts.gone,
                )
              }}
            </template>
            <AppButton v-if="canRun && result?.untrained_answers && tab === 'result'" once @click="startRun(recipe)">
              {{ words.retrain(result.untrained_answers) }}
            </AppButton>
            <AppButton v-if="findsDuplicates && result?.is_live" :icon="Combine" @click="dialog = 'entities'">
              {{ words.entities }}
            </AppButton>
            <AppButton v-if="data.review" :icon="ListChecks" :to="links.review(data.review)">{{ t.review }}</AppButton>
          </MatchCounts>
          <JournalNotes :notes warnings-only />
          <AppNotice v-if="invitesQuestions && tab === 'result'">
            {{ words.invitation }}
            <template #actions>
              <AppButton small @click="tab = 'questions'">{{ words.begin }}</AppButton>
            </template>
          </AppNotice>
          <div v-if="result" class="row wrap views">
            <SegmentedControl v-model="tab" :label="words.view" :options="tabs" />
            <SegmentedControl
              v-if="tab === 'result' && result.is_live"
              v-model="shown.whole"
              :label="t.layout"
              :options="layouts"
            />
          </div>
          <QuestionsView
            v-if="result && tab === 'questions'"
            :recipe
            :run="result.run"
            :can-run
            :is-running
            @decided="state.reload"
            @done="tab = 'result'"
          />
          <AuditView v-else-if="tab === 'audit'" :recipe :can-decide @decided="state.reload" />
          <ChangesView
            v-else-if="result && changes.data && tab === 'changes'"
            :recipe
            :changes="changes.data"
            :stamp="result.stamp"
            :prefix="result.prefix"
            @since="shown.since = $event"
          />
          <RowBrowser
            v-else-if="source"
            :source
            :revision="stamp ?? latestId"
            :label="t.result"
            downloaded-elsewhere
            :shortcut="summary && statuses"
            :leading="VERDICT"
            :titles="new Map(Object.entries(t.titles))"
            :worded="wordCell"
            :sorted-by="findsDuplicates && !result?.prefix ? 'cluster_id' : undefined"
          >
            <template v-if="result?.is_live && !shown.whole" #default="{ view, ...rows }">
              <SideBySide
                :key="JSON.stringify(view)"
                v-bind="rows"
                :result
                :finds-duplicates
                @open="openRow = $event"
              />
            </template>
          </RowBrowser>
          <EmptyState v-else-if="!run" class="card grow" :icon="Blend" :title="t.notRun" />
        </template>
        <NewerFileDialog
          v-if="dialog === 'newer'"
          :recipe="found"
          :sources="data.sources"
          @close="dialog = undefined"
        />
      </template>
    </AsyncContent>
    <CandidateDialog
      v-if="openRow !== undefined"
      :recipe
      :row="openRow"
      :can-decide
      @decided="state.reload"
      @close="openRow = undefined"
    />
    <EntitiesDialog
      v-if="dialog === 'entities' && result"
      :recipe
      :sources="result.source_names"
      :id="result.id"
      @close="dialog = undefined"
    />
    <NameDialog
      v-if="dialog === 'rename'"
      :title="common.renameThis(found.name)"
      :current="ownName(found)"
      :save="rename"
      @close="dialog = undefined"
    />
  </AppPage>
  <NotFoundPage v-else />
</template>

<style scoped>
.views {
  justify-content: space-between;
}

.progress {
  width: min(520px, 60vw);
}
</style>
