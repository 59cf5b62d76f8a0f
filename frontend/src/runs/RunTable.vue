<script setup lang="ts">
import { formatDate, formatDuration, formatNumber } from '@/i18n'
import AppTable from '@/ui/AppTable.vue'
import { links } from '@/workspace/links'

import { t } from './messages'
import RunProgress from './RunProgress.vue'
import { isActive, type Run, startedBy } from './runs'
import RunStatus from './RunStatus.vue'

defineProps<{ runs: Run[] }>()
</script>

<template>
  <AppTable :columns="[t.recipe, t.status, t.started, t.by, { number: t.rowsRead }, { number: t.duration }]">
    <tr v-for="run in runs" :key="run.id">
      <th scope="row">
        <RouterLink :to="links.run(run.id)">{{ run.recipe }}</RouterLink>
      </th>
      <td><RunStatus :run /></td>
      <td class="muted">{{ formatDate(run.started) }}</td>
      <td class="muted">{{ startedBy(run) }}</td>
      <td v-if="isActive(run)" colspan="2"><RunProgress :run /></td>
      <template v-else>
        <td class="number">{{ formatNumber(run.rows) }}</td>
        <td class="number">{{ run.finished && formatDuration((run.finished - run.started) / 1000) }}</td>
      </template>
    </tr>
  </AppTable>
</template>
