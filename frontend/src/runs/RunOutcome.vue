<script setup lang="ts">
// All that a run which has ended says about itself.
import { computed, ref } from 'vue'

import type { Schemas } from '@/api/client'
import RowBrowser from '@/datasets/RowBrowser.vue'
import { formatDuration, formatNumber } from '@/i18n'
import { inLanguage } from '@/i18n/server'
import AppSection from '@/ui/AppSection.vue'
import AppTable from '@/ui/AppTable.vue'
import FigureList from '@/ui/FigureList.vue'
import RichText from '@/ui/RichText.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'
import { overview } from '@/workspace/overview'

import { t } from './messages'
import PhaseDiffs from './PhaseDiffs.vue'
import { wordReport } from './report'
import ReportView from './ReportView.vue'
import RowAccounting from './RowAccounting.vue'

const { report, attachments } = defineProps<{ report: Schemas['RunReport']; attachments: string[] }>()

const attachment = ref(attachments[0] ?? '')
const figures = computed(() => [
  { label: t.rowsRead, value: formatNumber(report.rows_in), note: report.input ?? undefined },
  {
    label: t.rowsWritten,
    value: formatNumber(report.location ? report.rows_out : 0),
    note: report.output ?? undefined,
  },
  { label: t.duration, value: formatDuration(report.seconds) },
])
// Only a recipe's latest run keeps the checkpoints that phases are compared on.
const hasDiffs = computed(
  () =>
    ['done', 'rejected'].includes(report.status) &&
    report.steps.some(({ phase }) => phase) &&
    overview.value.recipes.some(({ last_run }) => last_run?.id === report.id),
)
</script>

<template>
  <FigureList class="card" :figures />
  <AppSection v-if="report.steps.length" :title="t.accounting"><RowAccounting :steps="report.steps" /></AppSection>
  <template v-for="(step, index) in report.steps" :key="index">
    <AppSection v-if="step.failed" :title="t.failures(step.name, step.failed)">
      <AppTable :columns="[t.row, t.error]">
        <tr v-for="({ place, message }, at) in step.failures" :key="at">
          <td>{{ place }}</td>
          <td><RichText :text="inLanguage(message)" /></td>
        </tr>
      </AppTable>
    </AppSection>
    <AppSection v-if="step.report" :title="wordReport(step.report).title || step.name">
      <ReportView :report="wordReport(step.report)" />
    </AppSection>
  </template>
  <AppSection v-if="attachment" :title="t.setAside">
    <SegmentedControl
      v-if="attachments.length > 1"
      v-model="attachment"
      :label="t.setAside"
      :options="attachments.map((name) => ({ value: name, label: name }))"
    />
    <RowBrowser
      :key="attachment"
      class="aside"
      :source="{ run: report.id, attachment }"
      :label="attachment"
      :kept-as="attachment"
    />
  </AppSection>
  <PhaseDiffs v-if="hasDiffs" :run="report.id" />
</template>

<style scoped>
.aside {
  flex: none;
  max-height: 400px;
}
</style>
