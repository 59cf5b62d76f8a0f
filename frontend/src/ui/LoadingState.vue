<script setup lang="ts">
import { LoaderCircle } from 'lucide-vue-next'

import { common } from '@/i18n/common'

defineProps<{ text?: string }>()
</script>

<template>
  <div class="loading row muted" role="status">
    <LoaderCircle class="spin" :size="18" aria-hidden="true" />
    {{ text ?? common.loading }}
  </div>
</template>

<style scoped>
/* It shows after a moment, so that a quick answer does not flash. */
.loading {
  justify-content: center;
  padding: var(--space-6);
  animation: appear 0.25s step-end;
}

@keyframes appear {
  from {
    opacity: 0;
  }
}
</style>
