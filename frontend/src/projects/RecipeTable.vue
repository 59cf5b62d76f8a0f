<script setup lang="ts">
import { formatDate } from '@/i18n'
import { common } from '@/i18n/common'
import RunButton from '@/runs/RunButton.vue'
import RunStatus from '@/runs/RunStatus.vue'
import ScheduleButton from '@/runs/ScheduleButton.vue'
import { can } from '@/session/session'
import AppTable from '@/ui/AppTable.vue'
import { links } from '@/workspace/links'
import type { Recipe } from '@/workspace/overview'

import { t } from './messages'

defineProps<{ recipes: Recipe[] }>()
</script>

<template>
  <AppTable :columns="[common.name, t.lastRun]" actions>
    <tr v-for="recipe in recipes" :key="recipe.name">
      <th scope="row">
        <RouterLink v-if="can('editor', recipe.project)" :to="links.editor(recipe, recipe.name)">
          {{ recipe.name }}
        </RouterLink>
        <template v-else>{{ recipe.name }}</template>
        <p v-if="recipe.description" class="muted small">{{ recipe.description }}</p>
      </th>
      <td>
        <RouterLink v-if="recipe.last_run" class="row muted" :to="links.run(recipe.last_run.id)">
          <RunStatus :run="recipe.last_run" />
          {{ formatDate(recipe.last_run.started) }}
        </RouterLink>
        <span v-else class="muted">{{ recipe.runnable ? t.never : t.stepOnly }}</span>
      </td>
      <td>
        <div class="row end">
          <ScheduleButton :recipe small />
          <RunButton :recipe small />
        </div>
      </td>
    </tr>
  </AppTable>
</template>
