<script setup lang="ts">
import { ListChecks, Table2 } from 'lucide-vue-next'
import { computed } from 'vue'

import { t as result } from '@/result/messages'
import RunButton from '@/runs/RunButton.vue'
import NotFoundPage from '@/shell/NotFoundPage.vue'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import AppPage from '@/ui/AppPage.vue'
import EmptyState from '@/ui/EmptyState.vue'
import { links } from '@/workspace/links'
import { findDataset, writerOf } from '@/workspace/overview'

import DataExplorer from './DataExplorer.vue'
import DatasetMenu from './DatasetMenu.vue'
import { t } from './messages'

const props = defineProps<{ dataset: string }>()
const found = computed(() => findDataset(props.dataset))
const writer = computed(() => writerOf(found.value?.name ?? props.dataset))
const source = { dataset: props.dataset }
</script>

<template>
  <AppPage v-if="found" :title="found.name" :back="{ to: '/datasets', label: t.datasets }" fill>
    <template #actions>
      <AppButton v-if="found.reviewable && found.written !== false" :icon="ListChecks" :to="links.review(found.name)">
        {{ t.review }}
      </AppButton>
      <DatasetMenu :dataset="found" />
    </template>
    <AppNotice v-if="writer?.is_match && writer.output === found.name && found.written !== false">
      {{ result.asWritten }}
      <template #actions>
        <AppButton small :to="links.match(writer.name)">{{ result.openMatch }}</AppButton>
      </template>
    </AppNotice>
    <EmptyState
      v-if="found.written === false && writer"
      class="card grow"
      :icon="Table2"
      :title="t.notWritten"
      :text="t.notWrittenText(writer.name)"
    >
      <RunButton :recipe="writer" variant="primary" />
    </EmptyState>
    <DataExplorer v-else :source :label="dataset" />
  </AppPage>
  <NotFoundPage v-else />
</template>
