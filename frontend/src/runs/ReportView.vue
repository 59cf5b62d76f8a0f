<script setup lang="ts">
// Every step reports in this one shape.
import type { Schemas } from '@/api/client'
import { formatNumber } from '@/i18n'
import AppBadge from '@/ui/AppBadge.vue'
import AppTable from '@/ui/AppTable.vue'
import BarChart from '@/ui/charts/BarChart.vue'
import HistogramChart from '@/ui/charts/HistogramChart.vue'
import FigureList from '@/ui/FigureList.vue'
import RichText from '@/ui/RichText.vue'

defineProps<{ report: Schemas['Report'] }>()

const grouped = (text: string): string => (/^[1-9]\d{3,14}$/.test(text) ? formatNumber(Number(text)) : text)
const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)
</script>

<template>
  <div class="card stack">
    <template v-for="(block, index) in report.blocks" :key="index">
      <h3 v-if="block.kind === 'heading'"><RichText :text="block.text" /></h3>
      <p v-else-if="block.kind === 'paragraph'"><RichText :text="block.text" /></p>
      <FigureList
        v-else-if="block.kind === 'figures'"
        :figures="block.figures.map(({ label, value }) => ({ label: capitalised(label), value: grouped(value) }))"
      />
      <template v-else-if="block.kind === 'table'">
        <AppTable v-if="block.rows.length" class="long small" :columns="block.columns.map(capitalised)" tabindex="0">
          <tr v-for="(row, at) in block.rows" :key="at">
            <td v-for="({ text, tone }, column) in row" :key="column">
              <AppBadge v-if="tone && text" :tone class="cell">{{ text }}</AppBadge>
              <template v-else>{{ text }}</template>
            </td>
          </tr>
        </AppTable>
      </template>
      <figure v-else-if="block.bars.length" class="stack tight">
        <figcaption class="muted">{{ block.title }}</figcaption>
        <component
          :is="block.kind === 'bars' ? BarChart : HistogramChart"
          :label="block.title"
          :bars="block.bars.map(({ label, value }) => ({ label: label.replaceAll('`', ''), value }))"
        />
      </figure>
    </template>
  </div>
</template>

<style scoped>
.long {
  max-height: 440px;
  box-shadow: none;
}

.cell {
  border-radius: 5px;
  white-space: normal;
}
</style>
