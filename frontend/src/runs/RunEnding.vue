<script setup lang="ts">
// Why a run that has ended wrote nothing.
import { renderedInLanguage } from '@/i18n/server'
import AppNotice from '@/ui/AppNotice.vue'

import { t } from './messages'
import type { Run } from './runs'

defineProps<{ run: Run }>()
</script>

<template>
  <AppNotice v-if="t.endings[run.status]" :tone="run.status === 'stopped' ? 'warning' : 'bad'">
    {{ t.endings[run.status] }}
    <pre v-if="run.error && run.status !== 'stopped'">{{ renderedInLanguage(run.error) }}</pre>
    <p><slot /></p>
  </AppNotice>
</template>

<style scoped>
pre {
  margin-top: var(--space-2);
  background: var(--surface);
}
</style>
