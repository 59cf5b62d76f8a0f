<script setup lang="ts">
// What an administrator answers for.
import { computed } from 'vue'

import { can, EVERY_PROJECT } from '@/session/session'
import { t as shell } from '@/shell/messages'
import NotFoundPage from '@/shell/NotFoundPage.vue'
import { useKeptInAddress } from '@/ui/address'
import AppPage from '@/ui/AppPage.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'
import { manualPage } from '@/workspace/links'

import AccessLog from './AccessLog.vue'
import ErasureForm from './ErasureForm.vue'
import { t } from './messages'
import NoticeList from './NoticeList.vue'
import RetentionTable from './RetentionTable.vue'

const VIEWS = { log: AccessLog, erasure: ErasureForm, retention: RetentionTable, notices: NoticeList }
type View = keyof typeof VIEWS

const shown = useKeptInAddress<{ view: View }>('shown', { view: 'log' })
const options = computed(() => (Object.keys(VIEWS) as View[]).map((value) => ({ value, label: t.views[value] })))
</script>

<template>
  <AppPage v-if="can('admin', EVERY_PROJECT)" :title="shell.records" :subtitle="t.subtitle">
    <template #actions>
      <a :href="manualPage('personal-data')" target="_blank">{{ t.whatIsKept }}</a>
    </template>
    <SegmentedControl v-model="shown.view" :label="shell.records" :options />
    <component :is="VIEWS[shown.view]" />
  </AppPage>
  <NotFoundPage v-else />
</template>
