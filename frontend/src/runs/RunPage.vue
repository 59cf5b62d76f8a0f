<script setup lang="ts">
import { Blend, FileCode, ListChecks, Table2 } from 'lucide-vue-next'
import { computed } from 'vue'

import { t as datasets } from '@/datasets/messages'
import { matchSummary } from '@/guide/summary'
import { formatDate } from '@/i18n'
import { can } from '@/session/session'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import AppSection from '@/ui/AppSection.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import JournalNotes from '@/ui/JournalNotes.vue'
import { links } from '@/workspace/links'
import { findRecipe, reviewOf } from '@/workspace/overview'

import { t } from './messages'
import RunButton from './RunButton.vue'
import RunEnding from './RunEnding.vue'
import RunOutcome from './RunOutcome.vue'
import RunProgress from './RunProgress.vue'
import RunProvenance from './RunProvenance.vue'
import { isActive, startedBy, useRun } from './runs'
import RunStatus from './RunStatus.vue'

const props = defineProps<{ id: string }>()

const details = useRun(() => props.id)
const run = computed(() => details.data?.run)
const recipe = computed(() => run.value && findRecipe(run.value.recipe))
const written = computed(() => (run.value?.status === 'done' ? details.data?.report : undefined))
const review = computed(() => written.value && recipe.value && reviewOf(recipe.value))
const subtitle = computed(
  () => run.value && [formatDate(run.value.started), startedBy(run.value)].filter(Boolean).join(' · '),
)
</script>

<template>
  <AppPage :title="run?.recipe ?? t.runs" :subtitle :back="{ to: '/runs', label: t.runs }">
    <template #status>
      <span role="status"><RunStatus v-if="run" :run /></span>
    </template>
    <template v-if="recipe && !isActive(run)" #actions>
      <AppButton v-if="can('editor', recipe.project)" :icon="FileCode" :to="links.editor(recipe, recipe.name)">
        {{ t.editRecipe }}
      </AppButton>
      <RunButton :recipe>{{ t.runAgain }}</RunButton>
      <AppButton v-if="matchSummary(written)" variant="primary" :icon="Blend" :to="links.match(recipe.name)">
        {{ t.seeMatches }}
      </AppButton>
      <template v-else-if="written?.location && recipe.output">
        <AppButton :variant="review ? undefined : 'primary'" :icon="Table2" :to="links.dataset(recipe.output)">
          {{ t.seeOutput }}
        </AppButton>
        <AppButton v-if="review" variant="primary" :icon="ListChecks" :to="links.review(review)">
          {{ datasets.review }}
        </AppButton>
      </template>
    </template>
    <AsyncContent v-slot="{ data }" :resource="details">
      <template v-if="data">
        <RunProgress v-if="isActive(data.run)" class="card" :run="data.run" />
        <RunEnding :run="data.run" />
        <RunOutcome v-if="data.report" :report="data.report" :attachments="data.attachments" />
        <RunProvenance v-if="data.report?.provenance" :provenance="data.report.provenance" />
        <AppSection v-if="data.log.length" :title="t.log">
          <div class="card" role="log"><JournalNotes :notes="data.log" /></div>
        </AppSection>
      </template>
    </AsyncContent>
  </AppPage>
</template>
