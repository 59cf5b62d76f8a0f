<script setup lang="ts">
import { LoaderCircle } from 'lucide-vue-next'

import AppBadge from '@/ui/AppBadge.vue'
import type { Tone } from '@/ui/tone'

import { t } from './messages'
import type { Run } from './runs'

defineProps<{ run: Run }>()

const TONES: Record<Run['status'], Tone> = {
  queued: 'neutral',
  running: 'accent',
  done: 'good',
  rejected: 'bad',
  failed: 'bad',
  stopped: 'warning',
  interrupted: 'warning',
}
</script>

<template>
  <AppBadge :tone="TONES[run.status]">
    <LoaderCircle v-if="run.status === 'running'" class="spin" :size="12" aria-hidden="true" />
    {{ t.states[run.status] }}
  </AppBadge>
</template>
