<script setup lang="ts">
import { Table2 } from 'lucide-vue-next'
import { computed, ref } from 'vue'

import { common } from '@/i18n/common'
import { can } from '@/session/session'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import EmptyState from '@/ui/EmptyState.vue'
import { overview } from '@/workspace/overview'

import DatasetTable from './DatasetTable.vue'
import { t } from './messages'

const search = ref('')
const datasets = computed(() =>
  overview.value.datasets.filter(({ name }) => name.toLowerCase().includes(search.value.toLowerCase())),
)
</script>

<template>
  <AppPage :title="t.datasets" :subtitle="t.subtitle">
    <template v-if="overview.datasets.length" #actions>
      <input v-model.trim="search" type="search" :placeholder="common.search" :aria-label="common.search" />
    </template>
    <DatasetTable v-if="overview.datasets.length" :datasets />
    <EmptyState v-else class="card" :icon="Table2" :title="t.none" :text="t.noneText">
      <AppButton v-if="can('editor')" to="/files">{{ t.goToFiles }}</AppButton>
    </EmptyState>
  </AppPage>
</template>
