<script setup lang="ts">
import { Search, SearchX, UserSearch } from 'lucide-vue-next'
import { computed, ref, shallowRef, watch } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import RecordCells from '@/result/RecordCells.vue'
import { can } from '@/session/session'
import { t as shell } from '@/shell/messages'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import AppPage from '@/ui/AppPage.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'
import ErrorState from '@/ui/ErrorState.vue'
import FormField from '@/ui/FormField.vue'
import { useAction } from '@/ui/toasts'
import { findDataset, writerOf } from '@/workspace/overview'

import HitCard from './HitCard.vue'
import { t } from './messages'

const PAGE = 5

const models = useResource(async (signal) =>
  (await call(api.GET('/models', { signal }))).filter(({ dataset }) => dataset),
)
const chosen = ref(0)
const model = computed(() => models.data?.[chosen.value])
const inputs = ref<{ column: string; label: string; value: string }[]>([])
const hits = shallowRef<Schemas['MatchHit'][]>()
const total = ref(0)
const ruledOut = shallowRef<Schemas['MatchResult']['ruled_out']>([])
/** Later pages are about this record, whatever has been typed since. */
let asked: Record<string, string> = {}

/** Users know a reference by the file that it came from, rather than by its cleaned copy. */
const origin = (dataset: string): string => findDataset(writerOf(dataset)?.reads[0] ?? dataset)?.table ?? dataset

watch(model, (now) => {
  const labels = now?.fields.flatMap(({ label, left }) =>
    left.map((column) => [column, left.length > 1 ? column : label] as const),
  )
  inputs.value = [...new Map(labels?.toReversed())]
    .toReversed()
    .map(([column, label]) => ({ column, label, value: '' }))
  hits.value = undefined
})

const {
  run: load,
  busy,
  error,
} = useAction(async () => {
  const params = { path: { dataset: model.value?.dataset ?? '' } }
  const earlier = hits.value ?? []
  const body = { model: model.value?.name ?? '', record: asked, limit: PAGE, offset: earlier.length }
  const [result] = (await call(api.POST('/datasets/{dataset}/match', { params, body }))).results
  hits.value = [...earlier, ...(result?.hits ?? [])]
  total.value = result?.total ?? 0
  ruledOut.value = result?.ruled_out ?? []
})

async function find(): Promise<void> {
  hits.value = undefined
  asked = Object.fromEntries(inputs.value.map(({ column, value }) => [column, value]))
  await load()
}
</script>

<template>
  <AppPage :title="shell.lookup" :subtitle="t.subtitle">
    <AsyncContent v-slot="{ data }" :resource="models">
      <div v-if="data.length" class="panes">
        <form class="card stack" @submit.prevent="find">
          <FormField :label="t.where">
            <select v-model="chosen">
              <option v-for="({ name, dataset }, index) in data" :key="name" :value="index">
                {{ origin(dataset ?? '') }} ({{ name }})
              </option>
            </select>
          </FormField>
          <FormField v-for="input in inputs" :key="input.column" :label="input.label">
            <input v-model.trim="input.value" autocomplete="off" spellcheck="false" />
          </FormField>
          <AppButton submit variant="primary" :icon="Search" :busy :disabled="!inputs.some(({ value }) => value)">
            {{ t.find }}
          </AppButton>
        </form>
        <section class="stack" :aria-label="t.results" aria-live="polite">
          <AppNotice v-if="hits && ruledOut.length">
            {{ t.ruledOut }}
            <RecordCells v-for="(record, index) in ruledOut" :key="index" :record />
          </AppNotice>
          <ErrorState v-if="error" :error />
          <div v-else-if="hits?.length" class="stack">
            <ol class="stack">
              <HitCard v-for="(hit, index) in hits" :key="index" :hit />
            </ol>
            <div v-if="hits.length < total" class="row">
              <span class="grow muted small">{{ t.shown(hits.length, total) }}</span>
              <AppButton :busy @click="load">{{ t.more }}</AppButton>
            </div>
          </div>
          <EmptyState
            v-else-if="hits && !ruledOut.length"
            class="card"
            :icon="SearchX"
            :title="t.nobody"
            :text="t.nobodyText"
          />
          <EmptyState
            v-else-if="!hits && !busy"
            class="card"
            :icon="UserSearch"
            :title="t.prompt"
            :text="t.promptText"
          />
        </section>
      </div>
      <EmptyState v-else class="card" :icon="UserSearch" :title="t.none" :text="t.noneText">
        <AppButton v-if="can('editor')" variant="primary" to="/match">{{ shell.match }}</AppButton>
      </EmptyState>
    </AsyncContent>
  </AppPage>
</template>

<style scoped>
.panes {
  display: grid;
  grid-template-columns: minmax(0, 1fr) minmax(0, 2fr);
  align-items: start;
  gap: var(--space-4);
}

@media (width < 700px) {
  .panes {
    grid-template-columns: minmax(0, 1fr);
  }
}
</style>
