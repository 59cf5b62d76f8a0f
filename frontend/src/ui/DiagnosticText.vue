<script setup lang="ts">
import type { Diagnostic } from '@/api/client'
import { common } from '@/i18n/common'

import RichText from './RichText.vue'

defineProps<{ diagnostic: Diagnostic }>()
</script>

<template>
  <span class="diagnostic">
    <RichText :text="diagnostic.message" />
    <RichText v-if="diagnostic.hint" class="muted" :text="diagnostic.hint" />
    <span v-if="diagnostic.file && diagnostic.line" class="muted small">
      {{ diagnostic.file }}, {{ common.line(diagnostic.line) }}
    </span>
  </span>
</template>

<style scoped>
.diagnostic {
  display: grid;
}
</style>
