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
    <span v-if="diagnostic.place" class="muted small">
      {{ diagnostic.place.file }}, {{ common.line(diagnostic.place.line) }}
    </span>
  </span>
</template>

<style scoped>
.diagnostic {
  display: grid;
}
</style>
