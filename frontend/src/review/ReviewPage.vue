<script setup lang="ts">
import { Blend, CloudCheck, Download, Inbox, RefreshCw, Upload } from 'lucide-vue-next'
import { computed, ref } from 'vue'

import { api, call, hasStatus, prefix } from '@/api/client'
import { useResource } from '@/api/resource'
import { type Format, FORMATS } from '@/datasets/download'
import { account, can } from '@/session/session'
import ActionMenu, { type MenuItem } from '@/ui/ActionMenu.vue'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'
import { links } from '@/workspace/links'
import { findDataset, writerOf } from '@/workspace/overview'

import ImportDialog from './ImportDialog.vue'
import { t } from './messages'
import { outboxOf } from './outbox'
import RerunDialog from './RerunDialog.vue'
import ReviewDesk from './ReviewDesk.vue'
import UnsentNotice from './UnsentNotice.vue'

const EXPORTED: Format[] = ['xlsx', 'csv', 'json']

const props = defineProps<{ dataset: string }>()

let openings = 0
const opened = useResource(async (signal) => {
  const path = { dataset: props.dataset }
  const screen = await call(api.GET('/datasets/{dataset}/review', { params: { path }, signal }))
  return { ...path, screen, opening: ++openings }
})
const settings = computed(() => opened.data?.screen.settings)
const outbox = computed(() => outboxOf(account.value?.name ?? '', props.dataset))

const declared = computed(() => findDataset(props.dataset))
const recipe = computed(() => {
  const writer = writerOf(props.dataset)
  return writer && can('editor', writer.project) ? writer.name : undefined
})
/** The match that writes these pairs. */
const match = computed(() => {
  const writer = writerOf(declared.value?.name ?? '')
  return writer?.is_match && writer.output !== declared.value?.name ? writer : undefined
})

async function switchDoubleReview(recipe: string, event: Event): Promise<void> {
  const body = { double_review: (event.target as HTMLInputElement).checked }
  await call(api.PUT('/matches/{recipe}/settings', { params: { path: { recipe } }, body })).finally(opened.reload)
}

const rerunLabel = computed(() => {
  if (!settings.value) return t.run
  return settings.value.scores?.column === 'match_probability' ? t.retrain : t.rerun
})
const dialog = ref<'import' | 'rerun'>()

const exchanges = computed(() => {
  const address = `${prefix}/datasets/${encodeURIComponent(props.dataset)}/review/export`
  const items = EXPORTED.map((format): MenuItem => ({
    label: t.exportAs(FORMATS[format]),
    icon: Download,
    href: `${address}?format=${format}`,
  }))
  const importing = { label: t.importTitle, icon: Upload, run: () => (dialog.value = 'import') }
  return can('editor', declared.value?.project) ? [...items, importing] : items
})
</script>

<template>
  <AppPage :title="dataset" :back="{ to: '/review', label: t.review }" class="review">
    <template #actions>
      <span v-if="outbox.delivered && !outbox.error" class="row muted small saved">
        <CloudCheck :size="16" aria-hidden="true" />
        {{ outbox.parcels.length ? t.saving : t.saved }}
      </span>
      <label v-if="match && recipe && settings" :key="opened.data?.opening" class="row small saved">
        <input
          type="checkbox"
          role="switch"
          :checked="settings.double_review"
          @change="switchDoubleReview(recipe, $event)"
        />
        {{ t.doubleReview }}
      </label>
      <AppButton v-if="match" :icon="Blend" :to="links.match(match.name)">{{ t.seeResult }}</AppButton>
      <AppButton v-if="recipe && settings" :icon="RefreshCw" :busy="dialog === 'rerun'" @click="dialog = 'rerun'">
        {{ rerunLabel }}
      </AppButton>
      <ActionMenu v-if="settings" variant="plain" :label="t.exchange" :items="exchanges" />
    </template>
    <UnsentNotice :outbox />
    <EmptyState
      v-if="declared && hasStatus(opened.error, 404)"
      class="card"
      :icon="Inbox"
      :title="t.notWritten"
      :text="t.notWrittenText"
    >
      <AppButton v-if="recipe" variant="primary" @click="dialog = 'rerun'">{{ t.run }}</AppButton>
    </EmptyState>
    <AsyncContent v-else v-slot="{ data }" :resource="opened" :loading-text="t.opening">
      <ReviewDesk :key="data.opening" :dataset="data.dataset" :screen="data.screen" />
    </AsyncContent>
    <ImportDialog
      v-if="dialog === 'import' && settings"
      :dataset
      :columns="settings.key.columns"
      @imported="opened.reload"
      @close="dialog = undefined"
    />
    <RerunDialog
      v-if="dialog === 'rerun' && recipe && !outbox.parcels.length"
      :title="rerunLabel"
      :recipe
      @done="opened.reload"
      @close="dialog = undefined"
    />
  </AppPage>
</template>

<style scoped>
.review.page {
  gap: var(--space-4);
  max-width: 1520px;
}

.saved {
  gap: 6px;
  margin-right: var(--space-2);
}
</style>
