<script setup lang="ts">
// Runs the recipe that writes the reviewed dataset. It closes by itself if all goes well.
import { watch } from 'vue'

import { useResource } from '@/api/resource'
import RunEnding from '@/runs/RunEnding.vue'
import RunProgress from '@/runs/RunProgress.vue'
import { isActive, startRun, useRun } from '@/runs/runs'
import AppDialog from '@/ui/AppDialog.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import { toast } from '@/ui/toasts'

import { t } from './messages'

const { recipe } = defineProps<{ title: string; recipe: string }>()
const emit = defineEmits<{ done: []; close: [] }>()

const started = useResource(() => startRun(recipe))
const followed = useRun(() => started.data?.id)

watch(
  () => followed.data?.run.status,
  (status) => {
    if (status !== 'done') return
    toast(t.retrained)
    emit('done')
    emit('close')
  },
)
</script>

<template>
  <AppDialog :title @close="emit('close')">
    <AsyncContent v-slot="{ data }" :resource="started">
      <RunProgress v-if="isActive(followed.data?.run ?? data)" :run="followed.data?.run ?? data" />
      <RunEnding v-else :run="followed.data?.run ?? data" />
    </AsyncContent>
  </AppDialog>
</template>
