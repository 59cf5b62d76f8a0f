<script setup lang="ts">
// Why a run that has ended wrote nothing.
import AppNotice from '@/ui/AppNotice.vue'

import { t } from './messages'
import type { Run } from './runs'

defineProps<{ run: Run }>()
</script>

<template>
  <AppNotice v-if="t.endings[run.status]" :tone="run.status === 'stopped' ? 'warning' : 'bad'">
    {{ t.endings[run.status] }}
    <pre v-if="run.error && run.status !== 'stopped'">{{ run.error }}</pre>
  </AppNotice>
</template>

<style scoped>
pre {
  margin-top: var(--space-2);
  background: var(--surface);
}
</style>
