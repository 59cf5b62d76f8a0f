<script setup lang="ts">
import { Blend, Inbox } from 'lucide-vue-next'
import { computed } from 'vue'
import { useRouter } from 'vue-router'

import ReviewableList from '@/datasets/ReviewableList.vue'
import DropZone from '@/files/DropZone.vue'
import type { Upload } from '@/files/uploads'
import { formatDate } from '@/i18n'
import { useRuns } from '@/runs/runs'
import RunTable from '@/runs/RunTable.vue'
import { can } from '@/session/session'
import { t as shell } from '@/shell/messages'
import AppNotice from '@/ui/AppNotice.vue'
import AppPage from '@/ui/AppPage.vue'
import AppSection from '@/ui/AppSection.vue'
import DiagnosticText from '@/ui/DiagnosticText.vue'
import EmptyState from '@/ui/EmptyState.vue'
import LinkCard from '@/ui/LinkCard.vue'
import { links } from '@/workspace/links'
import { overview, reviewable, projectLabel } from '@/workspace/overview'

import { t } from './messages'

const router = useRouter()
const runs = useRuns(() => ({ limit: 5 }))

const matches = computed(() => overview.value.recipes.filter(({ is_match }) => is_match))

function start(files: Upload[]): Promise<unknown> {
  return router.push({ path: '/match', query: { file: files.map(({ name }) => name) } })
}
</script>

<template>
  <AppPage :title="shell.home">
    <AppNotice v-if="overview.problems.length" tone="warning">
      <strong>{{ t.problems }}</strong>
      <DiagnosticText v-for="(diagnostic, index) in overview.problems" :key="index" :diagnostic />
    </AppNotice>
    <section v-if="can('editor')" class="card start">
      <div class="stack tight">
        <h2>{{ t.start }}</h2>
        <p class="muted">{{ t.startText }}</p>
        <ol>
          <li v-for="step in t.steps" :key="step">{{ step }}</li>
        </ol>
      </div>
      <DropZone @uploaded="start" />
    </section>
    <EmptyState
      v-else-if="!reviewable.length && !runs.data?.length"
      class="card"
      :icon="Inbox"
      :title="t.nothingShared"
      :text="t.nothingSharedText"
    />
    <AppSection v-if="matches.length" :title="t.matches">
      <div class="cards">
        <LinkCard
          v-for="{ name, project, last_run } in matches"
          :key="name"
          :to="links.match(name)"
          :icon="Blend"
          :title="name"
          :text="last_run ? `${projectLabel(project)} · ${formatDate(last_run.started)}` : projectLabel(project)"
        />
      </div>
    </AppSection>
    <AppSection v-if="reviewable.length" :title="t.toReview"><ReviewableList /></AppSection>
    <AppSection v-if="runs.data?.length" :title="t.recent">
      <template #actions>
        <RouterLink to="/runs">{{ t.allRuns }}</RouterLink>
      </template>
      <RunTable :runs="runs.data" />
    </AppSection>
  </AppPage>
</template>

<style scoped>
.start {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr));
  gap: var(--space-5);
  padding: var(--space-5);
}

.start:last-child {
  min-height: 340px;
}

.start > .stack {
  justify-content: center;
}

.start h2 {
  font-size: 1.125rem;
}

ol {
  display: grid;
  gap: var(--space-2);
  margin-top: var(--space-2);
  counter-reset: step;
}

li::before {
  content: counter(step);
  display: inline-block;
  width: 22px;
  margin-right: 10px;
  border-radius: 50%;
  background: var(--accent-soft);
  color: var(--accent);
  font-size: 0.75rem;
  font-weight: 600;
  line-height: 22px;
  text-align: center;
  counter-increment: step;
}
</style>
