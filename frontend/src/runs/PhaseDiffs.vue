<script setup lang="ts">
import { ref } from 'vue'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import AppSection from '@/ui/AppSection.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'

import { t } from './messages'
import ReportView from './ReportView.vue'

const props = defineProps<{ run: string }>()
const diffs = useResource((signal) =>
  call(api.GET('/runs/{run}/diff', { params: { path: { run: props.run } }, signal })),
)
const shown = ref(0)
</script>

<template>
  <AppSection v-if="diffs.data?.length !== 0" :title="t.phases">
    <AsyncContent v-slot="{ data }" :resource="diffs">
      <SegmentedControl
        v-model="shown"
        :label="t.phase"
        :options="data.map(({ phase }, value) => ({ value, label: phase }))"
      />
      <ReportView v-for="{ phase, report } in data.slice(shown, shown + 1)" :key="phase" :report />
    </AsyncContent>
  </AppSection>
</template>
