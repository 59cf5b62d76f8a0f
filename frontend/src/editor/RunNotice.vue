<script setup lang="ts">
// A run started from the editor, followed without leaving it.
import { X } from 'lucide-vue-next'

import { common } from '@/i18n/common'
import { t as runs } from '@/runs/messages'
import RunProgress from '@/runs/RunProgress.vue'
import { isActive, useRun } from '@/runs/runs'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import { links } from '@/workspace/links'

import { t } from './messages'

const props = defineProps<{ id: string }>()
defineEmits<{ close: [] }>()
const details = useRun(() => props.id)
</script>

<template>
  <template v-for="{ run, report } in details.data ? [details.data] : []" :key="run.id">
    <AppNotice v-if="isActive(run)"><RunProgress :run /></AppNotice>
    <AppNotice v-else :tone="run.status === 'done' ? 'good' : 'bad'">
      {{ runs.endings[run.status] ?? t.ran(run.recipe, report?.location ? report.rows_out : 0) }}
      <template #actions>
        <AppButton small :to="links.run(run.id)">{{ t.seeRun }}</AppButton>
        <AppButton small variant="ghost" :icon="X" :label="common.close" @click="$emit('close')" />
      </template>
    </AppNotice>
  </template>
</template>
