<script setup lang="ts">
import { ListChecks } from 'lucide-vue-next'

import { common } from '@/i18n/common'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppTable from '@/ui/AppTable.vue'
import { links } from '@/workspace/links'
import { type Dataset, projectLabel } from '@/workspace/overview'

import DatasetMenu from './DatasetMenu.vue'
import { t } from './messages'

defineProps<{ datasets: Dataset[] }>()
</script>

<template>
  <AppTable :columns="[common.name, common.project, t.storedIn]" actions>
    <tr v-for="dataset in datasets" :key="dataset.name">
      <th scope="row">
        <div class="row">
          <RouterLink :to="links.dataset(dataset.name)">{{ dataset.name }}</RouterLink>
          <AppBadge v-if="dataset.written === false">{{ t.notWritten }}</AppBadge>
        </div>
      </th>
      <td class="muted">{{ projectLabel(dataset.project) }}</td>
      <td class="muted">{{ dataset.connector }} / {{ dataset.table }}</td>
      <td>
        <div class="row end">
          <AppButton
            v-if="dataset.reviewable && dataset.written !== false"
            small
            :icon="ListChecks"
            :to="links.review(dataset.name)"
          >
            {{ t.review }}
          </AppButton>
          <DatasetMenu :dataset />
        </div>
      </td>
    </tr>
  </AppTable>
</template>
