<script setup lang="ts">
import { Square } from 'lucide-vue-next'
import { computed } from 'vue'

import { can } from '@/session/session'
import AppButton from '@/ui/AppButton.vue'
import ProgressBar from '@/ui/ProgressBar.vue'

import { t } from './messages'
import { type Run, stopRun } from './runs'

const props = defineProps<{ run: Run }>()

// A step that needs all the rows does its work after the last is read, for a time that nobody knows.
const share = computed(() => (props.run.fraction && props.run.fraction < 1 ? props.run.fraction : null))
</script>

<template>
  <div class="row progress">
    <ProgressBar class="grow" :label="run.recipe" :value="share" />
    <span class="number muted small">{{ run.status === 'queued' ? t.waiting : t.progress(run.rows) }}</span>
    <AppButton v-if="can('editor', run.project)" small :icon="Square" @click="stopRun(run.id)">
      {{ t.stop }}
    </AppButton>
  </div>
</template>

<style scoped>
.progress {
  gap: var(--space-3);
}
</style>
